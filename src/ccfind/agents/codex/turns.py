"""Where a turn starts, and which turns a later event takes back."""

from ccfind.agents.codex.store import RolloutPart
from ccfind.reading.files import BadFile, mentions
from ccfind.reading.lines import Reading
from ccfind.reading.values import Json, content_text, obj, text

ROLLED_BACK = "thread_rolled_back"
MESSAGE_EVENTS = (b'"user_message"', b'"UserMessage"', b'"agent_message"', b'"AgentMessage"')


def typed_in(record: Json) -> str | None:
    """The text of a prompt's event, legacy or paginated; None for any other record."""
    event = obj(record.get("payload"))
    kind = event.get("type")
    # The first releases with events also sent their injected context as one, of another `kind`.
    if kind == "user_message" and event.get("kind") in (None, "plain"):
        return text(event.get("message"))
    if kind == "item_completed" and obj(event, "item").get("type") == "UserMessage":
        return content_text(event["item"].get("content"))
    return None


def said_in(record: Json) -> str:
    """The text of a reply's event, legacy or paginated; empty for any other record."""
    event = obj(record.get("payload"))
    item = obj(event, "item") if event.get("type") == "item_completed" else event
    if item.get("type") not in ("agent_message", "AgentMessage"):
        return ""
    return text(item.get("message")) or content_text(item.get("content"), "Text", "text")


def undone_turns(part: RolloutPart) -> tuple[set[int], int]:
    """The turns that were rolled back, counted from 1, and the number of rollbacks."""
    live: list[int] = []
    turns = rollbacks = 0
    try:
        for record in (
            Reading().records(part.path) if mentions(part.path, f'"{ROLLED_BACK}"'.encode()) else ()
        ):
            ordinal = record.get("ordinal")
            if part.end is not None and isinstance(ordinal, int) and ordinal >= part.end:
                break
            if obj(record, "payload").get("type") == ROLLED_BACK:
                rollbacks += 1
                count = record["payload"].get("num_turns")
                if isinstance(count, int) and count > 0:
                    del live[-count:]
            elif typed_in(record) is not None:
                turns += 1
                live.append(turns)
    except BadFile:
        pass  # the pass that follows gets as far, and reports it
    return set(range(1, turns + 1)).difference(live), rollbacks


def has_message_events(path: str) -> bool:
    try:
        return mentions(path, *MESSAGE_EVENTS)
    except BadFile:
        return True  # as above
