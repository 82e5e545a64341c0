"""A session as passages: the pieces of text that each get a vector."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import groupby, islice
from typing import NamedTuple

from ccfind.index import Block, Index, Lane
from ccfind.index.terms import decode, encode
from ccfind.model import Session

TITLE = -1  # its lane and its message
LANES = (Lane.PROMPTS, Lane.REPLIES)
KINDS = ("prompt", "command", "reply")
# Of one message. The rest of a long prompt is mostly pasted text, and the rest of a reply is detail.
MOST_PIECES: dict[int, int] = {Lane.PROMPTS: 4, Lane.REPLIES: 2}
OPENING_WEIGHT = 4  # of the title and the first prompt, against a later message
SHORTEST = 10  # "yes" and "go on" are about nothing
# Up to 600 characters, about what the model was trained on: to the end, else a sentence's, else a word's.
PIECE = re.compile(r"\S(?:.{0,599}\Z|.{300,598}[.!?\n](?=\s)|.{300,599}(?=\s)|.{599})", re.DOTALL)


class EmbeddedText(NamedTuple):
    lane: int
    message: int
    text: str
    weight: float = 1  # how much it says of what its session was about

    @property
    def digest(self) -> int:
        """A vector belongs to its text, so it outlives a rebuilt index and renumbered messages."""
        data = encode(f"{self.lane} {self.text}")
        return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def pieces_of(text: str) -> Iterator[str]:
    pieces = (" ".join(found[0].split()) for found in PIECE.finditer(text))
    return (piece for piece in pieces if len(piece) >= SHORTEST)


def passages_of(index: Index, session: Session, with_replies: bool) -> Iterator[EmbeddedText]:
    """Yield the passages of the title, the prompts, and the reply that closes each turn."""
    opening = " ".join((session.first_prompt or "").split())
    if not opening.startswith(session.title.rstrip("…")):
        yield EmbeddedText(TITLE, TITLE, session.title, OPENING_WEIGHT)
    prompts, weight = [], OPENING_WEIGHT
    for message, kind, text in _messages_in(index.blocks(session, [Lane.PROMPTS])):
        prompts.append(message)
        yield from _passages_in(Lane.PROMPTS, message, text, weight)
        if kind == "prompt":
            weight = 1
    if with_replies:
        # Earlier replies narrate the work. They would double the cost, and rank no better.
        replies = _messages_in(index.blocks(session, [Lane.REPLIES]))
        for _, turn in groupby(replies, lambda reply: bisect_right(prompts, reply[0])):
            for message, _, text in deque(turn, maxlen=1):
                yield from _passages_in(Lane.REPLIES, message, text)


def passage_at(index: Index, session: Session, lane: int, message: int, digest: int) -> EmbeddedText | None:
    """Return the passage with this digest, or None if the message no longer has it."""
    if lane == TITLE:
        title = EmbeddedText(TITLE, TITLE, session.title)
        return title if title.digest == digest else None
    for number, _, text in _messages_in(index.blocks(session, [lane], message)):
        if number > message:
            break
        for passage in _passages_in(lane, number, text) if number == message else ():
            if passage.digest == digest:
                return passage
    return None


def _messages_in(blocks: Iterable[Block]) -> Iterator[tuple[int, str, bytes]]:
    for block in blocks:
        for (_, message, _, _, kind, _), text in zip(block.entries, block.texts(), strict=True):
            if kind in KINDS and text.strip():
                yield message, kind, text


def _passages_in(lane: int, message: int, text: bytes, weight: float = 1) -> Iterator[EmbeddedText]:
    """Yield a message's first passages. The nth has an nth of the weight."""
    for number, piece in enumerate(islice(pieces_of(decode(text)), MOST_PIECES[lane]), 1):
        yield EmbeddedText(lane, message, piece, weight / number)
