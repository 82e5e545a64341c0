"""Every agent's session outlives its store."""

import json
import time

import pytest

import stores
from ccfind import agents
from keeping import agents_files, archived_text, listed
from running import ccfind, write_settings
from stores import START_MS, iso, write_json, write_jsonl

BASE, FORK = "0199c0de-0000-7000-8000-00000000000a", "0199c0de-0000-7000-8000-00000000000b"
DATABASES = (".db", ".vscdb", ".sqlite3", ".md")  # Aider has one file for many sessions
SHARED = ("history.jsonl", "session_index.jsonl", "logs.json", "projects.json", "sessions.json")


@pytest.mark.parametrize("agent", agents.TABLE)
def test_a_session_is_the_same_from_the_archive_and_once_restored(agent, home):
    stores.build(agent, home)
    ccfind("config", "--auto")
    [row] = ccfind("list", "--json").objects
    [shown] = ccfind("show", row["key"], "--json").objects
    said, before = ccfind("keep").err, agents_files()
    for path in before:
        path.unlink()

    [kept] = ccfind("list", "--json").objects
    assert kept == row | {"kept": True, "resume": None, "path": kept["path"], "bytes": kept["bytes"]}
    assert ccfind("show", row["key"], "--json").objects[0]["messages"] == shown["messages"]

    if row["path"].endswith(DATABASES):
        assert "cannot be restored" in said
        assert "database" in ccfind("restore", row["key"], status=2).err
        assert "database" in ccfind("resume-cmd", row["key"], status=2).err
        assert agents_files() == {}
        assert stores.PROMPTS[1] in archived_text()
        return
    ccfind("restore", row["key"])
    after = agents_files()
    assert not {path.name for path in after} & {*SHARED}
    for path, data in after.items():
        assert data.startswith(before[path]) if agent == "gemini" else data == before[path]
    assert listed() == {row["id"]: False}
    assert len(ccfind("grep", stores.TOOL_OUTPUT).rows) == 1


def rollout(home, id, prompts, start=0, **header):
    path = home / f".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl"
    lines = [] if path.exists() else [("session_meta", {"id": id, "cwd": str(home), **header})]
    lines += [("event_msg", {"type": "user_message", "message": text}) for text in prompts]
    records = [
        {"timestamp": iso(START_MS), "ordinal": n, "type": kind, "payload": payload}
        for n, (kind, payload) in enumerate(lines, start)
    ]
    return write_jsonl(path, records, "a")


@pytest.fixture
def family(home):
    base = rollout(home, BASE, ["the quokka first"])
    fork = rollout(
        home, FORK, ["then a narwhal"], 2, history_base={"thread_id": BASE, "end_ordinal_exclusive": 2}
    )
    names = [{"id": BASE, "thread_name": "Name of the base"}, {"id": FORK, "thread_name": "Name of the fork"}]
    write_jsonl(home / ".codex/session_index.jsonl", names)
    return base, fork


def test_a_fork_comes_back_with_its_base_as_that_last_was(home, family):
    ccfind("keep")
    rollout(home, BASE, ["the base went on"], 2)
    ccfind("keep", BASE)
    before = {path: path.read_bytes() for path in family}
    for path in agents_files():
        path.unlink()
    shown = ccfind("show", FORK).out
    assert "Name of the fork" in shown and "quokka" in shown and "went on" not in shown
    ccfind("restore", FORK)
    assert agents_files() == before


def test_a_base_that_is_still_there_is_left_as_it_is(home, family):
    base, fork = family
    ccfind("keep", FORK)
    assert listed() == {BASE: False, FORK: False}
    rollout(home, BASE, ["the base went on"], 2)
    (home / ".codex/archived_sessions").mkdir()
    base.rename(home / ".codex/archived_sessions" / base.name)
    before = agents_files()
    fork.unlink()
    ccfind("restore", FORK)
    assert agents_files() == before


def test_a_base_is_not_listed_for_its_forks_sake_and_forgetting_it_names_the_fork(family):
    ccfind("keep")
    for path in family:
        path.unlink()
    assert "builds on it" in ccfind("keep", "--forget", BASE).err
    assert listed() == {FORK: True}


def gemini_log(home, time_ms, name="session-2026-03-01T10-00-5e55104a.jsonl"):
    project = home / ".gemini/tmp/shop"
    header = {"sessionId": "5e55104a", "startTime": iso(time_ms), "lastUpdated": iso(time_ms)}
    asked = {"id": "1", "timestamp": iso(time_ms), "type": "user", "content": "fix the menu"}
    typed = [("5e55104a", "/stats"), ("another", "/secret of another session")]
    write_json(
        project / "logs.json",
        [{"sessionId": id, "message": m, "timestamp": iso(time_ms + 1)} for id, m in typed],
    )
    return write_jsonl(project / "chats" / name, [header, asked])


@pytest.mark.parametrize(("days", "is_renewed"), [(1, False), (40, True)])
def test_gemini_does_not_delete_a_restored_session_again(home, days, is_renewed):
    path = gemini_log(home, int(time.time() - days * 86400) * 1000)
    before = path.read_bytes()
    ccfind("keep")
    path.unlink()
    assert ("lastUpdated" in ccfind("restore", "5e55104a").err) == is_renewed
    added = path.read_bytes().removeprefix(before)
    assert (
        json.loads(added)["$set"]["lastUpdated"] > iso(time.time() * 1000 - 3_600_000)
        if is_renewed
        else not added
    )


def test_of_an_input_history_only_the_sessions_own_part_is_kept(home):
    gemini_log(home, START_MS)
    ccfind("keep")
    for path in agents_files():
        path.unlink()
    assert "/stats" in ccfind("show", "5e55104a").out
    assert not any(b"another" in p.read_bytes() for p in (home / ".local").rglob("*") if p.is_file())
    assert "another" not in archived_text()


def test_sessions_that_a_setting_sends_out_of_the_store_go_back_there(home):
    stores.build("pi", home)
    (home / ".pi/agent/sessions").rename(home / "elsewhere")
    write_json(home / ".pi/agent/settings.json", {"sessionDir": "~/elsewhere"})
    [row] = ccfind("list", "--json").objects
    ccfind("keep")
    before = agents_files()
    (home / row["path"]).unlink()
    assert listed() == {row["id"]: True}
    ccfind("restore", row["key"])
    assert agents_files() == before


def test_an_editors_sessions_are_hidden_once_consent_is_taken_back(home):
    stores.build("vscode", home)
    ccfind("config", "--auto")
    ccfind("keep")
    write_settings("[agents.vscode]\neditor = false\n")
    assert listed() == {}
