"""Turning what the user gave into sessions: SESSION, rows on stdin, or -s, -g and -q."""

import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

import click

from ccfind.cli.app import App
from ccfind.cli.options import Values
from ccfind.cli.output import require_any
from ccfind.model import Cancelled, Error, Hit, Session
from ccfind.render.text import Paint, one_line, safe

FEW_ROWS = 20


def is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def has_piped_rows() -> bool:
    """Tell whether stdin is a pipe or a file, and not a terminal or /dev/null."""
    mode = os.fstat(0).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def sessions_named(app: App, given: Sequence[str], provisional: bool = False) -> Iterator[Session]:
    return (app.history.session(name, provisional=provisional) for name, _ in _names(given))


def names_given(given: Sequence[str]) -> list[str]:
    """Return the session names in the arguments or on stdin, without looking the sessions up."""
    return [name for name, _ in _names(given)]


def session_named(app: App, name: str | None, command: str) -> Session:
    """Return the session that the user named, for a command that takes exactly one."""
    return message_named(app, name, command)[0]


def message_named(app: App, name: str | None, command: str) -> tuple[Session, int | None]:
    """Return the one session that the user named, and a message's index if the piped row has one."""
    (first, index), *others = _names([name] if name else [])
    if others:
        raise Error(f"{command} takes one session, and was given {1 + len(others)}")
    return app.history.session(first), index


def is_wanted(wanted: Values) -> bool:
    """Return whether -s, -g or -q was given."""
    return any(value not in (None, False) for value in wanted.values())


def session_wanted(app: App, filters: Values, words: str | None, pattern: str | None, quick: bool) -> Session:
    if words is not None and pattern is not None:
        raise click.UsageError("Give -s or -g, not both.")
    filters = filters | {"last": 1} if quick else filters
    results: Sequence[Session | Hit]
    if quick and not (words or pattern) and filters.get("automated") is None:
        results = _newest_typed(app, filters)
    elif pattern is None:
        results = app.history.sessions(words or "", full=False, **filters)
    else:
        results = app.history.grep(pattern, full=False, lost=False, **filters)
    sought = words or pattern
    if sought and not quick and (guesses := _guesses(app, sought, filters, results)):
        found = guesses[_from_menu(app, guesses, f"No session has {one_line(sought)!r}. The closest are:")]
    else:
        require_any(app, results, sought=sought)
        place = _from_menu(app, results, f"{len(results)} sessions match") if len(results) > 1 else 0
        found = results[place]
    return found.session if isinstance(found, Hit) else found


def _newest_typed(app: App, filters: Values) -> list[Session]:
    """Return the newest session that is not automated, if there is one."""
    if not app.history.finder.hosts():
        filters = filters | {"automated": False}
        return app.history.sessions(full=False, **filters)
    for limit in (FEW_ROWS, None):  # an older host would refuse --no-automated
        filters = filters | {"last": limit}
        found = app.history.sessions(full=False, **filters)
        typed = [session for session in found if not session.automated]
        if typed or len(found) < FEW_ROWS:
            break
    return typed[:1]


def _guesses(app: App, sought: str, filters: Values, results: Sequence[Session | Hit]) -> list[Session | Hit]:
    """Return sessions to offer when none matches exactly: similar names, then ranked hits.

    There are none without a terminal to ask on.
    """
    from ccfind.picker import fzf, menu
    from ccfind.search.names import has_words

    first = results[0] if results else None
    is_exact = has_words(first, sought) if isinstance(first, Session) else bool(first)
    if is_exact or not fzf.terminal_size():
        return []
    few: Values = filters | {"last": menu.MOST_CHOICES}
    hits: list[Hit] = []
    with suppress(Error):  # the text need not be a query
        hits = app.history.search(sought, full=False, lost=False, **few)
    near = results[: menu.MOST_CHOICES // 2 if hits else None]
    return [*near, *(hit for hit in hits if hit.session not in near)]


def _from_menu(app: App, results: Sequence[Session | Hit], question: str) -> int:
    from ccfind.cli.columns import columns
    from ccfind.picker import fzf, menu

    if not fzf.terminal_size():
        app.note(f"{len(results)} sessions match and there is no terminal to ask on; this is the newest")
        return 0
    top = results[: menu.MOST_CHOICES]
    rows = columns(app, menu.cells(), Paint(app.allows_colour)).texts(top)
    note = f"{len(results) - len(top)} more not shown" if len(results) > len(top) else ""
    return menu.choose(question, list(rows), app.allows_colour, note)


def _names(given: Sequence[str]) -> list[tuple[str, int | None]]:
    """Return each session name given, with its message index if any.

    With `-`, or with no argument and a pipe, each line of stdin is a name.
    """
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
