"""What a reader supplies. Indexing, searching and layout are shared."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NamedTuple

from ccfind.model import DAY_MS, Message, Session, is_within
from ccfind.reading import diverged
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile, Problem, reason_for, without_verbatim_prefix
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import as_subagent
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox

MARKER = r"(?si)<([a-z]+[-_][\w-]{1,40})(?:[\s>].*</\1|[^<>]*/)>"  # no tag of HTML has a dash


class Retention(NamedTuple):
    """How long an agent keeps a transcript before it deletes it."""

    days: float
    setting: str  # what to change, and where
    from_last_message: bool = False  # otherwise the file's mtime counts
    desktop: "Retention | None" = None  # another, never shorter, for the sessions of its desktop app
    is_default: bool = False  # none of the agent's settings files names a period

    def expires_ms(self, session: Session, modified_ms: int) -> float:
        """Return when the agent may delete a session whose file has this mtime."""
        return (session.updated_ms if self.from_last_message else modified_ms) + self.days * DAY_MS


class Holdings(NamedTuple):
    """The files of one session. A folder stands for all that is in it, and what is missing is passed over."""

    own: Iterable[str]
    shared: Iterable[str] = ()  # it needs them and so do others; never an index, nor an input history
    excerpts: Mapping[str, str] = {}  # its part of such a file: for reading it, and never put back
    passing: Iterable[str] = ()  # folders of snapshots, each of which makes the one before worthless
    caveat: str | None = None  # what putting the files back does not achieve


class Running(NamedTuple):
    pid: int | None = None
    tmux_pane: str | None = None

    @property
    def as_process(self) -> str:
        return f", as process {self.pid}" if self.pid else ""


Lookup = Callable[[str], Running | None]


class Agent(ABC):
    tools: Toolbox
    fork_flags: Sequence[str] = ()
    fork_advice = ""  # how else to get a copy
    yolo_flags: Sequence[str] = ()
    resumes_by_id = True  # otherwise its command names no session, and may end in a flag
    resumes_anywhere = False  # does it find a session when started in another folder?
    # One that does may still go back to the folder that it recorded, unless this flag names another.
    folder_flag: str | None = None
    keeps_folder = False  # True if the agent has no such flag
    appends = False  # can `read` go on from an earlier Reading, once the files it follows have grown?
    # The variable that selects a store, and the folder in the home that is used without it.
    profile: tuple[str, str] | None = None

    @abstractmethod
    def sources(self, scan: Scan) -> Iterator[Source]:
        """The possible sessions below `scan.root`. Every command runs this: stat, and remember the rest."""

    @abstractmethod
    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        """The conversation in order, and facts about it as they are learnt."""

    @abstractmethod
    def resume(self, source: Source, facts: Facts) -> list[str]:
        """The argv that reopens a session, to be run in its folder."""

    def find(self, scan: Scan) -> list[Source]:
        """List the sources of a store, so that a bad store costs that store only."""
        found: list[Source] = []
        try:
            found.extend(self.sources(scan))
        except Exception as error:
            scan.problems.append(Problem(scan.root, _explain(error)))
            scan.unreadable.append(scan.root)
        return [source for source in found if source.path.isascii() or _is_text(source.path, scan)]

    def best(self, rivals: Sequence[Source], scans: Mapping[str, Scan]) -> Source:
        """Make one session of the sources with one id. `scans` holds the scan of each root.

        The copy with the latest message leads, whatever the mtimes say. Any that went another way joins it.
        """
        rivals = [copy for rival in rivals for copy in diverged.separate(rival)]
        top = max((source.rank, not source.orphan) for source in rivals)
        copies = [source for source in rivals if (source.rank, not source.orphan) == top]
        if len({source.stamp for source in copies}) == 1:  # one file, reached through a link
            return copies[0]

        def progress(copy: Source) -> tuple[int, int, int]:
            scan, name = scans[copy.root], f"{copy.path}#last {copy.id}"
            last_ms = scan.remember(name, partial(self._last_ms, copy), copy.stamp)
            return last_ms or 0, copy.size, copy.modified_ms

        def adds_nothing(copy: Source, main: Source) -> bool:
            compare = partial(diverged.is_start_of, copy.path, main.path)
            name, stamps = f"{copy.path}#start {copy.id}", f"{copy.stamp} {main.stamp}"
            return copy.stamp == main.stamp or bool(scans[copy.root].remember(name, compare, stamps))

        chosen: list[Source] = []
        for copy in sorted(copies, key=progress, reverse=True):
            if not any(adds_nothing(copy, earlier) for earlier in chosen):
                chosen.append(copy)
        return diverged.join(chosen[0], chosen[1:] if chosen[0].rank >= 0 else [])

    def _last_ms(self, source: Source) -> int:
        last_ms = updated_ms = 0
        for event in self.events(source, Reading(ends_only=self.appends)):
            if isinstance(event, Message) and event.kind != "command":
                last_ms = max(last_ms, event.timestamp_ms or 0)
            elif isinstance(event, Facts):
                updated_ms = event.updated_ms or updated_ms
        return last_ms or updated_ms

    def events(self, source: Source, reading: Reading, summaries: bool = False) -> Iterator[Event]:
        """Run `read` so that a bad file costs that file only. An OSError means: try again later."""
        if source.others and not reading.ends_only:
            return self._events_of_copies(source, reading, summaries)
        return self._own_events(source, reading, summaries)

    def reader_of_copy(self, source: Source, copy: Source) -> "Agent":
        """Return the reader of one of `source.others`."""
        return import_module(copy.reader).AGENT if copy.reader else self

    def _events_of_copies(self, source: Source, reading: Reading, summaries: bool) -> Iterator[Event]:
        """Yield the source's own events, and then the messages that only its other copies have."""
        if reading.continued:
            raise StartOver
        seen: set[int] = set()
        for event in self._own_events(source, reading, summaries):
            if isinstance(event, Message):
                seen.add(diverged.fingerprint(event))
            yield event
        reading.marks.clear()  # this pass cannot be continued
        for copy in source.others:
            events = self.reader_of_copy(source, copy).events(copy, Reading())
            heading = f"What follows is only in another copy of this session, {copy.path}"
            yield from diverged.unseen_events(events, seen, heading)

    def _own_events(self, source: Source, reading: Reading, summaries: bool) -> Iterator[Event]:
        try:
            events = self.read(source, reading)
            for event in _orphaned(events) if source.orphan else events:
                if isinstance(event, Message):
                    if not event.tool_calls and (not event.text or event.text.isspace()):
                        continue
                    if event.kind == "summary" and not summaries:
                        continue
                    if event.kind == "prompt" and (marker := re.match(MARKER, event.text)):
                        reading.skip(source.path, f"unknown marker <{marker[1]}>, shown as typed")
                    if reading.ends_only:
                        reading.notice(event)
                        reading.opened |= source.orphan  # it has no prompt to wait for
                elif isinstance(event, Facts):
                    if event.cwd:
                        event = event._replace(cwd=without_verbatim_prefix(event.cwd))
                    if event.parent == source.id:  # as a subagent that stands for its session says
                        event = event._replace(parent=None)
                yield event
        except (OSError, StartOver):
            raise
        except Exception as error:
            reading.skip(source.path, _explain(error))
            reading.marks.clear()  # this pass cannot be continued

    def summary(self, source: Source) -> str:
        """A session's last summary and the last recap since, which `events` leaves out as repeats."""
        whole = recap = ""
        with suppress(Exception):  # `events` tells of a bad file
            for event in self.read(source, Reading()):
                if isinstance(event, Message) and event.kind == "summary" and event.text:
                    whole, recap = (event.text, "") if event.role == "system" else (whole, event.text)
        return f"{whole}\n\n{recap}".strip()

    def fork(self, resume: list[str], root: str | None) -> list[str] | None:
        """The argv that continues in a copy, if the agent can."""
        return [*resume, *self.fork_flags] if self.fork_flags else None

    def holdings(self, source: Source) -> Holdings | None:
        """Return a session's files to keep, or None if it is in a database: then only its text is kept."""
        return None

    def has_subagents_left(self, source: Source) -> bool:
        """Return whether a lost session still has subagents, which the next clean-up would take too."""
        return source.orphan

    def stores(self, scan: Scan) -> list[str]:
        """Return `scan.root`, and any folder that the settings there send sessions to."""
        return [scan.root]

    def renew(self, source: Source, retention: Retention | None, updated_ms: int) -> str | None:
        """Save files that are about to be restored from the next clean-up, or say how the person can.

        They have a fresh mtime already.
        """
        return None

    def store_for(self, folder: str) -> str:
        """The root to read when the user names `folder`: no file above a root is ever opened."""
        return folder

    def is_store(self, root: str) -> bool:
        """Return whether `root` is a store, and not just a folder in which the agent never kept a session."""
        return True

    def may_hold(self, source: Source, words: Sequence[bytes]) -> bool:
        """Return whether a session may contain all the words, judging by its raw bytes: see `sieve`."""
        return True

    def may_label(self, source: Source) -> bool:
        """Return whether reading a session could give a title to another session: see `Facts.labels`."""
        return False

    def may_be_in(self, source: Source, folder: str) -> bool:
        """Return whether a session may be in or below `folder`, judging by the store's layout alone."""
        cwd = self.listed_cwd(source)
        return not cwd or is_within(cwd, [folder])

    def listed_cwd(self, source: Source) -> str | None:
        """Return a session's folder, if listing the store has revealed it."""
        return None

    def environment(self, root: str) -> dict[str, str]:
        """The variables that make the agent use the store at `root`."""
        if self.profile is None:
            return {}
        variable, default = self.profile
        usual = os.path.realpath(os.path.join(os.path.expanduser("~"), default))
        return {} if (os.path.realpath(root) + os.sep).startswith(usual + os.sep) else {variable: root}

    def retention(self, root: str) -> Retention | None:
        """Return the store's retention, or None if nothing is deleted or the settings lie outside `root`."""
        return None

    def project_retention(self, root: str, folder: str) -> Retention | None:
        """Return the retention for sessions in `folder`, whose own settings may override the store's."""
        return self.retention(root)

    def running(self, root: str) -> Lookup:
        """A function that tells from a session's id whether it is open right now."""
        return lambda id: None


def _orphaned(events: Iterable[Event]) -> Iterator[Event]:
    yield Facts(lost=True)
    for event in events:
        if isinstance(event, Facts):
            yield event
        else:
            yield from as_subagent([event])


def _explain(error: Exception) -> str:
    if isinstance(error, BadFile | OSError):
        return reason_for(error)
    return f"not understood ({type(error).__name__}: {error})"


def _is_text(path: str, scan: Scan) -> bool:
    try:
        path.encode()
    except UnicodeEncodeError:
        scan.problems.append(Problem(path.encode(errors="replace").decode(), "name is not valid UTF-8"))
        return False
    return True
