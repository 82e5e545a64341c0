import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfind.agents import load
from ccfind.reading.lines import Reading, StartOver
from readers import find_sources, read_all, read_source
from stores import CWD, START_MS, write_json
from stores.kimi import ID, Wire


def only(root=None):
    (read,) = read_all("kimi", root).values()
    return read


def texts():
    return [message.text for message in only().messages]


def test_origin_tells_what_was_typed(home):
    wire = Wire(home).user("<b>one\u2028line").user("reminder", "injection").user("tick", "cron_job")
    wire.user("<bash-input>\nls\n</bash-input>", "shell_command", phase="input")
    wire.user("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>", "shell_command", phase="output")
    wire.user("body", "skill_activation", trigger="user-slash", skillName="review", skillArgs="now")
    wire.user("body", "skill_activation", trigger="model-tool", skillName="other")
    read = only()
    assert texts() == ["<b>one\u2028line", "!ls", "/skill:review now"]
    assert (len(read.texts("command")), [call.output for call in read.calls]) == (2, ["a.py"])


def test_undo_takes_back_whole_turns(home):
    wire = Wire(home).user("one").reply("1").user("two").user("x", "injection").tool("Bash", {}, "out")
    wire.user("three").reply("3").record("context.undo", count=2).user("four")
    assert texts() == ["one", "1", "four"]


@pytest.mark.parametrize("forgetting", ["context.clear", "context.apply_compaction"])
def test_what_the_model_forgets_was_still_said(home, forgetting):
    Wire(home).user("one").record(forgetting, summary="digest").user("two").record("context.undo", count=5)
    assert texts() == ["one"]


@pytest.mark.parametrize(
    ("state", "title"),
    [
        ({"title": "hi", "titleKind": "replaceable"}, None),
        ({"title": f"Fork: {ID}", "titleKind": "replaceable"}, None),
        ({"title": "Fork: Mine", "titleKind": "replaceable"}, "Fork: Mine"),
        ({"title": "Mine", "isCustomTitle": True}, "Mine"),
        ({"title": "Made", "titleKind": "generated"}, "Made"),
        ({"title": "hi", "customTitle": "Old"}, "Old"),
        ({"lastPrompt": "hi"}, None),
    ],
)
def test_title(home, state, title):
    Wire(home).user("hi").state(**state)
    assert only().facts.title == title


@pytest.mark.parametrize("state", [{"cwd": CWD}, {"workDir": CWD}, {"custom": {"cwd": CWD}}])
def test_folder(home, state):
    Wire(home).user("hi").state(**state)
    assert only().facts.cwd == CWD


def test_subagents_and_what_is_no_session(home):
    wire = Wire(home).record("permission.set_mode", mode="yolo").user("ask").user("wake", "system_trigger")
    child = Wire(home, agent="agent-0", start_ms=START_MS + 60_000).record("permission.set_mode", mode="auto")
    child.user("<git-context>\nx\n</git-context>\n\nbrief", "system_trigger").reply("found")
    write_json(wire.folder / "notify/state.json", {})
    write_json(home / f".kimi-code/sessions/.index-dirty/{ID}.1", "")
    read = only()
    assert (texts(), read.texts("subagent"), read.facts.yolo) == (
        ["ask", "brief", "found"],
        ["brief", "found"],
        False,
    )


@pytest.mark.parametrize("folder", ["", "sessions", "sessions/wd_bob-s-app_0123456789ab"])
def test_accepts_sub_folders(home, folder):
    Wire(home / "work").user("hi")
    top = home / "work/.kimi-code"
    assert only(top / folder).source.id == ID
    assert load("kimi").environment(str(top / folder)) == {"KIMI_CODE_HOME": str(top)}


def test_a_quick_pass_has_both_ends(home):
    Wire(home).user("first").reply("x" * 50_000).reply("last")
    read = read_source("kimi", find_sources("kimi")[ID], Reading(ends_only=True))
    assert [message.text for message in read.messages] == ["first", "last"]


STEPS = {
    "ask": lambda wire: wire.user(f"asked at {wire.clock}"),
    "reply": lambda wire: wire.reply(f"said at {wire.clock}"),
    "tool": lambda wire: wire.tool("Bash", {}, "out"),
    "undo": lambda wire: wire.record("context.undo", count=1),
    "rename": lambda wire: wire.state(customTitle=str(wire.clock)),
}


@given(st.lists(st.sampled_from(sorted(STEPS)), max_size=8))
def test_continuing_equals_a_fresh_read(home, steps):
    folder = Path(tempfile.mkdtemp(dir=home))
    wire, reading, messages = Wire(folder), Reading(), []
    for step in steps:
        STEPS[step](wire)
        source = find_sources("kimi", folder / ".kimi-code")[ID]
        try:
            read = read_source("kimi", source, reading)
            messages += read.messages
        except StartOver:
            assert step == "undo"
            reading = Reading()
            read = read_source("kimi", source, reading)
            messages = read.messages
        fresh = read_source("kimi", source)
        assert (messages, read.facts.title) == (fresh.messages, fresh.facts.title)
        reading.continued = True


def test_the_texts_of_skills_were_not_typed(home):
    content = [{"type": "text", "text": text} for text in ("skill one", "skill two", "use both")]
    origin = {"kind": "user", "skillActivations": [{}, {}]}
    Wire(home).record("context.append_message", message={"content": content, "origin": origin})
    assert texts() == ["use both"]


def test_what_is_typed_during_a_turn_is_undone_with_it(home):
    wire = Wire(home).user("kept").user("also kept", inTurn=True).user("undone").user("too", inTurn=True)
    wire.record("context.undo", count=1).user("after")
    assert texts() == ["kept", "also kept", "after"]
