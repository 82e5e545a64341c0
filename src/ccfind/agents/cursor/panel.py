"""A tab of the chat panel of 2024, as messages."""

from collections.abc import Iterator

from ccfind.agents.cursor.composer import bubble_text
from ccfind.agents.cursor.workspace_rows import tabs
from ccfind.reading.database import read_only
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import objects, text, unix_ms


def read(source: Source, reading: Reading) -> Iterator[Event]:
    with read_only(source.path) as database:
        tab = tabs(database).get(source.id, {})
    time = unix_ms(tab.get("lastSendTime"))
    yield Facts(title=text(tab.get("chatTitle")).strip(), created_ms=time, updated_ms=time)
    for bubble in objects(tab.get("bubbles")):
        if bubble.get("type") == "user":
            yield prompt(bubble_text(bubble))
        elif bubble.get("type") == "ai":
            yield reply(bubble_text(bubble))
