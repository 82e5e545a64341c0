"""Where the real clients differ from each other: running sessions, other folders, and forks."""

import fcntl
import os
import unicodedata

import pytest

import stores
from running import ccfind, write_settings
from stores import codex, copilot, opencode
from stores.claude import Chat
from terminal import Stubs, Terminal


@pytest.fixture(autouse=True)
def stubs(tmp_path, monkeypatch):
    return Stubs(tmp_path, monkeypatch, "claude", "codex", "copilot", "opencode")


def test_codex_runs_while_it_holds_the_lock(home, stubs):
    id = codex.Rollout(home, cwd=str(home)).user("hello").id
    (folder := home / ".codex/thread-writer-locks").mkdir()
    (folder / ".coordination.lock").touch()
    with (folder / f"{id}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Running now." in ccfind("show", id).out
        assert "is already running; --fork" in ccfind("resume", id, status=2).err
    assert "Running" not in ccfind("show", id).out
    ccfind("resume", id)
    assert [call.argv for call in stubs.calls("codex")] == [["resume", id]]


def test_copilot_runs_while_the_process_of_its_lock_lives(home, stubs):
    id = copilot.Chat(home, context={"cwd": str(home)}).user("hello").id
    (lock := home / f".copilot/session-state/{id}/inuse.{os.getpid()}.lock").touch()
    refusal = ccfind("resume", id, status=2).err
    assert f"already running, as process {os.getpid()}" in refusal and "--fork" not in refusal
    with Terminal() as terminal:
        terminal.run(f"ccfind resume {id}")
        terminal.wait_for("already running", "1 Resume it here", without="Fork")
    os.utime(lock, (1e9, 1e9))  # left by an earlier owner of the pid
    ccfind("resume", id)
    assert len(stubs.calls("copilot")) == 1


@pytest.mark.parametrize("agent", ["codex", "copilot"])
def test_a_client_that_would_go_back_is_told_the_folder(home, stubs, agent):
    expected = stores.build(agent, home)
    assert " -C " not in ccfind("resume-cmd", expected.id).out
    assert ccfind("resume", expected.id, "--cwd", ".").err == ""
    (call,) = stubs.calls(agent)
    assert (call.argv, call.cwd) == ([*expected.resume[1:], "-C", str(home)], str(home))


def test_opencode_cannot_be_told(home):
    done = ccfind("resume-cmd", stores.build("opencode", home).id, "--cwd", home)
    assert "OpenCode ignores another folder" in done.err


def test_opencode_forks_until_version_2_is_in_use(home):
    old = opencode.V1(home).user("hello")
    assert ccfind("resume-cmd", old.id, "--fork").out.endswith(f"opencode --session {old.id} --fork\n")
    for session in (opencode.V2(home, "ses_new").user("hello"), old):
        assert "type /fork" in ccfind("resume-cmd", session.id, "--fork", status=2).err


def test_kimi_has_no_command_that_opens_a_fork(home):
    done = ccfind("resume-cmd", stores.build("kimi", home).id, "--fork", status=2)
    assert (done.out, "type /fork" in done.err) == ("", True)


@pytest.mark.parametrize(("on_disk", "in_store"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_folder_whose_accents_are_composed_otherwise(home, stubs, on_disk, in_store):
    (folder := home / unicodedata.normalize(on_disk, "café/메뉴")).mkdir(parents=True)
    chat = Chat(home, cwd=unicodedata.normalize(in_store, str(folder))).user("hello")
    chat.tool("Read", {"file_path": unicodedata.normalize(in_store, "entrée.md")}, "ok")
    write_settings("workspace_only = true\n")  # which goes by the name of the store's folder
    assert ccfind("list", cwd=folder).titles == ["hello"]
    write_settings("")
    for file in ("entrée.md", "./entrée.md", "메뉴/entrée.md"):
        assert ccfind("list", "--file", unicodedata.normalize(on_disk, file), cwd=folder).titles == ["hello"]
    assert ccfind("search", "hello", f"dir:{folder.name}").titles == ["hello"]
    assert ccfind("list", folder.name).titles == ["hello"]
    assert ccfind("list", "--here", cwd=folder).titles == ["hello"]
    assert ccfind("list", "--workspace", folder.parent).titles == ["hello"]
    assert "gone" not in ccfind("show", chat.id).out
    assert ccfind("resume", chat.id).err == ""
    assert os.path.samefile(stubs.calls()[0].cwd, folder)
