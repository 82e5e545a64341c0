"""Turning what the user gave into sessions: SESSION, rows on stdin, or -s, -g and -q."""

import sys
from collections.abc import Iterator, Sequence

import click

from ccfind.cli.app import App
from ccfind.cli.options import Values
from ccfind.cli.output import require_any
from ccfind.model import Cancelled, Error, Hit, Session
from ccfind.render.text import Paint, safe


def is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def sessions_named(app: App, given: Sequence[str], provisional: bool = False) -> Iterator[Session]:
    """With `-`, or with nothing given and a pipe, each line of stdin names one."""
    if not given and not is_piped():
        raise click.UsageError("Name a session, or pipe in rows from `ccfind list`.")
    texts = [line for text in given or ["-"] for line in (_stdin() if text == "-" else text).split("\n")]
    if not (names := [name for text in texts if (name := _name_in(text))]):
        raise Cancelled
    return (app.history.session(name, provisional=provisional) for name in names)


def session_named(app: App, name: str | None, command: str) -> Session:
    """For a command that takes only one."""
    session, *others = sessions_named(app, [name] if name else [])
    if others:
        raise Error(f"{command} takes one session, and was given {1 + len(others)}")
    return session


def is_wanted(wanted: Values) -> bool:
    """Whether -s, -g or -q was given."""
    return any(value not in (None, False) for value in wanted.values())


def session_wanted(app: App, filters: Values, words: str | None, pattern: str | None, quick: bool) -> Session:
    if words is not None and pattern is not None:
        raise click.UsageError("Give -s or -g, not both.")
    filters = filters | {"last": 1} if quick else filters
    results: Sequence[Session | Hit]
    if pattern is None:
        results = app.history.sessions(words or "", full=False, **filters)
    else:
        results = app.history.grep(pattern, full=False, lost=False, **filters)
    require_any(app, results, sought=words or pattern)
    found = results[0 if len(results) == 1 else _from_menu(app, results)]
    return found.session if isinstance(found, Hit) else found


def _from_menu(app: App, results: Sequence[Session | Hit]) -> int:
    from ccfind.picker import fzf, menu
    from ccfind.render.columns import Columns
    from ccfind.render.rows import COLOURS

    if not (size := fzf.terminal_size()):
        app.note(f"{len(results)} sessions match and there is no terminal to ask on; this is the newest")
        return 0
    top = results[: menu.MOST_CHOICES]
    rows = Columns(size.columns - menu.MARGIN, Paint(app.allows_colour), COLOURS).rows(top)
    note = f"{len(results) - len(top)} more not shown" * (len(results) > len(top))
    choices = [" ".join(row.split("\t")[1:-1]) for row in rows]
    return menu.choose(f"{len(results)} sessions match", choices, app.allows_colour, note)


def _stdin() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if sys.stdin else ""


def _name_in(line: str) -> str:
    if line.lstrip().startswith("{"):
        import json

        try:
            row = json.loads(line)
            return str(row.get("key") or row["id"])
        except (ValueError, KeyError, RecursionError):
            raise Error(f"this JSON names no session: {line[:80]}") from None
    return safe(line).strip().partition("\t")[0].strip()
