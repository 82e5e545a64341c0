import json
import shutil
import time

import pytest

from ccfind.agents import load
from ccfind.reading.lines import Reading
from readers import find_sources, read_all
from stores import CWD, START_MS, write_json, write_jsonl
from stores.vibe import ID, LOGS, chat, chat_tool, delta, effect, entry, write_v1, write_v2, write_v3

HELLO = [chat("user", "hello")]


@pytest.fixture
def logs(home):
    return home / LOGS


def only(root=None):
    (read,) = read_all("vibe", root).values()
    return read


def texts():
    return [message.text for message in only().messages]


def test_v1(logs):
    summary = chat("user", "digest\n\nLast request from user was: x")
    write_v1(logs, [chat("system", "You are"), summary, *HELLO], git_branch="main", auto_approve=True)
    facts = only().facts
    assert (texts(), facts.cwd, facts.branch, facts.yolo) == (["hello"], CWD, "main", True)
    assert "cannot resume" in facts.hint


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed")
def test_v1_times_are_local(logs, monkeypatch):
    write_v1(logs, HELLO, start_time="2026-03-01T12:00:00")
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "EET-2")
            time.tzset()
            assert only().facts.created_ms == START_MS
    finally:
        time.tzset()


def test_v2_only_what_was_typed(logs):
    shell = (
        "Manual `!` command result from the user. Use this as context only.\n\nCommand: `echo `x``\n\n"
        "Working directory: `/`\n\nExit code: 0\n\nStdout:\n```text\nout\n```\n\nStderr:\n```text\nerr\n```"
    )
    messages = [
        chat("user", "digest", injected=True),
        chat("user", "see a.py\u2028now\n\nfile:///src/a.py\n```\ncode\n```"),
        chat("user", "see src\n\nuri: file:///src\nname: src"),
        chat("user", "open\n\nfile:///typed by hand"),
        chat("user", shell, injected=True),
        *chat_tool("bash", {"command": "ls"}, "a.py"),
    ]
    write_v2(logs, messages, parent_session_id="before-the-compaction")
    read = only()
    assert read.texts("prompt") == ["see a.py\u2028now", "see src", "open\n\nfile:///typed by hand"]
    assert read.texts("command") == ["!echo `x`"]
    assert [(c.input, c.output) for c in read.calls] == [(None, "out\nerr"), ({"command": "ls"}, "a.py")]
    assert (read.source.id, read.facts.updated_ms) == (ID, START_MS + 9000)


@pytest.mark.parametrize(
    ("title", "source", "kept"),
    [
        ("hello", "auto", False),
        ("hel…", "auto", False),
        ("hello", "manual", True),
        ("Greeting", "auto", True),
    ],
)
def test_v2_a_copy_of_the_prompt_is_no_title(logs, title, source, kept):
    write_v2(logs, HELLO, title=title, title_source=source)
    assert only().facts.title == (title if kept else None)


def test_v2_subagents(logs):
    folder = write_v2(logs, HELLO)
    before = only().source.stamp
    write_v2(folder / "agents", [chat("user", "brief")], id="abcdef01", prefix="explore")
    assert only().texts("subagent") == ["brief"]
    assert only().source.stamp != before


def test_v2_without_meta_goes_by_its_short_id(logs):
    (write_v2(logs, HELLO) / "meta.json").write_text("{")
    assert only().resume == ["vibe", "--resume", ID[:8]]


def test_save_dir_and_prefix(home, logs):
    write_v2(logs, HELLO)
    write_v2(home / "elsewhere", HELLO, id="abcdef01", prefix="my_chat")
    (home / ".vibe/config.toml").write_text('[session_logging]\nsave_dir = "~/elsewhere"\n')
    assert set(read_all("vibe")) == {ID, "abcdef01"}
    (home / ".vibe/config.toml").write_text("[")
    assert set(read_all("vibe")) == {ID}


@pytest.mark.parametrize("folder", ["", "logs", "logs/session", "logs/session/unified"])
def test_accepts_sub_folders(home, folder):
    write_v3(home / "work/logs/session", [entry("u", "user", "hello")])
    root = home / "work" / folder
    assert only(root).source.id == ID
    assert load("vibe").environment(str(root)) == {"VIBE_HOME": str(home / "work")}


