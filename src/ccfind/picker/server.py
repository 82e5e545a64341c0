"""Answering fzf's calls from the picker's own process, where the index is already open."""

import os
import select
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from ccfind.forward import SOCKET

QUIET_SECONDS = 0.25
CHECK_SECONDS = 0.01


class Abandoned(BaseException):
    """Nobody is waiting for this answer any more."""


class Backend(Protocol):
    def answer(self, argv: list[str]) -> str: ...

    def use_quiet_moment(self) -> None: ...


class Server:
    def __init__(self, folder: str) -> None:
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(os.path.join(folder, SOCKET))
        self.listener.listen(32)
        self.fzf_output = -1

    def serve(self, backend: Backend, fzf_output: int) -> None:
        """Until fzf prints its answer or ends."""
        self.fzf_output = fzf_output
        with self.listener:
            while fzf_output not in (ready := _readable([self.listener.fileno(), fzf_output], QUIET_SECONDS)):
                with suppress(Abandoned, ConnectionError, TimeoutError):
                    if ready:
                        self._answer_one(backend)
                    else:
                        backend.use_quiet_moment()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """For work in a quiet moment: it is abandoned as soon as fzf wants something."""
        with _abandoned_when(lambda: bool(_readable([self.listener.fileno(), self.fzf_output], 0))):
            yield

    def _answer_one(self, backend: Backend) -> None:
        with self.listener.accept()[0] as client:
            client.settimeout(5)
            request = b""
            while not request.endswith(b"\0\n"):
                if not (received := client.recv(1 << 16)):
                    return
                request += received
            # fzf kills the caller when the query or the cursor moves on, which makes its socket readable.
            with _abandoned_when(lambda: bool(_readable([client.fileno(), self.fzf_output], 0))):
                answer = backend.answer([os.fsdecode(word) for word in request.split(b"\0")[:-1]])
            client.sendall(answer.encode(errors="replace"))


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
