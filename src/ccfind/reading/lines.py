"""One pass over one session: how far each file has been read, and what was skipped."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from io import BufferedReader, BytesIO
from itertools import chain, islice
from typing import Any

from ccfind.model import Message
from ccfind.reading import files
from ccfind.reading.files import (
    LINE_LIMIT,
    MIB,
    BadFile,
    checksum,
    crc_between,
    open_regular,
    split_lines,
    stamp_of,
)
from ccfind.reading.messages import untyped
from ccfind.reading.values import Json, loads, prose, read_json

BATCH = 1 << 18
SMALL_BATCH = 16_384
CHECKED_WHOLE = 32 * MIB  # when a larger file has grown, a command checks only samples of it
TAIL_BYTES = 16_384
MOST_REASONS, LONGEST_NAME = 32, 60


class StartOver(Exception):
    """Raised by a reader that goes on from an earlier pass, when new lines take back earlier ones."""


@dataclass(slots=True)
class Reading:
    """One pass over a session's files, which gives a reader its records and remembers how far it got."""

    continued: bool = False  # this pass goes on from an earlier one
    ends_only: bool = False  # `follow` gives only both ends of a file: enough for a provisional row
    state: Json = field(default_factory=dict)  # what a reader of growing files needs to go on; kept as JSON
    marks: dict[str, list[Any]] = field(default_factory=dict)  # path: offset, samples, size, stamp, crc
    skipped: dict[str, dict[str, int]] = field(default_factory=dict)  # path: reason: how often
    opened: bool = False  # a pass over the ends has met a prompt
    dated: bool = False  # and, in the end of the file, a message with a time
    sampled: bool = False  # `unread_bytes` went by samples: `is_intact` has the last word

    def skip(self, path: str, reason: str) -> None:
        reasons = self.skipped.setdefault(path, {})
        if reason in reasons or len(reasons) < MOST_REASONS:
            reasons[reason] = reasons.get(reason, 0) + 1

    def expect(self, path: str, kind: object, known: Container[str] = (), what: str = "record") -> None:
        """Note a type that the reader has never heard of, so that `doctor` shows a change of format."""
        if kind and isinstance(kind, str) and kind not in known:
            self.skip(path, f"unknown {what} type {kind[:LONGEST_NAME]!r}")

    def unknown(
        self, path: str, kind: object, known: Container[str], record: object, what: str = "record"
    ) -> list[Message]:
        """Note a type that is not `known`, and return the record's text as a message that can be found."""
        if not kind or not isinstance(kind, str) or kind in known:
            return []
        self.expect(path, kind, (), what)
        said = prose(record)
        return [untyped(said)] if said else []

    def unknown_text(
        self, path: str, kind: object, known: Container[str], record: object, what: str = "record"
    ) -> list[Message]:
        """Do as `unknown` does for a family of types that grows often: one without text is not noted."""
        if isinstance(kind, str) and kind not in known and prose(record):
            return self.unknown(path, kind, known, record, what)
        return []

    def notice(self, message: Message) -> None:
        self.opened |= message.kind == "prompt"
        self.dated |= bool(message.timestamp_ms) and message.kind != "command"

    def side_json(self, path: str) -> Any:
        """Read a document that the session can do without. A missing or malformed one gives None."""
        try:
            return read_json(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except BadFile as error:
            self.skip(path, str(error))
            return None

    def records(self, path: str, ignore: tuple[bytes, ...] = ()) -> Iterator[Json]:
        """The objects of a JSONL file, plain or `.zst`. Lines that start with `ignore` are not decoded."""
        if path.endswith(".zst"):
            yield from self._decode(path, files.unpacked_lines(path), ignore)
        else:
            with open_regular(path) as file:
                yield from self._decode(path, split_lines(file), ignore)

    def records_with(self, path: str, needle: bytes) -> Iterator[Json]:
        """The objects on those lines of a JSONL file that contain `needle`. No other line is decoded."""
        with open_regular(path) as file:
            yield from self._decode(path, (line for line in split_lines(file) if line and needle in line), ())

    def follow(self, path: str, ignore: tuple[bytes, ...] = ()) -> Iterator[Json]:
        """The objects of a growing JSONL file that no earlier pass has seen."""
        lines = self._ends(path) if self.ends_only else chain.from_iterable(self._new_batches(path))
        return self._decode(path, lines, ignore)

    def unread_bytes(self) -> int | None:
        """Return how many bytes the followed files have grown by, or None if one changed in another way."""
        grown = 0
        for path, (offset, fingerprint, size, stamp, crc) in self.marks.items():
            try:
                status = os.stat(path)
                if stamp_of(status) == stamp:
                    continue
                with open_regular(path) as file:
                    if status.st_size <= size or checksum(file, offset) != fingerprint:
                        return None
                    if offset > CHECKED_WHOLE:
                        self.sampled = True
                    elif crc_between(file, 0, offset) != crc:
                        return None
            except (OSError, BadFile):
                return None
            grown += status.st_size - offset
        return grown if self.marks else None

    def is_intact(self) -> bool:
        """Tell whether every byte that was read of the followed files is still the same."""
        try:
            for path, (offset, *_, crc) in self.marks.items():
                with open_regular(path) as file:
                    if crc_between(file, 0, offset) != crc:
                        return False
        except (OSError, BadFile):
            return False
        return True

    def _new_batches(self, path: str) -> Iterator[list[bytes | None]]:
        # Taken first, so that whatever is written during this pass shows as a change.
        status = os.stat(path)
        mark = self.marks.get(path)
        if mark and mark[3] == stamp_of(status):
            return
        offset, crc = (mark[0], mark[4]) if mark else (0, 0)
        while True:
            # The file is closed between batches: a session may follow hundreds side by side.
            with open_regular(path) as file:
                start = file.seek(offset)
                batch, ended = _next_batch(file, BATCH if len(self.marks) < 16 else SMALL_BATCH)
                offset = file.tell()
                if batch and (last := batch[-1]) and _is_unfinished(last):
                    offset -= len(last)
                    batch.pop()
                    ended = True
                crc = crc_between(file, start, offset, crc)
                fingerprint = checksum(file, offset) if ended else None
            self.marks[path] = [offset, fingerprint, max(offset, status.st_size), stamp_of(status), crc]
            yield batch
            if ended:
                return

    def _ends(self, path: str) -> Iterator[bytes | None]:
        """The first lines of a file, up to a prompt; then its last lines, back to a message with a time."""
        with open_regular(path) as file:
            for line in split_lines(file):
                yield line
                if self.opened:
                    break
            head, size = file.tell(), os.fstat(file.fileno()).st_size
            start, reach = size, TAIL_BYTES
            self.dated = False
            while start > head and not self.dated:
                start = file.seek(max(head, size - reach))
                lines: Iterable[bytes | None] = split_lines(file)
                if start > head:  # the seek has landed inside a line
                    lines = islice(lines, 1, None)
                if reach == TAIL_BYTES:  # the last message is nearly always the last line that looks like one
                    lines = list(lines)
                    likely = [n for n, line in enumerate(lines) if line and b'"role"' in line]
                    lines, start = lines[likely[-1] if likely else 0 :], size
                yield from lines
                reach *= 4

    def _decode(self, path: str, lines: Iterable[bytes | None], ignore: tuple[bytes, ...]) -> Iterator[Json]:
        import orjson

        for line in lines:
            if line is None:
                self.skip(path, f"line is over the limit of {LINE_LIMIT // MIB} MiB")
                continue
            if line.startswith(ignore):
                continue
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError:
                if not line.strip(b"\0 \t\r\n"):
                    continue
                try:
                    record = loads(line)
                except BadFile as error:
                    self.skip(path, f"line is {error}")
                    continue
            del line  # it may be huge
            if isinstance(record, dict):
                yield record
            else:
                self.skip(path, "line is not a JSON object")


def _next_batch(file: BufferedReader, size: int) -> tuple[list[bytes | None], bool]:
    """About `size` bytes of lines, and whether they are the last."""
    data = file.read(size)
    lines: list[bytes | None] = list(BytesIO(data))
    if len(data) == size and not data.endswith(b"\n"):
        file.seek(-len(lines.pop() or b""), os.SEEK_CUR)
        lines.append(next(split_lines(file), b""))
    return lines, len(data) < size


def _is_unfinished(line: bytes) -> bool:
    """Tell whether the agent is still writing this line."""
    if line.endswith(b"\n"):
        return False
    try:
        loads(line)
    except BadFile:
        return True
    return False
