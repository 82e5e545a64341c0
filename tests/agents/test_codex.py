import json
import os
import sqlite3
from contextlib import closing

import pytest

from ccfind.agents import load
from ccfind.agents.codex import store
from ccfind.reading import files
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan
from growing import Follower
from readers import changes, find_sources, paths, read_all, read_source
from stores import CWD, START_MS, iso, write_jsonl
from stores.codex import Rollout, thread_id

both_generations = pytest.mark.parametrize("paginated", [False, True])


def only():
    (read,) = read_all("codex").values()
    return read


def stamp(rollout):
    return find_sources("codex")[rollout.id].stamp


def rewound(rollout, base, number):
    start_ms = rollout.clock + 86_400_000
    return Rollout(rollout.home, rollout.id, start_ms=start_ms, segment=thread_id(number), history_base=base)


def cat(rollout, id="c1"):
    steps = [{"type": "read", "name": "a.py", "path": "../lib/a.py"}, {"type": "search", "path": "lib"}]
    rollout.call("exec_command", {"cmd": "cat ../lib/a.py"}, id)
    rollout.completed(
        "CommandExecution", id=id, cwd="file:///my%20app/src", parsed_cmd=steps, aggregated_output="whole"
    )
    return rollout.result("cut", id)


@both_generations
def test_each_message_once_and_no_injected_text(home, paginated):
    rollout = Rollout(home, paginated=paginated).message("user", "# AGENTS.md instructions for /x")
    rollout.user("again").reply("yes").user("again").reply("yes").event(
        "task_complete", last_agent_message="yes"
    )
    rollout.message("assistant", "a summary").record("compacted", message="a summary")
    rollout.event("user_message", message="<user_instructions>", kind="user_instructions")
    rollout.user("<environment_context> is what?")
    assert [m.text for m in only().messages] == [
        "again",
        "yes",
        "again",
        "yes",
        "<environment_context> is what?",
    ]


@both_generations
def test_ide_context_and_shell_commands(home, paginated):
    rollout = Rollout(home, paginated=paginated)
    rollout.user("# Context from my IDE setup:\n\n## Open tabs\n\n## My request for Codex:\nfix it\n")
    rollout.completed("CommandExecution", id="u", source="user_shell", aggregated_output="a.py")
    result = "<result>\nExit code: 0\nOutput:\na.py\n\n</result>"
    rollout.message(
        "user", f"<user_shell_command>\n<command>\nls\n</command>\n{result}\n</user_shell_command>"
    )
    read = only()
    assert (read.texts("prompt"), read.texts("command")) == (["fix it"], ["!ls"])
    assert [call.output for call in read.calls] == ["a.py"]


def test_early_file(home):
    def said(role, text):
        kind = "input_text" if role == "user" else "output_text"
        return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}

    printed = json.dumps({"output": "a\nb", "metadata": {"exit_code": 0}})
    records = [
        {"id": thread_id(1), "timestamp": iso(START_MS), "git": {"branch": "old"}},
        {"record_type": "state"},
        said("user", "<user_instructions>lint</user_instructions>"),
        said("user", "<environment_context>\n  <cwd>/src/app</cwd>\n</environment_context>"),
        said("user", "<div> why?"),
        {"type": "function_call", "name": "shell", "arguments": '{"command": ["ls"]}', "call_id": "c"},
        {"type": "function_call_output", "call_id": "c", "output": printed},
        said("assistant", "because"),
    ]
    write_jsonl(
        home / f".codex/sessions/2025/09/01/rollout-2025-09-01T10-00-00-{thread_id(1)}.jsonl", records
    )
    read = only()
    assert (read.texts("prompt"), read.texts("reply")) == (["<div> why?"], ["because"])
    assert (read.facts.cwd, read.facts.branch, read.facts.created_ms) == ("/src/app", "old", START_MS)
    assert [(call.input, call.output) for call in read.calls] == [({"command": ["ls"]}, "a\nb")]
    assert "cannot resume" in read.facts.hint


