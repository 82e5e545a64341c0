"""What a workspace's own database says about chats."""

import sqlite3
from typing import Any
from zlib import crc32

from ccfind.reading.database import read_only, tables
from ccfind.reading.values import Json, items, obj, objects, text, unix_ms
from ccfind.reading.workbench import keys_starting, optional_item, stored_json

PANEL = "workbench.panel.aichat.view.aichat.chatdata"
COMPOSERS = "composer.composerData"
PANES = "workbench.panel.composerChatViewPane."
VIEW = "workbench.panel.aichat.view."


def survey(path: str) -> Json | None:
    """The composers that the workspace lists or has had open, and whether it holds any chat itself."""
    with read_only(path) as database:
        if "ItemTable" not in tables(database):
            return None
        lists = optional_item(database, COMPOSERS)
        panes = [optional_item(database, key) for key in keys_starting(database, "ItemTable", PANES)]
        views = [view.removeprefix(VIEW) for pane in panes for view in pane if view.startswith(VIEW)]
        return {
            "listed": [text(head.get("composerId")) for head in objects(lists.get("allComposers"))],
            "opened": [*map(text, items(lists.get("selectedComposerIds"))), *views],
            "panel": PANEL in keys_starting(database, "ItemTable", PANEL) or bool(_whole_composers(lists)),
        }


def tabs(database: sqlite3.Connection) -> dict[str, Json]:
    """The chats that the workspace holds itself, by id: the panel's tabs, and the first composers."""
    found = objects(obj(stored_json(database, "ItemTable", PANEL)).get("tabs"))
    panel = {id: tab for tab in found if (id := text(tab.get("tabId"))) and objects(tab.get("bubbles"))}
    return panel | _whole_composers(optional_item(database, COMPOSERS))


def _whole_composers(lists: Json) -> dict[str, Json]:
    heads = (head for head in objects(lists.get("allComposers")) if objects(head.get("conversation")))
    return {id: head for head in heads if (id := text(head.get("composerId")))}


def last_time(tab: Json) -> int | None:
    return unix_ms(tab.get("lastSendTime") or tab.get("lastUpdatedAt") or tab.get("createdAt"))


def title_of(tab: Json) -> str:
    return text(tab.get("chatTitle") or tab.get("name")).strip()


def survey_tabs(path: str) -> dict[str, list[Any]]:
    """The checksum, time and size of each chat that the workspace holds itself."""
    with read_only(path) as database:
        return {id: _measure(tab) for id, tab in tabs(database).items()}


def _measure(tab: Json) -> list[Any]:
    time = last_time(tab) or 0
    bubbles = objects(tab.get("conversation") or tab.get("bubbles"))
    said = [text(bubble.get(key)) for bubble in bubbles for key in ("text", "rawText")]
    content = "\0".join([str(time), title_of(tab), *said]).encode()
    return [crc32(content), time, len(content)]
