"""One line per session: tab-separated, or JSON."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ccfind.model import Hit, Session, project_of
from ccfind.render.text import BLUE, DIM, GREEN, UNSAFE, YELLOW, Paint, one_line
from ccfind.render.times import local_date

JSON_FIELDS = (
    "key", "agent", "id", "title", "first_prompt", "cwd", "project", "branch",
    "created_ms", "updated_ms", "message_count", "path", "resume", "yolo", "lost",
)  # fmt: skip
HIT_FIELDS = ("snippet", "matched_messages", "score")
FIELDS = (*JSON_FIELDS, "created", "updated", *HIT_FIELDS)
COLUMNS = ("key", "updated", "project", "title", "agent", "branch")
STYLES = {"key": YELLOW, "updated": GREEN, "created": GREEN, "project": BLUE, "branch": DIM}
LOST_MARK = "[lost] "

Resume = Callable[[Session], list[str] | None]


def as_object(found: Session | Hit, resume: Resume, fields: Sequence[str] | None = None) -> dict[str, Any]:
    session = found.session if isinstance(found, Hit) else found
    values = {name: resume(session) if name == "resume" else getattr(session, name) for name in JSON_FIELDS}
    values["yolo"] = None if session.yolo is None else bool(session.yolo)
    values["lost"] = bool(session.lost)
    if isinstance(found, Hit):
        values |= {"snippet": one_line(found.snippet) or None, "matched_messages": list(found.messages)}
        values |= {} if found.score is None else {"score": found.score}
    if fields:
        values |= {"created": local_date(session.created_ms), "updated": local_date(session.updated_ms)}
    return {name: values.get(name) for name in fields} if fields else values


def json_line(value: object) -> str:
    import json
    import re

    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # JSON allows many of these raw, but terminals act on some and line readers split at others.
    return (
        line if line.isprintable() else re.sub(f"[{UNSAFE}]", lambda found: f"\\u{ord(found[0]):04x}", line)
    )


def rows(
    results: Iterable[Session | Hit],
    fields: Sequence[str],
    resume: Resume,
    paint: Paint,
    colours: Mapping[str, int],
) -> Iterator[str]:
    if tuple(fields) == COLUMNS and not paint.is_on:
        return map(_usual_row, results)
    return ("\t".join(_cell(found, name, resume, paint, colours) for name in fields) for found in results)


def shown_title(session: Session) -> str:
    return LOST_MARK * session.lost + one_line(session.title)


def _usual_row(found: Session | Hit) -> str:
    """Ten times as fast as going cell by cell, which matters at 20,000 rows."""
    s = found.session if isinstance(found, Hit) else found
    project, title, branch = project_of(s.cwd) or "-", s.title or "-", s.branch or "-"
    if s.lost or not f"{project}{title}{branch}".isprintable():
        project, title, branch = (
            text or "-" for text in (one_line(project), shown_title(s), one_line(branch))
        )
    return f"{s.key}\t{local_date(s.updated_ms)}\t{project}\t{title}\t{s.agent}\t{branch}"


def _cell(found: Session | Hit, name: str, resume: Resume, paint: Paint, colours: Mapping[str, int]) -> str:
    hit = found if isinstance(found, Hit) else Hit(found, "")
    session = hit.session
    value: object
    match name:
        case "snippet":
            return paint.marked(hit.snippet, hit.spans, mark="1;31") or "-"
        case "agent":
            return paint(session.agent, f"38;5;{colours[session.agent]}")
        case "title":
            value = shown_title(session)
        case "updated" | "created":
            value = local_date(getattr(session, f"{name}_ms"))
        case "resume":
            import shlex

            value = shlex.join(resume(session) or ())
        case "matched_messages":
            value = ",".join(map(str, hit.messages))
        case "score":
            value = hit.score
        case "yolo" | "lost" if getattr(session, name) is not None:
            value = "true" if getattr(session, name) else "false"
        case _:
            value = getattr(session, name)
    return paint(one_line("" if value is None else str(value)) or "-", STYLES.get(name, ""))
