"""Copilot Chat in VS Code: a document or a log of changes per chat, in a folder per workspace."""

import os
from collections.abc import Iterator
from functools import partial

from ccfind.agents.base import Agent, Holdings
from ccfind.agents.vscode.tools import TOOLS
from ccfind.reading.database import database_stamp, read_only, tables
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import obj, read_json, text
from ccfind.reading.workbench import STATE, Window, optional_item, storage_folders, window_of

CHATS, LOOSE_CHATS = "chatSessions", "emptyWindowChatSessions"
COMMANDS = {
    "Code": "code",
    "Code - Insiders": "code-insiders",
    ".vscode-server-insiders": "code-insiders",
    "VSCodium": "codium",
    ".vscodium-server": "codium",
}
WORKSPACE = "workspace.json"
UNLISTED = "the editor's history list is in its database, and may no longer show this chat"
COPY = "this is the extension's copy of the chat, which the editor does not open"


class VSCode(Agent):
    tools = TOOLS

    def sources(self, scan: Scan) -> Iterator[Source]:
        if os.path.basename(os.path.normpath(scan.root)) in (CHATS, LOOSE_CHATS):
            yield from _chats(scan, scan.files(scan.root, ".json", ".jsonl"), Window(), {})
            return
        shared, workspaces = storage_folders(scan)
        if paths := scan.files(os.path.join(shared, LOOSE_CHATS), ".json", ".jsonl"):
            yield from _chats(scan, paths, Window(), _titles(scan, shared))
        for storage in workspaces:
            folder = os.path.join(storage, CHATS)
            if paths := scan.files(folder, ".json", ".jsonl"):
                yield from _chats(scan, paths, window_of(scan, storage), _titles(scan, storage))
            elif not os.path.isdir(folder):
                # A remote host has only the extension's copies. Elsewhere a lone copy is a deleted chat.
                copies = scan.files(os.path.join(storage, "GitHub.copilot-chat", "transcripts"), ".jsonl")
                if copies:
                    yield from _chats(scan, copies, window_of(scan, storage), {}, copies=True)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.vscode import document, log, transcript

        window, listed_title = source.extra
        yield window.facts()
        if source.rank < 0:
            yield from transcript.read(source.path, reading, window)
            return
        is_log = source.path.endswith(".jsonl")
        chat = log.replay(source.path, reading) if is_log else obj(read_json(source.path))
        yield from document.read(chat, listed_title)
        for part in document.response_parts(chat):
            yield from reading.unknown(source.path, part.get("kind"), document.KINDS, part, "part")

    def resume(self, source: Source, facts: Facts) -> list[str]:
        owners = (COMMANDS[name] for name in reversed(source.path.split(os.sep)) if name in COMMANDS)
        return [next(owners, "code"), *(facts.target or ())]

    def holdings(self, source: Source) -> Holdings:
        storage = os.path.dirname(os.path.dirname(source.path))
        if source.rank < 0:
            return Holdings([source.path], [os.path.join(os.path.dirname(storage), WORKSPACE)], caveat=COPY)
        return Holdings([source.path], [os.path.join(storage, WORKSPACE)], caveat=UNLISTED)

    def listed_cwd(self, source: Source) -> str | None:
        return text(source.extra[0].cwd)


def _chats(
    scan: Scan, paths: list[str], window: Window, titles: dict[str, str], copies: bool = False
) -> Iterator[Source]:
    # Where a chat has both a document and a log, the editor reads the log.
    replaced = {path.removesuffix("l") for path in paths if path.endswith(".jsonl")}
    for path in sorted(set(paths) - replaced):
        id = os.path.splitext(os.path.basename(path))[0]
        extra = (window, titles.get(id, ""))
        if source := scan.source(id, path, extra=extra, rank=-1 if copies else 0):
            yield source._replace(stamp=f"{source.stamp} {(*window, extra[1])}")


def _titles(scan: Scan, storage: str) -> dict[str, str]:
    """The titles in the editor's history list. Renaming a chat that is not open changes only these."""
    path = os.path.join(storage, STATE)
    return scan.remember_by_id(path, partial(_read_titles, path), database_stamp(scan, path)) or {}


def _read_titles(path: str) -> dict[str, str]:
    with read_only(path) as database:
        if "ItemTable" not in tables(database):
            return {}
        entries = obj(optional_item(database, "chat.ChatSessionStore.index"), "entries")
    return {id: text(obj(entry).get("title")).strip() for id, entry in entries.items()}


AGENT = VSCode()
