"""One line for each thing found: tab-separated, or JSON."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ccfind.agents import FORK_COLOUR, TABLE
from ccfind.model import Session, project_of
from ccfind.render.text import BLUE, DIM, GREEN, UNSAFE, YELLOW, Paint, command_on_one_line, one_line
from ccfind.render.times import local_date


class Cell(NamedTuple):
    text: str  # on one line
    spans: Sequence[tuple[int, int]] = ()  # what matched


class RowType(NamedTuple):
    """A name is an attribute of the thing found or of its `session`, unless `values` or `DERIVED` has it."""

    columns: Sequence[str]
    json: Sequence[str]
    fields: Sequence[str]  # all that --fields may name
    values: Mapping[str, Callable[[Any], object]] = {}
    cells: Mapping[str, Callable[[Any], Cell]] = {}  # where a row shows something other than the value

    def value(self, name: str) -> Callable[[Any], object]:
        return self.values.get(name) or DERIVED.get(name) or (lambda found: _attribute(found, name))

    def cell(self, name: str) -> Callable[[Any], Cell]:
        value = self.value(name)
        return self.cells.get(name) or CELLS.get(name) or (lambda found: Cell(_as_text(value(found))))


COLUMNS = ("key", "updated", "project", "title", "agent", "branch")
SESSION_FIELDS = (
    "key", "agent", "id", "title", "first_prompt", "cwd", "project", "branch",
    "tags", "pinned", "hidden",
    "created_ms", "updated_ms", "message_count", "path", "resume", "yolo", "lost", "kept", "host",
    "model", "bytes", "automated", "thread",
)  # fmt: skip
HIT_FIELDS = (*SESSION_FIELDS, "snippet", "matched_messages")
RANK_FIELDS = ("score", "missing", "by_meaning")
FIELDS = (*SESSION_FIELDS, "created", "updated", "snippet", "matched_messages", *RANK_FIELDS)

SESSIONS = RowType(COLUMNS, SESSION_FIELDS, FIELDS)
HITS = RowType((*COLUMNS, "snippet"), HIT_FIELDS, FIELDS)
RANKED_HITS = HITS._replace(json=(*HIT_FIELDS, *RANK_FIELDS))
_COMMAND = ("key", "index", "updated", "project", "command", "failed")
COMMANDS = RowType(
    _COMMAND,
    (*_COMMAND, "updated_ms", "agent", "id", "title", "cwd", "branch"),
    (*SESSION_FIELDS, "created", "updated", "index", "command", "failed"),
    cells={
        "command": lambda found: _with_words(command_on_one_line(found.command), found.matched),
        "failed": lambda found: Cell("failed" if found.failed else ""),
    },
)
_LINK = ("spec", "type", "confidence")
LINKS = RowType(_LINK, _LINK, _LINK, cells={"confidence": lambda link: Cell(f"{link.confidence:.2f}")})

DERIVED: dict[str, Callable[[Any], object]] = {
    "created": lambda found: local_date(_attribute(found, "created_ms")),
    "updated": lambda found: local_date(_attribute(found, "updated_ms")),
    "yolo": lambda found: None if (yolo := _attribute(found, "yolo")) is None else bool(yolo),
    "lost": lambda found: bool(_attribute(found, "lost")),
    "kept": lambda found: bool(_attribute(found, "kept")),
    "automated": lambda found: bool(_attribute(found, "automated")),
    "tags": lambda found: list(_attribute(found, "tags") or ()),
    "snippet": lambda found: one_line(_attribute(found, "snippet") or "") or None,
}
CELLS: dict[str, Callable[[Any], Cell]] = {
    "title": lambda found: Cell(shown_title(getattr(found, "session", found))),
    "snippet": lambda found: Cell(shown_snippet(found), _attribute(found, "spans") or ()),
    "host": lambda found: Cell(_attribute(found, "host") or "local"),
    "resume": lambda found: Cell(_as_text(_joined(_attribute(found, "resume")))),
}
STYLES = {
    "key": YELLOW, "updated": GREEN, "created": GREEN, "time": GREEN,
    "project": BLUE, "branch": DIM, "index": DIM, "kind": DIM, "host": DIM,
}  # fmt: skip
COLOURS = defaultdict(lambda: FORK_COLOUR, {name: listing.colour for name, listing in TABLE.items()})
LOST_MARK, KEPT_MARK, MEANING_MARK = "[lost] ", "[kept] ", "[by meaning] "


def as_object(
    found: object, row_type: RowType = SESSIONS, fields: Sequence[str] | None = None
) -> dict[str, Any]:
    return {name: row_type.value(name)(found) for name in fields or row_type.json}


def json_line(value: object) -> str:
    import json

    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # JSON allows many of these raw, but terminals act on some and line readers split at others.
    return (
        line if line.isprintable() else re.sub(f"[{UNSAFE}]", lambda found: f"\\u{ord(found[0]):04x}", line)
    )


def rows(
    results: Iterable[Any], row_type: RowType, fields: Sequence[str] | None, paint: Paint
) -> Iterator[str]:
    names = tuple(fields or row_type.columns)
    if names == COLUMNS and not paint.is_on:
        return map(_usual_row, results)
    columns = [_column(row_type, name, paint) for name in names]
    return ("\t".join([column(found) for column in columns]) for found in results)


def _column(row_type: RowType, name: str, paint: Paint) -> Callable[[Any], str]:
    value, cell = row_type.value(name), row_type.cell(name)
    if paint.is_on or name in row_type.cells or name in CELLS:
        return lambda found: painted(name, cell(found), paint)
    return lambda found: _as_text(value(found)) or "-"  # a third of the time


def painted(name: str, cell: Cell, paint: Paint) -> str:
    style = f"38;5;{COLOURS[cell.text]}" if name == "agent" else STYLES.get(name, "")
    return paint.marked(cell.text or "-", cell.spans, style, mark="1;31")


def shown_snippet(found: object) -> str:
    """Return a hit's snippet, marked if it was found by meaning. Such a hit has no spans to shift."""
    snippet: str = _attribute(found, "snippet") or ""
    return MEANING_MARK + snippet if _attribute(found, "by_meaning") else snippet


def shown_title(session: Session) -> str:
    title = one_line(session.title)
    if session.kept:
        title = KEPT_MARK + title
    return LOST_MARK + title if session.lost else title


def _attribute(found: object, name: str) -> Any:
    return getattr(found if hasattr(found, name) else getattr(found, "session", None), name, None)


def _usual_row(found: Any) -> str:
    """Format a row with the default columns, ten times as fast as going cell by cell."""
    s = found if isinstance(found, Session) else found.session
    project, title, branch = project_of(s.cwd) or "-", s.title or "-", s.branch or "-"
    if s.lost or s.kept or not f"{project}{title}{branch}".isprintable():
        project, title, branch = (
            text or "-" for text in (one_line(project), shown_title(s), one_line(branch))
        )
    return f"{s.key}\t{local_date(s.updated_ms)}\t{project}\t{title}\t{s.agent}\t{branch}"


def _as_text(value: object) -> str:
    match value:
        case str():
            return one_line(value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case list() | tuple():
            value = ",".join(map(str, value))
    return one_line(str(value))


def _with_words(line: str, words: Sequence[str]) -> Cell:
    spans: list[tuple[int, int]] = []
    for start, length in sorted((line.find(word), len(word)) for word in words):
        if start >= (spans[-1][1] if spans else 0):
            spans.append((start, start + length))
    return Cell(line, spans)


def _joined(argv: Sequence[str] | None) -> str:
    import shlex

    return shlex.join(argv or ())
