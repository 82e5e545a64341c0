"""A call from cron, a hook or an MCP client has the settings and stores of the user's shell."""

import os

import pytest

from ccfind import History
from running import ccfind
from stores.claude import Chat
from terminal import require

pytestmark = pytest.mark.needs("archive")


@pytest.mark.parametrize(
    ("shell", "file"),
    [("bash", ".bashrc"), ("bash", ".profile"), ("zsh", ".zshrc"), ("fish", ".config/fish/config.fish")],
)
def test_keep_finds_the_store_that_a_start_up_file_names(home, monkeypatch, shell, file):
    chat = Chat(home, profile="elsewhere").user("Port the parser")
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_text(
        f"echo A=b\nexport CLAUDE_CONFIG_DIR={home}/elsewhere\nexport XDG_DATA_HOME={home}/d\n"
    )
    ccfind("keep", "--all", "--quiet", SHELL=require(shell), CCFIND_SHELL_ENV="")
    chat.path.unlink()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "d"))
    with History() as history:
        assert [(session.id, session.kept) for session in history.sessions()] == [(chat.id, True)]


def test_the_callers_own_variable_wins(home):
    Chat(home).user("Port the parser")
    (home / ".bashrc").write_text(f"export XDG_DATA_HOME={home}/shell\n")
    ccfind("keep", "--all", SHELL=require("bash"), CCFIND_SHELL_ENV="", XDG_DATA_HOME=home / "own")
    assert {"own", "shell"} & set(os.listdir(home)) == {"own"}


def test_a_shell_that_cannot_be_asked_is_told_of(home):
    Chat(home).user("Port the parser")
    assert "cannot ask /absent" in ccfind("keep", "--all", SHELL="/absent", CCFIND_SHELL_ENV="").err
