"""Talking with a running fzf: it calls us through pipes, and we call it through its socket.

Starting Python takes longer than a key may, so what fzf starts is a few shell builtins that pass the call on.
They wait on a pipe that only we hold open, and so end when we do.
"""

import os
import select
import time
from collections.abc import Sequence
from contextlib import suppress
from shlex import quote
from shutil import which
from typing import IO, Any, NamedTuple

SOCKET = "fzf.sock"


class Call(NamedTuple):
    pid: str
    columns: str
    preview_columns: str  # empty while there is no preview
    words: list[str]
    query: str
    time: float


class Line:
    """For one kind of call. fzf makes one at a time, so a new call means that the last is not wanted."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._calls, self.calling_end = os.pipe()
        self.waiting_end, self._answers = os.pipe()
        self._unread = b""
        self.call: Call | None = None

    def fileno(self) -> int:
        return self._calls

    def command(self, *words: str) -> str:
        """What fzf runs to make a call. Each word is fixed text or a placeholder."""
        fields = ["$$", '"$FZF_COLUMNS"', '"$FZF_PREVIEW_COLUMNS"', *words, '"$FZF_QUERY"']
        layout = "\\037".join(["%s"] * len(fields))
        cat = which("cat") or which("cat", path=os.defpath) or "cat"
        # The first newline ends what a caller left unfinished when it was killed.
        return (
            f"printf '\\n{layout}\\n' {' '.join(fields)} >/dev/fd/{self.calling_end}; while read -r pid; "
            f'do [ "$pid" != $$ ] || exec {quote(cat)} {quote(self.path)}; done </dev/fd/{self.waiting_end}'
        )

    def take(self) -> None:
        *lines, self._unread = (self._unread + os.read(self._calls, 1 << 16)).split(b"\n")
        if lines and len(fields := lines[-1].decode(errors="replace").split("\x1f")) > 3:
            self.call = Call(fields[0], fields[1], fields[2], fields[3:-1], fields[-1], time.monotonic())

    def answer(self, text: str) -> None:
        assert self.call
        replace(self.path, text)
        os.write(self._answers, f"{self.call.pid}\n".encode())
        self.call = None

    def close(self) -> None:
        for descriptor in (self._calls, self.calling_end, self.waiting_end, self._answers):
            os.close(descriptor)


class Link:
    def __init__(self, folder: str) -> None:
        self.folder, self.socket = folder, os.path.join(folder, SOCKET)
        self.lines = [Line(os.path.join(folder, name)) for name in ("actions", "rows", "preview")]
        self.keys, self.rows, self.preview = self.lines  # the most urgent first
        self._header: list[str] = []

    @property
    def ends(self) -> list[int]:
        """The descriptors that fzf hands down to its commands."""
        return [end for line in self.lines for end in (line.calling_end, line.waiting_end)]

    def listen(self, others: Sequence[IO[bytes] | int], seconds: float) -> Sequence[object]:
        """Take in the calls that come within that time. The result is what could be read, `others` too."""
        sources: list[Line | IO[bytes] | int] = [*self.lines, *others]
        ready = select.select(sources, [], [], seconds)[0]
        for line in self.lines:
            if line in ready:
                line.take()
        return ready

    def header_command(self) -> str:
        """The header is read from a file, so that no text of it is ever parsed as an action."""
        path = f"{quote(self.folder)}/header$((FZF_MATCH_COUNT > 0))"
        return f'while IFS= read -r line; do printf "%s\\n" "$line"; done <{path}'

    def set_header(self, lines: list[str], without_rows: str) -> bool:
        """Whether it is different now."""
        if self._header == (header := [*lines, without_rows]):
            return False
        self._header = header
        for name, own in (("header1", lines), ("header0", header)):
            text = "".join(f"{line}\n" for line in own if line)
            replace(os.path.join(self.folder, name), text)
        return True

    def tell(self, actions: str) -> bool:
        body = actions.encode()
        return bool(self._request(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)))

    def state(self) -> dict[str, Any]:
        """As fzf reports it, with only the first of its `matches`. Empty if it does not answer."""
        import json

        body = self._request(b"GET /?limit=1 HTTP/1.1\r\n\r\n").partition(b"\r\n\r\n")[2]
        return dict(json.loads(body)) if body.startswith(b'{"reading"') else {}

    def close(self) -> None:
        for line in self.lines:
            line.close()

    def _request(self, request: bytes) -> bytes:
        import socket

        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.socket)
            connection.sendall(request)
            with connection.makefile("rb") as answer:
                return answer.read()
        return b""


def replace(path: str, text: str) -> None:
    """Whoever is still reading the old file goes on undisturbed."""
    with open(f"{path}.new", "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
    os.replace(file.name, path)
