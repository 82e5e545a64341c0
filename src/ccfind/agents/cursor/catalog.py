"""Listing the chats in the editor's databases, which are huge and never stop changing.

Each step is remembered. An unchanged database is not opened. In a changed one the chats' own rows are
checksummed, only those that differ are decoded, and of all the messages only each chat's last is looked at.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ccfind.agents.cursor import composer_rows, workspace_rows
from ccfind.agents.cursor.composer_rows import ComposerOutline, Header
from ccfind.reading.database import database_stamp
from ccfind.reading.family import descendants, orphan
from ccfind.reading.scan import Scan, Source
from ccfind.reading.workbench import STATE, Window, storage_folders, window_of


class Chat(NamedTuple):
    window: Window
    in_panel: bool = False
    title: str = ""  # from the editor's lists
    subagents: tuple[str, ...] = ()  # of an orphan, the first stands in for the chat


class Composer(NamedTuple):
    outline: ComposerOutline
    header: Header
    stamp: str


def sources(scan: Scan) -> Iterator[Source]:
    shared, storages = storage_folders(scan)
    windows: dict[str, Window] = {}  # by the name of the storage folder
    listed: dict[str, Window] = {}  # by composer
    opened: dict[str, Window] = {}
    for storage in storages:
        path = os.path.join(storage, STATE)
        if not os.path.exists(path) and not os.path.exists(os.path.join(storage, "workspace.json")):
            continue
        window = windows[os.path.basename(storage)] = window_of(scan, storage)
        found = scan.remember(path, partial(workspace_rows.survey, path), database_stamp(scan, path))
        if found and window.cwd:
            listed |= dict.fromkeys(found["listed"], window)
            opened |= dict.fromkeys(found["opened"], window)
        if found and found["panel"]:
            yield from _panel_sources(scan, path, window)
    yield from _composer_sources(scan, os.path.join(shared, STATE), windows, opened | listed)


def _panel_sources(scan: Scan, path: str, window: Window) -> Iterator[Source]:
    tabs = scan.remember(
        f"{path}#panel", partial(workspace_rows.survey_tabs, path), database_stamp(scan, path)
    )
    for id, (checksum, time, size) in (tabs or {}).items():
        yield Source(id, scan.root, path, f"{checksum} {(*window,)}", time, size, Chat(window, in_panel=True))


def _composer_sources(
    scan: Scan, path: str, windows: dict[str, Window], owners: dict[str, Window]
) -> Iterator[Source]:
    composers = _composers(scan, path)
    children: dict[str, list[str]] = defaultdict(list)
    for id, (outline, header, _) in composers.items():
        children[id] += [child for child in outline.subagents if child in composers and child != id]
        if parent := outline.parent or header.parent:
            children[parent].append(id)
    claimed = {child for ids in children.values() for child in ids}
    heads = {
        id: composer
        for id, composer in composers.items()
        if composer.outline.messages
        and not (id in claimed or composer.header.is_subagent or id.startswith("task-"))
    }
    gone = {id: composers[ids[0]] for id, ids in children.items() if id not in composers}
    for id, (outline, header, stamp) in (heads | gone).items():
        guesses = (
            Window(*outline.window),
            Window(*header.window),
            windows.get(outline.workspace),
            windows.get(header.workspace),
            owners.get(id),
        )
        window = next((guess for guess in guesses if guess and guess.cwd), Window())
        subagents = descendants(id, children)
        stamp += f" {(*window, header.title, *(composers[child].stamp for child in subagents))}"
        size = sum(composers[member].outline.size for member in (id, *subagents) if member not in gone)
        chat = Chat(window, title=header.title, subagents=tuple(subagents))
        # Above the panel, whose tabs kept their ids when they became composers.
        source = Source(id, scan.root, path, stamp, outline.updated_ms, size, chat, rank=1)
        yield orphan(source, id) if id in gone else source


def _composers(scan: Scan, path: str) -> dict[str, Composer]:
    stamp = database_stamp(scan, path)
    rows = scan.remember(path, partial(composer_rows.survey, path), stamp)
    if not rows:
        return {}
    outlines = {
        id: ComposerOutline(*found)
        for id, (checksum, _) in rows.items()
        if (found := scan.remember(f"{path}#{id}", partial(composer_rows.outline, path, id), checksum))
    }
    # A reply goes on growing in its own row after the chat has listed it.
    tails = scan.remember(f"{path}#", partial(composer_rows.tails, path, outlines), stamp) or {}
    return {
        id: Composer(outline, Header(*rows[id][1]), f"{outline.stamp} {tails.get(id) or rows[id][0]}")
        for id, outline in outlines.items()
    }
