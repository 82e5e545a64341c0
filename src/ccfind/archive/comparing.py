"""Comparing a kept conversation with what its source holds now."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ccfind import agents
from ccfind.archive import unpacking
from ccfind.archive.manifest import Manifest
from ccfind.model import Message
from ccfind.reading.diverged import fingerprint
from ccfind.reading.events import Event
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Source

# whole: the source has every kept turn, though perhaps edited. partial: it was cut short or made anew.
# stub: it has no conversation to speak of. empty: it has no message at all.
Verdict = Literal["whole", "partial", "stub", "empty"]


class ComparedTurn(NamedTuple):
    place: object  # stays the same when the text is edited
    content: int
    is_reply: bool


def judge(source: Source, kept: Manifest, folder: str, scratch: str) -> Verdict:
    """Tell how much of the kept conversation the source still has."""
    live = _turns_in_source(source, kept)
    if not live:
        return "empty"
    places, contents = {turn.place for turn in live}, {turn.content for turn in live}
    for back in range(kept.depth + 1):
        turns = _turns(unpacking.events(folder, scratch, kept, back, Reading()))
        if not turns or (turns[-1].place in places and any(turn.content in contents for turn in turns)):
            continue
        has_lost_replies = any(turn.is_reply for turn in turns) and not any(turn.is_reply for turn in live)
        return "stub" if back == 0 and has_lost_replies and live[0] != turns[0] else "partial"
    return "whole"


def loses_a_message(source: Source, kept: Manifest, folder: str, scratch: str) -> bool:
    """Tell whether the latest generation has a message that the source lacks, or has less often."""
    turns = _turns(unpacking.events(folder, scratch, kept, 0, Reading()))
    live = _turns_in_source(source, kept)
    return bool(Counter(turn.content for turn in turns) - Counter(turn.content for turn in live))


def stubs_on_top(kept: Manifest, folder: str, scratch: str) -> int:
    """Count the latest generations that have no reply, above one that has. An archive may hold such stubs."""
    for back in range(kept.depth + 1 if kept.depth else 0):
        if any(turn.is_reply for turn in _turns(unpacking.events(folder, scratch, kept, back, Reading()))):
            return back
    return 0


def _turns_in_source(source: Source, kept: Manifest) -> list[ComparedTurn]:
    return _turns(agents.load(kept.agent).events(source, Reading()))


def _turns(events: Iterable[Event]) -> list[ComparedTurn]:
    turns = []
    for event in events:
        if isinstance(event, Message) and event.kind not in ("command", "subagent", "summary"):
            content = fingerprint(event)
            place = (event.role, event.timestamp_ms) if event.timestamp_ms else content
            turns.append(ComparedTurn(place, content, event.role == "assistant"))
    return turns
