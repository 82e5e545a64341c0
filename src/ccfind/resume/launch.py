"""Handing the terminal, or a place in tmux, to the agent."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from typing import NoReturn

from ccfind.model import Trouble
from ccfind.resume.plan import Plan
from ccfind.resume.quoting import command_line

TMUX_PLACES = ("window", "split", "pane")
SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")


def find_program(plan: Plan, agent: str) -> str:
    if path := shutil.which(plan.argv[0]):
        return os.path.abspath(path)
    raise Trouble(
        f"{plan.argv[0]} is not on PATH; install it, or set `program` under [agents.{agent}] in the settings"
    )


def become(plan: Plan, program: str) -> NoReturn:
    import signal

    variables = {**os.environ, **plan.variables, **({"PWD": plan.cwd} if plan.cwd else {})}
    try:
        if plan.cwd:
            os.chdir(plan.cwd)
        if sys.platform == "win32":  # where exec would leave the shell and the agent sharing the keyboard
            sys.exit(subprocess.call([program, *plan.argv[1:]], env=variables))
        if not os.isatty(0):
            with suppress(OSError):
                os.dup2(_terminal(), 0)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
        os.execve(program, plan.argv, variables)
    except OSError as error:
        raise Trouble(f"cannot start {plan.argv[0]}: {error.strerror}: {error.filename}") from error


def _terminal() -> int:
    # On macOS, Node and Bun cannot poll /dev/tty itself, so prefer a descriptor that is the real device.
    return next((number for number in (2, 1) if os.isatty(number)), None) or os.open("/dev/tty", os.O_RDWR)


def open_in_tmux(plan: Plan, program: str, place: str, name: str) -> None:
    # A popup has no TMUX_PANE, but tmux knows the pane beneath it.
    pane = os.environ.get("TMUX_PANE") or _tmux("display-message", "-p", "#{pane_id}")
    if place == "pane":
        busy_with = _tmux("display-message", "-p", "-t", pane, "#{pane_current_command}")
        if busy_with.lstrip("-") not in SHELLS and "TMUX_PANE" not in os.environ:
            raise Trouble(f"the pane is running {busy_with}, not a shell: open a window or a split instead")
        _tmux("send-keys", "-t", pane, "C-e", "C-u")
        _tmux("send-keys", "-t", pane, "-l", "--", command_line(plan))
        _tmux("send-keys", "-t", pane, "Enter")
        return
    # tmux reads "#" in a folder or name as a format, and a final ";" in any argument as its own.
    line = command_line(
        plan._replace(
            argv=[program, *plan.argv[1:]], variables={"PATH": os.environ["PATH"], **plan.variables}
        )
    )
    script = f"{line} || {{ printf '\\n[ended with status %s; press Enter]' $?; read -r _; }}"
    start = ["-c", f"{plan.cwd.replace('#', '##')}/"] if plan.cwd else []
    if place == "split":
        _tmux("split-window", "-h", "-t", pane, *start, "sh", "-c", script)
    else:
        window = _tmux("display-message", "-p", "-t", pane, "#{window_id}")
        title = "".join(c for c in name if c.isalnum() or c in " ._-")
        _tmux("new-window", "-a", "-t", window, "-n", title or "agent", *start, "sh", "-c", script)


def pane_of(target: str | None) -> str | None:
    """The id of the pane that a target such as `work:@0.%0` names, if this tmux server has it."""
    if target and shutil.which("tmux"):
        with suppress(Trouble):
            panes = _tmux("list-panes", "-a", "-F", "#{session_name}:#{window_id}.#{pane_id}").split("\n")
            return target.rpartition(".")[2] if target in panes else None
    return None


def switch_to(pane: str) -> Plan | None:
    """Outside tmux, the result is what to run in order to get there."""
    _tmux("select-window", "-t", pane)
    _tmux("select-pane", "-t", pane)
    if "TMUX" not in os.environ:
        return Plan(["tmux", "attach-session", "-t", pane], None)
    _tmux("switch-client", "-t", pane)
    return None


def _tmux(*arguments: str) -> str:
    try:
        done = subprocess.run(["tmux", *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise Trouble(f"cannot run tmux: {error.strerror}") from error
    if done.returncode:
        raise Trouble(f"tmux: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).rstrip("\n")
