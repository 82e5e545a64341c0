"""`show --mask`, and Markdown, which is masked by default."""

import pytest

from running import ccfind, write_settings
from stores.claude import Chat

SECRET = "q7Xk2LmZ9vB4nR8tW1cY6hJ3sD5fG0pAe2Uu"
HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
FORMS = [
    "",
    "--tools",
    "--tools --width 24 --color always",
    "--prompts",
    "--brief",
    "--match deploy --context 3 --color always",
    f"--match {SECRET[:-1]}",
    "--markdown --tools",
    "--json",
]


@pytest.fixture
def chat(home):
    write_settings(f'[agents.claude]\nargs = ["--api-key={SECRET}"]\n')
    # The title is cut within the password.
    chat = Chat(home).user(f"deploy {HASH} {'and so on ' * 12} postgres://app:{SECRET}@db")
    chat.tool(
        "Bash", {"command": f"{'true; ' * 22} export TOKEN=ghp_{SECRET}"}, f"\x1b[1mAPI_KEY\x1b[m={SECRET}"
    )
    chat.tool("mcp__db__connect", {"to": [{"password": SECRET}]}, "ok")
    return chat.reply(f"```\nsecret = '{SECRET}'\n```").user(f"use sk-{SECRET}")


@pytest.mark.parametrize("form", FORMS)
def test_no_piece_of_a_secret_is_left_in_any_form(chat, form):
    pieces = [SECRET[start : start + 6] for start in range(len(SECRET) - 5)]
    plain, masked = (ccfind("show", chat.id, *form.split(), *more) for more in (["--no-mask"], ["--mask"]))
    assert any(piece in plain.out for piece in pieces)
    assert not any(piece in masked.out for piece in pieces)
    assert (HASH[:12] in masked.out, "masked" in masked.out, masked.err) == (True, True, "")


def test_json_keeps_its_shape(chat):
    (shown,) = ccfind("show", chat.id, "--json", "--mask").objects
    calls = [call for message in shown["messages"] for call in message["tool_calls"]]
    assert calls[0]["command"].endswith("export TOKEN=[masked]")
    assert calls[1]["input"] == {"to": [{"password": "[masked]"}]}
    assert (shown["id"], shown["path"]) == (chat.id, str(chat.path))


def test_markdown_is_masked_by_default(chat):
    for command in (["show", chat.id, "--tools"], ["digest", "--prompts", "--since", "2001-01-01"]):
        done = ccfind(*command, "--markdown")
        assert ("masked" in done.out, SECRET[:6] in done.out, done.err) == (True, False, "")