def test_archived_compressed_and_doubled_files(home):
    archived = Rollout(home).user("archived").archive()
    packed = Rollout(home).user("packed").compress()
    doubled = Rollout(home).user("doubled").compress()
    Rollout(home, doubled.id).user("doubled").user("resumed")
    Rollout(home).message("user", "<environment_context>")
    prompts = {id: read.texts("prompt") for id, read in read_all("codex").items()}
    assert prompts == {archived.id: ["archived"], packed.id: ["packed"], doubled.id: ["doubled", "resumed"]}


def test_segments_chain_across_folders(home):
    first = Rollout(home).user("one")
    base = first.here()
    second = rewound(first.user("dropped"), base, 1).user("two")
    base = second.here()
    third = rewound(second.user("dropped too"), base, 2)
    first.compress()
    read = only()
    assert (read.source.id, read.source.path) == (first.id, str(third.path))
    assert (read.texts("prompt"), read.facts.created_ms) == (["one", "two"], START_MS)
    first.path.unlink()
    assert only().texts("prompt") == ["two"]


def test_fork_inherits_turns_but_not_facts_or_later_changes(home):
    parent = Rollout(home).user("shared")
    later = START_MS + 60_000
    fork = Rollout(home, cwd="/other", start_ms=later, history_base=parent.here(), git=None).user("mine")
    before = stamp(fork)
    parent.user("theirs")
    read = read_all("codex")[fork.id]
    assert read.texts("prompt") == ["shared", "mine"]
    assert (read.facts.cwd, read.facts.branch, read.facts.created_ms) == ("/other", None, later)
    assert stamp(fork) == before


def test_a_base_cannot_loop_or_leave_the_store(home):
    outside = Rollout(home).user("secret").move(home / "outside.jsonl")
    for number, name in enumerate([thread_id(0), str(outside.path)]):
        base = {"thread_id": name, "end_ordinal_exclusive": 9}
        Rollout(home, thread_id(number), history_base=base).user("mine")
    assert [read.texts("prompt") for read in read_all("codex").values()] == [["mine"], ["mine"]]


def test_the_first_header_gives_the_id_and_the_last_turn_the_folder(home):
    rollout = Rollout(home, paginated=False).record("session_meta", id="parent", cwd="/parent", git={})
    rollout.user("hi").move(rollout.path.with_name("rollout-renamed.jsonl"))
    read = only()
    assert (read.source.id, read.facts.cwd, read.facts.branch) == (rollout.id, CWD, "main")
    rollout.record(
        "turn_context", cwd="/new", approval_policy="never", sandbox_policy={"type": "danger-full-access"}
    )
    assert (only().facts.cwd, only().facts.yolo) == ("/new", True)


@pytest.mark.parametrize("packed", [False, True])
def test_rolled_back_turns_are_left_out(home, packed):
    rollout = Rollout(home, paginated=False).user("a").reply("A").user("b").reply("B").user("c")
    rollout.event("thread_rolled_back", num_turns=1).user("d").event("thread_rolled_back", num_turns=2)
    rollout.user("e").event("thread_rolled_back", num_turns=0).reply("E")
    if packed:
        rollout.compress()
    assert [message.text for message in only().messages] == ["a", "A", "e", "E"]


def test_subagents_belong_to_the_top_session(home):
    parent = Rollout(home).user("delegate")
    child = parent.child().user("survey")
    before = stamp(parent)
    child.child(history_base=parent.here()).reply("deeper").compress()
    Rollout(home, source={"subagent": "review"}).user("no parent")
    read = only()
    assert (read.texts("prompt"), read.texts("subagent")) == (["delegate"], ["survey", "deeper"])
    assert stamp(parent) != before


