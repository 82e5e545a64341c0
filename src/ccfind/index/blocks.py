"""A conversation as blocks of text: the unit that is stored, indexed and scanned.

Prompts, replies and tool text fill separate lanes of blocks. A text is never split, so no match can
straddle two blocks.
"""

import heapq
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Container, Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ccfind.index.terms import SEPARATOR, decode, encode_all
from ccfind.model import Message, ToolCall

if TYPE_CHECKING:
    from zstandard import ZstdCompressor, ZstdDecompressor

BLOCK_SIZE = 1 << 16
ENTRY_SIZE = 32  # what an entry counts for by itself, so that a block of empty texts fills up too
WINDOW = 64  # how many messages later a tool's output may still join its call
ALL = range(1 << 30)  # messages


class Lane(IntEnum):
    """A kind of text that is stored in blocks of its own, so that a search can skip the other kinds."""

    PROMPTS = 0
    REPLIES = 1
    TOOLS = 2


# One per text: [the newest message so far, the message it belongs to, its part, *details], where the part is
#   "message", role, kind, time
#   "input", the tool's name, its input, its action, the key of its main argument,
#            and if it runs a command: its place in its message, the time, the command
#   "output", the call's place in its message, its status
Entry = list[Any]
# A shell command: its message, its place there, the time, its text, "done". One with no text says that the
# call at that place "failed" or was "refused".
Run = tuple[int, int, int | None, str, str]


class Damaged(Exception):
    """The index does not hold what was written to it."""


class Block:
    """About BLOCK_SIZE bytes of one lane's texts, with an Entry that describes each.

    A text's `place` is its position in the block.
    """

    def __init__(self, lane: int, text: bytes, entries: list[Entry] | bytes, messages: bytes = b"") -> None:
        self.lane, self.text, self._entries, self._messages = lane, text, entries, messages

    @property
    def entries(self) -> list[Entry]:
        if isinstance(self._entries, bytes):
            import json  # half the import time of orjson, and there is little to decode

            self._entries = list(json.loads(self._entries))
        return self._entries

    def message_at(self, place: int) -> int:
        """Return the index of the message that the text at `place` belongs to."""
        return self.messages(place, 1)[0]

    def messages(self, place: int, count: int) -> list[int]:
        """Return the message indexes of `count` texts from `place` on.

        They are packed apart from the entries, since a search needs nothing else of those.
        """
        if self._messages:
            return list(map(int, self._messages.split(b" ", place + count)[place : place + count]))
        return [entry[1] for entry in self.entries[place : place + count]]

    def place_at(self, byte: int) -> int:
        """Return the position in the block of the text that contains this byte."""
        return bisect_left(self._ends, byte)

    @cached_property
    def _ends(self) -> list[int]:
        ends = [self.text.find(SEPARATOR)]
        while ends[-1] >= 0:
            ends.append(self.text.find(SEPARATOR, ends[-1] + 1))
        return ends[:-1]

    def texts(self) -> list[bytes]:
        return self.text.split(SEPARATOR)

    def runs(self) -> list[Run]:
        found: list[Run] = []
        for entry in self.entries if self.lane == Lane.TOOLS else ():
            if entry[2] == "input" and len(entry) > 7:
                found.append((entry[1], entry[7], entry[8], entry[9], "done"))
            elif entry[2] == "output" and entry[4] != "done":
                found.append((entry[1], entry[3], None, "", entry[4]))
        return found

    def pack(self) -> bytes:
        messages = " ".join([str(entry[1]) for entry in self.entries]).encode()
        return compress(b"\n".join((messages, dump_json(self.entries), self.text)))

    @classmethod
    def unpack(cls, lane: int, packed: bytes) -> "Block":
        messages, entries, text = decompress(packed).split(b"\n", 2)
        return cls(lane, text, entries, messages)


def in_blocks(entries: Iterable[tuple[Lane, Entry, str]]) -> Iterator[Block]:
    held: list[list[Entry]] = [[] for _ in Lane]
    texts: list[list[str]] = [[] for _ in Lane]
    room = [BLOCK_SIZE for _ in Lane]
    for lane, entry, text in entries:
        held[lane].append(entry)
        texts[lane].append(text)
        room[lane] -= len(text) + ENTRY_SIZE
        if room[lane] <= 0:
            yield Block(lane, encode_all(texts[lane]), held[lane])
            held[lane], texts[lane], room[lane] = [], [], BLOCK_SIZE
    yield from (Block(lane, encode_all(texts[lane]), held[lane]) for lane in Lane if held[lane])


def messages_in(
    lanes: Iterable[Iterable[Block]], wanted: Container[int] = ALL
) -> Iterator[tuple[int, Message]]:
    """Yield messages with their indexes, put together from the blocks of each lane."""
    entries = (_entries_in(blocks, wanted) for blocks in lanes)
    return assemble(heapq.merge(*entries, key=lambda pair: pair[0][0]))


def assemble(entries: Iterable[tuple[Entry, str]]) -> Iterator[tuple[int, Message]]:
    waiting: deque[tuple[int, Message]] = deque()  # for their tools' output
    calls_of: dict[int, list[ToolCall]] = {}
    for (newest, index, part, *details), text in entries:
        if part == "message":
            while waiting and (newest - waiting[0][0] > WINDOW or _is_whole(waiting[0][1])):
                del calls_of[waiting[0][0]]
                yield waiting.popleft()
            role, kind, time = details
            calls_of[index] = []
            waiting.append((index, Message(role, kind, text, time, calls_of[index])))
        elif index in calls_of and part == "input":
            calls_of[index].append(ToolCall(details[0], details[1], None, "done", *details[2:4]))
        elif index in calls_of:
            place, status = details
            name, arguments, _, _, action, about, _, _ = calls_of[index][place]
            calls_of[index][place] = ToolCall(name, arguments, text, status, action, about)
    yield from waiting


def _is_whole(message: Message) -> bool:
    return all(call.output is not None for call in message.tool_calls)


def _entries_in(blocks: Iterable[Block], wanted: Container[int]) -> Iterator[tuple[Entry, str]]:
    for block in blocks:
        for entry, text in zip(block.entries, block.texts(), strict=True):
            if entry[1] in wanted:
                yield entry, decode(text)


def dump_json(value: object) -> bytes:
    import orjson

    try:
        return orjson.dumps(value, default=_plainer)
    except TypeError:  # nested too deep for orjson, or an integer too wide
        import json

        return json.dumps(value, default=_plainer).encode()


def _plainer(value: object) -> object:
    return list(value) if isinstance(value, tuple | set) else str(value)


class _Zstd(threading.local):
    """Zstandard contexts for each thread. Making one takes a fifth as long as unpacking a block."""

    @cached_property
    def compressor(self) -> "ZstdCompressor":
        from zstandard import ZstdCompressor

        return ZstdCompressor(level=3, write_checksum=True)

    @cached_property
    def decompressor(self) -> "ZstdDecompressor":
        from zstandard import ZstdDecompressor

        return ZstdDecompressor()


_zstd = _Zstd()


def compress(data: bytes) -> bytes:
    return _zstd.compressor.compress(data)


def decompress(packed: bytes) -> bytes:
    from zstandard import ZstdError

    try:
        return _zstd.decompressor.decompress(packed)
    except (ZstdError, TypeError, MemoryError) as error:
        raise Damaged(str(error)) from error
