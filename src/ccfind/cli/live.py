"""Following the history: the sessions that change, and the messages that arrive in one."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ccfind.history import History
from ccfind.local.polling import Poller
from ccfind.model import Error, Message, Session, ToolCall
from ccfind.stores.watching import paths_of, ticks

# For what sends no event: a store that does not exist yet, or a network disk.
LOOK_ANYWAY_SECONDS = 3
STILL_GROWING = 64  # this many of a session's last messages may still grow

IsWanted = Callable[[], bool]  # asked several times a second while waiting: is anybody still listening?
Mask = Callable[[Message], Message]  # hides a whole message's secrets, before its new part is cut out


def changes(history: History, is_wanted: IsWanted) -> Iterator[None]:
    """Yield at once, and again whenever the history has changed."""
    yield
    while True:
        watched = paths_of(history.local.index.stores)
        poller = Poller(history.finder, LOOK_ANYWAY_SECONDS)  # due at once, for what came before the watch
        history.release()
        for has_events in ticks(watched):
            if not is_wanted():
                return
            if not has_events and not poller.is_due():
                continue
            if poller.poll():
                yield
                history.local.build_in_background()
                if paths_of(history.local.index.stores) != watched:
                    break
            history.release()


def changed_sessions(history: History, is_wanted: IsWanted, **filters: Any) -> Iterator[list[Session]]:
    """Yield the `last` sessions, and then each batch of new or changed ones, oldest first."""
    count, known = filters.pop("last", None) or 0, None
    for _ in changes(history, is_wanted):
        sessions = history.sessions(**filters)
        batch = sessions[:count] if known is None else [s for s in sessions if s not in known]
        yield batch[::-1]
        known = set(sessions)


class Shown(NamedTuple):
    """A record of how much of a message was printed. Agents add to a message, and a rewind replaces it."""

    timestamp_ms: int | None
    length: int
    text_hash: int
    answered: list[bool]  # for each call

    @classmethod
    def of(cls, message: Message) -> "Shown":
        answered = [call.output is not None for call in message.tool_calls]
        return cls(message.timestamp_ms, len(message.text), hash(message.text), answered)

    def is_start_of(self, message: Message) -> bool:
        is_same_text = hash(message.text[: self.length]) == self.text_hash
        return is_same_text and (self.length > 0 or message.timestamp_ms == self.timestamp_ms)


def arriving(
    history: History, is_wanted: IsWanted, session: Session, span: slice, with_output: bool, mask: Mask
) -> Iterator[tuple[int, Message]]:
    """Yield the messages of the span with their indexes, and then whatever is added to them or follows."""
    shown: dict[int, Shown] = {}
    for _ in changes(history, is_wanted):
        if not (current := history.finder.again(session)):
            raise Error(f"session {session.key} has been deleted")
        start = end = _where_to_reread(history, current, shown, span.start, mask)
        for index, whole in history.read(current, start):
            if span.stop is not None and index >= span.stop:
                return
            message = mask(whole)
            for news in _news(message, shown.get(index), with_output):
                yield index, news
            shown[index], end = Shown.of(message), index + 1
        if end == span.stop:
            return
        shown = {index: part for index, part in shown.items() if index < end}


def _where_to_reread(
    history: History, session: Session, shown: dict[int, Shown], first: int, mask: Mask
) -> int:
    """Return the index to read from again. Only the last messages grow, unless a rewind went past them."""
    start = max(shown, default=0) - STILL_GROWING
    if start not in shown:
        return first
    there = next(history.read(session, start), None)
    return start if there and shown[start].is_start_of(mask(there[1])) else first


def _news(message: Message, shown: Shown | None, with_output: bool) -> Iterator[Message]:
    if shown is None or not shown.is_start_of(message):
        yield message
        return
    late = [
        ToolCall(call.name, None, call.output)
        for call, was_answered in zip(message.tool_calls, shown.answered, strict=False)
        if with_output and call.output is not None and not was_answered
    ]
    if late:
        yield Message(message.role, "tool", "", None, late)
    text, calls = message.text[shown.length :], message.tool_calls[len(shown.answered) :]
    if text or calls:
        yield Message(message.role, message.kind, text, message.timestamp_ms, calls)
