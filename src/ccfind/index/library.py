"""Every session there is, true to the stores as of now, whatever state the index is in."""

import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from ccfind.index import cache, updates
from ccfind.index.blocks import Block, Damaged, Lane, assemble, messages_in
from ccfind.index.catalog import KEY, NUMBER, ROOT, TEXT, Catalog, Row, Stage
from ccfind.index.keys import digest_of
from ccfind.index.ledger import Identity, Ledger, Scope
from ccfind.index.texts import Texts
from ccfind.model import Error, Launch, Message, Session
from ccfind.reading.files import Problem, reason_for
from ccfind.reading.scan import Source
from ccfind.stores.local import Survey, places

if TYPE_CHECKING:
    from ccfind.index.intake import Intake
    from ccfind.index.jobs import Probe

T = TypeVar("T")
NEWNESS = attrgetter("updated_ms", "key")
FIRST_PART = 100
# Overwritten bytes can come back as text that is not UTF-8.
DAMAGE = (Damaged, sqlite3.Error, UnicodeDecodeError)


class Library:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.catalog = Catalog(scope.folder)
        try:
            self.ledger = Ledger(scope, self.catalog)
        except DAMAGE as error:
            self._start_anew(error)

    @property
    def texts(self) -> Texts:
        return self.ledger.snapshot.texts

    @property
    def failures(self) -> dict[Identity, Problem]:
        return self.ledger.failures

    def close(self) -> None:
        self.catalog.database.close()

    def is_current(self) -> bool:
        """Whether the stores and the index are still as this library found them."""
        stores = [place for place in places(self.scope.machine, self.scope.settings) if place.is_readable()]
        found = self.ledger.survey.sources
        return self.hold() and self.healing(lambda: Survey(stores, self.catalog.recall).sources == found)

    def hold(self) -> bool:
        """Take up reading again after `release`; False if the index has changed meanwhile."""
        try:
            return self.catalog.hold() == self.ledger.snapshot.version
        except DAMAGE:
            return False

    def release(self) -> None:
        """Call before a long wait: while a snapshot is held, the index's log can only grow."""
        self.catalog.release()

    def healing(self, question: Callable[[], T]) -> T:
        """The answer to a question, asked again of a new index if this one turns out to be damaged."""
        try:
            return question()
        except DAMAGE as error:
            self._start_anew(error)
            return question()

    def has_backlog(self) -> bool:
        """Whether a builder would have something to do."""
        if self.catalog.fault:
            return False
        unread = self.ledger.stale.keys() - self.failures.keys()
        return bool(unread) or self.healing(lambda: self.ledger.is_untidy())

    def sessions(self, provisional: bool = False, keys: Collection[str] | None = None) -> list[Session]:
        """All, newest first; a `provisional` one may have the wrong title.

        Or those with the `keys` that a `scan` and the index gave: that reads nothing more, so the snapshot
        which gave them still holds.
        """

        def read() -> list[Session]:
            if keys is None:
                updates.catch_up(self.ledger, self.ledger.stale, provisional)
            return self.ledger.shown(self.ledger.snapshot.sessions(keys))

        return sorted(self.healing(read), key=NEWNESS, reverse=True)

    def sessions_as_known(self) -> Iterator[list[Session]]:
        """The provisional list, less lost sessions, in parts: on a first run the newest need not wait."""
        stale, early = self.ledger.stale, []
        if len(stale) > 3 * FIRST_PART:
            newest = sorted(stale, key=lambda who: stale[who].modified_ms, reverse=True)
            # No message is later than its file, so none of the rest can belong above these.
            horizon = stale[newest[FIRST_PART]].modified_ms
            self.healing(lambda: updates.catch_up(self.ledger, newest[:FIRST_PART], provisional=True))
            known = self.ledger.shown(self.healing(lambda: self.ledger.snapshot.sessions()))
            early = [session for session in known if session.updated_ms > horizon and not session.lost]
            yield from filter(None, [sorted(early, key=NEWNESS, reverse=True)])
        shown = {session.key for session in early}
        yield from filter(None, [[s for s in self.sessions(True) if not (s.lost or s.key in shown)]])

    def find(self, name: str, provisional: bool = False) -> list[Session]:
        """The sessions with this key or id, or else those whose key or id starts with it."""

        def read() -> list[Session]:
            ledger = self.ledger
            named = (
                who for who in ledger.stale if who[1].startswith(name) or digest_of(*who).startswith(name)
            )
            updates.catch_up(ledger, named, provisional)
            if not provisional:
                updates.fetch_labels(ledger, self.catalog.keys_starting(name))
            return ledger.shown(ledger.snapshot.sessions(self.catalog.keys_starting(name)))

        found = self.healing(read)
        return [session for session in found if name in (session.key, session.id)] or found

    def scan(
        self,
        probe: "Probe[T]",
        wanted: Callable[[Session], bool],
        only: Session | None = None,
        literals: Sequence[str] = (),
    ) -> dict[str, T]:
        """What a probe finds, by key, in the stores of the wanted sessions whose text is not indexed.

        `literals` are texts without which, in some case, the probe finds nothing.
        """
        ledger = self.ledger
        findings: dict[Identity, T] = {}
        seen: set[Identity] = set()

        def wanted_of(identities: Iterable[Identity]) -> dict[Identity, str]:
            sessions = ledger.shown(ledger.snapshot.sessions_of(identities))
            return {(session.agent, session.id): session.key for session in sessions if wanted(session)}

        # Each write brings a new snapshot, in which another process may have changed further sessions.
        while (
            unseen := (ledger.stale.keys() & [(only.agent, only.id)] if only else ledger.stale.keys()) - seen
        ):
            seen |= unseen
            updates.store_small_changes(ledger, sorted(unseen))
            stale = sorted(unseen & ledger.stale.keys())
            known = {who for who in stale if ledger.stage_of(who) == Stage.SUMMARISED}
            unwanted = known - wanted_of(known).keys()
            findings |= updates.summarise(
                ledger, [who for who in stale if who not in unwanted], probe, literals
            )
        return {key: findings[who] for who, key in wanted_of(findings).items()}

    def text_of(self, session: Session) -> int | None:
        """The number of its text in the index, unless that is behind the store."""
        who = (session.agent, session.id)
        is_behind = who in self.ledger.stale and who not in self.failures
        return None if is_behind else self._row(session)[TEXT] or None

    def keys_behind(self) -> set[str]:
        """Of the sessions whose indexed text, if they have any, is not to be believed."""
        rows = map(self.ledger.snapshot.row, self.ledger.stale.keys() - self.failures.keys())
        return {row[KEY] for row in rows if row and row[TEXT]}

    def blocks(self, session: Session, lanes: Collection[Lane] = tuple(Lane)) -> Iterator[Block]:
        if text := self.text_of(session):
            return (block for lane in sorted(lanes) for block in self.texts.lane(text, lane))
        return (block for block in self._from_store(session, lambda i: i.blocks()) if block.lane in lanes)

    def messages(self, session: Session, start: int = 0) -> Iterator[tuple[int, Message]]:
        """Numbered, from `start` on."""
        try:
            if text := self.text_of(session):
                lanes = [self.texts.lane(text, lane, start) for lane in Lane]
                for index, message in messages_in(lanes, start):
                    yield index, message
                    start = index + 1
                return
        except DAMAGE as error:
            self._start_anew(error)
        entries = self._from_store(session, lambda intake: intake.entries())
        yield from assemble((entry, text) for _, entry, text in entries if entry[1] >= start)

    def last_prompts(self, session: Session, count: int | None) -> list[tuple[int, Message]]:
        def read() -> list[tuple[int, Message]]:
            if text := self.text_of(session):
                blocks = self.texts.lane(text, Lane.PROMPTS, backwards=True)
            else:
                blocks = reversed(deque(self.blocks(session, [Lane.PROMPTS]), count and count + 1))
            newest_first = (pair for block in blocks for pair in reversed(list(messages_in([[block]]))))
            return list(islice((pair for pair in newest_first if pair[1].kind == "prompt"), count))[::-1]

        return self.healing(read)

    def launch(self, session: Session) -> Launch:
        return Launch(**self.healing(lambda: self.catalog.launch(self._row(session)[NUMBER])))

    def is_remote(self, session: Session) -> bool:
        """Whether its folder is on another machine."""
        return session.key in self.healing(lambda: self.ledger.snapshot.remote_keys)

    def files(self, session: Session) -> dict[str, bool]:
        """The files that its tools touched, and whether they changed each."""
        lines = self.healing(lambda: self.catalog.files(self._row(session)[NUMBER])).split("\n")
        return {line[1:]: line[0] == "w" for line in lines if line}

    def with_file_named(self, name: str, sessions: Iterable[Session]) -> list[Session]:
        """Those that touched a file whose path ends in `name`."""
        numbers = self.catalog.numbers_with_file(name)
        return [session for session in sessions if self._row(session)[NUMBER] in numbers]

    def root(self, session: Session) -> str:
        return str(self._row(session)[ROOT])

    def source(self, session: Session) -> Source | None:
        """None while its store cannot be read."""
        return self.ledger.survey.sources.get(session.agent, {}).get(session.id)

    def _row(self, session: Session) -> Row:
        who = (session.agent, session.id)
        if row := self.ledger.snapshot.row(who):
            return row
        updates.catch_up(self.ledger, [who], provisional=False)  # the index was started anew
        if row := self.ledger.snapshot.row(who):
            return row
        raise Error(f"session {session.key} has just been deleted")

    def _start_anew(self, error: Exception) -> None:
        self.close()
        if cache.is_refusal(error):
            self.catalog = Catalog(self.scope.folder, refusal=error)
        else:
            cache.discard(self.scope.folder)
            self.catalog = Catalog(self.scope.folder)
        self.ledger = Ledger(self.scope, self.catalog)

    def _from_store(self, session: Session, read: "Callable[[Intake], Iterator[T]]") -> Iterator[T]:
        from ccfind.index.intake import Intake

        if source := self.source(session):
            try:
                yield from read(Intake(session.agent, source))
            except OSError as error:
                raise Error(f"cannot read {source.path}: {reason_for(error)}") from error
