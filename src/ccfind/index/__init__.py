"""The index's public interface. Only the methods under "Writing" change it; the others read.

A store is an agent's own folder of sessions. The catalog has a row for each session, and its stored text, in
blocks, under a text id. The word index is built from that text. A session is "behind" while the index lacks
its current text. The builder is the process that brings the whole index up to date.
"""

import os
import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from ccfind.index import folders, schema
from ccfind.index.blocks import ALL, Block, Damaged, Lane, Run, assemble, messages_in
from ccfind.index.catalog import KEY, NUMBER, ROOT, STAMP, TEXT, Catalog, Outline, Row
from ccfind.index.health import Health
from ccfind.index.keys import KEY_LENGTH, digest_of
from ccfind.index.origins import Origin
from ccfind.index.schema import Part
from ccfind.index.searchable import PATIENCE_SECONDS, has_backlog, make_searchable, unsearchable
from ccfind.index.setup import Setup
from ccfind.index.sync import Sync
from ccfind.model import Error, Identity, Launch, Message, Progress, Session
from ccfind.reading.files import Problem, reason_for
from ccfind.reading.scan import Source
from ccfind.stores.local import StoreListing
from ccfind.system.private import folder_lock, is_busy, is_locked, is_refusal

if TYPE_CHECKING:
    from ccfind.index.extract import Extract
    from ccfind.index.jobs import Probe
    from ccfind.index.words.reader import Condition, Passage, Words

__all__ = [
    "ALL",
    "KEY_LENGTH",
    "Block",
    "Condition",
    "Damaged",
    "Health",
    "Index",
    "Lane",
    "Origin",
    "Outline",
    "Part",
    "Passage",
    "Probe",
    "Run",
    "Setup",
    "Words",
    "digest_of",
]

T = TypeVar("T")
BY_RECENCY = attrgetter("updated_ms", "key")
FIRST_PART = 100  # how many of the newest sessions `sync_in_parts` reads before the rest


