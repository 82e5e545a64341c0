import pytest

from growing import Follower
from readers import find_sources, paths, read_all
from stores import CWD, START_MS, iso, write_json
from stores.copilot import Chat


def only():
    (read,) = read_all("copilot").values()
    return read


def test_only_typed_messages_are_prompts(home):
    chat = Chat(home).user("typed").user("skill", source="skill-pdf").user("note", source="agent-1")
    chat.user("go on", isAutopilotContinuation=True).user("brief", agent="a", source="agent-1")
    chat.tool("view", {"path": "a.py"}, "seen", agent="a").reply("found", agent="a").reply("done")
    chat.event("session.compaction_complete", summaryContent="summary")
    read = only()
    assert [(m.kind, m.text) for m in read.messages if m.text] == [
        ("prompt", "typed"),
        ("subagent", "brief"),
        ("subagent", "found"),
        ("reply", "done"),
    ]
    assert [(paths(call), call.output) for call in read.calls] == [(["a.py"], "seen")]


def test_tools_and_shell_commands(home):
    chat = (
        Chat(home).user("go").tool("bash", {"command": "ls"}, "a.py\n<shellId: 0 completed with exit code 0>")
    )
    chat.event("tool.execution_start", toolCallId="t", toolName="view", arguments={})
    chat.event("tool.execution_complete", toolCallId="t", success=False, error={"message": "no such file"})
    chat.event("tool.user_requested", toolCallId="u", arguments={"command": "pwd"})
    chat.event("tool.execution_start", toolCallId="u", toolName="bash")
    chat.event("tool.execution_complete", toolCallId="u", result={"content": "/app"})
    read = only()
    assert [(c.name, c.output) for c in read.calls] == [
        ("bash", "a.py"),
        ("view", "no such file"),
        ("shell", "/app"),
    ]
    assert read.texts("command") == ["!pwd"]


@pytest.mark.parametrize(
    ("yaml", "title"),
    [
        ("name: 'Bob''s: plan'", "Bob's: plan"),
        ("name: |-\n  two\n  lines", "two\nlines"),
        ("name: 1.10", "1.10"),
        ("summary: Older key", "Older key"),
        ("name: |-\n  fix\n  the menu\nuser_named: false", None),
        ("name: fix the menu (fork)", None),
        ("name: fix\nuser_named: true", "fix"),
        ("name: [unclosed", None),
        ("id: x", None),
    ],
)
def test_title(home, yaml, title):
    Chat(home).user("fix\nthe menu").workspace(yaml)
    assert only().facts.title == title


def test_the_workspace_file_overrules_the_events_and_is_in_the_stamp(home):
    chat = Chat(home).user("a").event("session.permissions_changed", allowAllPermissions=True)
    chat.event("session.resume", context={"cwd": CWD, "branch": "next"})
    before = only()
    assert (before.facts.cwd, before.facts.branch, before.facts.yolo) == (CWD, "next", True)
    chat.workspace("cwd: /moved")
    assert (only().facts.cwd, only().facts.branch) == ("/moved", None)
    assert only().source.stamp != before.source.stamp


def test_folders_without_events_are_not_sessions(home):
    Chat(home).workspace("cwd: /x").path.unlink()
    Chat(home, ".session-operation-locks").user("a")
    assert not find_sources("copilot")


def test_damaged_lines_cost_only_themselves(home):
    chat = Chat(home).user("a\u2028b")
    with chat.path.open("ab") as file:
        file.write(b'{"type":"user.message","data":{"content":"raw\nnewline"}}\n{"type":"cut{"type":"x"}\n')
    chat.user("c")
    with chat.path.open("ab") as file:
        file.write(b"\0" * 100)
    assert only().texts("prompt") == ["a\u2028b", "c"]


def test_older_layouts_give_way_to_newer(home):
    call = {"id": "c", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
    messages = [
        {
            "role": "user",
            "content": "<current_datetime>x</current_datetime>\n\nold\n\n<reminder>y</reminder>",
        },
        {"role": "assistant", "content": "ok", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "a.py"},
    ]
    session = {"startTime": iso(START_MS), "chatMessages": messages}
    write_json(home / ".copilot/history-session-state/session_abc-1_1758899356679.json", session)
    read = only()
    assert (read.source.id, read.texts("prompt"), read.facts.created_ms) == ("abc-1", ["old"], START_MS)
    assert [(call.input, call.output) for call in read.calls] == [({"command": "ls"}, "a.py")]
    flat = Chat(home, "abc-1", context={}, flat=True).user("flat")
    flat.event(
        "session.info", infoType="folder_trust", message="Folder /my app has been added to trusted folders."
    )
    assert (only().texts("prompt"), only().facts.cwd) == (["flat"], "/my app")
    Chat(home, "abc-1").user("new")
    assert only().texts("prompt") == ["new"]


def test_continuing_equals_a_fresh_read(home):
    chat = Chat(home).user("a").tool("bash", {}, "out").reply("b").workspace("name: a")
    follower = Follower("copilot", chat.id)
    assert follower.replay(chat.path) == ["a", "b"]
    chat.workspace("name: renamed")
    follower.catch_up()
    assert (follower.facts.title, follower.fresh_starts) == ("renamed", 1)


def test_the_state_folder_can_be_named(home):
    chat = Chat(home).user("a")
    assert list(read_all("copilot", chat.folder.parent)) == [chat.id]
    assert not find_sources("copilot", home)


def test_a_loaded_skill_is_not_a_prompt_even_with_no_source(home):
    Chat(home).user('<skill-context name="pdf">rules</skill-context>').user("go")
    assert [message.text for message in only().messages] == ["go"]
