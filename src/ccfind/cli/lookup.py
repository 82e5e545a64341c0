"""Turning what the user gave for SESSION into sessions."""

import sys
from collections.abc import Iterator, Sequence

import click

from ccfind.cli.app import App
from ccfind.model import Cancelled, Session, Trouble
from ccfind.render.text import one_line, safe

MOST_SHOWN = 5


def is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def sessions_named(app: App, given: Sequence[str], provisional: bool = False) -> Iterator[Session]:
    """With `-`, or with nothing given and a pipe, each line of stdin names one."""
    if not given and not is_piped():
        raise click.UsageError("Name a session, or pipe in rows from `ccfind list`.")
    texts = [line for text in given or ["-"] for line in (_stdin() if text == "-" else text).split("\n")]
    if not (names := [name for text in texts if (name := _name_in(text))]):
        raise Cancelled
    return (find_session(app, name, provisional) for name in names)


def find_session(app: App, name: str, provisional: bool = False) -> Session:
    found = app.library.find(name, provisional)
    if len(found) == 1:
        return found[0]
    if not found:
        where = " in this workspace (--all looks everywhere)" if app.library.scope.workspace else ""
        raise Trouble(f"no session has the key or id {name[:80]!r}{where}")
    choices = "".join(f"\n  {s.key}  {s.agent}  {one_line(s.title)[:60]}" for s in found[:MOST_SHOWN])
    raise Trouble(f"{name!r} is ambiguous: {len(found)} sessions start so, such as{choices}")


def _stdin() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if sys.stdin else ""


def _name_in(line: str) -> str:
    if line.lstrip().startswith("{"):
        import json

        try:
            row = json.loads(line)
            return str(row.get("key") or row["id"])
        except (ValueError, KeyError, RecursionError):
            raise Trouble(f"this JSON names no session: {line[:80]}") from None
    return safe(line).strip().partition("\t")[0].strip()