def test_children_are_opened_one_after_another(home, monkeypatch):
    parent = Rollout(home).user("delegate")
    for _ in range(20):
        parent.clock = parent.child().reply("one").reply("two").compress().clock
    source, unpack, open_now, peaks = find_sources("codex")[parent.id], files.unpacked_lines, set(), []

    def counted(path):
        open_now.add(path)
        peaks.append(len(open_now))
        yield from unpack(path)
        open_now.remove(path)

    monkeypatch.setattr(files, "unpacked_lines", counted)
    assert len(read_source("codex", source).texts("subagent")) == 40
    assert max(peaks) == 1


def test_files_and_whole_output_come_from_the_events(home):
    rollout = cat(Rollout(home).user("go"))
    rollout.call("apply_patch", {}, "p1").call("apply_patch", {}, "p2")
    rollout.completed("FileChange", id="p2", changes={"/no.py": {}}, status="declined")
    rollout.completed("FileChange", id="p1", changes={"/a.py": {"move_path": "/b.py"}})
    rollout.result([{"type": "input_text", "text": "done"}, {"type": "input_image"}], "p1")
    rollout.completed("CommandExecution", id="nested", command=["make"], aggregated_output="built")
    assert [(paths(call), changes(call), call.output) for call in only().calls] == [
        (["/my app/lib/a.py"], False, "whole"),
        (["/a.py", "/b.py"], True, "done"),
        (["/no.py"], False, ""),
        ([], False, "built"),
    ]


def test_files_of_legacy_calls(home):
    rollout = Rollout(home, paginated=False)
    patch = "*** Begin Patch\n*** Add File: new.py\n*** End Patch"
    rollout.call("shell", {"command": ["apply_patch", patch], "workdir": "/app/lib"}, "p").result("ok", "p")
    rollout.call("shell_command", {"command": "cat a.py"}, "c")
    rollout.event("exec_command_end", call_id="c", cwd="/app", parsed_cmd=[{"type": "read", "name": "a.py"}])
    assert [paths(call) for call in only().calls] == [["/app/lib/new.py"], ["/app/a.py"]]


def test_the_last_name_is_the_title_and_changes_only_its_own_stamp(home):
    named, other = Rollout(home).user("a").title("first"), Rollout(home).user("b")
    before = stamp(named), stamp(other)
    named.title("second")
    assert (stamp(named) != before[0], stamp(other)) == (True, before[1])
    assert read_all("codex")[named.id].facts.title == "second"


def test_names_come_from_the_newest_database_when_there_is_no_index(home):
    rollout = Rollout(home).user("a")
    for version in (9, 10):
        with closing(sqlite3.connect(home / f".codex/state_{version}.sqlite")) as database, database:
            database.execute("CREATE TABLE threads AS SELECT ? AS id, ? AS name", [rollout.id, f"v{version}"])
    assert only().facts.title == "v10"


