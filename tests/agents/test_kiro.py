import os
import shutil

import pytest

from ccfind.agents import load
from ccfind.agents.kiro.editor import LIVE_SESSIONS, LIVE_TURNS
from ccfind.reading.lines import StartOver
from ccfind.reading.scan import Scan
from readers import changes, find_sources, paths, read_all, read_source
from stores import CWD, START_MS, build, write_json
from stores.kiro import Chat, Workspace, action, answers, asks, editor_root, h32, says


@pytest.fixture
def old(home):
    return Workspace(editor_root(home))


def only(root=None):
    (read,) = read_all("kiro", root).values()
    return read


def stamps():
    return {id: source.stamp for id, source in find_sources("kiro").items()}


def test_replies_and_tools_come_from_the_execution(old):
    old.session("s", [asks("go"), answers("e")])
    old.execution(
        "e",
        *(action(type, output={"message": "unseen"}) for type in ("model", "reasoning", "summarization")),
        says("Looking.", emittedAt=START_MS + 5),
        action("runCommand", {"command": "ls"}, {"output": "a.py", "exitCode": 0}),
        action("create", {"file": "b.py", "modifiedContent": "x = 1"}),
        action("readFiles", {"files": [{"path": "a.py"}]}),
        action("mcp", {"toolName": "lookup", "toolArgs": {"q": "tern"}}, {"response": "a bird"}),
        says("Done."),
    )
    read = only()
    assert read.texts("reply") == ["Looking.", "Done."]
    assert [m.timestamp_ms for m in read.messages[:2]] == [START_MS, START_MS + 5]
    assert [(c.name, c.output, paths(c), changes(c)) for c in read.calls] == [
        ("runCommand", "a.py", [], False),
        ("create", None, ["b.py"], True),
        ("readFiles", None, ["a.py"], False),
        ("lookup", "a bird", [], False),
    ]
    assert read.calls[-1].input == {"q": "tern"}
    assert (read.resume, read.facts.hint) == (["kiro", CWD], 'pick "{title}" in the chat history')


def test_an_execution_is_found_in_another_folder_or_under_another_name(old):
    old.session("s", [asks("one"), answers("moved"), asks("two"), answers("renamed")])
    old.execution("moved", says("first"), path=old.turns.with_name("0" * 32) / old.saves.name / h32("moved"))
    write_json(old.saves / "odd", {"actions": [says("second")], "executionId": "renamed"})
    assert only().texts("reply") == ["first", "second"]


def test_without_an_execution_the_session_serves_but_never_its_stub(old):
    replies = [answers("gone", "inline"), answers("gone", completion="logged"), answers("gone")]
    old.session("s", [item for answer in replies for item in (asks("go"), answer)])
    read = only()
    assert (read.texts("prompt"), read.texts("reply")) == (["go"] * 3, ["inline", "logged"])
    assert read.facts.updated_ms == read.source.modified_ms


def test_a_damaged_execution_costs_only_its_turn(old):
    old.session("s", [asks("one"), answers("a"), asks("two"), answers("b")])
    damaged = old.execution("a")
    damaged.write_text("{")
    old.execution("b", says("fine"))
    assert only().texts("reply") == ["fine"]
    assert list(only().skipped) == [str(damaged)]


def test_the_longest_snapshot_gives_what_follows_the_last_prompt(old):
    old.session("s", [asks("one"), answers("a"), asks("two"), answers("b")])
    first = [("human", "one"), ("bot", "Checking."), ("tool", "3 files"), ("bot", "Found it.")]
    old.snapshot("1", "a", *first[:2])
    old.snapshot("2", "a", *first)
    old.snapshot("3", "a", *first[:3], ("bot", "Fou"))
    old.snapshot("4", "b", *first, ("human", "two"), ("bot", "Fixed."))
    assert only().texts("reply") == ["Checking.", "Found it.", "Fixed."]
    assert [call.output for call in only().calls] == ["3 files"]


