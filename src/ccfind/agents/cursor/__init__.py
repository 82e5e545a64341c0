"""Cursor: chats in the editor's databases, and lossy transcripts that it shares with its CLI."""

from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.agents.cursor import catalog, projects
from ccfind.agents.cursor.tools import TOOLS
from ccfind.model import is_within
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source

ONLY_A_COPY = "this is only the transcript: Cursor resumes a chat from its database"


class Cursor(Agent):
    tools = TOOLS

    def sources(self, scan: Scan) -> Iterator[Source]:
        yield from catalog.sources(scan)
        yield from projects.sources(scan)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.cursor import composer, panel, transcript

        if isinstance(source.extra, catalog.Chat):
            yield source.extra.window.facts()
            yield from (panel.read if source.extra.in_panel else composer.read)(source, reading)
        else:
            yield from transcript.read(source, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["cursor", *(facts.target or ())]

    def holdings(self, source: Source) -> Holdings | None:
        if isinstance(source.extra, catalog.Chat):
            return None
        return Holdings([source.path, *source.extra.subagents], caveat=ONLY_A_COPY)

    def may_be_in(self, source: Source, folder: str) -> bool:
        if isinstance(source.extra, catalog.Chat):
            return not source.extra.window.cwd or is_within(source.extra.window.cwd, [folder])
        return projects.may_be_in(source.extra.project, folder)


AGENT = Cursor()
