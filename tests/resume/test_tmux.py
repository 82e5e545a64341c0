"""bin/ccfind-tmux and its key binding, in a tmux server with an attached client."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import stores
from running import PROGRAM, ccfind, write_settings
from stores.claude import Chat
from stores.vscode import put
from terminal import Stubs, Terminal, eventually

SCRIPT = Path(__file__).parents[2] / "bin" / "ccfind-tmux"
FOLDER = "my #S #{pane_id} #(touch ran) 'app';"
TITLE = "fix the menu"
POPUP_CORNER = "└"


@pytest.fixture(autouse=True)
def stubs(tmp_path, monkeypatch):
    stubs = Stubs(tmp_path, monkeypatch)
    stubs.add("claude", reads_input=True)  # so that it stays until Ctrl-D
    shutil.copy(SCRIPT, stubs.folder)
    (stubs.folder / "ccfind").symlink_to(PROGRAM)
    return stubs


@pytest.fixture
def chat(home):
    (home / FOLDER).mkdir()
    return Chat(home, cwd=home / FOLDER).user(TITLE)


@pytest.fixture
def terminal(stubs):
    with Terminal(120, 30, in_tmux=True) as terminal:
        yield terminal


def bind(terminal, home, options=""):
    binding = ccfind("--shell-setup", "--tmux").out
    (home / "binding.conf").write_text(binding.replace("'ccfind-tmux ", f"'ccfind-tmux {options} "))
    terminal.tmux("source-file", home / "binding.conf")


def choose(terminal, title=TITLE):
    terminal.wait_for(title)
    terminal.press("Enter")
    terminal.wait_for(without=title)


def panes(terminal):
    return terminal.tmux("list-panes", "-a", "-F", "#{window_id} #{pane_id}").splitlines()


def wait_for_agent(terminal):
    eventually(lambda: FOLDER in terminal.tmux.value("#{pane_current_path}"), terminal.screen)
    terminal.wait_for(without=POPUP_CORNER)  # until then, keys go to the popup


@pytest.mark.parametrize("by_key", [True, False], ids=["by key", "typed"])
@pytest.mark.parametrize(
    ("option", "layout"),
    [("", ["@0 %0", "@1 %1"]), ("--split", ["@0 %0", "@0 %1"]), ("--pane", ["@0 %0"])],
    ids=["window", "split", "pane"],
)
def test_the_choice_resumes_in_its_folder(home, chat, terminal, stubs, option, layout, by_key):
    if by_key:
        bind(terminal, home, option)
        terminal.press("C-b", "C-f")
    else:
        terminal.run(f"ccfind-tmux {option}")
    choose(terminal)
    wait_for_agent(terminal)
    assert panes(terminal) == layout
    terminal.type("hello\r\x04")
    call = stubs.wait_for_call()
    assert (call.argv, call.cwd, call.input) == (["-r", chat.id], chat.cwd, b"hello\n")
    eventually(lambda: panes(terminal) == ["@0 %0"])
    assert not list(home.rglob("ran"))


def test_a_cancel_closes_the_popup_and_starts_nothing(chat, terminal, stubs):
    terminal.run("ccfind-tmux; echo status $?")
    terminal.wait_for(TITLE)
    terminal.press("Escape")
    terminal.wait_for("status 0", without=TITLE)
    assert (panes(terminal), stubs.calls()) == (["@0 %0"], [])


def test_the_popup_has_the_folder_variables_and_options_of_the_caller(home, terminal, stubs):
    (home / FOLDER).mkdir()
    chat = Chat(home, cwd=home / FOLDER, profile="profile;").user(TITLE)
    Chat(home, cwd=home, profile="profile;").user("in another folder")
    terminal.run(
        "cd my*; CLAUDE_CONFIG_DIR=~/'profile;' XDG_DATA_HOME=~/data ccfind-tmux --here -- ';' 'a\\;'"
    )
    terminal.wait_for(TITLE, without="in another folder")
    choose(terminal)
    eventually(lambda: len(panes(terminal)) == 2, terminal.screen)
    wait_for_agent(terminal)
    assert terminal.tmux.value("#{window_name}") == "my S pane_id touch ran app"
    terminal.press("C-d")
    call = stubs.wait_for_call()
    assert call.argv == ["-r", chat.id, ";", "a\\;"]
    assert call.environment["CLAUDE_CONFIG_DIR"] == f"{home}/profile;"
    assert call.environment["XDG_DATA_HOME"] == f"{home}/data"


@pytest.mark.parametrize("line", ["ccfind-tmux --last 9 --split", "ccfind resume --pick --tmux split"])
def test_a_profile_that_only_the_server_names_is_not_used(home, chat, terminal, stubs, line):
    Chat(home, profile="work").user("in the other profile")
    terminal.tmux("set-environment", "-g", "CLAUDE_CONFIG_DIR", home / "work")
    terminal.run(line)
    choose(terminal)
    wait_for_agent(terminal)
    assert panes(terminal) == ["@0 %0", "@0 %1"]
    terminal.press("C-d")
    assert "CLAUDE_CONFIG_DIR" not in stubs.wait_for_call().environment


def test_trouble_stays_on_the_screen(chat, terminal):
    write_settings('[agents.claude]\nprogram = "nonesuch"\n')
    terminal.run("ccfind-tmux")
    choose(terminal)
    terminal.wait_for("nonesuch is not on PATH", "Press Enter to close")
    terminal.press("Enter")
    terminal.wait_for(without="nonesuch")


def test_an_agent_that_fails_leaves_its_window_open(chat, terminal, stubs):
    stubs.add("claude", status=3)
    terminal.run(f"ccfind resume {chat.id} --tmux window")
    terminal.wait_for("claude stub ran", "ended with status 3")
    terminal.press("Enter")
    eventually(lambda: panes(terminal) == ["@0 %0"])


def test_ctrl_c_is_for_the_agent_alone(chat, terminal, stubs):
    # A loop, because a signal that comes just before a blocking `read` does not end it.
    (stubs.folder / "claude").write_text(
        "#!/bin/sh\ntrap 'echo caught; exit 3' INT\necho waiting\nwhile :; do sleep 0.05; done\n"
    )
    terminal.run(f"ccfind resume {chat.id} --tmux window")
    terminal.wait_for("waiting")
    terminal.press("C-c")
    terminal.wait_for("caught", "ended with status 3")


@pytest.mark.parametrize("busy", ["cd my*; cat", "ccfind resume -q --tmux window"])
def test_nothing_is_typed_into_a_busy_pane(home, chat, terminal, busy):
    bind(terminal, home, "--pane")
    terminal.run(busy)
    wait_for_agent(terminal)
    terminal.press("C-b", "C-f")
    choose(terminal)
    terminal.wait_for("not at a shell prompt")
    assert chat.id not in terminal.tmux("capture-pane", "-pJ")


def test_half_a_line_copy_mode_and_an_outer_pane_are_no_obstacle(home, chat, terminal, stubs):
    stubs.add("claude")
    terminal.tmux("set-environment", "-g", "TMUX_PANE", "%99")  # as in a server started from another
    bind(terminal, home, "--pane")
    terminal.type("echo half a line")
    terminal.wait_for("half a line")
    terminal.tmux("copy-mode")
    terminal.press("C-b", "C-f")
    choose(terminal)
    assert stubs.wait_for_call().cwd == chat.cwd


def test_an_editors_hint_outlives_the_popup(home, terminal, stubs):
    stubs.add("code")
    write_settings("[agents.vscode]\neditor = true\n")
    id = stores.build("vscode", home).id
    [state] = home.rglob("workspaceStorage/*/state.vscdb")
    put(state, "ItemTable", {"chat.ChatSessionStore.index": {"entries": {id: {"title": "100%d #S"}}}})
    terminal.run("ccfind-tmux --cwd .")
    terminal.wait_for("100%d")
    terminal.press("Enter")
    assert stubs.wait_for_call("code").argv == [str(home)]
    terminal.wait_for('pick "100%d #S" in the chat history')


def test_outside_tmux(chat):
    done = subprocess.run([SCRIPT], capture_output=True, text=True, env=os.environ)
    assert (done.returncode, "not inside tmux" in done.stderr) == (2, True)
    assert "only inside tmux" in ccfind("resume", chat.id, "--tmux", "split", status=2).err
    assert "--split" in subprocess.run([SCRIPT, "--help"], capture_output=True, text=True, check=True).stdout
