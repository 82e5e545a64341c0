"""What a subagent's rollout repeats of its parent's: a copied history, or a review's prompt and verdict."""

from contextlib import suppress

from ccfind.agents.codex.turns import said_in, typed_in
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.values import embedded, obj, text

HANDOVER = "You are the newly spawned agent"
TIME_LENGTH = 13  # the start of a UUIDv7, which sorts by time


def inherited_records(path: str) -> int | None:
    """Count the inherited records in a subagent's file, or return None if their end is not marked."""
    records = Reading().records(path)
    header = obj(next(records, None), "payload")
    if not header.get("forked_from_id") or header.get("history_base"):
        return 0
    born, handover = _time_in(header.get("id")), None
    for number, record in enumerate(records, 1):
        payload = obj(record, "payload")
        if born and payload.get("type") == "task_started" and _time_in(payload.get("turn_id")) >= born:
            return number
        if text(payload.get("output")).startswith(HANDOVER):
            handover = number + 1
    return handover


def spoken_texts(path: str) -> set[str]:
    """The prompts and replies in a rollout."""
    found = set()
    with suppress(BadFile, FileNotFoundError):
        for record in Reading().records(path):
            found.add((typed_in(record) or said_in(record)).strip())
    return found


def is_repeat(said: str, earlier: set[str]) -> bool:
    """Return whether a subagent's text is among its parent's.

    A parent words the JSON of a verdict as prose.
    """
    verdict = obj(embedded(said)) if said.startswith("{") else {}
    explanation = text(verdict.get("overall_explanation")).strip()
    return said.strip() in earlier or bool(explanation and any(explanation in each for each in earlier))


def _time_in(id: object) -> str:
    uuid = text(id)
    return uuid[:TIME_LENGTH] if uuid[TIME_LENGTH : TIME_LENGTH + 2] == "-7" else ""
