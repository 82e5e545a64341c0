"""What a workspace's own database says about chats."""

import sqlite3
from typing import Any
from zlib import crc32

from ccfind.reading.database import read_only, tables
from ccfind.reading.values import Json, items, obj, objects, text, unix_ms
from ccfind.reading.workbench import keys_starting, optional_item, stored_json

PANEL = "workbench.panel.aichat.view.aichat.chatdata"
PANES = "workbench.panel.composerChatViewPane."
VIEW = "workbench.panel.aichat.view."


def survey(path: str) -> Json | None:
    """The composers that the workspace lists or has had open, and whether it has the old chat panel."""
    with read_only(path) as database:
        if "ItemTable" not in tables(database):
            return None
        lists = optional_item(database, "composer.composerData")
        panes = [optional_item(database, key) for key in keys_starting(database, "ItemTable", PANES)]
        views = [view.removeprefix(VIEW) for pane in panes for view in pane if view.startswith(VIEW)]
        return {
            "listed": [text(head.get("composerId")) for head in objects(lists.get("allComposers"))],
            "opened": [*map(text, items(lists.get("selectedComposerIds"))), *views],
            "panel": PANEL in keys_starting(database, "ItemTable", PANEL),
        }


def tabs(database: sqlite3.Connection) -> dict[str, Json]:
    found = objects(obj(stored_json(database, "ItemTable", PANEL)).get("tabs"))
    return {id: tab for tab in found if (id := text(tab.get("tabId"))) and objects(tab.get("bubbles"))}


def survey_tabs(path: str) -> dict[str, list[Any]]:
    """The checksum, time and size of each tab of the panel."""
    with read_only(path) as database:
        return {id: _measure(tab) for id, tab in tabs(database).items()}


def _measure(tab: Json) -> list[Any]:
    time = unix_ms(tab.get("lastSendTime")) or 0
    said = [text(bubble.get(key)) for bubble in objects(tab["bubbles"]) for key in ("text", "rawText")]
    content = "\0".join([str(time), text(tab.get("chatTitle")), *said]).encode()
    return [crc32(content), time, len(content)]
