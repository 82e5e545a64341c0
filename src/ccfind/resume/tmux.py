"""Starting an agent somewhere in tmux, or going to one that runs there."""

import os
import re
import subprocess
from contextlib import suppress

from ccfind.model import Error
from ccfind.resume.plan import Plan
from ccfind.resume.quoting import command_line, quoted

PLACES = ("window", "split", "pane")
SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")
# A new pane has the server's variables. These decide which programs and stores the agent finds.
HANDED_ON = "PATH|OPENCODE_DB|CRUSH_GLOBAL_DATA|[A-Z_]+_(?:HOME|DIR)"
NOTICE_MS = 8000


def start(plan: Plan, program: str, place: str, name: str) -> None:
    # A popup has no TMUX_PANE, but tmux knows the pane beneath it.
    caller = os.environ.get("TMUX_PANE")
    pane = caller or _tmux("display-message", "-p", "#{pane_id}")
    if place == "pane":
        if not caller:
            _require_a_prompt(pane)
        _type(pane, command_line(plan))
        return
    variables = {name: value for name, value in os.environ.items() if re.fullmatch(HANDED_ON, name)}
    inherited = f"{_tmux('show-environment', '-g')}\n{_tmux('show-environment', '-t', pane)}"
    unwanted = set(re.findall(f"(?m)^({HANDED_ON})=", inherited)) - variables.keys()
    line = command_line(plan._replace(argv=[program, *plan.argv[1:]]))
    script = "".join(f"unset {name}; " for name in sorted(unwanted))
    script += "".join(f"export {name}={quoted(value)}; " for name, value in variables.items())
    script += f"trap : INT; {line} || {{ printf '\\n[ended with status %s; press Enter]' $?; read -r _; }}"
    folder = ["-c", plan.cwd.replace("#", "##")] if plan.cwd else []  # "#" would start a format
    if place == "split":
        _tmux("split-window", "-h", "-t", pane, *folder, "sh", "-c", script)
    else:
        title = "".join(c for c in name if c.isalnum() or c in " ._-") or "agent"
        _tmux("new-window", "-a", "-t", _value(pane, "window_id"), "-n", title, *folder, "sh", "-c", script)


def announce(text: str) -> None:
    """Show text in the status line, where it outlasts a popup. The text must be safe already."""
    with suppress(Error):
        _tmux("display-message", "-d", str(NOTICE_MS), "--", text.replace("#", "##").replace("%", "%%"))


def pane_of(target: str | None) -> str | None:
    """Return the id of the pane that a target such as `work:@0.%0` names, if this tmux server has it."""
    if target:
        with suppress(Error):
            panes = _tmux("list-panes", "-a", "-F", "#{session_name}:#{window_id}.#{pane_id}").split("\n")
            return target.rpartition(".")[2] if target in panes else None
    return None


def switch_to(pane: str) -> Plan | None:
    """Go to a pane. Outside tmux, return what to run in order to get there."""
    _tmux("select-window", "-t", pane)
    _tmux("select-pane", "-t", pane)
    if not os.environ.get("TMUX"):
        return Plan(["tmux", "attach-session", "-t", pane], None)
    _tmux("switch-client", "-t", pane)
    return None


def _require_a_prompt(pane: str) -> None:
    # Where `start` has run an agent, tmux sees only the sh around it.
    is_script = _value(pane, "pane_start_command").startswith("sh -c ")
    if is_script or _value(pane, "pane_current_command").lstrip("-") not in SHELLS:
        raise Error("the pane is not at a shell prompt: open a window or a split instead")


def _type(pane: str, line: str) -> None:
    _tmux("copy-mode", "-q", "-t", pane)
    _tmux("send-keys", "-t", pane, "C-e", "C-u")
    _tmux("send-keys", "-t", pane, "-l", "--", line)
    _tmux("send-keys", "-t", pane, "Enter")


def _value(pane: str, name: str) -> str:
    return _tmux("display-message", "-p", "-t", pane, f"#{{{name}}}")


def _tmux(*arguments: str) -> str:
    # tmux takes a final ";" in any argument for the end of its command.
    escaped = [f"{word[:-1]}\\;" if word.endswith(";") else word for word in arguments]
    try:
        done = subprocess.run(["tmux", *escaped], capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise Error(f"cannot run tmux: {error.strerror}") from error
    if done.returncode:
        raise Error(f"tmux: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).rstrip("\n")