def test_injected_text_is_no_prompt(old):
    rules = "## Included Rules (a.md)\nGuidance\n<user-rule id=a.md>\nbe brief\n</user-rule>\n"
    hidden_within = {"message": {"role": "user", "content": "seed", "isHidden": True}}
    history = [
        *(asks("seed", isHidden=True), hidden_within, asks("# Conversation Summary\nearlier")),
        asks(f"{rules}<steering-reminder>x</steering-reminder>\nwhat is <EnvironmentContext>?"),
        asks("why <EnvironmentContext>\n\n<EnvironmentContext>\nopen files\n</EnvironmentContext>"),
    ]
    old.session("s", history, title="New Session (Continued)")
    assert only().texts("prompt") == ["what is <EnvironmentContext>?", "why <EnvironmentContext>"]
    assert only().facts.title is None


def test_markers_and_hidden_or_unused_chats_are_not_sessions(old):
    old.session("unused", [])
    old.session("hidden", [asks("go")], hidden=True)
    for name in ("._migration-x.json", ".migrated-x.json"):
        write_json(old.folder / name, {"history": [asks("go")]})
    write_json(
        old.folder / "unindexed.json", {"title": "Mine", "workspacePath": "/w", "history": [asks("go")]}
    )
    assert (only().source.id, only().facts.title, only().facts.cwd) == ("unindexed", "Mine", "/w")


def test_a_window_with_no_folder(home, old):
    old.folder = editor_root(home) / "sessions"
    old.session("s", [asks("go"), answers("e")], workspaceDirectory="")
    old.snapshot("1", "e", ("human", "go"), ("bot", "Gone."))
    assert (only().facts.cwd, only().resume, only().texts("reply")) == (None, ["kiro"], ["Gone."])


def test_a_workspace_never_passes_for_an_option(old):
    old.session("s", [asks("go")], workspaceDirectory="--install-extension=x")
    assert only().resume == ["kiro"]


@pytest.mark.parametrize("base", [".config", ".local/share"])
def test_the_reference_shape(home, base):
    folder = home / base / "Kiro/workspace-sessions/L3c="
    entry = {"sessionId": "s", "title": "Docs", "dateCreated": "2026-03-01T10:00:00Z"}
    write_json(folder / "sessions.json", {"sessions": [entry]})
    use = {"type": "tool_use", "id": "t", "name": "readFile", "input": {"path": "a.md"}}
    history = [
        {"role": "system", "content": "unseen"},
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": [{"type": "text", "text": "Reading."}, use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "# A"}]},
    ]
    write_json(folder / "s.json", {"history": history})
    read = only()
    assert (read.facts.title, read.facts.created_ms, read.facts.cwd) == ("Docs", START_MS, "/w")
    assert [message.text for message in read.messages] == ["go", "Reading."]
    assert [(paths(call), call.output) for call in read.calls] == [(["a.md"], "# A")]


def test_a_running_turn_changes_only_the_stamps_of_recent_sessions(old):
    for n in range(LIVE_TURNS + 2):
        path = old.session(str(n), [asks("go"), answers(str(n))])
        for written in (path, old.execution(str(n), says("Wor"))):
            os.utime(written, (n + 1, n + 1))
    before = stamps()
    old.execution(str(n), says("Working"))
    changed = {id for id, _ in stamps().items() - before.items()}
    assert str(n) in changed
    assert len(changed) == LIVE_SESSIONS


def test_a_new_title_changes_one_stamp(old):
    old.session("a", [asks("go")])
    old.session("b", [asks("go")])
    before = stamps()
    write_json(old.folder / "sessions.json", [old.index[0], old.index[1] | {"title": "Renamed"}])
    assert [id for id, _ in stamps().items() - before.items()] == ["b"]


def test_a_second_scan_learns_nothing(home):
    build("kiro", home)
    for root in (editor_root(home), home / ".kiro/sessions"):
        first = Scan(str(root))
        found = list(load("kiro").sources(first))
        second = Scan(str(root), first.remembered.copy)
        assert list(load("kiro").sources(second)) == found
        assert not second.learned


def test_any_natural_folder_may_be_named(home, old):
    old.session("s", [asks("go"), answers("e")])
    old.execution("e", says("Gone."))
    chat = Chat(home, "sess_1").user("go").reply("Gone.")
    for root in (editor_root(home), old.folder.parent, *chat.folder.parents[:3]):
        assert only(root).texts("reply") == ["Gone."]


