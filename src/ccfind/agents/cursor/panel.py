"""A chat of 2024 in a workspace's own database, as messages: a tab of the panel, or a composer."""

from collections.abc import Iterator

from ccfind.agents.cursor.composer import Rows, bubble_text
from ccfind.agents.cursor.workspace_rows import last_time, tabs, title_of
from ccfind.reading.database import read_only
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import objects, unix_ms


def read(source: Source, reading: Reading) -> Iterator[Event]:
    with read_only(source.path) as database:
        tab = tabs(database).get(source.id, {})
        time = last_time(tab)
        yield Facts(title=title_of(tab), created_ms=unix_ms(tab.get("createdAt")) or time, updated_ms=time)
        if objects(tab.get("conversation")):
            yield from Rows(database, source.path, reading, source.extra.window).messages(source.id, tab)
            return
    for bubble in objects(tab.get("bubbles")):
        if bubble.get("type") == "user":
            yield prompt(bubble_text(bubble))
        elif bubble.get("type") == "ai":
            yield reply(bubble_text(bubble))
