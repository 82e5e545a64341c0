"""What is kept, when, and how a kept session shows."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from auditing import audited
from ccfind import History
from keeping import archive, archive_size, archived_text, edit_manifest, files_in, listed, noise
from running import ccfind, write_settings
from stores import START_MS, write_jsonl
from stores.claude import Chat
from terminal import eventually, require


def test_with_keeping_off_nothing_is_kept(chat):
    ccfind("index")
    assert listed() == {chat.id: False}
    assert not archive().exists()
    assert "ccfind config --keep" in ccfind("doctor").out


def test_once_on_any_call_that_indexes_keeps_and_turning_it_off_deletes_nothing(home, chat):
    ccfind("config", "--keep")
    assert "quokka" in archived_text()
    chat.user("a later wish")
    other = Chat(home).user("another session")
    ccfind("list")
    assert "a later wish" in archived_text() and "another session" in archived_text()
    ccfind("config", "--no-keep")
    chat.user("after it was off")
    ccfind("index")
    shutil.rmtree(home / ".claude")
    assert listed() == {chat.id: True, other.id: True}
    assert "after it was off" not in archived_text()


def test_an_archive_that_was_removed_is_filled_again(chat):
    ccfind("config", "--keep")
    shutil.rmtree(archive())
    ccfind("list")
    assert "quokka" in archived_text()


def test_much_is_left_to_the_background(home):
    write_settings("keep = true\n")
    chats = [Chat(home).user(f"wish {number}") for number in range(60)]
    ccfind("list")
    eventually(lambda: len(list(archive().glob("claude/*/manifest.json"))) == len(chats))
    ccfind("index")  # waits for the builder


def test_names_rows_and_filters_choose(home, chat):
    Chat(home, "b", branch="other").user("second")
    Chat(home, "c").user("third")
    ccfind("keep", "--branch", "none", status=1)
    assert ccfind("keep", "--branch", "none", "--quiet").err == ""
    ccfind("keep", "nobody", status=2)
    ccfind("keep", chat.id, "--branch", "other", status=2)
    assert not archive().exists()
    assert "1 session in the archive, 1 of them new" in ccfind("keep", "--branch", "other").err
    assert "2 sessions in the archive, 1 of them new" in ccfind("keep", "-", input="b\nc0ffee\nb\n").err
    assert sorted(path.name for path in (archive() / "claude").iterdir()) == ["b", chat.id]


def test_a_kept_session_is_like_any_other_and_wins_over_what_is_left_of_it(home, chat):
    [row] = ccfind("list").rows
    ccfind("keep")
    write_jsonl(
        home / ".claude/history.jsonl", [{"display": "fix", "timestamp": START_MS, "sessionId": chat.id}]
    )
    chat.path.unlink()
    for forget_the_index in (
        lambda: None,
        lambda: ccfind("index", "--rebuild"),
        lambda: shutil.rmtree(home / ".cache"),
    ):
        forget_the_index()
        for question in (
            ["list"],
            ["grep", "narwhal"],
            ["search", "quokka"],
            ["list", "--workspace", chat.cwd],
        ):
            assert [found[:4] for found in ccfind(*question).rows] == [[*row[:3], "[kept] fix the menu"]]
    ccfind("list", "--lost", status=1)
    assert "The quokka did it." in ccfind("show", row[0]).out
    assert "1 kept" in ccfind("doctor").out
    assert "0 of them new" in ccfind("keep").err
    assert not list((home / ".cache/ccfind/archive/unpacked").iterdir())


def test_a_store_that_this_shell_does_not_name_is_not_taken_for_deleted(home, chat):
    elsewhere = Chat(home, profile="work").user("at work")
    ccfind("keep", CLAUDE_CONFIG_DIR=home / "work")
    assert listed() == {chat.id: False}
    elsewhere.path.unlink()
    assert listed() == {chat.id: False, elsewhere.id: True}


def test_a_kept_session_is_blamed(chat):
    subprocess.run([require("git"), "init", "-q", chat.cwd], check=True)
    line = "total = price * quantity_in_basket\n"
    (file := Path(chat.cwd, "basket.py")).write_text(line)
    chat.tool("Write", {"file_path": str(file), "content": line}, "ok")
    [before] = ccfind("blame", f"{file}:1", "--json").objects
    ccfind("keep")
    chat.path.unlink()
    [after] = ccfind("blame", f"{file}:1", "--json").objects
    assert after == before | {"kept": True, "resume": None, "path": after["path"], "bytes": after["bytes"]}


def test_a_lost_session_is_not_kept(home, chat):
    write_jsonl(
        home / ".claude/history.jsonl", [{"display": "hi", "timestamp": START_MS, "sessionId": "gone"}]
    )
    assert "transcript is gone" in ccfind("keep", "gone", status=2).err


def test_disabling_an_agent_hides_its_archive(home, chat):
    ccfind("keep")
    chat.path.unlink()
    ccfind("index")
    before = files_in(archive())
    ccfind("config", "--disable", "claude")
    assert listed() == {}
    assert not any(b"fix the menu" in data for data in files_in(home / ".cache").values())
    assert files_in(archive()) == before
    ccfind("config", "--enable", "claude")
    assert listed() == {chat.id: True}


def test_it_is_private_whatever_the_umask(home, chat):
    before = os.umask(0)
    try:
        ccfind("keep")
    finally:
        os.umask(before)
    for path in (archive().parent, *archive().parent.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_a_link_or_a_pipe_in_a_side_folder_is_not_followed(home, chat):
    (home / "secrets").mkdir()
    (home / "secrets/key").write_text("hunter2")
    (chat.side / "tool-results/file").symlink_to(home / "secrets/key")
    (chat.side / "folder").symlink_to(home / "secrets")
    os.mkfifo(chat.side / "pipe")
    ccfind("keep")
    assert "hunter2" not in archived_text()


@pytest.mark.parametrize("id", ["a b%2E.c", "é" * 100])
def test_any_id_makes_a_folder(home, id):
    chat = Chat(home, id).user("hello")
    ccfind("keep")
    assert listed() == {id: False}
    chat.path.write_text("")
    assert listed() == {id: True}
    chat.path.unlink()
    ccfind("restore", id)
    ccfind("keep", "--forget", id)
    assert not list((archive() / "claude").iterdir())


def test_an_ordinary_call_opens_nothing_that_is_kept(home, chat):
    gone = Chat(home).user("soon gone")
    ccfind("config", "--keep")
    gone.path.unlink()
    ccfind("index")
    done, opened = audited("list")
    assert len(done.rows) == 2
    assert [path.name for path in opened.within(archive()) if path.is_file() and path.name != "FORMAT"] == []


def test_an_append_costs_its_own_size(chat):
    for seed in range(12):
        chat.reply(noise(1 << 20, seed))
    with History() as history:
        history.keep([chat.id])
        size, copies = archive_size(), files_in(archive())
        chat.user("one more thing")
        history.keep([chat.id])
    assert archive_size() - size < 400
    assert all(path.read_bytes().startswith(data) for path, data in copies.items() if path.suffix == ".zst")


def test_memory_does_not_follow_a_files_size(chat):
    import tracemalloc

    line = chat.reply(noise(100_000)).path.read_bytes().splitlines(keepends=True)[-1]
    with History() as history:
        session = history.session(chat.id)
        with chat.path.open("ab") as file:
            file.writelines([line] * 800)
        tracemalloc.start()
        history.keep([session])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < chat.path.stat().st_size / 3


def test_forgetting_erases_every_trace(home, chat):
    other = Chat(home).user("another session")
    ccfind("keep")
    chat.path.unlink()
    shutil.rmtree(chat.side)
    [[key, *_]] = ccfind("search", "quokka").rows
    assert "still has it" not in ccfind("keep", "--forget", key).err
    for data in (
        *files_in(home / ".cache").values(),
        *files_in(archive()).values(),
        archived_text().encode(),
    ):
        assert b"quokka" not in data and b"fix the menu" not in data
    assert listed() == {other.id: False}
    assert "has no session" in ccfind("keep", "--forget", key, status=2).err
    ccfind("keep", "--forget", status=2, input=other.id)


def test_forgetting_says_if_it_would_be_kept_again(chat):
    ccfind("keep")
    said = ccfind("keep", "--forget", chat.id).err
    assert "still has it" in said and "again" not in said
    ccfind("config", "--keep")
    assert "will be kept again" in ccfind("keep", "--forget", chat.id).err
    assert archived_text() == ""


def test_what_is_hidden_can_be_forgotten(chat):
    ccfind("keep")
    ccfind("config", "--disable", "claude")
    ccfind("keep", "--forget", chat.id)
    assert archived_text() == ""


def test_a_newer_archive_is_refused_and_left_alone(home, chat):
    ccfind("keep")
    (archive() / "FORMAT").write_text("ccfind archive 2\n")
    before = files_in(archive())
    chat.user("more")
    for command in (["keep"], ["keep", "--forget", chat.id], ["restore", chat.id], ["config", "--keep"]):
        assert "newer ccfind" in ccfind(*command, status=2).err
    assert "newer ccfind" in ccfind("doctor").out
    assert "newer ccfind" in ccfind("list").err
    assert files_in(archive()) == before


def test_a_newer_manifest_is_left_alone(chat):
    ccfind("keep")
    edit_manifest(chat.id, lambda manifest: manifest.update(version=2))
    before = files_in(archive())
    assert "newer ccfind" in ccfind("keep", status=2).err
    assert files_in(archive()) == before


def test_the_expiry_warning_names_keeping_until_there_is_a_copy(chat):
    os.utime(chat.path, (1, 1))
    with History() as history:
        [caution] = history.conversation(session := history.session(chat.id)).cautions()
        assert caution.word and "ccfind config --keep" in caution.sentence
        assert "1 of those has no copy" in ccfind("doctor").out
        history.keep([session])
        [caution] = history.conversation(session).cautions()
        assert not caution.word and "archive has a copy" in caution.sentence