def test_a_copied_sessions_folder_does_not_reach_its_new_neighbours(home, old):
    old.session("s", [asks("go"), answers("e")])
    old.execution("e", says("Gone."))
    shutil.copytree(editor_root(home), home / "backup")
    assert only(home / "backup").texts("reply") == ["Gone."]
    assert only(home / "backup/workspace-sessions").texts("reply") == []


def test_the_shared_store(home):
    chat = Chat(home, "sess_1", title="Export").user(" go ").user("on save", source="hook")
    chat.reply("hmm", operationType="Reasoning").tool("execute_bash", {"command": "ls"}, "a.py")
    chat.add("assistant", content="Listed.").add("session_start", content="You are Kiro")
    chat.add("tombstone", kind="summarization").reply("so far", operationType="Summary")
    chat.user("faster", source="steer")
    Chat(home, "sess_unused")
    read = only()
    assert [m.text for m in read.messages] == ["go", "", "Listed.", "faster"]
    assert (read.facts.title, read.facts.created_ms, read.calls[0].output) == ("Export", START_MS, "a.py")
    assert read.facts.hint.endswith("kiro-cli chat --v3 --resume-id sess_1")


def test_a_shared_session_without_a_workspace(home):
    Chat(home, "sess_1", cwd=None, title="New Session").user("go")
    assert (only().facts.cwd, only().facts.title, only().resume) == (None, None, ["kiro"])


def test_an_import_from_the_cli_resumes_there(home):
    Chat(home, "cli_1_x").user("go")
    assert (only().resume, only().facts.hint) == (
        ["kiro-cli", "chat", "--v3", "--resume-id", "cli_1_x"],
        None,
    )


def test_subagents_are_folded_in_and_forks_are_listed(home):
    parent = Chat(home, "p").user("go").add("sub_agent_start", prompt="unseen")
    parent.reply("logged", to="sub-executions/x.jsonl")
    parent.add("sub_agent_complete", subSessionId="x", response="logged")
    parent.add("sub_agent_complete", subSessionId="y", response="only here")
    later = START_MS + 60_000
    Chat(home, "c", start_ms=later, parentSessionId="p", createdReason="subagent").user("task")
    Chat(home, "g", start_ms=later + 1, parentSessionId="c", createdReason="subagent").reply("deep")
    Chat(home, "orphan", createdReason="subagent").user("task")
    for reason in ("rewind", "tangent"):
        Chat(home, reason, parentSessionId="p", createdReason=reason).user("go")
    reads = read_all("kiro")
    assert reads.keys() == {"p", "rewind", "tangent"}
    assert [m.text for m in reads["p"].messages] == ["go", "logged", "only here", "task", "deep"]
    assert reads["p"].texts("prompt") == ["go"]


def test_a_migrated_session_is_read_from_its_copy_unless_that_is_empty(home, old):
    copy = Chat(home, "s")
    old.session("s", [asks("before")])
    assert only().texts("prompt") == ["before"]
    copy.user("before").user("after")
    os.utime(copy.path, (1, 1))
    assert only().texts("prompt") == ["before", "after"]


def test_continuing_equals_a_fresh_read(home):
    chat = Chat(home, "p").user("one").reply("a", to="sub-executions/x.jsonl")
    first = only()
    chat.reply("b", to="sub-executions/x.jsonl").reply("c", to="sub-executions/y.jsonl").reply("d")
    chat.describe(title="Named")
    first.reading.continued = True
    rest = read_source("kiro", find_sources("kiro")["p"], first.reading)
    assert (first.messages + rest.messages, rest.facts.title) == (only().messages, "Named")


def test_a_child_that_leaves_the_family_starts_the_reading_over(home):
    Chat(home, "p").user("one")
    child = Chat(home, "c", parentSessionId="p", createdReason="subagent").user("task")
    reading = only().reading
    child.describe(createdReason="tangent")
    reading.continued = True
    with pytest.raises(StartOver):
        read_source("kiro", find_sources("kiro")["p"], reading)


def test_only_a_moved_shared_store_needs_a_variable(home):
    build("kiro", home)
    shutil.copytree(home / ".kiro", home / "work")
    (editor_root(home) / "sessions").mkdir()
    environment = load("kiro").environment
    assert environment(str(home / "work/sessions")) == {"KIRO_HOME": str(home / "work")}
    assert environment(str(home / ".kiro/sessions")) == environment(str(editor_root(home))) == {}