def test_v3_reads_only_the_live_generation(logs):
    stale = delta({"op": "append_entry", "entry": entry("x", "user", "stale")})
    write_v3(logs, [entry("u", "user", "old")], journal=[stale])
    write_v3(logs, [entry("u", "user", "one")], [entry("v", "user", "two")], number=2)
    assert texts() == ["one", "two"]


@pytest.mark.parametrize("inline", [False, True])
def test_v3_journal(logs, inline):
    entries = [entry(id, "user", id) for id in "abc"]
    changes = delta(
        {"op": "replace_entry", "id": "a", "entry": entry("a", "user", "A")},
        {"op": "remove_entry", "id": "b"},
        *({"op": "append_entry", "entry": entry(id, "user", id)} for id in "deb"),
        {"op": "remove_entry", "id": "d"},
        {"op": "set_envelope", "state": {"session": {"title": "Live"}, "history": {"entries": []}}},
    )
    moved = {"type": "session_relocated", "payload": {"metadata": {"cwd": "/new"}, "delta": []}}
    write_v3(logs, *([] if inline else [entries]), inline=entries if inline else [], journal=[changes, moved])
    assert (texts(), only().facts.title, only().facts.cwd) == (["A", "c", "e", "b"], "Live", "/new")


def test_v3_journal_can_replace_the_history(logs):
    fresh = [entry("n", "user", "new")]
    advanced = {"type": "projection_advanced", "payload": {"snapshot": {"history": {"entries": fresh}}}}
    for record in (delta({"op": "set_history_entries", "entries": fresh}), advanced):
        write_v3(logs, [entry("o", "user", "old")], journal=[record])
        assert texts() == ["new"]


def test_v3_a_journal_line_changes_the_stamp(logs):
    (journal,) = write_v3(logs, [entry("u", "user", "hello")]).glob("journal/*")
    before = only().source.stamp
    write_jsonl(journal, [delta()], "a")
    assert only().source.stamp != before


def test_v3_entries(logs):
    entries = [
        entry("imported-1", "user", "copied", source="harness"),
        entry("h", "user", "injected", source="harness"),
        entry("s", "user", "steered", source="turn_steer"),
        {"type": "checkpoint", "kind": "compaction", "message": "Context compacted"},
        effect("1", "file_system.bash", {}, outputText="", output={"structured_content": {"stdout": "out"}}),
        effect("2", "shell", {"command": "ls"}, outputText="a.py"),
        effect("3", "file_system.read_file", {}, error={"message": "denied"}),
    ]
    write_v3(logs, entries, kind="fork", parent="another")
    read = only()
    assert (read.texts("prompt"), read.texts("command")) == (["copied", "steered"], ["!ls"])
    assert [call.output for call in read.calls] == ["out", "a.py", "denied"]


def test_v3_subagents(logs):
    write_v3(logs, [entry("u", "user", "hello")])
    write_v3(logs, [entry("u", "user", "brief")], id="child-1", kind="subagent", parent=ID)
    write_v3(logs, [entry("u", "user", "orphan")], id="child-2", kind="subagent", parent="gone")
    assert only().texts("subagent") == ["brief"]


def test_v3_opens_nothing_outside_the_session(home, logs):
    secret = entry("s", "user", "secret")
    write_json(home / "secret.json", [secret])
    write_jsonl(home / "secret.jsonl", [delta({"op": "append_entry", "entry": secret})])
    (path,) = write_v3(logs, [entry("u", "user", "hello")]).glob("generations/*/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["projection_state"]["chunks"].append(str(home / "secret"))
    manifest["recovery_journal_segment"]["path"] = "../../../../../secret.jsonl"
    write_json(path, manifest)
    assert texts() == ["hello"]


def test_v3_a_generation_that_vanishes_is_tried_again(logs):
    folder = write_v3(logs, [entry("a", "user", "one")], [entry("b", "user", "two")])
    events = load("vibe").read(find_sources("vibe")[ID], Reading())
    next(events)
    shutil.rmtree(folder / "chunks")
    write_v3(logs, [entry("a", "user", "one")], number=2)
    with pytest.raises(OSError, match="being rewritten"):
        list(events)
