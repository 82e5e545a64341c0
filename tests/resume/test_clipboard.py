import os
import subprocess
import sys

import pyperclip
import pytest

from ccfind.resume import clipboard
from running import ccfind
from stores.claude import Chat
from terminal import Stubs, Terminal, eventually, require


@pytest.fixture
def command(home):
    (folder := home / "café 店").mkdir()
    return f"cd '{folder}' && claude -r {Chat(home, id='abc123', cwd=folder).user('Fix it').id}"


@pytest.fixture
def stubs(tmp_path, monkeypatch):
    return Stubs(tmp_path, monkeypatch)


@pytest.fixture
def display():
    argv = [require("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "64x64x8"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def copy_in_picker(terminal):
    """What it printed on stdout."""
    terminal.run('out=$(ccfind); printf %s "$out" > printed; echo status=$?')
    terminal.wait_for("▌ Fix it")
    terminal.press("C-y")
    terminal.wait_for("status=0")
    with open("printed", encoding="utf-8") as file:
        return file.read()


def test_x11_is_confirmed_and_does_not_hang_a_command_substitution(command, display):
    paste = [require("xclip"), "-display", display, "-selection", "clipboard", "-out"]
    with Terminal(DISPLAY=display) as terminal:
        assert copy_in_picker(terminal) == ""
        terminal.wait_for("copied: cd")
    assert eventually(lambda: subprocess.run(paste, capture_output=True).stdout).decode() == command


def test_a_dead_display_falls_back_to_the_terminal_and_stdout(command, tmp_path):
    require("xclip")
    with Terminal(DISPLAY=tmp_path / "no-display") as terminal:
        assert copy_in_picker(terminal) == terminal.clipboard() == command
        assert "display" not in terminal.screen()


def test_tmux_gets_a_buffer_and_passes_it_on(command):
    with Terminal(in_tmux=True) as terminal:
        assert copy_in_picker(terminal) == command
        assert terminal.tmux("show-buffer") == eventually(terminal.clipboard) == command


@pytest.mark.parametrize(
    ("program", "variable", "encoding"),
    [("wl-copy", "WAYLAND_DISPLAY", "utf-8"), ("clip.exe", "WSL_DISTRO_NAME", "utf-16-le")],
)
@pytest.mark.parametrize("status", [0, 1])
def test_wayland_and_wsl(command, stubs, program, variable, encoding, status):
    stubs.add(program, status, reads_input=True)
    done = ccfind("resume-cmd", "abc123", "--copy", **{variable: "stub"})
    assert [call.input.decode(encoding) for call in stubs.calls(program)] == [command]
    assert ("copied" in done.err) == (status == 0)
    assert status == 0 or done.out == f"{command}\n"


def test_the_next_program_is_tried_when_one_fails(command, stubs):
    for program, status in [("wl-copy", 1), ("xclip", 1), ("xsel", 0)]:
        stubs.add(program, status, reads_input=True)
    assert "copied" in ccfind("resume-cmd", "abc123", "--copy", WAYLAND_DISPLAY="stub", DISPLAY="stub").err
    assert stubs.calls("xsel")[0].input.decode() == command


@pytest.mark.parametrize("platform", ["darwin", "win32"])
@pytest.mark.parametrize("works", [True, False])
def test_pyperclip_counts_only_if_the_text_can_be_read_back(monkeypatch, platform, works):
    held = ["old"]
    monkeypatch.setattr(pyperclip, "copy", held.append if works else lambda text: None)
    monkeypatch.setattr(pyperclip, "paste", lambda: held[-1])
    monkeypatch.setattr(clipboard, "_through_terminal", lambda text: False)  # not the tester's own
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        outcome = clipboard.copy("new")
        patch.setitem(os.environ, "SSH_CONNECTION", "stub")
        over_ssh = clipboard.methods()
    assert (outcome, over_ssh) == ("copied" if works else "failed", ["OSC 52"])
