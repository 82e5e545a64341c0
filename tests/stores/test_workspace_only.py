"""With `workspace_only`, a call neither returns, shows nor newly indexes other workspaces' sessions."""

import shutil
from types import SimpleNamespace

import pytest

import stores
from auditing import audited, cache_bytes
from readers import find_sources
from running import ccfind
from stores import codex
from stores.claude import Chat
from terminal import Terminal

LAYOUT_TELLS = ["claude", "vscode", "qwen", "pi", "antigravity", "grok"]


@pytest.fixture
def work(home, monkeypatch):
    """The current folder is `api`. Codex's layout says nothing of a session's folder; Claude's does."""
    (api := home / "src/api").mkdir(parents=True)
    (api / ".git").mkdir()
    monkeypatch.chdir(api)
    return SimpleNamespace(
        api=api,
        own=Chat(home, cwd=api).user("own topic"),
        below=Chat(home, cwd=api / "lib").user("own topic, below"),
        other=Chat(home, cwd=home / "src/api2").user("foreign topic"),
        alike=Chat(home, cwd=home / "src/api-v2").user("foreign topic, alike"),
        opaque=codex.Rollout(home, cwd=home / "src/web").user("foreign topic, opaque"),
    )


def test_here_is_the_default_until_all_lifts_it_or_the_setting_goes(work):
    ccfind("config", "--workspace-only")
    for arguments in (["list"], ["grep", "topic"], ["search", "topic"]):
        assert sorted(ccfind(*arguments).titles) == ["own topic", "own topic, below"]
        assert len(ccfind(*arguments, "--all").rows) == 5
    (work.api / "docs").mkdir()
    assert len(ccfind("list", cwd=work.api / "docs").rows) == 2
    assert "--all" in ccfind("list", cwd="/usr", status=1).err
    ccfind("config", "--no-workspace-only")
    assert len(ccfind("list").rows) == 5


def test_another_workspaces_session_is_not_shown_even_once_indexed(work):
    ccfind("index")
    ccfind("config", "--workspace-only")
    for command in ("show", "resume-cmd"):
        done = ccfind(command, work.other.id, status=2)
        assert (done.out, "--all" in done.err) == ("", True)
    assert "foreign topic" in ccfind("show", "--all", work.other.id).out
    assert ccfind("list", "--workspace", work.other.cwd, status=1).out == ""
    assert "api2" not in ccfind("stats").out
    with Terminal() as terminal:
        terminal.run("ccfind")
        assert "foreign" not in terminal.wait_for("own topic, below")


@pytest.mark.parametrize(
    "arguments", [["list"], ["grep", "topic"], ["search", "topic"], ["index"], ["doctor"]]
)
def test_other_workspaces_are_not_indexed_nor_opened_where_the_layout_tells(work, arguments):
    ccfind("config", "--workspace-only")
    _, opened = audited(*arguments)
    assert (work.own.path in opened, work.other.path in opened) == (True, False)
    assert (b"own topic" in cache_bytes(), b"foreign topic" in cache_bytes()) == (True, False)
    work.alike.reply("more")
    _, opened = audited(*arguments)
    assert not opened & {work.other.path, work.alike.path, work.opaque.path}


def test_what_is_already_indexed_stays(work):
    ccfind("index")
    ccfind("config", "--workspace-only")
    ccfind("index")
    done, opened = audited("grep", "--all", "foreign")
    assert len(done.rows) == 3
    assert not opened & {work.other.path, work.alike.path, work.opaque.path}


def test_a_session_passed_over_is_found_from_its_own_folder(work, home):
    ccfind("config", "--workspace-only")
    ccfind("index")
    (home / "src/web").mkdir()
    assert ccfind("grep", "topic", cwd=home / "src/web").titles == ["foreign topic, opaque"]


def test_a_project_folder_linked_to_another_hides_neither(work, home):
    moved = Chat(home, cwd=home / "src/zeta")
    moved.path.parent.symlink_to(work.own.path.parent)
    moved.user("after the move")
    (home / "src/zeta").mkdir()
    ccfind("config", "--workspace-only")
    assert ccfind("list", cwd=home / "src/zeta").titles == ["after the move"]
    assert "own topic" in ccfind("list").titles


def test_each_layout_that_tells_keeps_transcripts_closed(home):
    for agent in (*LAYOUT_TELLS, "kiro"):
        stores.build(agent, home)
    shutil.rmtree(home / ".kiro")
    paths = {s.path for agent in (*LAYOUT_TELLS, "kiro") for s in find_sources(agent).values()}
    ccfind("config", "--auto", "--workspace-only")
    assert not paths & set(map(str, audited("list", status=1)[1]))
    assert paths <= set(map(str, audited("list", "--all")[1]))
