"""The picker's rows: the title on the left, and where and when on the right, in an exact width."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ccfind.model import Hit, Session
from ccfind.render.rows import shown_title
from ccfind.render.text import DIM, RED, Paint, blanked, cut, one_line, padded, width
from ccfind.render.times import age

AGE_CELLS = len("11mo ago")
MATCHED_PROMPT = 500  # a fuzzy pattern matches almost any longer text
OFF_SCREEN = " " * 30


class Columns(NamedTuple):
    """A row is: key, title, project, agent and age, and, out of sight, all the text that a filter matches."""

    cells: int
    paint: Paint
    colours: Mapping[str, int]
    mark: Callable[[Session], str] = lambda session: ""  # a word on what stands in the way of resuming

    def rows(self, results: Sequence[Session | Hit]) -> Iterator[str]:
        sessions = [found.session if isinstance(found, Hit) else found for found in results]
        projects = {session.cwd: session for session in sessions}.values()
        widest = max((width(one_line(session.project or "-")) for session in projects), default=0)
        project_cells = min(widest, max(6, self.cells // 5))
        agent_cells = max(map(len, {session.agent for session in sessions}), default=0)
        left_cells = max(8, self.cells - project_cells - agent_cells - AGE_CELLS - 4)
        paint, now = self.paint, time.time()

        @cache
        def place(project: str | None, agent: str) -> str:
            name = padded(one_line(project or "-"), project_cells)
            return f"{paint(name, DIM)}\t{paint(agent.ljust(agent_cells), f'38;5;{self.colours[agent]}')}"

        for found, session in zip(results, sessions, strict=True):
            title, project = shown_title(session), session.project
            asked = one_line((session.first_prompt or "")[:MATCHED_PROMPT])
            unseen = [title * (not asked.startswith(title[:-1])), asked, project or "", session.branch or ""]
            when = paint(age(session.updated_ms, now).rjust(AGE_CELLS), DIM)
            left = self._left(title, found, self.mark(session), left_cells)
            right = f"{place(project, session.agent)} {when}"
            yield f"{session.key}\t{left} \t{right}\t{OFF_SCREEN}{one_line(' '.join(unseen))}"

    def _left(self, title: str, found: Session | Hit, mark: str, cells: int) -> str:
        warning = cut(f" [{mark}]", cells // 2) if mark else ""
        cells -= len(warning)
        if not isinstance(found, Hit) or not found.snippet:
            return padded(title, cells) + self.paint(warning, RED)
        title_cells = cells * 2 // 5
        room = cells - title_cells - 2
        # In a narrow row, what leads up to the match gives way to the match.
        start, end = found.spans[0] if found.spans else (0, 0)
        skipped = start - min(start, max(0, room - width(found.snippet[start:end])) // 3)
        dots = "…" * (skipped > 0)
        snippet = padded(dots + blanked(found.snippet[skipped:]), room)
        spans = [(left - skipped + len(dots), right - skipped + len(dots)) for left, right in found.spans]
        marked = self.paint.marked(snippet, spans, DIM, mark="1;33")
        return f"{padded(title, title_cells)}  {marked}{self.paint(warning, RED)}"
