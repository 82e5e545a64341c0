"""Cleanup of the picker's files, processes and terminal modes, however it ends."""

import os
import select
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE, Popen

LONGEST_FOLDER = 70  # a socket's whole path must fit in about 100 bytes
STOP_SIGNALS = ("SIGTERM", "SIGHUP")
# Each line names the processes that are running. The end of its input is the end of ours.
SCRIPT = """
while read -r line; do pids=$line; done
[ -z "$pids" ] || kill -s TERM -- $pids
command -p rm -rf -- "$1"
"""


class Guard:
    """A private folder, and a shell that outlives even `kill -9` to remove it and stop our processes."""

    def __init__(self) -> None:
        is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_FOLDER
        self.folder = tempfile.mkdtemp(prefix="ccfind-", dir=None if is_short else "/tmp")
        argv = ["/bin/sh", "-c", SCRIPT, "sh", self.folder]
        self._shell = Popen(
            argv, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
        )
        self._pids: list[int] = []

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        self._send([*self._pids, pid])
        try:
            yield
        finally:
            self._send(self._pids[:-1])

    def close(self) -> None:
        self._shell.communicate()

    def _send(self, pids: list[int]) -> None:
        assert self._shell.stdin
        self._pids = pids
        self._shell.stdin.write(f"{' '.join(map(str, pids))}\n".encode())


@contextmanager
def guarded() -> Iterator[Guard]:
    """Provide a Guard for a block, in which SIGTERM and SIGHUP act as Ctrl-C does."""
    own_pid, guard = os.getpid(), Guard()

    def interrupt(number: int, _: object) -> None:
        if os.getpid() != own_pid:  # a forked worker
            os._exit(128 + number)
        raise KeyboardInterrupt

    numbers = [signal.Signals[name] for name in STOP_SIGNALS]
    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield guard
    finally:
        guard.close()
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def enter_preserved() -> Iterator[bool]:
    """Stop the terminal from turning Enter into Ctrl-J while fzf is not reading it.

    Yield whether that has happened already, because a whole line was typed ahead.
    """
    import termios

    with open("/dev/tty", "rb", buffering=0) as terminal:
        before = termios.tcgetattr(terminal)
        termios.tcsetattr(terminal, termios.TCSANOW, [before[0] & ~termios.ICRNL, *before[1:]])
        try:
            yield bool(select.select([terminal], [], [], 0)[0])
        finally:
            if terminal.isatty():  # unless it was closed
                termios.tcsetattr(terminal, termios.TCSANOW, before)
