"""The work of a span: as rows, as a page for a terminal, or as Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence

from ccfind.digest.outline import Item, Projects
from ccfind.model import SessionCommit
from ccfind.render.markdown import fenced
from ccfind.render.rows import COLUMNS, SESSION_FIELDS, Cell, RowType, painted
from ccfind.render.text import BLUE, BOLD, DIM, GREEN, Paint, counted, cut, one_line, width
from ccfind.render.times import local

PROMPT_CELLS, TITLE_CELLS, OPEN_CELLS = 160, 64, 64
MOST_FILES, MOST_COMMITS = 12, 5
FEW_ITEMS = 15  # a longer list gives commits by their hashes alone
OUTSIDE = r"(~\w*|[A-Za-z]:)?/"  # the start of a path that is not relative to the project

_OWN = ("prompts", "changed", "commits", "committed", "pull_requests", "left_open", "first_ms", "last_ms")
WORK = RowType(
    columns=(*COLUMNS, "prompts", "changed", "commits"),
    json=(*SESSION_FIELDS, *_OWN),
    fields=(*SESSION_FIELDS, "created", "updated", *_OWN),
    values={"committed": lambda work: [made._asdict() for made in work.committed]},
    cells={
        "prompts": lambda work: Cell(" | ".join(_shortened(work.prompts))),
        "left_open": lambda work: Cell(" | ".join(_shortened(work.left_open))),
        "committed": lambda work: Cell(" | ".join(map(_commit, work.committed))),
    },
)


def page(projects: Projects, paint: Paint, cells: int, with_prompts: bool) -> Iterator[str]:
    """Yield the lines of a digest for a terminal."""
    works = [work for items in projects.values() for item in items for work in item.works]
    days = {local(ms, "%F") for work in works for ms in (work.first_ms, work.last_ms)}
    for number, (project, items) in enumerate(projects.items()):
        if number:
            yield ""
        yield paint(project, f"{BOLD};{BLUE}")
        for item in items:
            key, began = item.latest.session.key, min(work.first_ms for work in item.works)
            when = local(began, "%b %d %H:%M" if len(days) > 1 else "%H:%M")
            title = cut(item.title, max(10, cells - width(f"  {key}  {when}  ")))
            if item.is_automated:
                yield f"  {paint(item.title, DIM)}"
            else:
                yield f"  {painted('key', Cell(key), paint)}  {paint(when, GREEN)}  {paint(title, BOLD)}"
            yield from _facts(item, paint, max(10, cells - 13), with_prompts)


def _facts(item: Item, paint: Paint, cells: int, with_prompts: bool) -> Iterator[str]:
    facts = {
        "commit": list(map(_commit, item.commits)),
        "pull": item.pull_requests,
        "open": _shortened(item.left_open[:1]),
    }
    if with_prompts:
        facts |= {"asked": _shortened(item.prompts), "changed": _filled(_files(item.changed), cells)}
    elif item.changed and not item.commits:
        facts["changed"] = [counted(len(item.changed), "file")]
    for label, texts in facts.items():
        for place, text in enumerate(texts):
            margin = paint(("" if place else label).ljust(7), DIM)
            yield f"    {margin}  {text if label == 'pull' else cut(text, cells)}"  # a cut address is no use


def markdown(projects: Projects, with_prompts: bool) -> Iterator[str]:
    """Yield a list with a line for each thread, ready to paste."""
    with_subjects = with_prompts or sum(map(len, projects.values())) <= FEW_ITEMS
    for number, (project, items) in enumerate(projects.items()):
        if number:
            yield ""
        yield from (f"## {_escaped(project)}", "")
        for item in items:
            yield _markdown_line(item, with_subjects)
            if with_prompts:
                yield from (f"  - Asked: {_escaped(prompt)}" for prompt in _shortened(item.prompts))
                if item.changed:
                    yield f"  - Changed: {', '.join(_files(item.changed, _code))}"


def _markdown_line(item: Item, with_subjects: bool) -> str:
    title = item.title if with_subjects else item.headline
    line = f"- {title}" if item.is_automated else f"- **{_escaped(_cut_at_word(title, TITLE_CELLS))}**"
    pull_requests = [f"[#{url.rpartition('/')[2]}]({url})" for url in item.pull_requests]
    outcomes = [*pull_requests, *_markdown_commits(item, with_subjects and not item.is_automated)]
    if item.changed and not outcomes:
        outcomes = [f"{counted(len(item.changed), 'file')} changed"]
    if outcomes:
        line += f": {', '.join(outcomes)}"
    if item.left_open:
        line += f". Open: {_escaped(_cut_at_word(_shortened(item.left_open)[0], OPEN_CELLS))}"
    if len(item.left_open) > 1:
        line += f" (+{len(item.left_open) - 1})"
    return line


def _markdown_commits(item: Item, with_subjects: bool) -> list[str]:
    """Name every commit with its subject, or else a few by their hashes and count the rest."""
    commits = item.commits
    shown = list(commits) if with_subjects else [made for made in commits if made.hash][:MOST_COMMITS]
    texts = [_markdown_commit(made, commits[made], with_subjects) for made in shown]
    others = len(commits) - len(shown)
    if others:
        texts.append(f"{others} more" if shown else counted(others, "commit"))
    return texts


def _cut_at_word(text: str, cells: int) -> str:
    shortened = cut(text, cells)
    whole_words = shortened.rpartition(" ")[0].rstrip(" ,.:;-")
    return f"{whole_words}…" if shortened != text and 2 * width(whole_words) > cells else shortened


def _markdown_commit(made: SessionCommit, url: str | None, with_subject: bool) -> str:
    subject = _escaped(one_line(made.subject))
    if not made.hash:
        return subject
    name = f"[{made.hash}]({url})" if url else _code(made.hash)
    return f"{name} {subject}".rstrip() if with_subject else name


def _commit(made: SessionCommit) -> str:
    return one_line(" ".join(made).strip())


def _shortened(texts: Sequence[str]) -> list[str]:
    return [cut(one_line(text[: 8 * PROMPT_CELLS]), PROMPT_CELLS) for text in texts]


def _files(changed: Sequence[str], quoted: Callable[[str], str] = one_line) -> list[str]:
    """Name some changed files. Files outside the project are mostly scratch, and are only counted."""
    inside = [path for path in changed if not re.match(OUTSIDE, path)]
    names = [quoted(path) for path in inside[:MOST_FILES] or changed[:1]]
    more = len(changed) - len(names)
    return [*names, f"and {more} more"] if more else names


def _filled(items: Sequence[str], cells: int) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and width(f"{lines[-1]}, {item}") <= cells:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return lines


def _escaped(text: str) -> str:
    """Escape Markdown, except an underscore within a word, which means nothing there."""
    return re.sub(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", text)


def _code(text: str) -> str:
    return fenced(one_line(text), inline=True) if "`" in text else f"`{one_line(text)}`"
