"""A command that outlasts its call. The model polls its output in pieces, and an event has it all again."""

import re
from zlib import crc32

from ccfind.reading.values import Json, obj

POLL = "write_stdin"
RUNNING = r"Process running with session ID (\d+)"
MOST_REMEMBERED = 64


class Polls:
    """Tracks which parts of a polled output are new. `state` is saved between passes, so it holds no text."""

    def __init__(self, state: Json) -> None:
        self.polled: dict[str, str] = state.setdefault("polled", {})  # the process that each call asks after
        self.running: dict[str, list[int]] = state.setdefault("running", {})  # length and checksum so far
        self.ahead: dict[str, int] = state.setdefault("ahead", {})  # what an event told before any poll did

    def requested(self, id: str, name: object, arguments: object) -> None:
        if name == POLL:
            _remember(self.polled, id, str(obj(arguments).get("session_id")))

    def unseen_in_answer(self, id: str, header: str, piece: str) -> str:
        process = self.polled.pop(id, "")
        if not process and (started := re.search(RUNNING, header)):
            process = started[1]
            _remember(self.running, process, [0, 0])
            self.ahead.pop(process, None)
        if process in self.running:
            length, checksum = self.running[process]
            self.running[process] = [length + len(piece), _checksum(piece, checksum)]
        elif len(piece) <= self.ahead.get(process, -1):
            self.ahead[process] -= len(piece)
            return ""
        return piece

    def unseen_in_event(self, process: str, whole: str) -> str | None:
        """The part of a whole output that no poll has shown, or None if the command ended within its call."""
        if process not in self.running:
            return None
        length, checksum = self.running.pop(process)
        # Either may have had its middle cut out, and then the longer is not to be missed.
        is_continued = len(whole) <= length or _checksum(whole[:length]) == checksum
        unseen = whole[length:] if is_continued else whole
        _remember(self.ahead, process, max(0, len(whole) - length))
        return unseen


def _checksum(text: str, start: int = 0) -> int:
    return crc32(text.encode(errors="replace"), start)


def _remember(table: Json, key: str, value: object) -> None:
    table[key] = value
    if len(table) > MOST_REMEMBERED:
        del table[next(iter(table))]
