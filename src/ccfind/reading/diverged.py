"""One session in several copies that went different ways. They are read as one, and none hides a turn."""

from collections.abc import Iterable, Iterator, Sequence

from ccfind.model import Message
from ccfind.reading.events import Event, ToolOutput
from ccfind.reading.files import MIB, BadFile, digest, open_regular
from ccfind.reading.scan import Source

JOINED = " joined "


def join(source: Source, others: Sequence[Source]) -> Source:
    """Return the source with more copies, which are read after it. Its stamp changes with theirs."""
    own, *copies = separate(source)
    copies += others
    if not copies:
        return own
    stamp = f"{own.stamp}{JOINED}{digest(*((copy.path, copy.stamp) for copy in copies))}"
    return own._replace(stamp=stamp, others=tuple(copies))


def separate(source: Source) -> list[Source]:
    """Undo `join`: return the source as its store listed it, and then the other copies."""
    if not source.others:
        return [source]
    return [source._replace(stamp=source.stamp.rpartition(JOINED)[0], others=()), *source.others]


def is_start_of(path: str, longer_path: str) -> bool:
    """Tell whether one file holds only the start of another, or all of it."""
    try:
        with open_regular(path) as short, open_regular(longer_path) as long:
            return all(long.read(len(piece)) == piece for piece in iter(lambda: short.read(MIB), b""))
    except (OSError, BadFile):
        return False


def fingerprint(message: Message) -> int:
    """Hash what a message says, whenever it was said."""
    return hash((message.kind, message.text, *((call.name, repr(call.input)) for call in message.tool_calls)))


def remark(text: str) -> Message:
    """Make a message in which ccfind itself speaks."""
    return Message("system", "reply", f"[ccfind: {text}]")


def unseen_events(events: Iterable[Event], seen: set[int], heading: str) -> Iterator[Event]:
    """Yield a heading and the messages whose fingerprints are not in `seen`, and then add those to it."""
    call_ids: set[str | None] = set()
    new: set[int] = set()
    for event in events:
        if isinstance(event, Message) and event.kind != "summary" and fingerprint(event) not in seen:
            if not new:
                yield remark(heading)
            new.add(fingerprint(event))
            call_ids.update(call.id for call in event.tool_calls)
            yield event
        elif isinstance(event, ToolOutput) and event.call_id in call_ids:
            yield event
    seen |= new
