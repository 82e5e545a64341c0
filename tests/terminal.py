"""A real terminal to type into and look at, and stand-ins for the programs that ccfind starts.

stubs = Stubs(tmp_path, monkeypatch)  # first: the terminal inherits its PATH
with Terminal() as terminal:
    terminal.run("ccfind")
    terminal.wait_for("Fix the menu")
    terminal.press("C-o")
    assert stubs.wait_for_call("claude").argv == ["-r", id]
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest

DEADLINE_SECONDS = 30
PROMPT = "ready>"
# None saves its history, which it would do some time after its terminal is closed.
SHELLS = {
    "bash": ["env", f"PS1={PROMPT} ", "HISTFILE=", "bash", "--norc", "--noprofile"],
    "zsh": ["env", f"PS1={PROMPT} ", "zsh", "--no-rcs"],
    "fish": [
        "fish",
        "-N",
        "--private",
        "-C",
        f"set fish_greeting; function fish_prompt; echo -n '{PROMPT} '; end",
    ],
}
TMUX_SETTINGS = """
set -g default-shell /bin/sh
set -g default-terminal screen-256color
set -g escape-time 0
set -g status off
"""


def require(program):
    """Its path. Without it the test is skipped."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def eventually(look, describe=lambda: "it never happened"):
    """The first true value of `look()`."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (seen := look()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)
    return seen


class Tmux:
    """A server of the test's own, with one session. Call it with a tmux command to get the output."""

    def __init__(self, command, columns, rows):
        self.program = require("tmux")
        self.folder = Path(tempfile.mkdtemp(prefix="tmux-test-", dir="/tmp"))  # a socket's path must be short
        self.argv = [self.program, "-u", "-S", str(self.folder / "socket")]
        (settings := self.folder / "tmux.conf").write_text(TMUX_SETTINGS)
        self("-f", settings, "new-session", "-d", "-x", columns, "-y", rows, shlex.join(["exec", *command]))

    def __call__(self, *arguments):
        done = subprocess.run([*self.argv, *map(str, arguments)], capture_output=True, timeout=60)
        assert done.returncode == 0, done
        return done.stdout.decode(errors="replace")

    def value(self, format):
        return self("display-message", "-p", format).removesuffix("\n")

    def close(self):
        subprocess.run([*self.argv, "kill-server"], capture_output=True)
        shutil.rmtree(self.folder, ignore_errors=True)


class Terminal:
    """A shell at its prompt, with the test's environment and ccfind on PATH.

    `self.outer` plays the terminal, and the shell is not told that this is tmux. With `in_tmux` the shell
    runs in a second server, `self.tmux`, whose attached client is on the screen, popups and all.
    """

    def __init__(self, columns=80, rows=24, shell="bash", in_tmux=False, **variables):
        require(shell)
        variables = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | variables
        settings = [f"{name}={value}" for name, value in variables.items()]
        command, self.tmux = ["env", *settings, *SHELLS[shell]], None
        if in_tmux:
            self.tmux = Tmux(command, columns, rows)
            for name, value in variables.items():
                self.tmux("set-environment", "-g", name, value)
            command = [*self.tmux.argv, "attach"]
        self.outer = Tmux(["env", "-u", "TMUX", "-u", "TMUX_PANE", *command], columns, rows)
        self.outer("set", "-g", "set-clipboard", "on")
        try:
            self.wait_for(PROMPT)
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for server in filter(None, (self.tmux, self.outer)):
            server.close()

    def press(self, *keys):
        """By their tmux names: Enter, Escape, Tab, Down, BSpace, C-g."""
        self.outer("send-keys", *keys)

    def type(self, text):
        self.outer("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def run(self, line):
        self.type(f"{line}\r")

    def resize(self, columns, rows=24):
        self.outer("resize-window", "-x", columns, "-y", rows)

    def screen(self, colour=False, joined=False):
        """`joined` undoes the terminal's wrapping of long lines."""
        return self.outer("capture-pane", "-p", *["-e"] * colour, *["-J"] * joined)

    def wait_until(self, holds, **how):
        """The first screen of which `holds` is true."""
        screen = ""

        def look():
            nonlocal screen
            return holds(screen := self.screen(**how))

        eventually(look, lambda: f"the screen stayed like this:\n{screen}")
        return screen

    def wait_for(self, *texts, without=(), **how):
        absent = [without] if isinstance(without, str) else without
        return self.wait_until(
            lambda s: all(t in s for t in texts) and not any(t in s for t in absent), **how
        )

    def wait_for_prompt(self):
        """The screen, with long lines joined, once the last line is an empty prompt."""
        return self.wait_until(lambda screen: re.search(rf"{PROMPT}\s*\Z", screen), joined=True)

    def clipboard(self):
        """What the terminal was last asked to copy, by OSC 52."""
        return self.outer("show-buffer") if self.outer("list-buffers") else None


class Call(NamedTuple):
    argv: list[str]  # without the program
    cwd: str
    environment: dict[str, str]
    stdin_is_tty: bool
    input: bytes  # only from a stub that reads it


STUB = """\
import json, os, sys
data = sys.stdin.buffer.read() if {reads_input} else b""
with open({log!r}, "a") as log:
    log.write(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ), os.isatty(0), data.hex()]) + "\\n")
print({name!r}, "stub ran")
sys.exit({status})
"""


class Stubs:
    """Programs that only record how they were called, first on PATH until the test ends."""

    def __init__(self, tmp_path, monkeypatch, *names):
        self.folder = tmp_path / "stubs"
        self.folder.mkdir(exist_ok=True)
        monkeypatch.setenv("PATH", str(self.folder), prepend=os.pathsep)
        for name in names or ("claude", "codex"):
            self.add(name)

    def add(self, name, status=0, reads_input=False):
        log = str(self.folder / f"{name}.calls")
        script = self.folder / f"{name}.py"
        script.write_text(STUB.format(name=name, log=log, status=status, reads_input=reads_input))
        program = self.folder / name
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", str(script)])} "$@"\n')
        program.chmod(0o755)

    def calls(self, name="claude"):
        log = self.folder / f"{name}.calls"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [Call(*call[:-1], bytes.fromhex(call[-1])) for call in map(json.loads, lines)]

    def wait_for_call(self, name="claude"):
        return eventually(lambda: self.calls(name), lambda: f"{name} was never started")[-1]


def is_bash_3():
    """As on macOS."""
    return subprocess.run(["bash", "-c", "echo $BASH_VERSINFO"], capture_output=True).stdout == b"3\n"
