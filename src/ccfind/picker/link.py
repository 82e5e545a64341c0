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


class FzfCall(NamedTuple):
    """One call from fzf: for the actions of a key, for rows, for a preview, or to tell of a new query."""

    pid: str
    columns: str
    preview_columns: str  # empty while there is no preview
    words: list[str]
    query: str
    time: float


class Channel:
    """The pipes for one kind of call. fzf makes one at a time, so a new call cancels the one before."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._calls, self.calling_end = os.pipe()
        self.waiting_end, self._answers = os.pipe()
        self._unread = b""
        self.call: FzfCall | None = None

    def fileno(self) -> int:
        return self._calls

    def notice(self, *words: str) -> str:
        """Return the shell command by which fzf makes a call. Each word is fixed text or a placeholder."""
        fields = ["$$", '"$FZF_COLUMNS"', '"$FZF_PREVIEW_COLUMNS"', *words, '"$FZF_QUERY"']
        layout = "\\037".join(["%s"] * len(fields))
        # The first newline ends what a caller left unfinished when it was killed.
        return f"printf '\\n{layout}\\n' {' '.join(fields)} >/dev/fd/{self.calling_end}"

    def command(self, *words: str) -> str:
        """Return the shell command that makes a call, waits for our answer, and prints it."""
        cat = which("cat") or which("cat", path=os.defpath) or "cat"
        return (
            f"{self.notice(*words)}; while read -r pid; "
            f'do [ "$pid" != $$ ] || exec {quote(cat)} {quote(self.path)}; done </dev/fd/{self.waiting_end}'
        )

    def take(self) -> None:
        *lines, self._unread = (self._unread + os.read(self._calls, 1 << 16)).split(b"\n")
        fields = lines[-1].decode(errors="replace").split("\x1f") if lines else []
        if len(fields) > 3:
            self.call = FzfCall(fields[0], fields[1], fields[2], fields[3:-1], fields[-1], time.monotonic())

    def answer(self, text: str) -> None:
        assert self.call
        replace(self.path, text)
        os.write(self._answers, f"{self.call.pid}\n".encode())
        self.call = None

    def close(self) -> None:
        for descriptor in (self._calls, self.calling_end, self.waiting_end, self._answers):
            os.close(descriptor)


class FzfLink:
    """The pipes, socket and header files that connect this process to one fzf."""

    def __init__(self, folder: str) -> None:
        self.folder, self.socket = folder, os.path.join(folder, SOCKET)
        names = ("actions", "typing", "rows", "preview")
        self.channels = [Channel(os.path.join(folder, name)) for name in names]
        self.keys, self.typing, self.rows, self.preview = self.channels  # the most urgent first
        self._header: list[str] = []

    @property
    def ends(self) -> list[int]:
        """The descriptors that fzf hands down to its commands."""
        return [end for channel in self.channels for end in (channel.calling_end, channel.waiting_end)]

    def listen(self, others: Sequence[IO[bytes] | int], seconds: float) -> Sequence[object]:
        """Wait up to `seconds` for calls and read them. Return every readable source, `others` included."""
        sources: list[Channel | IO[bytes] | int] = [*self.channels, *others]
        ready, earlier = select.select(sources, [], [], seconds)[0], self.typing.call
        for channel in self.channels:
            if channel in ready:
                channel.take()
        if (call := self.typing.call) and call is not earlier:
            # fzf does not wait for these calls, so the keys of a paste come late and in any order.
            query = self.state().get("query", call.query)
            self.typing.call = earlier if earlier and earlier.query == query else call._replace(query=query)
        return ready

    def header_command(self) -> str:
        """Return the shell command that prints the header from a file, so its text is never an action."""
        path = f"{quote(self.folder)}/header$((FZF_MATCH_COUNT > 0))"
        return f'while IFS= read -r line; do printf "%s\\n" "$line"; done <{path}'

    def set_header(self, lines: list[str], without_rows: str) -> bool:
        """Write the header files, and return whether the header changed."""
        header = [*lines, without_rows]
        if self._header == header:
            return False
        self._header = header
        for name, own in (("header1", lines), ("header0", header)):
            text = "".join(f"{line}\n" for line in own if line)
            replace(os.path.join(self.folder, name), text)
        return True

    def send(self, actions: str) -> bool:
        body = actions.encode()
        return bool(self._request(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)))

    def state(self) -> dict[str, Any]:
        """Return fzf's state, with only its first match. The state is empty if fzf does not answer."""
        import json

        body = self._request(b"GET /?limit=1 HTTP/1.1\r\n\r\n").partition(b"\r\n\r\n")[2]
        return dict(json.loads(body)) if body.startswith(b'{"reading"') else {}

    def close(self) -> None:
        for channel in self.channels:
            channel.close()

    def _request(self, request: bytes) -> bytes:
        import socket

        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.socket)
            connection.sendall(request)
            with connection.makefile("rb") as answer:
                return answer.read()
        return b""


def replace(path: str, text: str) -> None:
    """Replace a file atomically, so that a reader of the old one is not disturbed."""
    with open(f"{path}.new", "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
    os.replace(file.name, path)
