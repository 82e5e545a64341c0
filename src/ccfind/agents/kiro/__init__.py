"""Kiro: 0.x in the editor's own storage, and 1.x in the store that it shares with Kiro CLI v3."""

import os
import re
from collections.abc import Iterator

from ccfind.agents import KIRO_STORAGE
from ccfind.agents.base import Agent, Holdings
from ccfind.agents.kiro import editor, shared
from ccfind.agents.kiro.names import EDITOR_STORE, may_name
from ccfind.agents.kiro.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source

ABSOLUTE = r"[/\\]|[A-Za-z]:"
PICK = 'pick "{title}" in the chat history'
UNLISTED = f"Kiro shows only the sessions that {editor.INDEX} beside it names, and that file is left as it is"


class Kiro(Agent):
    tools = TOOLS
    appends = True
    profile = ("KIRO_HOME", ".kiro")

    def sources(self, scan: Scan) -> Iterator[Source]:
        yield from editor.sources(scan)
        if not os.path.isdir(os.path.join(scan.root, editor.WORKSPACES)):
            yield from shared.sources(scan)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.kiro import history, log

        if isinstance(source.extra, editor.Entry):
            yield Facts(hint=PICK)
            yield from history.read(source, reading)
            return
        if not _began_in_cli(source):
            yield Facts(hint=f"{PICK}, or run: {' '.join(_in_cli(source))}")
        yield from log.read(source, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        if _began_in_cli(source):
            return _in_cli(source)
        # Anything but an absolute path could pass for an option.
        return ["kiro", facts.cwd] if facts.cwd and re.match(ABSOLUTE, facts.cwd) else ["kiro"]

    def holdings(self, source: Source) -> Holdings:
        from ccfind.agents.kiro import history

        if isinstance(source.extra, editor.Entry):
            index = {os.path.join(os.path.dirname(source.path), editor.INDEX): "[]"}  # marks a workspace
            return Holdings([source.path], history.turn_files(source), index, caveat=UNLISTED)
        return Holdings(dict.fromkeys(map(os.path.dirname, (source.path, *source.extra))))

    def store_for(self, folder: str) -> str:
        parent, name = os.path.split(folder)
        if os.path.basename(parent) == EDITOR_STORE and name in (editor.WORKSPACES, "sessions"):
            return parent  # the replies lie beside it
        if os.path.isdir(os.path.join(folder, editor.WORKSPACES)):
            return folder
        below = (os.path.join(folder, *KIRO_STORAGE[start:]) for start in range(len(KIRO_STORAGE)))
        return next(filter(os.path.isdir, below), folder)

    def may_be_in(self, source: Source, folder: str) -> bool:
        # The shared store names a workspace by a hash, which says nothing about what lies below a folder.
        key = os.path.basename(os.path.dirname(source.path))
        return not isinstance(source.extra, editor.Entry) or may_name(key, folder)

    def environment(self, root: str) -> dict[str, str]:
        home = os.path.dirname(root) if os.path.basename(root) == "sessions" else root
        is_shared = os.path.basename(home) != EDITOR_STORE and os.path.isdir(os.path.join(home, "sessions"))
        return super().environment(home) if is_shared else {}


def _began_in_cli(source: Source) -> bool:
    """Return whether a session began in the CLI, which shows only in an import from its older engine."""
    return source.id.startswith("cli_")


def _in_cli(source: Source) -> list[str]:
    return ["kiro-cli", "chat", "--v3", "--resume-id", source.id]


AGENT = Kiro()