def test_a_migration_that_keeps_the_mtime_is_noticed(home):
    rollout = Rollout(home, paginated=False).user("a")
    before, status = stamp(rollout), rollout.path.stat()
    rollout.path.unlink()
    Rollout(home, rollout.id).user("a")
    os.utime(rollout.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stamp(rollout) != before


def test_discovery_opens_only_the_days_that_changed(home, monkeypatch):
    Rollout(home).user("a").title("named").child().user("b")
    today = Rollout(home, start_ms=START_MS + 86_400_000).user("c")
    first = Scan(str(home / ".codex"))
    found = list(load("codex").sources(first))
    opened, links = [], store._links
    monkeypatch.setattr(store, "_links", lambda path: opened.append(path) or links(path))
    again = Scan(first.root, lambda: json.loads(json.dumps(first.remembered)))
    assert (list(load("codex").sources(again)), again.learned) == (found, False)
    today.reply("d")
    list(load("codex").sources(Scan(first.root, lambda: first.remembered)))
    assert opened == [str(today.path)]


def test_a_damaged_header_costs_only_itself(home):
    rollout = Rollout(home).user("still here")
    rollout.path.write_bytes(b"x" + rollout.path.read_bytes())
    assert (only().source.id, only().texts("prompt")) == (rollout.id, ["still here"])


@both_generations
def test_continuing_at_any_byte_equals_a_fresh_read(home, paginated):
    rollout = cat(Rollout(home, paginated=paginated).user("a")).reply("A").user("b")
    rollout.event("thread_rolled_back", num_turns=1).user("c").call("shell", {}, "c2").result("out", "c2")
    assert Follower("codex", rollout.id).replay(rollout.path) == ["a", "A", "c"]


def test_appends_children_and_renames_continue_but_a_rewind_starts_over(home):
    parent = Rollout(home).user("inherited")
    rollout = Rollout(home, start_ms=parent.clock, history_base=parent.here()).user("a")
    follower = Follower("codex", rollout.id)
    follower.catch_up()
    base = cat(rollout).title("renamed").here()
    child = rollout.child().user("child")
    parent.user("not inherited")
    follower.catch_up()
    rollout.clock = child.reply("more").clock
    rollout.user("b")
    assert (follower.catch_up(), follower.fresh_starts) == (["inherited", "a", "child", "more", "b"], 1)
    child.path.unlink()
    follower.catch_up()
    rewound(rollout, base, 1).user("c")
    assert follower.catch_up() == ["inherited", "a", "c"]


def test_a_quick_read_has_the_first_prompt_and_the_last_time(home):
    rollout = Rollout(home).user("first").reply("x" * 50_000).user("middle").reply("last")
    read = read_source("codex", find_sources("codex")[rollout.id], Reading(ends_only=True))
    assert (read.texts("prompt"), read.facts.cwd) == (["first"], CWD)
    assert read.messages[-1].timestamp_ms == rollout.clock - 1000


@pytest.mark.parametrize("below", ["", "sessions", "sessions/2026", "sessions/2026/03/01"])
def test_any_folder_of_the_store_can_be_named(home, below):
    rollout = Rollout(home / "backup").user("a")
    root = home / "backup/.codex" / below
    assert list(read_all("codex", root)) == [rollout.id]
    assert load("codex").environment(str(root)) == {"CODEX_HOME": str(home / "backup/.codex")}
    assert not find_sources("codex", home)


def test_fork_is_a_subcommand():
    assert load("codex").fork(["codex", "resume", "id"], None) == ["codex", "fork", "id"]


COMMENTS = """# Diff comments:

## Comment 1
File: a.py
Lines: 1
Diff hunk:
```diff
Comment: not this
```
Comment:
too slow
# really

## User Comment 2
File: b.py
Comment: rename it

# Files mentioned by the user:

## a.py: /a.py

"""


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("# In app browser:\n- a page\n\n## My request:\nfix it", "fix it"),
        (f"{COMMENTS}## My request for Codex:\n", "too slow\n# really\n\nrename it"),
        (
            f"# Open tabs:\n\n{COMMENTS}## My request:\nand test",
            "too slow\n# really\n\nrename it\n\nand test",
        ),
    ],
)
def test_of_an_editors_context_only_comments_were_typed(home, sent, typed):
    Rollout(home).user(sent)
    assert only().texts("prompt") == [typed]


def test_each_new_goal_counts_once(home):
    rollout = Rollout(home)
    for objective, status in (("faster", "active"), ("faster", "complete"), ("smaller", "active")):
        rollout.event("thread_goal_updated", goal={"objective": objective, "status": status})
        rollout.message("user", f'<codex_internal_context source="goal">{objective}</codex_internal_context>')
    assert Follower("codex", rollout.id).replay(rollout.path) == ["faster", "smaller"]


def test_without_events_the_models_own_copy_is_read(home):
    rollout = Rollout(home).message("developer", "rules").message("user", "<recommended_plugins>")
    rollout.message("user", "where?").message("assistant", "here")
    assert Follower("codex", rollout.id).replay(rollout.path) == ["where?", "here"]


