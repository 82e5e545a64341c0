"""Cursor: chats in the editor's databases, and lossy transcripts that it shares with its CLI."""

from collections.abc import Iterator

from ccfind.agents.base import Agent
from ccfind.agents.cursor import catalog, projects
from ccfind.model import Event
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source


class Cursor(Agent):
    def sources(self, scan: Scan) -> Iterator[Source]:
        yield from catalog.sources(scan)
        yield from projects.sources(scan)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.cursor import composer, panel, transcript

        if not isinstance(source.extra, catalog.Chat):
            return transcript.read(source, reading)
        source.extra.window.describe(reading)
        read = panel.read if source.extra.in_panel else composer.read
        return read(source, reading)

    def resume(self, source: Source, reading: Reading) -> list[str]:
        return ["cursor", *reading.state.get("arguments", ())]

    def may_be_in(self, source: Source, folder: str) -> bool:
        if isinstance(source.extra, catalog.Chat):
            return source.extra.window.may_be_in(folder)
        return projects.may_be_in(source.extra.project, folder)


AGENT = Cursor()
