"""Every session there is, true to the stores as of now, whatever state the index is in."""

import sqlite3
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from ccfind.agents.files import Problem, reason_for
from ccfind.agents.scan import Source
from ccfind.index import cache
from ccfind.index.blocks import Block, Damaged, Lane, assemble, messages_in
from ccfind.index.catalog import (
    AGENT,
    DIGEST,
    DIGEST_LENGTH,
    LISTED,
    NUMBER,
    ROOT,
    TEXT,
    Catalog,
    Row,
    Stage,
    digest_of,
)
from ccfind.index.ledger import Identity, Ledger, Scope
from ccfind.index.stores import Survey
from ccfind.index.texts import Texts
from ccfind.model import Message, Session, Trouble, is_within

if TYPE_CHECKING:
    from ccfind.index.jobs import Job, Probe

T = TypeVar("T")
KEY_LENGTH = 7
SMALL_CHANGE = 4 << 20  # bytes that a command indexes itself; more is left to the builder
GLANCE_COST = 100_000
# Overwritten bytes can come back as text that is not UTF-8.
DAMAGE = (Damaged, sqlite3.Error, UnicodeDecodeError)


class Library:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.failures: dict[Identity, Problem] = {}  # sources that could not be read this time
        self._all: list[Session] | None = None
        self._remote: set[int] | None = None
        self.catalog = Catalog(scope.folder)
        try:
            self._take_stock()
        except DAMAGE as error:
            self._start_anew(error)

    def close(self) -> None:
        self.catalog.database.close()

    def is_current(self) -> bool:
        """Whether the stores and the index are still as this library found them."""
        return self.hold() and self.healing(self._stores_are_unchanged)

    def hold(self) -> bool:
        """Take up reading again after `release`; False if the index has changed meanwhile."""
        try:
            return self.catalog.hold() == self.ledger.version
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

    def sessions(self, provisional: bool = False) -> list[Session]:
        """Newest first. With `provisional`, a session not yet read in full may have the wrong title."""
        self.healing(lambda: self._catch_up(self.ledger.stale, provisional))
        return self._listed()

    def find(self, name: str, provisional: bool = False) -> list[Session]:
        """The sessions with this key or id, or else those whose key or id starts with it."""
        ledger = self.ledger
        unknown = (who for who in ledger.stale if who not in ledger.rows)
        digests = {who: digest_of(*who) for who in unknown} | {
            who: r[DIGEST] for who, r in ledger.rows.items()
        }
        named = [who for who, digest in digests.items() if digest.startswith(name) or who[1].startswith(name)]
        self.healing(lambda: self._catch_up(named, provisional))
        found = self._sessions_of(who for who in named if who in self.ledger.rows)
        return [session for session in found if name in (session.key, session.id)] or found

    def scan(
        self, probe: "Probe[T]", wanted: Callable[[Session], bool], only: Session | None = None
    ) -> dict[str, T]:
        """What a probe finds, by key, in the stores of the wanted sessions whose text is not indexed."""
        ledger = self.ledger
        among = list(ledger.stale) if only is None else [(only.agent, only.id)]
        self._store_small_changes(among)
        stale = [who for who in among if who in ledger.stale]
        known = [who for who in stale if ledger.stage_of(who) == Stage.SUMMARISED]
        unwanted = set(known) - {(s.agent, s.id) for s in self._sessions_of(known) if wanted(s)}
        findings = self._summarise([who for who in stale if who not in unwanted], probe)
        return {s.key: findings[s.agent, s.id] for s in self._sessions_of(findings) if wanted(s)}

    def text_of(self, session: Session) -> int | None:
        """The number of its text in the index, unless that is behind the store."""
        who = (session.agent, session.id)
        if who in self.ledger.stale and who not in self.failures:
            return None
        return self.ledger.rows[who][TEXT] or None

    def keys_by_text(self, sessions: Iterable[Session]) -> dict[int, str]:
        return {text: session.key for session in sessions if (text := self.text_of(session))}

    def blocks(self, session: Session, lanes: Collection[Lane] = tuple(Lane)) -> Iterator[Block]:
        if text := self.text_of(session):
            return (block for lane in sorted(lanes) for block in self.texts.lane(text, lane))
        return (block for block in self._from_store(session, "blocks") if block.lane in lanes)

    def messages(self, session: Session, start: int = 0) -> Iterator[tuple[int, Message]]:
        """Numbered, from `start` on."""
        try:
            if text := self.text_of(session):
                for index, message in messages_in(
                    [self.texts.lane(text, lane, start) for lane in Lane], start
                ):
                    yield index, message
                    start = index + 1
                return
        except DAMAGE as error:
            self._start_anew(error)
            self._catch_up([(session.agent, session.id)], provisional=True)
        entries = self._from_store(session, "entries")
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

    def launch(self, session: Session) -> dict[str, Any]:
        """What the reader said about resuming it: `argv`, `hint` and `remote`."""
        return self.healing(lambda: self.catalog.launch(self._row(session)[NUMBER]))

    def is_remote(self, session: Session) -> bool:
        """Whether its folder is on another machine."""
        if self._remote is None:
            self._remote = self.healing(self.catalog.remote_numbers)
        return self._row(session)[NUMBER] in self._remote

    def files(self, session: Session) -> dict[str, bool]:
        """The files that its tools touched, and whether they changed each."""
        lines = self.healing(lambda: self.catalog.files(self._row(session)[NUMBER])).split("\n")
        return {line[1:]: line[0] == "w" for line in lines if line}

    def with_file_named(self, name: str, sessions: Iterable[Session]) -> list[Session]:
        """Those that touched a file whose path ends in `name`."""
        numbers = self.catalog.numbers_with_file(name.encode(errors="replace").decode())
        return [session for session in sessions if self._row(session)[NUMBER] in numbers]

    def root(self, session: Session) -> str:
        return str(self._row(session)[ROOT])

    def source(self, session: Session) -> Source | None:
        """None while its store cannot be read."""
        return self.ledger.survey.sources.get(session.agent, {}).get(session.id)

    def has_backlog(self) -> bool:
        """Whether a builder would have something to do."""
        if self.catalog.fault:
            return False
        return bool(self.ledger.stale.keys() - self.failures.keys()) or self.healing(self._is_untidy)

    def _stores_are_unchanged(self) -> bool:
        stores = [place for place in self.ledger.places if place.is_readable()]
        return Survey(stores, self.catalog.recall).sources == self.ledger.survey.sources

    def _is_untidy(self) -> bool:
        return self.ledger.is_untidy()

    def _row(self, session: Session) -> Row:
        who = (session.agent, session.id)
        if who not in self.ledger.rows:  # the index was started anew
            self._catch_up([who], provisional=False)
        if who not in self.ledger.rows:
            raise Trouble(f"session {session.key} has just been deleted")
        return self.ledger.rows[who]

    def _take_stock(self) -> None:
        self.ledger = Ledger(self.scope, self.catalog)
        self._sync(force=True)

    def _start_anew(self, error: Exception) -> None:
        self.close()
        if not cache.is_refusal(error):
            cache.discard(self.scope.folder)
        self.catalog = Catalog(self.scope.folder)
        if cache.is_refusal(error):
            self.catalog.database.close()
            self.catalog.database, self.catalog.refusal = cache.in_memory(), error
        self._take_stock()

    def _sync(self, force: bool = False) -> None:
        """After a write: see it, along with whatever others have written since."""
        if self.ledger.is_out_of_date:
            self.ledger.compare()
        elif not force:
            return
        self.texts = Texts(self.catalog.database)
        self._remote = self._all = None
        self._key_lengths = _longer_keys([row[DIGEST] for row in self.ledger.rows.values()])

    def _listed(self) -> list[Session]:
        if self._all is None:
            self._all = self._sessions_of(self.ledger.rows)
            self._all.sort(key=lambda session: (session.updated_ms, session.key), reverse=True)
        return self._all

    def _sessions_of(self, identities: Iterable[Identity]) -> list[Session]:
        rows, hidden, lengths = self.ledger.rows, self.ledger.hidden, self._key_lengths
        shown = (rows[who] for who in identities if who in rows and who not in hidden)
        sessions = [
            Session(row[DIGEST][: lengths.get(row[DIGEST], KEY_LENGTH)], *row[AGENT:])
            for row in shown
            if row[LISTED]
        ]
        workspace = self.scope.workspace
        return (
            [session for session in sessions if is_within(session.cwd, workspace)] if workspace else sessions
        )

    def _catch_up(self, identities: Collection[Identity], provisional: bool) -> None:
        identities = list(identities)
        self._store_small_changes(identities)
        enough = Stage.GLANCED if provisional else Stage.SUMMARISED
        ledger = self.ledger
        behind = [who for who in identities if who in ledger.stale and ledger.stage_of(who) < enough]
        self._summarise(behind, hasty=provisional)

    def _store_small_changes(self, identities: Iterable[Identity]) -> None:
        ledger = self.ledger
        untried = [who for who in identities if who in ledger.stale and who not in ledger.tried]
        if not untried or self.catalog.refusal:
            return
        from ccfind.index.jobs import OPENING_COST

        ledger.tried.update(untried)
        jobs = ledger.jobs(untried)
        for small in (jobs, [job for job in jobs if job.cost < job.source.size]):  # all, or else the appends
            if small and sum(job.cost + OPENING_COST for job in small) <= SMALL_CHANGE:
                ledger.store_now(small)
                self._sync()
                return

    def _summarise(
        self, stale: Sequence[Identity], probe: "Probe[T] | None" = None, hasty: bool = False
    ) -> dict[Identity, T]:
        stale = [who for who in stale if who not in self.failures]
        if not stale:
            return {}
        from ccfind.index import jobs

        def glance(job: "Job") -> "Job":
            is_worth_it = hasty and job.cost == job.source.size and job.cost > jobs.OPENING_COST
            return job._replace(hasty=True, cursor=None, cost=GLANCE_COST) if is_worth_it else job

        def save(outcomes: list[jobs.Outcome]) -> None:
            for summary, continued, glanced, *_ in outcomes:
                if summary:
                    stage = Stage.GLANCED if glanced else Stage.SUMMARISED
                    self.catalog.save(jobs.confined(summary, self.scope.workspace), stage, None, continued)

        ledger, findings = self.ledger, {}
        todo = sorted(map(glance, ledger.jobs(stale)), key=lambda job: -job.cost)
        self.catalog.release()
        ledger.is_out_of_date = True
        try:
            for batch, outcomes in jobs.in_parallel(partial(jobs.summarise, probe), jobs.in_batches(todo)):
                self.catalog.write(partial(save, outcomes))
                for job, outcome in zip(batch, outcomes, strict=True):
                    if outcome.failure:
                        self.failures[job.agent, job.source.id] = Problem(job.source.path, outcome.failure)
                    else:
                        findings[job.agent, job.source.id] = outcome.finding
            self.catalog.write(partial(self.catalog.pass_on_labels, [job.source.path for job in todo]))
        finally:
            self._sync()
        return findings

    def _from_store(self, session: Session, what: str) -> Iterator[Any]:
        from ccfind.index.intake import Intake

        if source := self.source(session):
            try:
                yield from getattr(Intake(session.agent, source), what)()
            except OSError as error:
                raise Trouble(f"cannot read {source.path}: {reason_for(error)}") from error


def _longer_keys(digests: list[str]) -> dict[str, int]:
    """How much of each digest it takes to tell it from the rest, where that is more than usual."""
    lengths: dict[str, int] = {}
    for length in range(KEY_LENGTH, DIGEST_LENGTH):
        starts = [digest[:length] for digest in digests]
        if len(set(starts)) == len(starts):
            break
        counts = Counter(starts)
        digests = [digest for digest in digests if counts[digest[:length]] > 1]
        lengths |= dict.fromkeys(digests, length + 1)
    return lengths
