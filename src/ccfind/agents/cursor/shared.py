"""What Cursor's editor and its CLI write the same way."""

import re

from ccfind.model import Message, leaves
from ccfind.reading.messages import prompt
from ccfind.reading.values import unix_ms

OPEN, CLOSE = "<user_query>", "</user_query>"
INJECTED = ("<user_info>", "<system_reminder>", "<rules>", "<git_status>", "<agent_transcripts>")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
TIMESTAMP = (
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}), (\d\d?):(\d\d)\s([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
BLOB_LENGTH = 4096
BLOB = rf"(?m)^(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{{{BLOB_LENGTH},}}=*$"


def typed_prompt(content: str) -> Message | None:
    """What the person typed, out of a message to the model."""
    content = content.strip()
    start, end = content.find(OPEN, _end_of_context(content)), content.rfind(CLOSE)
    if 0 <= start < end:
        return prompt(content[start + len(OPEN) : end].strip(), _time(content[:start]))
    bare = re.sub(r"\A<timestamp>[^<]*</timestamp>\s*", "", content)
    return prompt(bare, _time(content)) if bare and not bare.startswith(INJECTED) else None


def output_text(result: object) -> str:
    """A tool's result as it is searched, without the images in it."""
    found = leaves(result)
    return re.sub(BLOB, "", found).strip() if len(found) >= BLOB_LENGTH else found.strip()


def _end_of_context(content: str) -> int:
    """Skips the blocks in front of the query, since attached files and rules may mention its tags."""
    position, opening = 0, re.compile(r"\s*<(?!user_query>)(\w+)[^<>]*>")
    while (tag := opening.match(content, position)) and (end := content.find(f"</{tag[1]}>", tag.end())) >= 0:
        position = end + len(f"</{tag[1]}>")
    return position


def _time(context: str) -> int | None:
    """Reads `Saturday, Aug 1, 2026, 9:30 AM (UTC+2)`, whatever the locale is here."""
    found = re.search(TIMESTAMP, context)
    if not found or found[1] not in MONTHS:
        return None
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups("0")
    date = f"{year}-{MONTHS.index(month) + 1:02}-{day:0>2}"
    zone = f"{'-' if sign == '-' else '+'}{zone_hours:0>2}:{zone_minutes:0>2}"
    return unix_ms(f"{date}T{int(hour) % 12 + 12 * (half == 'P'):02}:{minute}{zone}")
