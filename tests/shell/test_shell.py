"""The text that --shell-setup prints, in each real shell."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from ccfind.cli import shell_setup
from running import PROGRAM, ccfind
from stores import START_MS
from stores.claude import Chat
from terminal import Stubs, Terminal, eventually, is_bash_3, require

# A shell as people customise it.
HABITS = {
    "bash": "set -u; shopt -s expand_aliases; IFS=:; alias cd='echo wrong' ccfind='echo wrong'",
    "zsh": "set -u; setopt sh_word_split glob_subst; IFS=:; alias cd='echo wrong' ccfind='echo wrong'",
    "fish": "alias cd 'echo wrong'; alias ccfind 'echo wrong'",
}
BINDINGS = {
    "bash": r"""bind -x '"\C-x\C-r": ccfind-widget'""",
    "zsh": "bindkey -e; bindkey '^X^R' ccfind-widget",
    "fish": r"bind \cx\cr ccfind-widget",
}
AS_IN_BASH_3 = BINDINGS["bash"].replace("ccfind-widget", "unset READLINE_LINE; ccfind-widget")
RC_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


@pytest.fixture(params=RC_FILES)
def shell(request, home):
    require(request.param)
    (home / "setup").write_text(ccfind("--shell-setup", SHELL=f"/bin/{request.param}").out)
    return request.param


@pytest.fixture
def stubs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(PROGRAM).parent), prepend=os.pathsep)
    return Stubs(tmp_path, monkeypatch)


@pytest.fixture
def login(home):
    (folder := home / "bob's $HOME \\ (app)* 店!").mkdir()
    Chat(home, cwd=home, start_ms=START_MS + 60_000).user("Fix the build").reply("ok")
    return Chat(home, cwd=folder).user("Fix the login loop").reply("Pass --no-verify * here.")


def script(shell, lines):
    text = "\n".join([HABITS[shell], "source ./setup", lines])
    Path("script").write_text(text.replace("$?", "$status") if shell == "fish" else text)
    return subprocess.run([shell, "script"], capture_output=True, text=True, input="", start_new_session=True)


@pytest.mark.parametrize("call", ["ccf loop login", "ccs --no-verify '*' here"])
def test_the_agent_starts_and_the_shell_stays_in_the_project(shell, stubs, login, call):
    done = script(shell, f"{call}; echo $?; pwd")
    assert (done.stdout, done.stderr) == (f"claude stub ran\n0\n{login.cwd}\n", "")
    assert [(call.argv, call.cwd) for call in stubs.calls()] == [(["-r", login.id], login.cwd)]


@pytest.mark.parametrize(
    "call",
    [
        "ccf fix --here",
        "ccf --workspace . fix",
        "ccf --until=2026-03-01T10:00:30 Fix the",
        "ccs --no-verify --here",
        "ccs -- --all -q",
        "ccs git log -- --since",
    ],
)
def test_filters_are_taken_and_all_else_is_text(shell, stubs, login, call):
    login.reply("Try --all -q, or git log -- --since")
    os.symlink(login.cwd, "project")
    done = script(shell, f"builtin cd project; {call}")
    assert (done.stderr, [call.argv for call in stubs.calls()]) == ("", [["-r", login.id]])


def test_no_match_runs_nothing(shell, stubs, login, home):
    done = script(shell, "ccs xyzzy; echo $?; pwd")
    assert (done.stdout, done.stderr, stubs.calls()) == (
        f"1\n{home}\n",
        "ccfind: no sessions found for 'xyzzy'\n",
        [],
    )


def test_a_profile_and_a_folder_with_control_characters(shell, stubs, home):
    (folder := home / "a\tb\ncd c").mkdir()
    Chat(home, cwd=folder, profile=".claude-work").user("walrus")
    stubs.add("claude", status=7)
    done = script(shell, "ccs walrus; echo $?; printenv CLAUDE_CONFIG_DIR")
    assert (done.stdout, done.stderr) == ("claude stub ran\n7\n", "")
    (call,) = stubs.calls()
    assert (call.cwd, call.environment["CLAUDE_CONFIG_DIR"]) == (str(folder), str(home / ".claude-work"))


def test_the_picker_and_the_menu(shell, stubs, login, home):
    with Terminal(200, shell=shell) as terminal:
        terminal.run("source ./setup")
        for line, key in [("ccf", "Escape"), ("ccs Fix", "Escape"), ("ccs", "C-y")]:
            terminal.run(f"clear; {line}; echo in $PWD.")
            terminal.wait_for("▌", "Fix the login")
            terminal.press(key)
            terminal.wait_for(f"in {home}.", without="▌")
        assert not stubs.calls()
        terminal.run("clear; ccf; echo in $PWD.")
        terminal.wait_for("Fix the build")
        terminal.type("loop")
        terminal.wait_for("▌ Fix the login", " 1/1")
        terminal.press("Enter")
        terminal.wait_for(f"in {login.cwd}.")
        assert [(call.argv, call.stdin_is_tty) for call in stubs.calls()] == [(["-r", login.id], True)]


@pytest.mark.parametrize(
    ("call", "row"), [("ccf lgoin", "Fix the login"), ("ccs here pass", "Pass --no-verify")]
)
def test_a_guess_is_shown_and_waits(shell, stubs, login, call, row):
    with Terminal(shell=shell) as terminal:
        terminal.run(f"source ./setup; clear; {call}")
        terminal.wait_for("The closest are", "▌  1 Fix the login", row)
        assert not stubs.calls()
        terminal.press("Enter")
        assert stubs.wait_for_call().argv == ["-r", login.id]


MULTILINE = "for f in 'a b' \"$HOME\" \\\n  é!*; do\n\ttouch ran\ndone"


@pytest.mark.parametrize("command", [MULTILINE, "touch ran \"a\\b\" '$x' !!"], ids=["lines", "line"])
def test_the_commands_widget_puts_the_exact_command_on_the_line_and_runs_nothing(shell, home, command):
    if shell == "bash" and is_bash_3():
        pytest.skip("bash 3 lets no function see the line: the next test is for it")
    Chat(home, cwd=home).user("Go").tool("Bash", {"command": command}, "").tool("Bash", {"command": "ls"}, "")
    dump = {
        "bash": r"""bind -x '"\C-t": printf "%s\n" "$READLINE_LINE" > line'""",
        "zsh": """dump() { print -r -- "$BUFFER" > line }; zle -N dump; bindkey '^T' dump""",
        "fish": r"bind \ct 'commandline > line'",
    }
    with Terminal(shell=shell) as terminal:
        binding = BINDINGS[shell].replace("ccfind-widget", "ccfind-commands-widget")
        terminal.run(f"source ./setup; {binding}; {dump[shell]}; clear; echo bound$HOME")
        terminal.wait_for("bound/")
        terminal.wait_for_prompt()
        terminal.type("touch")
        terminal.press("C-x", "C-r")
        terminal.wait_for("commands> touch", " 1/1")
        terminal.press("Enter")
        terminal.wait_for("ready> ", "touch ran", without="commands>")
        terminal.press("C-t")
        line = home / "line"
        assert eventually(lambda: line.exists() and line.read_text()) == f"{command}\n"
        assert not (home / "ran").exists()


@pytest.mark.parametrize("shell", ["bash"], indirect=True)
@pytest.mark.parametrize("joint", [" ", " \\\n  "], ids=["line", "lines"])
def test_the_commands_widget_needs_nothing_of_bash_4(shell, home, joint):
    command = joint.join(["printf %s/", '"a\\b"', "'$x é' > ran"])
    Chat(home, cwd=home).user("Go").tool("Bash", {"command": command}, "")
    with Terminal() as terminal:
        binding = AS_IN_BASH_3.replace("ccfind-widget", "ccfind-commands-widget")
        terminal.run(f"source ./setup; {binding}; clear; echo bound$HOME")
        terminal.wait_for("bound/")
        terminal.wait_for_prompt()
        terminal.press("C-x", "C-r")
        terminal.wait_for("commands>", " 1/1")
        terminal.press("Enter")
        if "\n" in command:
            terminal.wait_for("press Up")
            terminal.wait_for_prompt()
            terminal.press("Up")
        terminal.wait_for("ready> printf", "> ran", without="commands>")
        assert not (ran := home / "ran").exists()
        terminal.press("Enter")
        assert eventually(lambda: ran.exists() and ran.read_text()) == "a\\b/$x é/"


def test_the_widget_puts_the_command_on_the_line(shell, stubs, login):
    use_the_widget(shell, BINDINGS[shell], stubs, login)


@pytest.mark.parametrize("shell", ["bash"], indirect=True)
def test_the_widget_needs_nothing_of_bash_4(shell, stubs, login):
    use_the_widget(shell, AS_IN_BASH_3, stubs, login)


@pytest.mark.parametrize("shell", ["bash"], indirect=True)
def test_in_the_vi_mode_of_bash_3_the_command_is_one_key_away(shell, stubs, login):
    with Terminal(250) as terminal:
        terminal.run(f"source ./setup; set -o vi; {AS_IN_BASH_3}; clear; echo bound$HOME")
        terminal.wait_for("bound/")
        terminal.wait_for_prompt()
        terminal.press("C-x", "C-r")
        terminal.wait_for("▌ Fix the build", "Fix the login")
        terminal.press("Down", "Enter")
        terminal.wait_for("press Up")
        terminal.wait_for_prompt()
        terminal.press("Up", "Enter")
        assert stubs.wait_for_call().argv == ["-r", login.id]


def use_the_widget(shell, binding, stubs, login):
    with Terminal(250, shell=shell) as terminal:
        terminal.run(f"source ./setup; {binding}; clear; echo bound$HOME")
        terminal.wait_for("bound/")
        terminal.wait_for_prompt()
        terminal.type("half typed")
        for keys, line in [(["Escape"], "ready> half typed"), (["Down", "Enter"], f"claude -r {login.id}")]:
            terminal.press("C-x", "C-r")
            terminal.wait_for("▌ Fix the build", "Fix the login")
            terminal.press(*keys)
            terminal.wait_for(line, without="▌")
        assert not stubs.calls()
        terminal.run(" --more")
        call = stubs.wait_for_call()
        assert (call.argv, call.cwd) == (["-r", login.id, "--more"], login.cwd)


def test_install_is_idempotent_and_keeps_the_rest_and_the_link(shell, stubs, login, home):
    (real := home / "dotfiles").write_bytes(before := b"# caf\xc3\xa9\r\n# no newline")
    real.chmod(0o640)
    (rc := home / RC_FILES[shell]).parent.mkdir(parents=True, exist_ok=True)
    rc.symlink_to(real)
    ccfind("--shell-setup", "--install", SHELL=f"/usr/bin/{shell}")
    real.write_bytes(installed := real.read_bytes() + b"# after\n")
    assert installed.startswith(before + b"\n")
    real.write_bytes(installed.replace(b"__ccfind_resume", b"outdated"))
    for _ in range(2):
        ccfind("--shell-setup", "--install", SHELL=f"/usr/bin/{shell}")
        assert (real.read_bytes(), rc.is_symlink(), real.stat().st_mode & 0o777) == (installed, True, 0o640)
    (home / "setup").write_text(f"source {rc}")
    assert script(shell, "ccs no-verify").stdout == "claude stub ran\n"


def test_install_makes_a_missing_rc_file(shell, home):
    ccfind("--shell-setup", "--install", "--shell", shell)
    assert "function ccf" in (home / RC_FILES[shell]).read_text()


def test_shellcheck_has_nothing_to_say():
    text = ccfind("--shell-setup", "--shell", "bash").out
    done = subprocess.run([require("shellcheck"), "-"], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_install_warns_if_the_functions_would_not_find_ccfind(home):
    install = ("--shell-setup", "--install", "--shell", "bash")
    assert "needs ccfind on PATH" in ccfind(*install, PATH=home).err
    assert "PATH" not in ccfind(*install, PATH=os.path.dirname(PROGRAM)).err


@pytest.mark.parametrize("shell", ["zsh"], indirect=True)
def test_install_follows_a_zdotdir_that_is_not_exported(shell, home):
    (home / ".zshenv").write_text('echo hello; ZDOTDIR="$HOME/my zsh"\n')
    ccfind("--shell-setup", "--install", SHELL="/nowhere/zsh")
    done = subprocess.run(["zsh", "-ic", "whence -w ccf"], capture_output=True, start_new_session=True)
    assert (done.stdout, (home / ".zshrc").exists()) == (b"hello\nccf: function\n", False)


@pytest.mark.parametrize("existing", [None, ".profile", ".bash_login", ".bash_profile"])
def test_on_macos_a_login_shell_gains_the_functions_and_loses_nothing(home, monkeypatch, existing):
    if existing:
        (home / existing).write_text("MINE=kept\n")
    monkeypatch.setattr(shell_setup, "sys", SimpleNamespace(platform="darwin"))
    list(shell_setup.install("bash"))
    files = {path: path.read_text() for path in home.iterdir()}
    list(shell_setup.install("bash"))
    assert {path: path.read_text() for path in home.iterdir()} == files
    done = subprocess.run(["bash", "-lc", "echo $MINE; type -t ccf"], capture_output=True, text=True)
    assert done.stdout == f"{'kept' if existing else ''}\nfunction\n"
    if existing == ".profile":
        done = subprocess.run(["sh", "-c", ". ./.profile; echo $MINE"], capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("kept\n", "")
