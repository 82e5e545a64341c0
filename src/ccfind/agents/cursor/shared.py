"""What Cursor's editor and its CLI write the same way."""

import re

from ccfind.model import Message, leaves
from ccfind.reading.messages import after_blocks, prompt
from ccfind.reading.values import unix_ms

OPEN, CLOSE = "<user_query>", "</user_query>"
CONTEXT = r"timestamp|rules|(?!user_query)[a-z]+_\w+"  # such as user_info and agent_skills
REDACTED = r"(?m)^\[REDACTED\]$\n*|\[REDACTED\]\s*\Z"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
TIMESTAMP = (
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}), (\d\d?):(\d\d)\s([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
NOTICE = (  # what Cursor asks in the person's name when a background task or a subagent has ended
    r"Briefly inform the user about the task result and perform any follow-up actions"
    r"|Perform any necessary follow-up actions in response to the subagent completion"
    r"|The above subagent result is already visible to the user"
)
BLOB_LENGTH = 4096
BLOB = rf"(?m)^(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{{{BLOB_LENGTH},}}=*$"


def typed_prompt(content: str) -> Message | None:
    """Return what the person typed, out of a message to the model."""
    content = content.strip()
    # Attached files and rules in front of the query may mention its tags.
    start, end = (
        content.find(OPEN, len(content) - len(after_blocks(content, r"(?!user_query)\w+"))),
        content.rfind(CLOSE),
    )
    if 0 <= start < end:
        query = content[start + len(OPEN) : end].strip()
        return None if re.match(NOTICE, query) else prompt(query, _time(content[:start]))
    bare = after_blocks(content, CONTEXT).strip()
    is_context = content.startswith("<user_info>") or re.match(f"<({CONTEXT})>", bare)
    return prompt(bare, _time(content)) if bare and not (is_context or re.match(NOTICE, bare)) else None


def is_notice(content: str) -> bool:
    """Return whether the text of a bubble is Cursor's own request to report on a task that has ended."""
    bare = after_blocks(content, "system_notification|timestamp").strip()
    return bool(re.match(NOTICE, bare.removeprefix(OPEN).lstrip())) or bool(content and not bare)


def unredacted(said: str) -> str:
    return re.sub(REDACTED, "", said).strip()


def output_text(result: object) -> str:
    """A tool's result as it is searched, without the images in it."""
    found = leaves(result)
    return re.sub(BLOB, "", found).strip() if len(found) >= BLOB_LENGTH else found.strip()


def _time(context: str) -> int | None:
    """The time in a text such as `Saturday, Aug 1, 2026, 9:30 AM (UTC+2)`, whatever the locale is here."""
    found = re.search(TIMESTAMP, context)
    if not found or found[1] not in MONTHS:
        return None
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups("0")
    date = f"{year}-{MONTHS.index(month) + 1:02}-{day:0>2}"
    zone = f"{'-' if sign == '-' else '+'}{zone_hours:0>2}:{zone_minutes:0>2}"
    hours = int(hour) % 12
    if half == "P":
        hours += 12
    return unix_ms(f"{date}T{hours:02}:{minute}{zone}")
