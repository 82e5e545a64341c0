"""The picker's rows: the title on the left, and where and when on the right, in an exact width."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ccfind.model import Hit, Session
from ccfind.render.rows import shown_title
from ccfind.render.text import DIM, RED, Paint, blanked, cut, fit, one_line, padded, width
from ccfind.render.times import age

AGE_CELLS = len("11mo ago")
MATCHED_PROMPT = 500  # a fuzzy pattern matches almost any longer text
OFF_SCREEN = " " * 30
# What joins emoji, tints them or makes a symbol one. No two terminals agree on the width of the result.
EMOJI_GLUE = "[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])"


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
            name = padded(_unglued(one_line(project or "-")), project_cells)
            return f"{paint(name, DIM)}\t{paint(agent.ljust(agent_cells), f'38;5;{self.colours[agent]}')}"

        for found, session in zip(results, sessions, strict=True):
            title, project = shown_title(session), session.project
            asked = one_line((session.first_prompt or "")[:MATCHED_PROMPT])
            unseen = [title * (not asked.startswith(title[:-1])), asked, project or "", session.branch or ""]
            when = paint(age(session.updated_ms, now).rjust(AGE_CELLS), DIM)
            left = self._left(_unglued(title), found, self.mark(session), left_cells)
            right = f"{place(project, session.agent)} {when}"
            yield f"{session.key}\t{left} \t{right}\t{OFF_SCREEN}{one_line(' '.join(unseen))}"

    def _left(self, title: str, found: Session | Hit, mark: str, cells: int) -> str:
        if not isinstance(found, Hit) or not found.snippet:
            warning = cut(f" [{mark}]", cells // 2) if mark else ""
            return padded(title, cells - len(warning)) + self.paint(warning, RED)
        # Beside a snippet there is room for one word; the preview says the rest.
        warning = cut(f" [{mark.split()[0].rstrip(',')}]", cells // 3) if mark else ""
        title_cells = cells * 2 // 5
        snippet = self._snippet(found, cells - title_cells - 2 - len(warning))
        return f"{padded(title, title_cells)}  {snippet}{self.paint(warning, RED)}"

    def _snippet(self, hit: Hit, cells: int) -> str:
        """In a narrow row, what leads up to the match gives way to the match."""
        text = _unglued(blanked(hit.snippet), "\u200b")  # of no width, and the spans stay true
        start, end = hit.spans[0] if hit.spans else (0, 0)
        lead = max(0, cells - width(text[start:end]) - 2) // 3
        lead = max(lead, cells - width(text[start:]) - 1)
        skipped = start - fit(text[:start][::-1], lead)
        if skipped:  # to the start of a word, if one is in reach
            skipped = text.find(" ", skipped - 1, start) + 1 or skipped
        dots = "…" * (skipped > 0)
        spans = [(left - skipped + len(dots), right - skipped + len(dots)) for left, right in hit.spans]
        return self.paint.marked(padded(dots + text[skipped:], cells), spans, DIM, mark="1;33").replace(
            "\u200b", ""
        )


def _unglued(text: str, replacement: str = "") -> str:
    return text if text.isascii() else re.sub(EMOJI_GLUE, replacement, text)
