"""What commands print for an agent, and `ccfind secrets`."""

import io
import json

import pytest

from ccfind import History
from ccfind.cli.app import App
from ccfind.cli.main import dispatch
from running import ccfind
from stores import write_jsonl
from stores.claude import Chat

SECRET = "q7Xk2LmZ9vB4nR8tW1cY6hJ3sD5fG0pAe2Uu"
PIECES = [SECRET[start : start + 6] for start in range(len(SECRET) - 5)]
COMMANDS = [
    "list",
    "list --json",
    "list --fzf 200",
    "grep needle",
    "grep needle --json",
    "grep DB_PASSWORD --in tools",
    f"grep {SECRET[8:20]}",
    "search needle",
    "search needle --fzf 300",
    "commands",
    "messages c0",
    "messages c0 --match needle --json",
    "show c0 --tools",
    "digest --since 2001-01-01",
    "digest --since 2001-01-01 --json",
]


def printed(command):
    app = App(out := io.StringIO(), out, masks=True)
    dispatch(app, command.split())
    app.close()
    return out.getvalue()


def leaks(text):
    return any(piece in text for piece in PIECES)


def test_no_piece_of_a_secret_is_printed_for_an_agent_wherever_it_is_cut(home):
    for number, lead in enumerate((0, 45, 95, 120, 150, 170)):
        chat = Chat(home, f"c{number}").user(f"{'x' * lead} https://app:{SECRET}@db").reply("so")
        chat.user(f"password: {SECRET} needle {'y' * lead} API_KEY={SECRET}")
        chat.tool("Set", {"name": "DB_PASSWORD", "value": SECRET}, "ok")
        chat.tool("Bash", {"command": f"needle --token {SECRET}"}, "ok")
    for command in COMMANDS:
        masked = printed(command)
        assert "[masked]" in masked and not leaks(masked), command
        assert leaks(printed(f"{command} --no-mask")), command
    assert "ambiguous" in printed("show c") and not leaks(printed("show c"))


def test_without_a_secret_masking_changes_nothing(home):
    Chat(home, "c0").user("needle and thread " * 30).tool("Bash", {"command": "make needle"}, "DB_PASSWORD")
    printed("index")
    for command in COMMANDS:
        assert printed(command) == printed(f"{command} --no-mask"), command


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", None])
def test_an_agent_is_known_by_its_variable(home, variable):
    Chat(home).user(f"use ghp_{SECRET}")
    assert leaks(ccfind("list", **({variable: "1"} if variable else {})).out) == (variable is None)


def test_secrets_lists_each_once_with_hidden_records_and_kept_sessions(home):
    old = Chat(home, "old").user("start").user(f"DB_PASSWORD={SECRET}", isMeta=True).reply("done")
    new = Chat(home, "new", start_ms=old.clock).user("hello").reply(f"ghp_{SECRET} or ghp_{SECRET}")
    new.tool("Run", {"argv": ["mysql", "--password", "hunter22"]}, f"ghp_{SECRET}")
    Chat(home).user("nothing here")
    expected = [("new", 1, "token", "ghp_"), ("new", 2, "password", "--password")]
    expected.append(("old", None, "password", "DB_PASSWORD"))
    with History() as history:
        assert [(s.session.id, *s[1:]) for s in history.secrets()] == expected
        history.keep(["old"])
        old.path.unlink()
        assert [(s.session.id, *s[1:]) for s in history.secrets()] == expected
        assert len(history.secrets(last=1)) == 1 and not leaks(repr(history.secrets()))
    assert [row.split("\t")[4:] for row in printed("secrets").splitlines()] == [list(e[2:]) for e in expected]
    lines = printed("secrets --json --no-mask")
    assert json.loads(lines.splitlines()[-1])["index"] is None and not leaks(lines)


def test_secrets_looks_in_a_turn_that_was_rewound(home):
    records = [
        {"sessionId": "g1", "projectHash": "a", "startTime": "2026-03-01T10:00:00Z"},
        {"id": "1", "type": "user", "content": "start"},
        {"id": "2", "type": "user", "content": f"use ghp_{SECRET}"},
        {"$rewindTo": "2"},
    ]
    write_jsonl(home / ".gemini/tmp/shop/chats/session-2026-03-01T10-00-g1.jsonl", records)
    with History() as history:
        assert [secret.hint for secret in history.secrets()] == ["ghp_"]
