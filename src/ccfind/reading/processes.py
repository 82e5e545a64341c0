"""Whether a process that an agent noted down is still that process."""

import os
import sys


def is_alive(pid: int, started: str = "") -> bool:
    """`started` is its start time in clock ticks, which on Linux tells it from a later owner of the pid."""
    if sys.platform == "win32":  # there, signal 0 is Ctrl-C
        return False
    if pid <= 0:
        return False
    try:
        os.kill(pid, 0)
    except PermissionError:
        pass
    except (OSError, OverflowError):
        return False
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
    except OSError:
        return True
    return fields[0] != "Z" and (not started.isdigit() or fields[19] == started)
