import pytest

from ccfind import History
from ccfind.cli.app import App
from ccfind.cli.lookup import message_named
from running import ccfind
from stores import CWD, START_MS
from stores.claude import Chat

LONG = "first\tline\n" + "and so on, " * 60 + "until the socket hung up"


@pytest.fixture
def key(home):
    chat = Chat(home).user("Why does the socket close?")
    chat.tool("Bash", {"command": "cat\nlog"}, "opened\n" * 50 + "socket: ECONNRESET\n")
    chat.tool("Edit", {"file_path": f"{CWD}/net.py"}, "ok").reply(LONG).user("\x1b[31mThanks\x07")
    return ccfind("list").rows[0][0]


def test_a_row_for_each_message(key):
    assert ccfind("messages", key).rows == [
        [key, "0", "2026-03-01 10:00", "user", "prompt", "Why does the socket close?"],
        [key, "1", "2026-03-01 10:00", "assistant", "tool", "Bash cat ⏎ log"],
        [key, "2", "2026-03-01 10:00", "assistant", "tool", "Edit net.py"],
        [key, "3", "2026-03-01 10:00", "assistant", "reply", " ".join(LONG.split())],
        [key, "4", "2026-03-01 10:00", "user", "prompt", "Thanks"],
    ]


def test_json_has_the_messages_of_show_exactly(key):
    objects, shown = ccfind("messages", key, "--json").objects, ccfind("show", key, "--json").objects[0]
    assert [{name: o[name] for name in shown["messages"][0]} for o in objects] == shown["messages"]
    assert (objects[3]["text"], objects[0]["key"], objects[0]["timestamp_ms"]) == (LONG, key, START_MS)
    assert [o["tool_calls"][0]["command"] for o in objects[1:3]] == ["cat\nlog", None]


def test_fields_and_last(key):
    (index, agent, snippet), _ = ccfind("messages", key, "--last", 2, "--fields", "index,agent,snippet").rows
    assert (index, agent, len(snippet), snippet[-1]) == ("3", "claude", 200, "…")
    assert ccfind("messages", key, "--match", "socket", "--last", 1, "--fields", "index").rows == [["3"]]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_match_keeps_the_hits_and_shows_where_they_are(key, is_indexed):
    if is_indexed:
        ccfind("index")
    rows = ccfind("messages", key, "--match", "socket econnreset", "--fields", "index,score,text").rows
    assert [row[0] for row in rows] == ["0", "1", "3"]
    assert [row[0] for row in sorted(rows, key=lambda row: -float(row[1]))] == ["1", "0", "3"]
    assert rows[1][2].endswith("socket: ECONNRESET") and rows[2][2].endswith("the socket hung up")
    assert "\x1b[1;31mhung\x1b[0m" in ccfind("messages", key, "--match", "hung", "--color", "always").out


def test_a_range_and_the_best_match(key):
    def indexes(*how):
        return ccfind("messages", key, "--fields", "index", *how).out.split()

    assert indexes("--range", "1:2") == ["1", "2"]
    assert indexes("--range", ":2", "--last", 1) == ["2"]
    assert indexes("--range", "1:", "--match", "socket") == ["1", "3"]
    assert indexes("--match", "socket hung", "--best") == ["3"]
    assert "needs --match" in ccfind("messages", key, "--best", status=2).err


def test_the_messages_around_one(key):
    around = ("messages", key, "--fields=index", "--around")
    assert ccfind(*around, 1, "--last=3").out.split() == ["0", "1", "2"]
    assert ccfind(*around, 0, "--last=2").out.split() == ["0", "1"]
    assert ccfind(*around, 2, "--last=1").out.split() == ["2"]
    assert "--around needs --last" in ccfind(*around, 1, status=2).err


def test_what_is_not_there(key):
    assert "no message that matches 'zebra'" in ccfind("messages", key, "--match", "zebra", status=1).err
    assert "no session has" in ccfind("messages", "nonesuch", status=2).err
    assert "takes one session" in ccfind("messages", input=f"{key}\n{key}\n", status=2).err


def test_one_message_by_itself(key):
    shown = ccfind("show", key, "--range", 2, "--tools", "--no-header").out
    assert shown == "● Claude Code  2026-03-01 10:00  #2\n  ▸ Edit net.py\n    │ ok\n"


def test_from_python(key):
    with History() as history:
        assert [(hit.index, hit.message.kind) for hit in history.outline(key, "hung")] == [(3, "reply")]


@pytest.mark.parametrize(
    ("command", "index"),
    [
        ("messages KEY --match hung", 3),
        ("messages KEY --match hung --color always", 3),
        ("messages KEY --match close --json", 0),
        ("search hung --json", 3),
        ("grep ECONNRESET --json", 1),
        ("grep ECONNRESET", None),
        ("list --json", None),
    ],
)
def test_a_line_names_its_message(key, command, index):
    line = ccfind(*command.replace("KEY", key).split()).out
    app = App(None, None)
    with app.history:
        for form in (line, line.replace("\t", "   ")):
            session, named = message_named(app, form, "read")
            assert (session.key, named) == (key, index)
