"""Answering fzf's calls from the picker's own process, where the index is already open."""

import os
import select
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from shlex import quote
from shutil import which
from typing import Protocol

CALLS = "calls"
QUIET_SECONDS = 0.25
CHECK_SECONDS = 0.01


class Abandoned(BaseException):
    """Nobody is waiting for this answer any more."""


class Backend(Protocol):
    def answer(self, argv: list[str]) -> str: ...

    def use_quiet_moment(self) -> None: ...


class Server:
    """A caller leaves its argv in a file named for its pid, says so on one FIFO, and reads another."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        os.mkfifo(os.path.join(folder, CALLS))
        # Open for writing too, or it would be at its end between two callers.
        self.calls = os.open(os.path.join(folder, CALLS), os.O_RDWR)
        self.fzf_output = -1

    def serve(self, backend: Backend, fzf_output: int) -> None:
        """Until fzf prints its answer or ends."""
        self.fzf_output = fzf_output
        try:
            while fzf_output not in (ready := _readable([self.calls, fzf_output], QUIET_SECONDS)):
                for caller in self._callers() if ready else ():
                    with suppress(Abandoned, BrokenPipeError):
                        self._answer(backend, *caller)
                if not ready:
                    with suppress(Abandoned):
                        backend.use_quiet_moment()
        finally:
            os.close(self.calls)

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """For work in a quiet moment: it is abandoned as soon as fzf wants something."""
        with _abandoned_when(lambda: bool(_readable([self.calls, self.fzf_output], 0))):
            yield

    def _callers(self) -> list[tuple[list[str], int]]:
        """The argv and pid of each. Rows come before previews, which may be of a row about to go."""
        found = []
        for pid in map(int, os.read(self.calls, 1 << 16).split()):
            with open(path := os.path.join(self.folder, f"{pid}.argv"), "rb") as file:
                found.append(([os.fsdecode(word) for word in file.read().split(b"\0")[:-1]], pid))
            os.unlink(path)
        return sorted(found)

    def _answer(self, backend: Backend, argv: list[str], pid: int) -> None:
        path = os.path.join(self.folder, str(pid))
        try:
            # fzf kills the caller when the query or the cursor moves on.
            with _abandoned_when(lambda: _is_gone(pid) or bool(_readable([self.fzf_output], 0))):
                answer = backend.answer(argv).encode(errors="replace")
                with open(path, "wb", buffering=0) as pipe:
                    sent = 0
                    while sent < len(answer):
                        sent += pipe.write(memoryview(answer)[sent:])
        finally:
            os.unlink(path)


def calling(folder: str) -> str:
    """A shell function, `ccfind`, that has the picker in `folder` (a shell word) run its arguments.

    Two tiny programs start in a fifth of the time that Python takes, and fzf calls this at every key.
    """
    mkfifo, cat = (quote(which(name) or which(name, path=os.defpath) or name) for name in ("mkfifo", "cat"))
    return (
        f"ccfind() {{ printf '%s\\0' \"$@\" > {folder}/$$.argv && {mkfifo} {folder}/$$ && "
        f"echo $$ 1<> {folder}/{CALLS} && exec {cat} {folder}/$$; }}"
    )


def tell_fzf(path: str, actions: str) -> bool:
    """Post actions to fzf's --listen socket; False if it is not listening."""
    body = actions.encode()
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(0.2)
        connection.connect(path)
        connection.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        with suppress(TimeoutError):  # it has them, and is only slow to say so
            connection.recv(100)
        return True
    return False


def _is_gone(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return True
    return False


def _readable(descriptors: list[int], seconds: float) -> list[int]:
    return select.select(descriptors, [], [], seconds)[0]


@contextmanager
def _abandoned_when(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """A timer asks, so that no search has to: not even a regex that would never end."""

    def check(*_: object) -> None:
        if is_unwanted():
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise Abandoned

    if is_unwanted():
        raise Abandoned
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
