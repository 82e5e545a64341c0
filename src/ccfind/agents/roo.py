"""Roo Code: a fork of Cline's extension, with a folder for each task."""

from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.reading.cline_tasks import TASK_TOOLS, editor_argv, read_task, task_files, task_sources
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox


class Roo(Agent):
    tools = Toolbox(TASK_TOOLS)

    def sources(self, scan: Scan) -> Iterator[Source]:
        return task_sources(scan)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        return read_task(source, reading, self.tools)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return editor_argv(source, facts)

    def holdings(self, source: Source) -> Holdings:
        own, excerpts = task_files(source)
        return Holdings(own, excerpts=excerpts, caveat="Roo Code's own list of tasks may no longer name it")


AGENT = Roo()
