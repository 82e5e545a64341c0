"""Keeping by default: what a clean-up takes is kept, and what the user removes is erased."""

import os
import shutil
import time

import pytest

from ccfind import History
from ccfind.agents import claude
from ccfind.archive import listing
from keeping import age, archive, archived_text, noise
from running import ccfind, write_settings
from stores import gemini, iso, write_json
from stores.claude import Chat
from terminal import eventually


@pytest.fixture(autouse=True)
def by_default(home, monkeypatch):
    monkeypatch.delenv("CCFIND_NO_KEEP")


def call():
    """Make an ordinary call. Return whether each session is kept, by id."""
    with History() as history:
        return {session.id: session.kept for session in history.sessions()}


def scrub(path):
    path.write_bytes(path.read_bytes().replace(b"quokka", b"xxxxxx"))


def test_what_the_clean_up_takes_is_kept_and_that_is_said_once(chat):
    age(chat.path, 31)
    whole = chat.path.read_bytes()
    assert "ccfind config --no-keep" in ccfind("list").err
    assert ccfind("list").err == ""
    shutil.rmtree(chat.path.parent)
    assert call() == call() == {chat.id: True}
    with History() as history:
        history.restore(chat.id)
    assert chat.path.read_bytes() == whole


def test_a_young_session_is_left_to_the_builder(chat, monkeypatch):
    monkeypatch.setattr("terminal.DEADLINE_SECONDS", 240)  # the builder runs at low priority
    write_settings("")
    call()
    eventually(lambda: list(archive().glob("claude/*/manifest.json")))
    ccfind("index")  # waits for the builder


@pytest.mark.parametrize("place", ["user", "user's local", "project", "local", "managed", "drop-in"])
def test_a_retention_in_any_of_claudes_settings_is_respected(home, chat, monkeypatch, place):
    monkeypatch.setattr(claude, "MANAGED_FOLDERS", [str(home / "etc")])
    path = {
        "user": ".claude/settings.json",
        "user's local": ".claude/settings.local.json",
        "project": "shop/.claude/settings.json",
        "local": "shop/.claude/settings.local.json",
        "managed": "etc/managed-settings.json",
        "drop-in": "etc/managed-settings.d/10-days.json",
    }[place]
    write_json(home / path, {"cleanupPeriodDays": 30})
    call()
    assert not archive().exists()


@pytest.mark.parametrize("chosen_in", [None, ".gemini/settings.json", "system.json", "system-defaults.json"])
def test_gemini_is_kept_unless_a_retention_was_chosen(home, monkeypatch, chosen_in):
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(home / "system.json"))
    when = iso((time.time() - 40 * 86_400) * 1000)
    gemini.write_log(
        home, gemini.message(1, "user", "hello", timestamp=when), id="aaaaaaaa", lastUpdated=when
    )
    if chosen_in:
        write_json(home / chosen_in, {"general": {"sessionRetention": {"enabled": True}}})
    call()
    shutil.rmtree(home / ".gemini/tmp")
    assert call() == ({} if chosen_in else {"aaaaaaaa": True})


def test_choosing_a_retention_later_erases_only_what_the_agent_still_has(home, chat):
    expired = Chat(home).user("long ago")
    age(expired.path, 31)
    call()
    expired.path.unlink()
    write_json(home / ".claude/settings.json", {"cleanupPeriodDays": 90})
    assert call() == {chat.id: False, expired.id: True}
    assert "quokka" not in archived_text() and "long ago" in archived_text()


def test_disabling_an_agent_erases_only_what_it_still_has(home, chat):
    expired = Chat(home).user("long ago")
    age(expired.path, 31)
    call()
    expired.path.unlink()
    ccfind("config", "--disable", "claude")
    assert "quokka" not in archived_text() and "long ago" in archived_text()
    ccfind("config", "--enable", "claude")
    assert call() == {chat.id: False, expired.id: True} and "quokka" in archived_text()


def test_deleting_the_whole_store_erases_its_copies(home, chat):
    call()
    shutil.rmtree(home / ".claude")
    assert ccfind("list", status=None).out == "" and archived_text() == ""


def test_no_keep_keeps_nothing(chat):
    write_settings("keep = false\nbackground_index = false\n")
    call()
    assert not archive().exists()


