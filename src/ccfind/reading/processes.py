"""Whether the process that an agent noted down, or that took a lock, is still there."""

import os
import re
import sys
import time
from contextlib import ExitStack, suppress

from ccfind.reading.files import BadFile, open_regular

SLACK_SECONDS = 5  # `ps` counts whole seconds, and so do some file systems


def is_alive(pid: int, note: str, started: str = "") -> bool:
    """Return whether the process that wrote the file `note` still runs.

    One that started later has reused its pid.

    `started` is what the note says: clock ticks on Linux, and elsewhere a time in UTC as `ps` prints it.
    """
    if sys.platform == "win32" or pid <= 0:  # there, signal 0 is Ctrl-C
        return False
    try:
        noted = os.path.getmtime(note)
        with suppress(PermissionError):
            os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
        state, ticks = fields[0], fields[19]
        if started.isdigit():
            return state != "Z" and ticks == started
        with open("/proc/uptime") as uptime:
            age = float(uptime.read().split()[0]) - int(ticks) / os.sysconf("SC_CLK_TCK")
    except OSError:
        state, age = _as_ps_says(pid)
    return state != "Z" and time.time() - age <= (_seconds(started) or noted) + SLACK_SECONDS


def is_locked(path: str, guard: str) -> bool:
    """Return whether a file has a flock on it.

    Looking takes the lock for a moment, so `guard` is taken first.
    """
    if sys.platform == "win32":
        return False
    import fcntl

    with ExitStack() as held:
        for each in (guard, path):
            try:
                fcntl.flock(held.enter_context(open_regular(each)), fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (OSError, BadFile) as error:
                if each == path:
                    return isinstance(error, BlockingIOError)
    return False


def _as_ps_says(pid: int) -> tuple[str, float]:
    """The state and age of a process. If `ps` does not tell, the process counts as old enough."""
    import subprocess

    with suppress(OSError, subprocess.TimeoutExpired):
        argv = ["ps", "-o", "stat=", "-o", "etime=", "-p", str(pid)]
        said = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=5
        ).stdout
        if found := re.search(r"(\w)\S* +(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", said):
            days, hours, minutes, seconds = (int(number or 0) for number in found.groups()[1:])
            return found[1], ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return "?", float("inf")


def _seconds(started: str) -> float | None:
    from datetime import datetime

    with suppress(ValueError):
        return datetime.strptime(f"{started.strip()} Z", "%a %b %d %H:%M:%S %Y %z").timestamp()
    return None
