"""The completions that --shell-setup prints, with Tab pressed in the real shells."""

import subprocess

import pytest

from ccfind.agents import TABLE
from ccfind.cli.main import PUBLIC
from running import ccfind
from stores.claude import Chat
from terminal import PROMPT, Stubs, Terminal, is_bash_3, require

SHELLS = ["bash", "zsh", "fish"]
HOSTILE = "$(touch pwned) `touch pwned` %F{red} a:b \\n '\"; *"


def answer(*words):
    kind, *rows = ccfind("__complete", "--", *words).rows
    return [row[0] for row in rows] if kind == ["words"] else kind[0]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([""], list(PUBLIC)),
        (["--demo", "resu"], ["resume", "resume-cmd"]),
        (["--shell-s"], ["--shell-setup"]),
        (["-s", ""], []),
        (["view", "--mark"], ["--markdown"]),
        (["index", "--back"], []),
        (["list", "--by", ""], ["updated", "created", "active"]),
        (["list", "--since", "to"], ["today"]),
        (["list", "--agent", ""], list(TABLE)),
        (["list", "--agent=codex,co"], ["codex,copilot", "codex,continue"]),
        (["list", "--agent", "$(x),co"], []),
        (["grep", "--in", "tools,"], ["tools,prompts", "tools,replies"]),
        (["config", "--disable", "ge"], ["gemini"]),
        (["list", "--workspace", ""], "folders"),
        (["list", "--file", ""], "files"),
        (["resume", "--", "--fo"], []),
    ],
)
def test_what_is_offered(words, expected):
    assert answer(*words) == expected


def test_keys_are_offered_newest_first_wherever_a_session_is_taken(home):
    for day in range(3):
        Chat(home, start_ms=86_400_000 * (20_000 + day)).user(f"day {day}")
    keys = [row[0] for row in ccfind("list").rows]
    for before in (["show"], ["show", keys[0]], ["show", "--prompts"], ["resume"], ["resume-cmd"], ["read"]):
        assert answer(*before, "") == keys
    assert answer("show", keys[1][:5]) == [keys[1]]
    assert answer("show", "--demo", "") == [row[0] for row in ccfind("--demo", "list").rows]


def test_the_hidden_command_is_not_advertised():
    assert "complete " not in ccfind("--help").out


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(shell, home):
    (home / "setup").write_text(ccfind("--shell-setup", "--shell", shell).out)
    (home / "my project").mkdir()
    (home / "my pamphlet.txt").touch()
    load = {"bash": "set -u; . ./setup", "zsh": "set -u; . ./setup; autoload compinit; compinit -u -D"}

    with Terminal(120, 30, shell) as terminal:

        def tab(typed, *expected, presses=1):
            terminal.press("C-e", "C-u", "C-l")
            terminal.wait_until(lambda screen: screen.strip() == PROMPT)
            terminal.type(typed + "\t" * presses)
            return terminal.wait_for(*expected)

        terminal.run(f"{load.get(shell, 'source ./setup')}; echo load''ed")
        terminal.wait_for("loaded")
        tab("ccfind doc", "ccfind doctor")
        tab("ccfind list --agent claude,ge", "--agent claude,gemini")
        tab("ccfind list --agent=vs", "--agent=vscode")
        tab("echo | ccfind grep 'two words' --case", "--case-sensitive")
        if shell == "bash" and is_bash_3():  # which offers files too
            tab("ccfind list --workspace my\\ pr", "project/")
        else:
            assert "pamphlet" not in tab("ccfind list --workspace my", "project/")
        tab("ccfind list --file=my\\ pa", "--file=my\\ pamphlet.txt")
        tab("ccfind list --file ~/my\\ pa", "--file ~/my\\ pamphlet.txt")
        # With no store there are no keys, and no complaint lands on the command line.
        assert "projects" not in tab("ccfind show \t--mark", "ccfind show --markdown")

        Chat(home).user("Fix the login loop")
        Chat(home).user("hello").title(f"{HOSTILE}\x1b]2;pwned\x07")
        keys = [row[0] for row in ccfind("list").rows]
        assert keys[0][0] != keys[1][0], "a shell would fill in what they share, and list nothing"
        titles = [] if shell == "bash" and is_bash_3() else ["Fix the login loop", HOSTILE]
        tab("ccfind show ", *keys, *titles, presses=2 if shell == "bash" else 1)
        for key in keys:
            screen = tab(f"ccfind resume {key[:5]}\t--fo", f"ccfind resume {key} --fork", presses=1)
            assert "touch" not in screen.partition("\n")[0]
        assert terminal.outer.value("#{pane_title}") != "pwned"
    assert not (home / "pwned").exists()


@pytest.mark.parametrize("interactive", [[], ["-i"]])
@pytest.mark.parametrize("argv", [["bash", "--norc", "-eu"], ["zsh", "-feu"], ["fish", "-N"]], ids=SHELLS)
def test_loading_is_silent_and_starts_no_ccfind(argv, interactive, home, tmp_path, monkeypatch):
    require(argv[0])
    (home / "setup").write_text(ccfind("--shell-setup", "--shell", argv[0]).out)
    stubs = Stubs(tmp_path, monkeypatch, "ccfind")
    script = "source ./setup 2>&1; source ./setup 2>&1; type __ccfind_complete > /dev/null && echo defined"
    done = subprocess.run(
        [*argv, *interactive, "-c", script], capture_output=True, input=b"", start_new_session=True
    )
    assert (done.returncode, done.stdout) == (0, b"defined\n")
    assert stubs.calls("ccfind") == []
