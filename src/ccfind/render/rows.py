"""One line for each thing found: tab-separated, or JSON."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ccfind.agents import TABLE
from ccfind.model import Session, project_of
from ccfind.render.text import BLUE, DIM, GREEN, UNSAFE, YELLOW, Paint, one_line
from ccfind.render.times import local_date


class RowType(NamedTuple):
    """Each name is an attribute of the thing found or of its `session`, unless `DERIVED` has it."""

    columns: Sequence[str]
    json: Sequence[str]
    fields: Sequence[str]  # all that --fields may name


COLUMNS = ("key", "updated", "project", "title", "agent", "branch")
SESSION_FIELDS = (
    "key", "agent", "id", "title", "first_prompt", "cwd", "project", "branch",
    "created_ms", "updated_ms", "message_count", "path", "resume", "yolo", "lost",
)  # fmt: skip
FIELDS = (*SESSION_FIELDS, "created", "updated", "snippet", "matched_messages", "score")

SESSIONS = RowType(COLUMNS, SESSION_FIELDS, FIELDS)
HITS = RowType((*COLUMNS, "snippet"), (*SESSION_FIELDS, "snippet", "matched_messages"), FIELDS)
RANKED_HITS = HITS._replace(json=(*HITS.json, "score"))

DERIVED: dict[str, Callable[[Any], object]] = {
    "created": lambda found: local_date(_attribute(found, "created_ms")),
    "updated": lambda found: local_date(_attribute(found, "updated_ms")),
    "yolo": lambda found: None if (yolo := _attribute(found, "yolo")) is None else bool(yolo),
    "lost": lambda found: bool(_attribute(found, "lost")),
    "snippet": lambda found: one_line(_attribute(found, "snippet") or "") or None,
}
STYLES = {"key": YELLOW, "updated": GREEN, "created": GREEN, "project": BLUE, "branch": DIM}
COLOURS = {name: listing.colour for name, listing in TABLE.items()}
LOST_MARK = "[lost] "


def as_object(found: object, fields: Sequence[str] = SESSION_FIELDS) -> dict[str, Any]:
    return {name: DERIVED[name](found) if name in DERIVED else _attribute(found, name) for name in fields}


def json_line(value: object) -> str:
    import json
    import re

    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # JSON allows many of these raw, but terminals act on some and line readers split at others.
    return (
        line if line.isprintable() else re.sub(f"[{UNSAFE}]", lambda found: f"\\u{ord(found[0]):04x}", line)
    )


def rows(results: Iterable[Any], fields: Sequence[str], paint: Paint) -> Iterator[str]:
    if tuple(fields) == COLUMNS and not paint.is_on:
        return map(_usual_row, results)
    return ("\t".join(_cell(found, name, paint) for name in fields) for found in results)


def shown_title(session: Session) -> str:
    return LOST_MARK * session.lost + one_line(session.title)


def _attribute(found: object, name: str) -> Any:
    return getattr(found if hasattr(found, name) else getattr(found, "session", None), name, None)


def _usual_row(found: Any) -> str:
    """Ten times as fast as going cell by cell, which matters at 20,000 rows."""
    s = found if isinstance(found, Session) else found.session
    project, title, branch = project_of(s.cwd) or "-", s.title or "-", s.branch or "-"
    if s.lost or not f"{project}{title}{branch}".isprintable():
        project, title, branch = (
            text or "-" for text in (one_line(project), shown_title(s), one_line(branch))
        )
    return f"{s.key}\t{local_date(s.updated_ms)}\t{project}\t{title}\t{s.agent}\t{branch}"


def _cell(found: Any, name: str, paint: Paint) -> str:
    value = DERIVED[name](found) if name in DERIVED else _attribute(found, name)
    match name, value:
        case _, None:
            value = ""
        case "snippet", _:
            return paint.marked(found.snippet, _attribute(found, "spans") or (), mark="1;31")
        case "agent", str():
            return paint(value, f"38;5;{COLOURS[value]}")
        case "title", _:
            value = shown_title(getattr(found, "session", found))
        case "resume", list():
            import shlex

            value = shlex.join(value)
        case _, list() | tuple():
            value = ",".join(map(str, value))
        case _, bool():
            value = str(value).lower()
    return paint(one_line(str(value)) or "-", STYLES.get(name, ""))
