import shutil

import pytest

from ccfind.agents import load
from readers import changes, paths, read_all
from stores import CWD, START_MS, write_jsonl
from stores.grok import Chat, shown


def only(root=None):
    (read,) = read_all("grok", root).values()
    return read


def test_chunks_are_joined_into_messages(home):
    chat = Chat(home, "a", session_summary="Menu").user("fix ", 0).user("it", 0).user("unanswered", 1)
    chat.reply("Fi", "xed").update("usage_update").reply(" it.").update("turn_completed").reply("Also this.")
    read = only()
    assert [m.text for m in read.messages] == ["fix it", "unanswered", "Fixed it.", "Also this."]
    assert (read.facts.title, read.messages[0].timestamp_ms) == ("Menu", START_MS + 1000)


def test_what_was_typed_is_what_was_shown(home):
    chat = Chat(home, "a").user("reminder", 0, hideFromScrollback=True).reply("Noted.")
    chat.user("git status", within={"bashCommand": "git status"}).user("expanded", 1, displayText="see @a.py")
    chat.user("the whole skill", 2, within={"displayText": "/review now"}).user("/tmp is full", 3)
    assert only().texts("prompt") == ["see @a.py", "/tmp is full"]
    assert only().texts("command") == ["!git status", "/review now"]


def test_updates_complete_their_calls(home):
    chat = Chat(home, "a").user("go", 0).call("a", "shell", {"command": "ls"}).call("b", "Change", None)
    chat.progress("a", "in_progress", content=shown("a")).progress("a", content=shown("a b"))
    chat.progress("b", content=[{"type": "diff", "path": "x.py"}], rawInput={"new": "x = 1"})
    chat.update("tool_call", toolCallId="c", title="Building", _meta={"x.ai/tool": {"name": "make"}})
    chat.reply("Meanwhile.").progress("c", "failed", rawOutput={"output": [110], "output_for_prompt": "no"})
    assert [(c.name, c.input, c.output, paths(c), changes(c)) for c in only().calls] == [
        ("shell", {"command": "ls"}, "a b", [], False),
        ("Change", {"new": "x = 1"}, None, ["x.py"], True),
        ("make", None, "no", [], False),
    ]


@pytest.mark.parametrize("numbered", [True, False])
def test_rewound_turns_are_dropped(home, numbered):
    chat = Chat(home, "a")

    def turn(text, index):
        for chunk in (text[:1], text[1:]):
            chat.user(chunk, index if numbered else None)
        return chat.reply(text.upper())

    turn("kept", 0)
    turn("undone later", 1)
    turn("undone first", 2).rewind(2)
    turn("undone with it", 2).rewind(1)
    turn("kept too", 1).rewind(7)
    turn("undone last", 2).rewind(2)
    assert [m.text for m in only().messages] == ["kept", "KEPT", "kept too", "KEPT TOO"]


def test_subagents_are_folded_in_and_forks_are_listed(home):
    Chat(home, "p").user("go", 0)
    child = Chat(home, "c", "/worktree", session_kind="subagent_fork", parent_session_id="p")
    child.user("task", 0).reply("Found.")
    Chat(home, "fork", session_kind="fork", parent_session_id="p").user("go", 0)
    Chat(home, "shown", session_kind="subagent", parent_session_id="p", hidden=False).user("go", 0)
    Chat(home, "hidden", parent_session_id="p", hidden=True).user("go", 0)
    Chat(home, "orphan", session_kind="subagent").user("go", 0)
    reads = read_all("grok")
    assert reads.keys() == {"p", "fork", "shown"}
    assert reads["p"].texts("subagent") == ["task", "Found."]
    child.reply("More.")
    assert read_all("grok")["p"].source.stamp != reads["p"].source.stamp


def test_the_models_view_serves_when_there_is_no_display_log(home):
    call = {"id": "c", "name": "Read", "arguments": '{"path": "a.py"}'}
    records = [
        {"type": "system", "content": "You are Grok"},
        {"type": "user", "content": "<user_info>linux</user_info>"},
        {"type": "user", "content": [{"type": "text", "text": "<user_query>\ngo\n</user_query>"}]},
        {"type": "reasoning", "content": "hmm"},
        {"type": "assistant", "content": "Reading.", "tool_calls": [call]},
        {"type": "tool_result", "tool_call_id": "c", "content": "x = 1"},
    ]
    write_jsonl(Chat(home, "a", last_active_at="2026-03-01T10:00:09Z").folder / "chat_history.jsonl", records)
    read = only()
    assert [m.text for m in read.messages] == ["go", "Reading."]
    assert (paths(read.calls[0]), read.calls[0].output) == (["a.py"], "x = 1")
    assert read.facts.updated_ms == START_MS + 9000


def test_without_a_summary_the_folder_tells_the_workspace(home):
    short, long = Chat(home, "short").user("go"), Chat(home, "long", folder="deep-0f3a").user("go")
    (long.folder.parent / ".cwd").write_text("/very/deep\n")
    for chat in (short, long):
        (chat.folder / "summary.json").unlink()
    reads = read_all("grok")
    assert {id: read.facts.cwd for id, read in reads.items()} == {"short": CWD, "long": "/very/deep"}
    may_be_in = load("grok").may_be_in
    assert [may_be_in(reads["short"].source, f) for f in (CWD, "/home/dev", "/home/de")] == [
        True,
        True,
        False,
    ]
    assert may_be_in(reads["long"].source, "/anywhere")


def test_any_natural_folder_may_be_named(home):
    workspace = Chat(home, "a").user("go").folder.parent.name
    moved = shutil.move(home / ".grok", home / "work")
    for root in (moved, moved / "sessions", moved / "sessions" / workspace):
        assert only(root).source.id == "a"
        assert load("grok").environment(str(root)) == {"GROK_HOME": str(moved)}


@pytest.mark.parametrize(
    ("settings", "days"), [("", 30), ("[", 30), ("[storage]\ncleanup_ttl_days = 90", 90)]
)
def test_retention(home, settings, days):
    (home / "config.toml").write_text(settings)
    assert load("grok").retention(str(home)).days == days


@pytest.mark.parametrize("key", ["type", "role"])
def test_both_versions_of_the_models_view(home, key):
    made = {"id": "1", "function": {"name": "read_file", "arguments": '{"target_file": "a.py"}'}}
    records = [
        {key: "user", "content": "<user_info>linux</user_info>\n<rules>say <user_query></rules>"},
        {key: "user", "content": "house rules", "synthetic_reason": "project_instructions"},
        {key: "user", "content": "<system-reminder>x</system-reminder>\nbare"},
        {key: "assistant", "content": "Reading.", "tool_calls": [made]},
        {key: "tool", "tool_call_id": "1", "content": "x = 1"},
        {key: "user", "content": "meanwhile", "synthetic_reason": "interjection"},
    ]
    write_jsonl(Chat(home, "a").folder / "chat_history.jsonl", records)
    assert [message.text for message in only().messages] == ["bare", "Reading.", "meanwhile"]
    assert [(paths(call), call.output) for call in only().calls] == [(["a.py"], "x = 1")]
