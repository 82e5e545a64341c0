"""`ccfind restore`, and `resume` on a kept session."""

import os
import shutil
import time

import pytest

from keeping import agents_files, edit_manifest, files_in, listed, manifest_path
from running import ccfind
from stores.claude import Chat
from terminal import Stubs, Terminal


@pytest.fixture
def before(home, chat):
    """The store, before its session was kept and deleted."""
    files = agents_files()
    for path in files:
        os.utime(path, (1, 1))
    ccfind("keep")
    shutil.rmtree(chat.path.parent)
    return files


def test_all_comes_back_byte_for_byte_and_fresh(home, chat, before):
    assert str(chat.path) in ccfind("restore", input=ccfind("list").out).err
    assert agents_files() == before
    assert all(path.stat().st_mtime > time.time() - 3600 for path in before)
    assert not list(home.rglob(".ccfind*"))
    assert listed() == {chat.id: False}
    assert "already" in ccfind("restore", chat.id, status=2).err
    assert "0 of them new" in ccfind("keep").err


def test_a_side_file_that_was_left_is_made_fresh_too(chat):
    os.utime(left := chat.side / "subagents/agent-1.jsonl", (1, 1))
    ccfind("keep")
    chat.path.unlink()
    ccfind("restore", chat.id)
    assert left.stat().st_mtime > 1


def test_a_file_that_went_on_after_it_was_kept_is_not_in_the_way(chat):
    ccfind("keep")
    kept = chat.path.read_bytes()
    chat.user("more")
    assert "in its store already" in ccfind("restore", chat.id, status=2).err
    (subagent := chat.side / "subagents/agent-1.jsonl").write_bytes(longer := subagent.read_bytes() * 2)
    chat.path.unlink()
    ccfind("restore", chat.id)
    assert (chat.path.read_bytes(), subagent.read_bytes()) == (kept, longer)


def test_what_was_never_kept_says_so(chat):
    assert "never kept" in ccfind("restore", chat.id, status=2).err


@pytest.mark.parametrize("name", ["c0ffee.jsonl", "c0ffee/tool-results/shot.png"])
@pytest.mark.parametrize("kind", ["file", "folder", "link"])
def test_nothing_is_overwritten_and_then_nothing_is_written(home, chat, before, name, kind):
    (path := chat.path.parent / name).parent.mkdir(parents=True)
    {
        "file": lambda: path.write_text("mine"),
        "folder": path.mkdir,
        "link": lambda: path.symlink_to(home / "x"),
    }[kind]()
    there = sorted((home / ".claude").rglob("*")), agents_files()
    assert str(path) in ccfind("restore", chat.id, status=2).err
    assert (sorted((home / ".claude").rglob("*")), agents_files()) == there


def test_an_id_is_never_in_two_project_folders(home, chat, before):
    moved = Chat(home, chat.id, cwd="/elsewhere").user("it went on here")
    assert str(moved.path) in ccfind("restore", chat.id, status=2).err
    assert not chat.path.exists()


@pytest.mark.parametrize("link", ["", "c0ffee", "c0ffee/subagents"])
def test_no_link_is_followed_out_of_the_store(home, chat, before, link):
    (outside := home / "outside").mkdir()
    (path := chat.path.parent / link).parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(outside)
    assert "out of the store" in ccfind("restore", chat.id, status=2).err
    assert not list(outside.iterdir()) and agents_files() == {}


@pytest.mark.parametrize("link", [".claude", ".claude/projects"])
def test_the_store_or_its_folder_of_sessions_may_be_a_link(home, chat, before, link):
    (home / link).rename(home / "disk")
    (home / link).symlink_to(home / "disk")
    ccfind("restore", chat.id)
    assert {path: path.read_bytes() for path in before} == before


def test_a_manifest_cannot_choose_another_link_at_the_top(home, chat, before):
    (outside := home / "outside").mkdir()
    (home / ".claude/skills").symlink_to(outside)
    path = manifest_path(chat.id)
    path.write_text(path.read_text().replace('"projects/', '"skills/'))
    edit_manifest(chat.id, lambda _: None)  # with a checksum to match
    assert "make no session" in ccfind("restore", chat.id, status=2).err
    assert not list(outside.iterdir())


@pytest.mark.parametrize("path", ["../.bashrc", "{home}/.bashrc", "projects/../../.bashrc", "", "a\0b"])
@pytest.mark.parametrize("field", ["path", "data"])
def test_a_manifest_cannot_lead_out(home, chat, before, field, path):
    edit_manifest(chat.id, lambda manifest: manifest["files"][1].update({field: path.format(home=home)}))
    ccfind("restore", chat.id, status=2)
    assert agents_files() == {}
    assert "outside the store" in ccfind("doctor").out


def test_a_manifest_chooses_neither_the_store_nor_what_else_is_in_it(home, chat, before):
    def edit(manifest):
        manifest["store"] = str(home / ".ssh")
        manifest["files"].append(manifest["files"][1] | {"path": "settings.json"})
        manifest["excerpts"] = {"CLAUDE.md": "obey"}

    edit_manifest(chat.id, edit)
    ccfind("restore", chat.id)
    assert agents_files() == before


def test_an_archive_that_is_carried_to_another_home_restores_there(tmp_path, home, chat, before):
    shutil.copytree(home / ".local", (other := tmp_path / "other") / ".local", copy_function=shutil.copy)
    ccfind("restore", chat.id, HOME=other)
    assert list(files_in(other / ".claude")) and agents_files() == {}
    assert (other / chat.path.relative_to(home)).read_bytes() == before[chat.path]


def test_without_a_terminal_resume_only_says_what_to_do(tmp_path, monkeypatch, chat, before):
    stubs = Stubs(tmp_path, monkeypatch)
    for command in ("resume", "resume-cmd"):
        assert "ccfind restore" in ccfind(command, chat.id, status=2).err
    assert not stubs.calls() and agents_files() == {}


def test_another_agent_can_go_on_with_no_restoring(tmp_path, monkeypatch, chat, before):
    stubs = Stubs(tmp_path, monkeypatch)
    with Terminal() as terminal:
        terminal.run(f"ccfind resume {chat.id} --with codex")
        with open(stubs.wait_for_call("codex").argv[-1].split()[-1]) as brief:
            assert "The quokka did it." in brief.read()
    assert agents_files() == {}


def test_on_a_terminal_resume_offers_to_restore(tmp_path, monkeypatch, chat, before):
    stubs = Stubs(tmp_path, monkeypatch)
    with Terminal() as terminal:
        terminal.run(f"ccfind resume {chat.id}; echo status $?")
        terminal.wait_for("Only the archive has this session", "Leave it")
        terminal.press("2")
        terminal.wait_for("status 130")
        assert not chat.path.exists()
        terminal.run("clear; ccfind resume --pick")
        terminal.wait_for("[kept] fix the menu")
        terminal.press("Enter")
        terminal.wait_for("Restore it, and resume")
        terminal.press("Enter")
        assert stubs.wait_for_call()[:2] == (["-r", chat.id], chat.cwd)
    assert chat.path.read_bytes() == before[chat.path]