REMOVALS = {
    "deleted": lambda chat: chat.path.unlink(),
    "its folder deleted": lambda chat: shutil.rmtree(chat.path.parent),
    "emptied": lambda chat: chat.path.write_text(""),
    "cut": lambda chat: chat.path.write_text(chat.path.read_text().splitlines(keepends=True)[0]),
    "overwritten": lambda chat: scrub(chat.path),
}


@pytest.mark.parametrize("then", ["", "keep = false"])
@pytest.mark.parametrize("how", REMOVALS)
def test_what_vanishes_before_its_expiry_is_erased(chat, how, then):
    call()
    assert "quokka" in archived_text()
    write_settings(f"background_index = false\n{then}")
    REMOVALS[how](chat)
    with History() as history:
        assert not history.grep("quokka")
        history.sessions()
    assert "quokka" not in archived_text()


def test_a_deletion_that_is_noticed_after_the_expiry_is_erased_too(chat, monkeypatch):
    call()
    chat.path.unlink()
    later = time.time() + 60 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert call() == {} and archived_text() == ""


def test_a_store_on_a_disk_that_is_not_there_loses_no_copy(home, chat):
    call()
    (home / ".claude/projects").rename(home / "disk")
    (home / ".claude/projects").symlink_to(home / "unplugged")
    assert call() == {chat.id: True}


def test_a_bare_mount_point_loses_no_copy(home, chat, monkeypatch):
    call()
    (home / ".claude").rename(home / "disk")
    (home / ".claude").mkdir()
    monkeypatch.setattr(listing, "COPYING_MS", -3_600_000)  # as if the folder were older than the copy
    assert call() == {chat.id: True}


def test_a_longer_period_in_one_project_does_not_stop_keeping(home, chat):
    write_json(home / "shop/.claude/settings.json", {"cleanupPeriodDays": 3650})
    age(chat.path, 31)
    call()
    chat.path.unlink()
    assert call() == {chat.id: True}


@pytest.mark.parametrize("days", [1, 31])
def test_an_overwritten_secret_is_erased_from_a_large_transcript_at_any_age(home, days):
    chat = Chat(home).user("hello").reply(noise(40_000) + "quokka")
    for seed in range(6):
        chat.reply(noise(1 << 20, seed))
    age(chat.path, days)
    with History() as history:
        history.local.build()
        scrub(chat.path)
        chat.user("one more turn")
        history.local.build()
    assert "quokka" not in archived_text() and "one more turn" in archived_text()


@pytest.mark.parametrize(("days", "stays"), [(1, False), (31, True)])
def test_a_side_file_goes_by_its_own_age(chat, days, stays):
    age(subagent := chat.side / "subagents/agent-1.jsonl", days)
    call()
    subagent.unlink()
    call()
    assert ("narwhal" in archived_text()) == stays


def test_a_transcript_that_is_cut_after_its_expiry_hides_nothing(chat):
    age(chat.path, 31)
    call()
    REMOVALS["cut"](chat)
    call()
    with History() as history:
        assert history.grep("quokka")


def test_what_was_asked_for_stays_and_only_the_later_turns_are_erased(chat):
    with History() as history:
        history.keep([chat.id])
    chat.user("my password is wombat")
    call()
    assert "wombat" in archived_text()
    chat.path.write_bytes(chat.path.read_bytes().replace(b"wombat", b"xxxxxx"))
    call()
    assert "wombat" not in archived_text()
    chat.path.unlink()
    assert call() == {chat.id: True} and "quokka" in archived_text()


def test_asking_for_a_default_copy_makes_it_stay(chat):
    call()
    with History() as history:
        history.keep([chat.id])
    chat.path.unlink()
    assert call() == {chat.id: True}


def test_a_store_that_this_shell_does_not_name_loses_no_copy(home, chat, monkeypatch):
    Chat(home, profile="work").user("at work")
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", os.fspath(home / "work"))
        call()
    assert call() == {chat.id: False} and "at work" in archived_text()


def test_a_call_that_finds_nothing_new_writes_nothing(home):
    for number in range(8):
        Chat(home).user(f"question {number}")
    ccfind("index"), ccfind("list")
    files = [path for path in home.glob(".*/**/archive/**/*") if path.is_file()]
    before = [path.stat().st_mtime_ns for path in files]
    ccfind("list")
    assert files and [path.stat().st_mtime_ns for path in files] == before
