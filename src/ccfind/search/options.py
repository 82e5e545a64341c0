"""The filters as a caller gives them: named as the options are, and taking what those take."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from ccfind.agents import TABLE
from ccfind.index import Lane
from ccfind.model import Error, Identity, Session
from ccfind.search.filters import Filters
from ccfind.search.workspace import current_workspace, spellings_of

if TYPE_CHECKING:
    from datetime import date

    from ccfind.search.pattern import Pattern

Names = str | Iterable[str] | None  # "a,b" or ["a", "b"]
PARTS = [lane.name.lower() for lane in Lane]
ORDERS = ("updated", "created", "active")


class Options(TypedDict, total=False):
    """The filters that `History` takes. A value of None is the same as no filter."""

    since: "str | int | date | None"  # a number is Unix ms
    until: "str | int | date | None"
    by: str | None
    last: int | None
    limit: int | None  # another name for `last`
    agent: Names
    branch: str | None
    workspace: str | os.PathLike[str] | None
    here: bool
    file: str | os.PathLike[str] | None
    changed: str | os.PathLike[str] | None
    exclude: str | Session | Iterable[str | Session] | None
    model: str | None
    automated: bool | None
    thread: str | Session | None
    spec: str | None
    tag: str | Iterable[str] | None
    pinned: bool
    hidden: bool
    only: Names  # keys
    lost: bool


class GrepOptions(NamedTuple):
    """The arguments of `History.grep` that are no filters."""

    regex: bool
    ignore_case: bool
    case_sensitive: bool
    word: bool
    parts: Names
    full: bool

    def compile(self, pattern: str) -> "Pattern":
        from ccfind.search.pattern import Pattern

        is_decided = self.ignore_case or self.case_sensitive
        return Pattern(pattern, self.regex, self.ignore_case if is_decided else None, self.word)


class SearchOptions(NamedTuple):
    """The arguments of `History.search` that are no filters."""

    all_words: bool
    semantic: bool | None
    parts: Names
    full: bool
    wait: bool
    rough: bool


def filters_of(given: Options, find: Callable[[str], Session], lost: bool | None = False) -> Filters:
    """Check a caller's filters and convert them. `find` gives the session that has a key or id."""
    for name, value in given.items():
        if name not in Options.__annotations__:
            raise Error(f"{name!r} is not a filter; use one of {', '.join(Options.__annotations__)}")
        if value == "":  # an unset variable in a script must not select every session
            raise Error(f"invalid value for '--{name}': it is empty")
    last = given.get("last") if given.get("limit") is None else given["limit"]
    if last is not None and not (isinstance(last, int) and last >= 0):
        raise Error(f"the limit {last!r} is not a count")
    workspaces = _workspaces(given)
    branch, file, changed = given.get("branch"), given.get("file"), given.get("changed")
    model, thread = given.get("model"), given.get("thread")
    tags = _texts(given.get("tag"))
    if "" in tags:
        raise Error("invalid value for '--tag': it is empty")
    keys = {key for text in _texts(given.get("only")) for key in text.split(",")}
    return Filters(
        since=_ms(given.get("since")),
        until=_ms(given.get("until"), end_of_day=True),
        by=names_in(given.get("by") or "updated", ORDERS)[0],
        agents=set(names_in(given.get("agent"), TABLE)) or None,
        branches=(branch,) if branch else (),
        workspaces=workspaces,
        here=workspaces[-1] if given.get("here") else (),
        files=(os.fspath(file),) if file else (),
        changed=(os.fspath(changed),) if changed else (),
        excluded=tuple(_excluded(given.get("exclude") or (), find)),
        models=(model,) if model else (),
        automated=given.get("automated"),
        thread=_session(thread, find).key if thread else None,
        spec=given.get("spec"),
        keys=keys or None,
        tags=tags,
        pinned=bool(given.get("pinned")),
        hidden=None if keys and not given.get("hidden") else bool(given.get("hidden")),
        lost=lost if given.get("lost") is None else given["lost"],
        last=last,
    )


def lanes_of(parts: Names) -> set[Lane]:
    return {Lane[name.upper()] for name in names_in(parts, PARTS) or PARTS}


def names_in(given: Names, known: Collection[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else given or ()
    names = [name.strip().lower() for text in texts for name in text.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise Error(f"{unknown[0]!r} is not one of {', '.join(known)}")
    return names


def _texts(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _excluded(
    given: str | Session | Iterable[str | Session], find: Callable[[str], Session]
) -> Iterator[Identity]:
    for name in [given] if isinstance(given, str | Session) else given:
        if name == "current":
            variables = ((agent, listing.session_variable) for agent, listing in TABLE.items())
            yield from (
                (agent, id) for agent, variable in variables if (id := os.environ.get(variable or ""))
            )
        else:
            session = _session(name, find)
            yield session.agent, session.id


def _session(name: str | Session, find: Callable[[str], Session]) -> Session:
    """Return the session that a key, an id or a row names."""
    return name if isinstance(name, Session) else find(name.partition("\t")[0].strip())


def _ms(time: "str | int | date | None", end_of_day: bool = False) -> int | None:
    if time is None or isinstance(time, int):
        return time
    from ccfind.search.times import parse_time

    try:
        return parse_time(str(time), end_of_day)
    except ValueError as error:
        raise Error(str(error)) from None


def _workspaces(given: Options) -> tuple[list[str], ...]:
    folder = given.get("workspace")
    if not (folder or given.get("here")):
        return ()
    named = [spellings_of(os.fspath(folder))] if folder else []
    return (*named, current_workspace()) if given.get("here") else (*named,)
