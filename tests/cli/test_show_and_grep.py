import pytest

from running import ccfind, write_settings
from stores import CWD, START_MS
from stores.claude import Chat


@pytest.fixture
def chat(home):
    chat = Chat(home, "5e55-1").user("Why does it fail?").title("Flaky build")
    chat.tool(
        "Bash", {"command": 'grep "C:\\temp" log', "timeout": 5433}, "line one\nECONNRESET here\nline three"
    )
    chat.tool("Edit", {"file_path": f"{CWD}/src/net.py"}, "ok").reply("The socket was Reset.")
    return (
        chat.user("<command-name>/review</command-name><command-args>now</command-args>")
        .user("Thanks")
        .reply("Bye")
    )


def test_show_is_a_header_then_the_turns(chat):
    key = ccfind("list").rows[0][0]
    lines = ccfind("show", key).out.split("\n")
    assert lines[6].startswith("updated 2026-03-01 10:00 (")
    assert lines[:6] + lines[7:19] == [
        "Flaky build",
        "asked   Why does it fail?",
        f"agent   Claude Code · {key} · 7 messages",
        f"folder  {CWD}",
        "branch  main",
        "created 2026-03-01 10:00",
        "changed src/net.py",
        "Its folder is gone.",
        "",
        "❯ You  2026-03-01 10:00  #0",
        "  Why does it fail?",
        "",
        "● Claude Code  2026-03-01 10:00  #1",
        '  ▸ Bash grep "C:\\temp" log',
        "  ▸ Edit src/net.py",
        "",
        "  The socket was Reset.",
        "",
    ]
    assert "    │ line three" in ccfind("view", key, "--tools").out


def test_show_json(chat):
    (shown,) = ccfind("show", "--json", "5e55").objects
    messages = shown.pop("messages")
    assert shown == ccfind("list", "--json").objects[0] | {"length": 7, "changed": ["src/net.py"]}
    assert [(m["role"], m["kind"], m["text"]) for m in messages] == [
        ("user", "prompt", "Why does it fail?"),
        ("assistant", "tool", ""),
        ("assistant", "tool", ""),
        ("assistant", "reply", "The socket was Reset."),
        ("user", "command", "/review now"),
        ("user", "prompt", "Thanks"),
        ("assistant", "reply", "Bye"),
    ]
    assert messages[0]["timestamp_ms"] == START_MS
    assert messages[2]["tool_calls"] == [
        {
            "name": "Edit",
            "input": {"file_path": f"{CWD}/src/net.py"},
            "output": "ok",
            "command": None,
        }
    ]


@pytest.mark.parametrize(
    ("arguments", "indexes"),
    [
        ("--prompts", [0, 5]),
        ("--prompts 1", [5]),
        ("--range 3:4", [3, 4]),
        ("--range 5:", [5, 6]),
        ("--range 2", [2]),
        ("--match socket --context 1", [2, 3, 4]),
        ("--match re:^Th.nks|ECONN -C 0", [1, 5]),
    ],
)
def test_parts_of_a_session(chat, arguments, indexes):
    (shown,) = ccfind("show", "--json", *arguments.split(), "5e55-1").objects
    assert [message["index"] for message in shown["messages"]] == indexes


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--match kubernetes -C 1", 1, "the session has no message that matches 'kubernetes'"),
        ("--range 99", 1, "that range has no message"),
        ("--range 3:1", 2, "ends before it starts"),
    ],
)
def test_a_part_that_is_not_there(chat, arguments, status, said):
    done = ccfind("show", *arguments.split(), "5e55-1", status=status)
    assert done.out == "" and said in done.err


def test_match_highlights_even_in_tool_output(chat):
    shown = ccfind("show", "5e55", "--match", "econnrest", "--color", "always").out
    assert "\x1b[1;30;43mECONNRESET\x1b[0m" in shown
    assert "line three" not in shown
    assert "\x1b" not in ccfind("show", "5e55", FZF_PREVIEW_COLUMNS=80, NO_COLOR=1).out


def test_markdown(chat):
    shown = ccfind("show", "5e55", "--markdown", "--tools").out
    assert shown.startswith("# Flaky build\n")
    assert "## You\n\nWhy does it fail?\n" in shown
    assert "```\nline one\nECONNRESET here\nline three\n```" in shown


def test_ways_to_name_a_session(chat, home):
    Chat(home, "5e55-2", start_ms=START_MS - 9000).user("Another")
    row, line = ccfind("list").out.split("\n")[0], ccfind("list", "--json").out.split("\n")[0]
    for name in (row[:7], row[:6], "5e55-1", row, line):
        assert ccfind("show", "--json", name).objects[0]["id"] == "5e55-1"
    coloured = ccfind("list", "--color", "always").out
    for arguments in ([], ["-"]):
        assert [s["id"] for s in ccfind("show", "--json", *arguments, input=coloured).objects] == [
            "5e55-1",
            "5e55-2",
        ]
    assert "ambiguous" in ccfind("show", "5e55", status=2).err
    assert "no session has the key or id 'nonesuch'" in ccfind("show", "nonesuch", status=2).err
    cancelled = ccfind("show", input="\n", status=130)
    assert cancelled.out + cancelled.err == ""


def test_show_is_the_same_from_the_store_as_from_the_index(chat):
    write_settings("background_index = false")
    chat.call("Slow", {}, "late")
    for number in range(80):
        chat.tool("Bash", {"command": f"step {number}", "nested": [{"n": 1.5}]}, f"\0é{number} " * 20_000)
    chat.result("came too late for its call", "late").user("The end")
    forms = (["--json"], ["--prompts", "2", "--no-header"], ["--json", "--range", "80:"])
    unindexed = [ccfind("show", "5e55", *form).out for form in forms]
    assert ccfind("doctor", "--json").objects[0]["index"]["waiting"] == 1
    ccfind("index")
    assert [ccfind("show", "5e55", *form).out for form in forms] == unindexed
    assert "came too late" in unindexed[0]


@pytest.mark.parametrize(
    ("arguments", "messages"),
    [
        (["reset"], [1, 3]),
        (["Reset"], [3]),
        (["-i", "Reset"], [1, 3]),
        (["--case-sensitive", "reset"], None),
        (["-w", "reset"], [3]),
        (['"C:\\temp"'], [1]),
        (["5433"], [1]),
        (["s.cket"], None),
        (["-E", "s.cket\\Wwas"], [3]),
        (["-E", "^line [[:alpha:]]{5}$"], [1]),
        (["reset", "--in", "tools"], [1]),
        (["review", "--in", "prompts"], [4]),
        (["file_path"], None),
        (["-E", "[:digit:]nks"], None),
        (["-E", "Th[:alpha:]nks"], [5]),
    ],
)
def test_grep(chat, arguments, messages):
    done = ccfind("grep", "--json", *arguments, status=0 if messages else 1)
    assert [hit["matched_messages"] for hit in done.objects] == ([messages] if messages else [])


def test_grep_rows_end_in_a_snippet(chat):
    assert ccfind("grep", "connres").rows[0][3:] == [
        "Flaky build",
        "claude",
        "main",
        "line one ECONNRESET here line three",
    ]
    assert "not a regular expression" in ccfind("grep", "-E", "(?a)(?u)x", status=2).err
    assert "is not a regular expression: missing )" in ccfind("grep", "-E", "(", status=2).err


def test_a_preview_that_is_cut_inside_the_last_message_says_so(home):
    chat = Chat(home).user("go")
    for _ in range(6):
        chat.reply("\n".join(f"line {number}" for number in range(24)))
    assert ccfind("show", "--brief", chat.id).out.endswith("has the rest\n")