def test_a_name_in_the_rollout_serves_if_the_index_has_none(home):
    rollout = Rollout(home).user("go").event("thread_name_updated", thread_name="Noted")
    assert only().facts.title == "Noted"
    rollout.title("Renamed")
    assert only().facts.title == "Renamed"


@pytest.mark.parametrize("event_first", [False, True])
@pytest.mark.parametrize("event_is_whole", [False, True])
def test_the_longer_copy_of_an_output_is_shown_once(home, event_first, event_is_whole):
    whole, cut = f"start {'middle ' * 5}end", "start …9 chars truncated… end"
    printed, answer = (whole, cut) if event_is_whole else (cut, whole)
    rollout = Rollout(home).user("go").call("exec_command", {"cmd": "make"}, "c")
    steps = [
        lambda: rollout.result(f"Chunk ID: 1\nWall time: 0.1 seconds\nOutput:\n{answer}", "c"),
        lambda: rollout.event("exec_command_end", call_id="c", aggregated_output=printed),
    ]
    for step in steps[:: -1 if event_first else 1]:
        step()
    rollout.reply("Done.")
    assert [call.output.endswith(whole) for call in only().calls] == [True]
    Follower("codex", rollout.id).replay(rollout.path)


@pytest.mark.parametrize("shown", [str, json.dumps, lambda output: output[:6]])
def test_what_a_script_prints_of_its_commands_is_shown_once(home, shown):
    rollout = Rollout(home).user("go").item("custom_tool_call", name="exec", input="await run()", call_id="s")
    rollout.completed("CommandExecution", id="1", command=["make"], aggregated_output="quokka\nbuilt\n")
    printed = shown("quokka\nbuilt\n")
    rollout.item("custom_tool_call_output", call_id="s", output=f"its own\n{printed}").reply("Done.")
    outputs = "".join(call.output for call in only().calls)
    assert (outputs.count("quokka"), outputs.count("its own")) == (1, 1)
    Follower("codex", rollout.id).replay(rollout.path)


def test_an_interrupted_call_keeps_what_it_printed(home):
    rollout = Rollout(home).user("go").item("custom_tool_call", name="exec", input="", call_id="s")
    rollout.call("exec_command", {"cmd": "make"}, "c").completed(
        "CommandExecution", id="c", aggregated_output="half"
    )
    rollout.user("stop").call("exec_command", {"cmd": "ls"}, "d").result("a.py", "d")
    assert [call.output for call in only().calls] == [None, "half", "a.py"]
    Follower("codex", rollout.id).replay(rollout.path)


@pytest.mark.parametrize("ends_before_the_last_poll", [False, True])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_polled_command_is_shown_once(home, ends_before_the_last_poll, is_cut):
    def answer(state, piece, id):
        rollout.result(f"Chunk ID: 1\nWall time: 1.0 seconds\nProcess {state}\nOutput:\n{piece}", id)

    def last_poll():
        rollout.call("write_stdin", {"session_id": 7, "chars": ""}, "p2")
        answer("exited with code 0", "linked\n", "p2")

    def end():
        whole = "fetched\ncompiled a narwhal\nlinked\n"
        rollout.event("exec_command_end", call_id="c", process_id="7", aggregated_output=whole)

    rollout = Rollout(home).user("go").call("exec_command", {"cmd": "make"}, "c")
    answer("running with session ID 7", "fetched\n", "c")
    rollout.call("write_stdin", {"session_id": 7, "chars": ""}, "p1")
    answer("running with session ID 7", "comp…\n" if is_cut else "compiled a narwhal\n", "p1")
    for step in (end, last_poll) if ends_before_the_last_poll else (last_poll, end):
        step()
    rollout.reply("Done.")
    outputs = "".join(call.output for call in only().calls)
    for word in ["narwhal"] if is_cut else ["fetched", "narwhal", "linked"]:
        assert outputs.count(word) == 1
    Follower("codex", rollout.id).replay(rollout.path)