class Index:
    """The index of all sessions, as of one listing of the stores."""

    def __init__(
        self,
        setup: Setup,
        checkpoint: Callable[[], object] = lambda: None,
        annotate: Callable[[list[Session]], list[Session]] = lambda sessions: sessions,
    ) -> None:
        """Open the index, and list the stores.

        `checkpoint` is called often during long work, and may raise to cancel that work.
        `annotate` adds to sessions what the stores do not know of them.
        """
        self.setup, self.checkpoint, self._annotate = setup, checkpoint, annotate
        self._catalog = Catalog(setup.index_folder)
        self._memory_index: Index | None = None
        self.with_repair(self._list_stores, sync=False)

    def close(self) -> None:
        self._catalog.close()

    def release(self) -> None:
        """End the read transaction.

        Call this before a long wait, since SQLite's log grows while it is open.
        """
        self._catalog.release()

    def hold(self) -> bool:
        """Start reading again after `release`. Return whether another process has written meanwhile."""
        if has_changed := self.with_repair(lambda: self._catalog.has_changed()):
            self.with_repair(lambda: self._sync.compare())
        return has_changed

    def refresh(self) -> bool:
        """List the stores again. Return whether they or the index have changed."""
        self.release()
        listing = self.with_repair(lambda: self._listing())
        is_same = (listing.sources, listing.places) == (self.stores.sources, self.stores.places)
        if is_same and not self.failures and self._catalog.is_in_place():
            return self.hold()
        if self._catalog.refusal or not self._catalog.is_in_place():
            self._replace(Catalog(self.setup.index_folder))
        self.with_repair(lambda: self._list_stores(listing))
        return True

    def with_repair(self, question: Callable[[], T], sync: bool = True) -> T:
        """Call `question` and return its result. If the index is damaged, rebuild it and call again."""
        try:
            return question()
        except (Damaged, sqlite3.Error) as error:
            self._start_anew(error, sync)
            return question()

    # Writing.

    def sync(self, provisional: bool = False) -> None:
        """Bring every session's row up to date.

        A `provisional` row is quicker, but may have the wrong title.
        """
        was_behind = bool(self._sync.behind)
        self._sync.catch_up(self._sync.behind, provisional)
        if was_behind and self._list_new_projects():
            self._sync.catch_up(self._sync.behind, provisional)

    def _list_new_projects(self) -> bool:
        """List the stores again if the sessions just read lead to new files of Aider. Return whether so."""
        if not self.stores.places:
            return False
        if set(self.setup.project_places(self._catalog.folders())).issubset(self.stores.places):
            return False
        self._list_stores()
        return True

    def sync_named(self, name: str, provisional: bool = False) -> None:
        """Bring up to date the rows of the sessions whose key or id starts with `name`."""
        named = (w for w in self._sync.behind if w[1].startswith(name) or digest_of(*w).startswith(name))
        self._sync.catch_up(named, provisional)
        if not provisional:
            self._sync.fetch_labels(self._catalog.keys_starting(name))

    def sync_around(self, session: Session, most: int | None) -> None:
        """Give a provisional row to the sessions stored beside one, or to the `most` that are nearest."""
        behind, folder = self._sync.behind, os.path.dirname(session.path)

        def distance(who: Identity) -> tuple[bool, int]:
            source = behind[who]
            return os.path.dirname(source.path) != folder, abs(source.modified_ms - session.updated_ms)

        beside = (who for who, source in behind.items() if os.path.dirname(source.path) == folder)
        self._sync.catch_up(beside if most is None else nsmallest(most, behind, distance), provisional=True)

    def expect_scan(self, probe: "Probe[Any] | None") -> None:
        """Have a `sync` run the probe of the coming `sync_and_scan`, so that no file is read twice."""
        self._sync.expect_scan(probe)

    def sync_in_parts(self, provisional: bool) -> Iterator[list[Session]]:
        """Do a `sync`, and yield the sessions in order, so that the newest need not wait for the rest."""
        behind, early = self._sync.behind, []
        if len(behind) > 3 * FIRST_PART:
            newest = sorted(behind, key=lambda who: behind[who].modified_ms, reverse=True)
            # No message is newer than its file, so no unread session can sort above those past this time.
            horizon = behind[newest[FIRST_PART]].modified_ms
            self.with_repair(lambda: self._sync.catch_up(newest[:FIRST_PART], provisional))
            early = [session for session in self.with_repair(self.sessions) if session.updated_ms > horizon]
            if not provisional:  # an untitled one may have its title in a file that is yet to be read
                for session in early:
                    self.with_repair(partial(self._sync.fetch_labels, [session.key]))
                early = self.sessions([session.key for session in early])
            yield early
        self.with_repair(lambda: self.sync(provisional))
        shown = {session.key for session in early}
        yield [session for session in self.with_repair(self.sessions) if session.key not in shown]

    def sync_and_scan(
        self, probe: "Probe[T]", wanted: Callable[[Session], bool], literals: Sequence[str] = ()
    ) -> dict[str, T]:
        """Run `probe` on each wanted session whose text is not indexed, and return the results by key.

        The same reading updates those sessions' rows. `words` covers the other sessions afterwards.

        `literals` are texts without which, in some case, the probe finds nothing.
        """
        self._sync.open_words()

        def is_wanted(session: Session) -> bool:
            return wanted(self._annotate([session])[0])

        was_behind = bool(self._sync.behind)
        found = self._sync.scan(probe, is_wanted, literals)
        if was_behind:
            probed = self._sync.unread
            self._sync.learn_folders()
            if self._list_new_projects():
                found |= self._sync.scan(probe, is_wanted, literals, probed)
        return found

    def sync_words(self, progress: Progress, wait: bool = True) -> None:
        """Make the word index cover every session. Without `wait`, do so only if little is missing."""
        if wait and self._catalog.refusal and is_busy(self._catalog.refusal):
            self._replace(Catalog(self.setup.index_folder, PATIENCE_SECONDS))
            self._list_stores(self.stores)
        try:
            make_searchable(self._sync, progress, wait)
        except (sqlite3.Error, OSError) as error:
            if not is_refusal(error):
                raise
            if wait or not is_busy(error):  # the same engine runs in memory
                self._replace(Catalog(None, refusal=error))
                self._list_stores(self.stores)
                make_searchable(self._sync, progress, wait)

    def with_words_of(self, session: Session) -> "Index":
        """Return an index whose `words` cover the session: this one if that is quick, else one in memory."""
        if self._memory_index and self._memory_index.knows(session):
            return self._memory_index
        if not self._catalog.refusal:
            self.sync_words(lambda *_: None, wait=False)
        if (text_id := self.text_id(session)) and self.words and not self._catalog.is_unindexed(text_id):
            return self
        from copy import copy

        memory_index = copy(self)
        memory_index._catalog = Catalog(None)
        memory_index._list_stores(self.stores.only((session.agent, session.id)))
        memory_index.sync_words(lambda *_: None)
        self._memory_index = memory_index
        return memory_index

    @staticmethod
    def build(
        current_setup: Callable[[], Setup],
        progress: Progress,
        anew: bool = False,
        in_background: bool = False,
    ) -> bool:
        """Bring the whole index up to date, and erase what is gone.

        With `in_background`, return False at once if another builder is running.
        """
        from ccfind.index.build import build

        folder = current_setup().index_folder
        with folder_lock(folder, wait=not in_background) as has_lock:
            if has_lock:
                if anew:
                    folders.discard(folder)
                build(current_setup, progress, reads=True, is_thorough=not in_background)
            return has_lock

    @staticmethod
    def erase_forgotten(setup: Setup, removed_stores: Collection[tuple[str, str]] = ()) -> None:
        """Remove every trace of the sessions that may no longer be read. A builder at work is waited for."""
        from ccfind.index.build import build, forget_stores

        with folder_lock(setup.index_folder, wait=True):
            if removed_stores:
                forget_stores(setup, removed_stores)
            build(lambda: setup, lambda *_: None, reads=False, is_thorough=True)
            folders.discard_others(setup.index_folder, even_in_use=True)

    # Questions about the index.

    @property
    def stores(self) -> StoreListing:
        return self._sync.listing

    @property
    def failures(self) -> dict[Identity, Problem]:
        """The sessions that could not be read this time."""
        return self._sync.failures

    @property
    def fault(self) -> str | None:
        """The reason why the index cannot be written, if any. Another process's lock does not count."""
        refusal = self._catalog.refusal
        return reason_for(refusal) if refusal and not is_busy(refusal) else None

    @property
    def words(self) -> "Words | None":
        """The word index. It is None until words are indexed and `sync_words` or `sync_and_scan` has run."""
        return self._catalog.words

    @property
    def snapshot(self) -> object:
        """A value that is replaced whenever the sessions' rows may have changed."""
        return self._catalog.snapshot

    def waiting(self) -> int:
        """Count the sessions whose current text is not in the index."""
        return len(self._sync.behind)

    def behind(self) -> Collection[Identity]:
        """Return the sessions whose current text is not in the index."""
        return self._sync.behind.keys()

    def has_backlog(self) -> bool:
        """Return whether so much is unindexed that `sync_words(wait=False)` would leave sessions out."""
        return not self.fault and has_backlog(self._sync)

    def unsearchable(self) -> str:
        """Name what `sync_words(wait=False)` leaves out, or return nothing if it leaves out nothing."""
        return unsearchable(self._sync) if self.has_backlog() else ""

    def needs_builder(self) -> bool:
        """Return whether there is enough work for a background builder, and none is running."""
        catalog = self._catalog
        has_leftovers = catalog.has("state WHERE deleted") or catalog.count("texts") > catalog.count(
            "sessions WHERE text > 0"
        )
        if self.fault:
            return False
        has_work = has_leftovers or catalog.has("texts WHERE sampled") or self.has_backlog()
        return has_work and not is_locked(self.setup.index_folder)

    def health(self) -> Health:
        return Health(self._sync)

    def identities(self) -> set[Identity] | None:
        """Return the agent and id of every session, also unread and hidden ones.

        Return None if the index cannot be written, since the set may then be incomplete.
        """
        known = {(session.agent, session.id) for session in self._catalog.sessions()}
        if self._catalog.refusal:
            return None
        return (known | self._sync.behind.keys() | self._sync.hidden) - self._sync.ignored()

    # Questions about sessions.

    def sessions(self, keys: Collection[str] | None = None) -> list[Session]:
        """Return all sessions, or those with the given keys, newest first."""
        found = self._sync.shown(self._catalog.sessions(keys))
        return self._annotate(sorted(found, key=BY_RECENCY, reverse=True))

    def without_annotations(self, session: Session) -> Session:
        """Return a session as its store has it."""
        stored = self.with_repair(lambda: self._catalog.sessions([session.key]))
        return stored[0] if stored else session

    def keys_of(self, identities: Collection[Identity]) -> list[str]:
        self._catalog.expect(len(identities))
        return [row[KEY] for row in map(self._catalog.row, identities) if row]

    def named(self, name: str) -> list[Session]:
        """Return the sessions with this key or id, or else those whose key or id starts with `name`."""
        found = self.sessions(self._catalog.keys_starting(name))
        return [session for session in found if name in (session.key, session.id)] or found

    def session_folders(self) -> list[str]:
        """Return the folders of all sessions, also of those that are not for this call."""
        return self.with_repair(lambda: self._catalog.all_folders())

    def remotes(self) -> dict[str, tuple[list[str], list[str]]]:
        """Return by key the remotes that a session's store or folder named, and those that it printed."""
        from ccfind.index.remotes import remotes_in

        return {key: remotes_in(column) for key, column in self._catalog.repositories().items()}

    def origins(self, keys: Iterable[str] = ()) -> list[Origin]:
        """Return the evidence of the sessions that may be linked to others, and of those with the keys."""
        return [o for o in self._catalog.origins(keys) if (o.agent, o.id) not in self._sync.hidden]

    def all_keys(self) -> set[str]:
        return self._catalog.all_keys()

    def outlines(self, text_ids: Iterable[int]) -> list[Outline]:
        return self._catalog.outlines(text_ids)

    def texts_named(self, name: str) -> set[int]:
        """Return the text ids of the sessions whose key or id starts with `name`."""
        sessions = self.sessions(self._catalog.keys_starting(name))
        return {text_id for session in sessions if (text_id := self.text_id(session, even_if_behind=True))}

    def size_of(self, text_id: int) -> int:
        """Return the size of a session's stored text, in bytes."""
        return self._catalog.blocks.size_of(text_id)

    def names_of(self, text_id: int) -> list[str]:
        return self._catalog.names_of(text_id)

    def texts_between(self, start_ms: int, end_ms: int) -> list[int]:
        """Return the text ids of the sessions that overlap a span of time."""
        return self._catalog.texts_between(start_ms, end_ms)

    def blocks_by_text(self, blocks: Collection[int] | None, lanes: Collection[int]) -> dict[int, list[int]]:
        return self._catalog.blocks.by_text(blocks, lanes)

    def blocks_holding(self, text_id: int, lane: int, messages: Sequence[int]) -> list[int]:
        return self._catalog.blocks.holding(text_id, lane, messages)

    def block(self, number: int) -> Block | None:
        """Return a block by its number, or None if it was replaced after its words were indexed."""
        self.checkpoint()
        return found[1] if (found := self._catalog.blocks.with_text(number)) else None

    def runs(self, text_id: int) -> list[Run]:
        """Return the shell commands in a session's stored text."""
        self.checkpoint()
        return self._catalog.blocks.runs(text_id)

    def with_file_named(self, name: str, sessions: Iterable[Session]) -> list[Session]:
        """Return the sessions that touched a file whose path ends in `name`."""
        numbers = self._catalog.numbers_with_file(name)
        return [session for session in sessions if self._row(session)[NUMBER] in numbers]

    # Questions about one session.

    def knows(self, session: Session) -> bool:
        return bool(self._catalog.row((session.agent, session.id)))

    def text_id(self, session: Session, even_if_behind: bool = False) -> int | None:
        """Return the id of a session's stored text, or None if it has none or that is out of date."""
        who = (session.agent, session.id)
        is_behind = who in self._sync.behind and who not in self.failures
        if is_behind and not even_if_behind:
            return None
        return self._row(session)[TEXT] or None

    def blocks(
        self, session: Session, lanes: Collection[int] = tuple(Lane), start: int = 0
    ) -> Iterator[Block]:
        """Yield a session's blocks in these lanes: at least those with message `start` or a later one."""
        if text_id := self.text_id(session):
            return (
                block
                for lane in sorted(lanes)
                for block in self._catalog.blocks.lane(text_id, lane, ALL[start:])
            )
        return (block for block in self._from_store(session, lambda i: i.blocks()) if block.lane in lanes)

    def messages(
        self, session: Session, start: int = 0, only: Sequence[int] = ()
    ) -> Iterator[tuple[int, Message]]:
        """Yield a session's messages with their indexes: from `start` on, or `only` these sorted indexes."""
        wanted = set(only) or ALL[start:]
        try:
            if text_id := self.text_id(session):
                lanes = [self._catalog.blocks.lane(text_id, lane, only or ALL[start:]) for lane in Lane]
                for index, message in messages_in(lanes, wanted):
                    self.checkpoint()
                    yield index, message
                    start = index + 1
                return
        except (Damaged, sqlite3.Error) as error:
            self._start_anew(error)
        entries = self._from_store(session, lambda extract: extract.entries())
        yield from assemble(
            (entry, text) for _, entry, text in entries if entry[1] >= start and entry[1] in wanted
        )

    def length(self, session: Session) -> int:
        """Count a session's messages, of every kind."""
        if text_id := self.text_id(session):
            return self._catalog.blocks.length(text_id)
        entries = self._from_store(session, lambda extract: extract.entries())
        return sum(entry[2] == "message" for _, entry, _ in entries)

    def last_prompts(self, session: Session, count: int | None) -> list[tuple[int, Message]]:
        if text_id := self.text_id(session):
            blocks = self._catalog.blocks.lane(text_id, Lane.PROMPTS, backwards=True)
        else:
            blocks = reversed(deque(self.blocks(session, [Lane.PROMPTS]), count and count + 1))
        newest_first = (pair for block in blocks for pair in reversed(list(messages_in([[block]]))))
        return list(islice((pair for pair in newest_first if pair[1].kind == "prompt"), count))[::-1]

    def launch(self, session: Session) -> Launch:
        return Launch(**self.with_repair(lambda: self._catalog.launch(self._row(session)[NUMBER])))

    def is_remote(self, session: Session) -> bool:
        """Return whether a session's folder is on another machine."""
        return session.key in self.with_repair(lambda: self._catalog.flagged("remote"))

    def is_desktop(self, session: Session) -> bool:
        """Return whether a session was started, or last continued, in its agent's desktop app."""
        return session.key in self.with_repair(lambda: self._catalog.flagged("desktop"))

    def files(self, session: Session) -> dict[str, bool]:
        """Map each file that a session's tools touched to whether they changed it."""
        lines = self.with_repair(lambda: self._catalog.files(self._row(session)[NUMBER])).split("\n")
        return {line[1:]: line[0] == "w" for line in lines if line}

    def root(self, session: Session) -> str:
        return str(self._row(session)[ROOT])

    def stamp(self, session: Session) -> str:
        """Return a value that changes whenever the session does."""
        return str(self._row(session)[STAMP])

    def source(self, session: Session) -> Source | None:
        """Return where a session is stored, or None while its store cannot be read."""
        return self.stores.sources.get(session.agent, {}).get(session.id)

    def _row(self, session: Session) -> Row:
        if row := self._catalog.row((session.agent, session.id)):
            return row
        raise Error(f"session {session.key} has just been deleted")

    def _from_store(self, session: Session, read: "Callable[[Extract], Iterator[T]]") -> Iterator[T]:
        from ccfind.index.extract import Extract

        if source := self.source(session):
            try:
                yield from read(Extract(session.agent, source))
            except OSError as error:
                raise Error(f"cannot read {source.path}: {reason_for(error)}") from error

    def _list_stores(self, listing: StoreListing | None = None) -> None:
        listing = listing or self._listing()
        self._sync, self._memory_index = Sync(self.setup, self._catalog, listing, self.checkpoint), None

    def _listing(self) -> StoreListing:
        return self.setup.list_stores(self._catalog.recall, self._catalog.folders())

    def _replace(self, catalog: Catalog) -> None:
        self._catalog.close()
        self._catalog = catalog

    def _start_anew(self, error: Exception, sync: bool = True) -> None:
        if is_refusal(error):
            self._replace(Catalog(None, refusal=error))
        elif schema.is_damage(error):
            if self._catalog.is_in_place():
                self.close()
                folders.discard(self.setup.index_folder)
            self._replace(Catalog(self.setup.index_folder))
        else:
            raise Error(f"the index in {self.setup.index_folder} cannot answer: {error}") from error
        if sync:
            self._list_stores()
            self.sync()
