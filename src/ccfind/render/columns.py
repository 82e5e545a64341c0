"""The picker's rows: the title on the left, and where and when on the right, in an exact width."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from ccfind.model import Hit, Session
from ccfind.render.rows import COLOURS, shown_title
from ccfind.render.text import (
    BOLD,
    CYAN,
    DIM,
    GREEN,
    RED,
    YELLOW,
    Paint,
    around,
    cut,
    one_line,
    padded,
    unglued,
    width,
)
from ccfind.render.times import age

AGE_CELLS = len("11mo ago")
FIRST_ROWS = 24  # the rows of a search that one key press fetches
BRANCH_FROM = 90  # cells
TITLE_SHARE = 5 / 8  # the title's share of a row; the branch gets none of it
WIDEST_PROJECT, NARROWEST_BRANCH = 20, 8
MATCHED_PROMPT = 500  # a fuzzy pattern matches almost any longer text
OFF_SCREEN = " " * 30
HIT = f"{BOLD};{YELLOW}"
# For each kind of message: its sign, and the styles of that and of its text.
SIGNS = {
    "prompt": ("❯", f"1;{CYAN}", BOLD),
    "command": ("❯", CYAN, ""),
    "reply": ("●", GREEN, ""),
    "tool": ("▸", DIM, DIM),
    "subagent": ("◦", DIM, DIM),
    "summary": ("≡", DIM, DIM),
}


class Extras(NamedTuple):
    """The lookups for what a row shows beyond its Session."""

    mark: Callable[[Session], str]  # a word on what stands in the way of resuming
    repository: Callable[[str], str | None]  # finds the repository of a folder in a worktree
    last_prompt: Callable[[Session], str]  # asked only of sessions that look alike


class Columns(NamedTuple):
    """The layout of the picker's rows at one width."""

    cells: int
    paint: Paint
    extras: Extras
    folded: Mapping[str, Sequence[Session]] = {}  # the others of a thread, by the key of its row

    def for_fzf(self, results: Sequence[Session | Hit]) -> Iterator[str]:
        """Yield a row for each result: the key, a tab, an empty place, a tab, the text and a NUL.

        After a session's text, out of sight, comes the rest of what a filter should match.
        """
        for found, text in zip(results, self.texts(results), strict=True):
            if isinstance(found, Hit):
                yield f"{found.session.key}\t\t{text}\0"
                continue
            asked = (found.first_prompt or "")[:MATCHED_PROMPT]
            names = (
                "" if asked.startswith(found.title[:-1]) else found.title,
                asked,
                found.project,
                found.branch,
                found.host,
                *found.tags,
                *(other.title for other in self.folded.get(found.key, ())),
            )
            unseen = one_line(" ".join(name for name in names if name and name not in text))
            tail = OFF_SCREEN + unseen if unseen else ""
            yield f"{found.key}\t\t{text}{tail}\0"

    def texts(self, results: Sequence[Session | Hit]) -> Iterator[str]:
        """Yield the text of each row: one line for a session, and two for a hit."""
        sessions = [found.session if isinstance(found, Hit) else found for found in results]
        projects = {at: self._project(s) for at, s in {(s.host, s.cwd): s for s in sessions}.items()}
        project_cells = max(map(width, projects.values()), default=0)
        project_cells = min(project_cells, max(6, self.cells // 5), WIDEST_PROJECT)
        agent_cells = max(map(len, {session.agent for session in sessions}), default=0)
        title_cells = self.cells - project_cells - agent_cells - AGE_CELLS - 4
        branch_cells = self._branch_cells(sessions, title_cells - int(self.cells * TITLE_SHARE) - 1)
        if branch_cells:
            title_cells -= branch_cells + 1
        paint, now, duplicates = self.paint, time.time(), _duplicates(sessions)

        @cache
        def place(folder: tuple[str | None, str | None], branch: str | None, agent: str) -> str:
            names = [padded(projects[folder], project_cells)]
            names += [padded(unglued(one_line(branch or "")), branch_cells)] if branch_cells else []
            return (
                f"{paint(' '.join(names), DIM)} {paint(agent.ljust(agent_cells), f'38;5;{COLOURS[agent]}')}"
            )

        for found, session in zip(results, sessions, strict=True):
            left = self._title(session, session.key in duplicates, max(8, title_cells))
            when = paint(age(session.updated_ms, now).rjust(AGE_CELLS), DIM)
            line = f"{left}  {place((session.host, session.cwd), session.branch, session.agent)} {when}"
            # The space keeps out of sight the sign that fzf draws where it cuts a row short.
            yield f"{line} \n  {self._why(found, self.cells - 2)}" if isinstance(found, Hit) else line

    def _branch_cells(self, sessions: Sequence[Session], spare: int) -> int:
        """Return the width of the branch column: 0 if the spare cells are too few to be of use."""
        if self.cells < BRANCH_FROM:
            return 0
        branches = {session.branch for session in sessions if session.branch}
        widest = max((width(one_line(name)) for name in branches), default=0)
        return min(widest, spare, self.cells // 7) if spare >= min(widest, NARROWEST_BRANCH) else 0

    def _project(self, session: Session) -> str:
        name = unglued(project_name(session, self.extras.repository)) or "-"
        return f"{session.host}:{name}" if session.host else name

    def _title(self, session: Session, has_duplicate: bool, cells: int) -> str:
        title, mark = unglued(shown_title(session)), self.extras.mark(session)
        mark = mark if len(mark) < cells // 3 else mark.partition(",")[0]  # the preview says the rest
        warning = cut(f" [{mark}]", cells // 2) if mark else ""
        cells -= len(warning)
        labels = self._labels(session, cells // 2)
        cells -= width(labels) if labels else 0
        # A fork begins as its parent does, so it is told by where it went.
        last = self.extras.last_prompt(session) if has_duplicate else ""
        if last and not last.startswith((session.first_prompt or "")[:100]):
            title = cut(title, cells // 2)
            title += self.paint(
                padded(f" ↳ {unglued(one_line(last[: 8 * cells]))}", cells - width(title)), CYAN
            )
        else:
            title = padded(title, cells)
        if labels:
            title += self.paint(labels, CYAN)
        return title + self.paint(warning, RED)

    def _labels(self, session: Session, cells: int) -> str:
        """Return what follows a title: the size of its thread, its pin and its tags."""
        others = self.folded.get(session.key)
        if not (others or session.pinned or session.tags):
            return ""
        words = [f"[{len(others) + 1} sessions]"] if others else []
        if session.pinned:
            words.append("[pinned]")
        words += [f"#{tag}" for tag in session.tags]
        return cut(f" {unglued(one_line(' '.join(words)))}", cells)

    def _why(self, hit: Hit, cells: int) -> str:
        remark = cut(one_line(_remark(hit)), cells // 2)
        text, spans = around(hit.snippet, hit.spans, cells - width(remark))
        gap = " " * (cells - width(text) - width(remark))
        line = self.paint.marked(text, spans, DIM, mark=HIT)
        return line + self.paint(gap + remark, RED) if remark else line


def message_line(time: str, kind: str, text: str, is_hit: bool, paint: Paint) -> str:
    """Return a row of the reader. The text must be safe already, and fzf cuts it."""
    sign, style, text_style = SIGNS.get(kind, SIGNS["summary"])
    mark, text = (paint("*", HIT), text) if is_hit else (" ", paint(text, text_style))
    return f"{paint(time[5:].rjust(11), DIM)} {mark}{paint(sign, style)} {text}"


def command_line(
    command: str, words: Sequence[str], project: str | None, date: str, cells: int, paint: Paint
) -> str:
    """Return the row of a shell command, cut so that the first matching word shows."""
    place = f"{cut(unglued(one_line(project or '-')), cells // 5)} {date}"
    text, cells = " ↵ ".join(map(one_line, command.split("\n"))), cells - width(place)
    found = re.finditer("|".join(map(re.escape, words)), text, re.IGNORECASE) if words else ()
    text, spans = around(text, [word.span() for word in islice(found, cells)], cells - 2)
    return paint.marked(text, spans, mark=HIT) + " " * (cells - width(text)) + paint(place, DIM)


def project_name(session: Session, repository_of: Callable[[str], str | None]) -> str:
    """Return a session's project, as REPOSITORY/FOLDER for a worktree. An unknown folder gives no name."""
    repository = repository_of(session.cwd) if session.cwd and not session.host else None
    return one_line("/".join(dict.fromkeys(filter(None, (repository, session.project)))))


def _remark(hit: Hit) -> str:
    if hit.by_meaning:
        return "  only by meaning"
    return f"  lacks {', '.join(hit.missing)}" if hit.missing else ""


def _duplicates(sessions: Sequence[Session]) -> set[str]:
    """Return the keys of the sessions whose rows would look the same as another's."""
    alike: dict[object, list[str]] = {}
    for session in (session for session in sessions if not session.host):  # a host takes a round trip
        alike.setdefault((session.title, session.cwd, session.agent), []).append(session.key)
    return {key for keys in alike.values() if len(keys) > 1 for key in keys}
