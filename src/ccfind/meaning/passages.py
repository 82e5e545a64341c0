"""A session as passages: the pieces of text that each get a vector."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from ccfind.index import Block, Index, Lane
from ccfind.index.terms import decode, encode
from ccfind.model import Session

TITLE = -1  # its lane and its message
LANES = (Lane.PROMPTS, Lane.REPLIES)
KINDS = ("prompt", "command", "reply")
MOST_PIECES = 4  # of one message: the rest of a long one is mostly pasted text
SHORTEST = 10  # "yes" and "go on" are about nothing
# Up to 600 characters, about what the model was trained on: to the end, else a sentence's, else a word's.
PIECE = re.compile(r"\S(?:.{0,599}\Z|.{300,598}[.!?\n](?=\s)|.{300,599}(?=\s)|.{599})", re.DOTALL)


class Passage(NamedTuple):
    lane: int
    message: int
    text: str

    @property
    def digest(self) -> int:
        """A vector belongs to its text, so it outlives a rebuilt index and renumbered messages."""
        data = encode(f"{self.lane} {self.text}")
        return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def pieces_of(text: str) -> Iterator[str]:
    pieces = (" ".join(found[0].split()) for found in PIECE.finditer(text))
    return (piece for piece in pieces if len(piece) >= SHORTEST)


def passages_of(index: Index, session: Session, lanes: Sequence[Lane] = LANES) -> Iterator[Passage]:
    opening = " ".join((session.first_prompt or "").split())
    if not opening.startswith(session.title.rstrip("…")):
        yield Passage(TITLE, TITLE, session.title)
    yield from _passages_in(index.blocks(session, lanes))


def passage_at(index: Index, session: Session, lane: int, message: int, digest: int) -> Passage | None:
    """Return the passage with this digest, or None if the message no longer has it."""
    if lane == TITLE:
        title = Passage(TITLE, TITLE, session.title)
        return title if title.digest == digest else None
    for passage in _passages_in(index.blocks(session, [lane], message), message):
        if passage.message > message:
            break
        if passage.digest == digest:
            return passage
    return None


def _passages_in(blocks: Iterable[Block], start: int = 0) -> Iterator[Passage]:
    for block in blocks:
        for (_, message, _, _, kind, _), text in zip(block.entries, block.texts(), strict=True):
            if kind in KINDS and message >= start:
                pieces = islice(pieces_of(decode(text)), MOST_PIECES)
                yield from (Passage(block.lane, message, piece) for piece in pieces)
