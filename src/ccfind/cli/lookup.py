"""Turning what the user gave into sessions: SESSION, rows on stdin, or -s, -g and -q."""

import re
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
    return (app.history.session(name, provisional=provisional) for name, _ in _names(given))


def session_named(app: App, name: str | None, command: str) -> Session:
    """For a command that takes only one."""
    return message_named(app, name, command)[0]


def message_named(app: App, name: str | None, command: str) -> tuple[Session, int | None]:
    """One session, and the index of a message if the row or JSON line names one."""
    (first, index), *others = _names([name] if name else [])
    if others:
        raise Error(f"{command} takes one session, and was given {1 + len(others)}")
    return app.history.session(first), index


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


def _names(given: Sequence[str]) -> list[tuple[str, int | None]]:
    """With `-`, or with nothing given and a pipe, each line of stdin is one."""
    if not given and not is_piped():
        raise click.UsageError("Name a session, or pipe in rows from `ccfind list`.")
    texts = [line for text in given or ["-"] for line in (_stdin() if text == "-" else text).split("\n")]
    if not (names := [(name, index) for name, index in map(_name_in, texts) if name]):
        raise Cancelled
    return names


def _stdin() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if sys.stdin else ""


def _name_in(line: str) -> tuple[str, int | None]:
    if line.lstrip().startswith("{"):
        import json

        try:
            row = json.loads(line)
            indexes = [row.get("index"), *(row.get("matched_messages") or ())]
            return str(row.get("key") or row["id"]), _first_index(indexes)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise Error(f"this JSON names no session: {line[:80]}") from None
    # A row that was copied from a terminal has spaces for tabs.
    name, *cells = re.split("\t" if "\t" in line else " {2,}", safe(line).strip())
    # The index follows the key, except in a row of `blame`, where it follows the columns of `search`.
    return name.strip(), _first_index(cells[:1] + cells[6:7])


def _first_index(values: Sequence[object]) -> int | None:
    return next((int(text) for text in map(str, values) if re.fullmatch("[0-9]{1,12}", text)), None)
