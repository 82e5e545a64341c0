"""The work of a span: as rows, as a page for a terminal, or as Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from ccfind.model import Made, Work
from ccfind.render.columns import project_name
from ccfind.render.markdown import fenced
from ccfind.render.rows import COLUMNS, SESSION_FIELDS, Cell, RowType, painted, shown_title
from ccfind.render.text import BLUE, BOLD, DIM, GREEN, Paint, cut, one_line, width
from ccfind.render.times import local

PROMPT_CELLS = 160
MOST_FILES = 12
NO_PROJECT = "(no project)"
OUTSIDE = r"(~\w*|[A-Za-z]:)?/"  # the start of a path that is not relative to the project

Projects = Sequence[tuple[str, Sequence[Work]]]

_OWN = ("prompts", "changed", "commits", "committed", "first_ms", "last_ms")
WORK = RowType(
    columns=(*COLUMNS, "prompts", "changed", "commits"),
    json=(*SESSION_FIELDS, *_OWN),
    fields=(*SESSION_FIELDS, "created", "updated", *_OWN),
    values={"committed": lambda work: [made._asdict() for made in work.committed]},
    cells={
        "prompts": lambda work: Cell(" | ".join(_prompts(work))),
        "committed": lambda work: Cell(" | ".join(map(_commit, work.committed))),
    },
)


def by_project(works: Sequence[Work], repository_of: Callable[[str], str | None]) -> Projects:
    groups = groupby(works, lambda work: project_name(work.session, repository_of))
    return [(name or NO_PROJECT, list(own)) for name, own in groups]


def page(projects: Projects, paint: Paint, cells: int) -> Iterator[str]:
    days = {local(ms, "%F") for _, own in projects for work in own for ms in (work.first_ms, work.last_ms)}
    for number, (project, own) in enumerate(projects):
        yield from [""] * bool(number)
        yield paint(project, f"{BOLD};{BLUE}")
        for work in own:
            key, when = work.session.key, local(work.first_ms, "%b %d %H:%M" if len(days) > 1 else "%H:%M")
            title = cut(shown_title(work.session), max(10, cells - width(f"  {key}  {when}  ")))
            yield f"  {painted('key', Cell(key), paint)}  {paint(when, GREEN)}  {paint(title, BOLD)}"
            facts = [
                *(("asked", prompt) for prompt in _prompts(work)),
                *(("changed", line) for line in _filled(_files(work), cells - 13)),
                *(("commit", _commit(made)) for made in work.committed),
            ]
            for label, alike in groupby(facts, lambda fact: fact[0]):
                for at, (_, text) in enumerate(alike):
                    yield f"    {paint((label * (not at)).ljust(7), DIM)}  {cut(text, max(10, cells - 13))}"


def markdown(projects: Projects) -> Iterator[str]:
    for number, (project, own) in enumerate(projects):
        yield from [""] * bool(number)
        yield from (f"## {_escaped(project)}", "")
        for work in own:
            yield f"- **{_escaped(shown_title(work.session))}**"
            yield from (f"  - Asked: {_escaped(prompt)}" for prompt in _prompts(work))
            if work.changed:
                yield f"  - Changed: {', '.join(_files(work, _code))}"
            for hash, subject in work.committed:
                yield f"  - Committed: {f'{_code(hash)} ' * bool(hash)}{_escaped(one_line(subject))}".rstrip()


def _commit(made: Made) -> str:
    return one_line(" ".join(made).strip())


def _prompts(work: Work) -> list[str]:
    return [cut(one_line(prompt[: 8 * PROMPT_CELLS]), PROMPT_CELLS) for prompt in work.prompts]


def _files(work: Work, quoted: Callable[[str], str] = one_line) -> list[str]:
    """Those outside the project are mostly scratch files and the agent's own notes, and are only counted."""
    inside = [path for path in work.changed if not re.match(OUTSIDE, path)]
    shown = inside[:MOST_FILES] or work.changed[:1]
    more = len(work.changed) - len(shown)
    return [*map(quoted, shown), *[f"and {more} more"] * (more > 0)]


def _filled(items: Sequence[str], cells: int) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and width(f"{lines[-1]}, {item}") <= cells:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return lines


def _escaped(text: str) -> str:
    """An underscore within a word means nothing, and names are easier to read without a backslash."""
    return re.sub(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", text)


def _code(text: str) -> str:
    return fenced(one_line(text), inline=True) if "`" in text else f"`{one_line(text)}`"
