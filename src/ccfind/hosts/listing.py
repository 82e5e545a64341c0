"""`list`, `grep` and `search` on several machines at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ccfind.hosts import merging, troubles, values
from ccfind.hosts.connection import Answer, HostConnection
from ccfind.hosts.pool import Pool
from ccfind.hosts.questions import SESSION, Question, question
from ccfind.model import Error, Hit, Session
from ccfind.reading.values import Json
from ccfind.search.filters import Filters
from ccfind.system.settings import LOCAL

if TYPE_CHECKING:
    from ccfind.search.query import Query

Found = TypeVar("Found", Session, Hit)
Spans = Callable[[str], Sequence[tuple[int, int]]]
Merge = Callable[[list[list[Found]]], list[Found]]  # from the answer of each machine to one list

USUAL_HITS = 50
MOST_NOTES = 3


class MergedListing(NamedTuple):
    """A question for several machines. Each method is given `here`, which puts it to this one."""

    pool: Pool
    hosts: Sequence[str]
    filters: Mapping[str, object] | None  # as options; None if no session can pass
    wanted: Filters
    afresh: bool
    waits: bool
    early: Callable[[list[Any]], object] | None

    def sessions(self, here: Callable[[], list[Session]], words: str) -> list[Session]:
        """List the sessions whose names have the words, which `here` need not heed."""

        def merge(answers: list[list[Session]]) -> list[Session]:
            found = self._by_time(answers)
            if not words.strip():
                return found
            from ccfind.search.names import named

            # Each machine falls back on near matches by itself, though another may have the very words.
            found, is_fuzzy = named(found, words)
            if is_fuzzy:
                self.pool.say_once(f"no session has {words!r}; these are fuzzy matches")
            return found

        asked = self._question("list", words, {"lost": self.wanted.lost}, ())
        return self._gather(asked, here, values.session, merge, lambda found: found)

    def grep(
        self, here: Callable[[], list[Hit]], pattern: str, spans: Spans, full: bool, how: Mapping[str, object]
    ) -> list[Hit]:
        asked = self._question("grep", pattern, how, self._hit_fields(full))
        return self._gather(asked, here, values.hit, self._by_time, lambda hit: _marked(hit, spans))

    def search(
        self,
        here: Callable[[Callable[[str], object]], list[Hit]],
        text: str,
        query: "Query",
        full: bool,
        how: Mapping[str, object],
    ) -> list[Hit]:
        def merge(answers: list[list[Hit]]) -> list[Hit]:
            return merging.by_score(answers)[: self.wanted.last or USUAL_HITS]

        fields = [*self._hit_fields(full), "score", "missing", "by_meaning"]
        # A picker lets a search wait only if its best row may be taken unseen. That may be a prompt host's.
        lingers, no_wait = not how["no-wait"], how["no-wait"] or not self.waits
        asked = self._question("search", text, {**how, "no-wait": no_wait}, fields)

        def own() -> list[Hit]:
            if self.waits or (asked, lingers) not in self.pool.own:
                notes: list[str] = []
                previous = dict(list(self.pool.own.items())[-1:])
                self.pool.own = previous | {(asked, lingers): (here(notes.append), notes)}
            hits, notes = self.pool.own[asked, lingers]
            for note in notes:
                self.pool.say_once(note)
            return hits

        return self._gather(asked, own, values.hit, merge, lambda hit: _marked(hit, query.spans), lingers)

    def _gather(
        self,
        asked: Question,
        here: Callable[[], list[Found]],
        parse: Callable[[Json, str], Found | None],
        merge: Merge[Found],
        finish: Callable[[Found], Found],
        lingers: bool = False,
    ) -> list[Found]:
        self.pool.said.clear()
        can_pass = self.filters is not None and self.wanted.last != 0
        far = [self.pool.connections[name] for name in self.hosts if name != LOCAL and can_pass]
        for connection in far:
            connection.ask(asked, self.afresh)
        own = here() if LOCAL in self.hosts else []

        def so_far() -> list[Found]:
            answers: list[list[Found]] = [own]
            for connection in far:
                answers.append(self._found(connection, asked, parse))
            merged = merge(answers)
            return [finish(found) if _session(found).host else found for found in merged[: self.wanted.last]]

        has_limit, late = self.wanted.last is not None, list[HostConnection]()
        is_prompt = partial(HostConnection.is_prompt, or_left_out=has_limit)
        while self.waits and self.early and (late := self.pool.wait(far, asked, is_prompt)):
            first = so_far()
            self.early(first)
            if first and has_limit:  # rows that came later could not be among the first N
                break
            self.pool.wait_for_one(late, asked)
        else:
            self.pool.wait(far, asked, lambda connection: self.waits or (lingers and connection.is_prompt()))
        for connection in late:
            self.pool.say_once(f"{connection.name}: {troubles.TOO_LATE}")
        self._report(far, asked)
        return so_far()

    def _found(
        self, connection: HostConnection, asked: Question, parse: Callable[[Json, str], Found | None]
    ) -> list[Found]:
        answer = _answer(connection, asked)
        if not answer:
            return []
        if answer.parsed is None:
            parsed = [parse(record, connection.name) for record in values.records(answer.printed)]
            answer.parsed = list({_session(found).key: found for found in parsed if found}.values())
            self.pool.remember(map(_session, answer.parsed))
            if not all(parsed):
                self.pool.say_once(f"{connection.name}: {troubles.left_out(parsed.count(None))}")
        lost, excluded = self.wanted.lost, self.wanted.excluded
        return [
            found
            for found, session in zip(answer.parsed, map(_session, answer.parsed), strict=True)
            if lost in (None, session.lost) and (session.agent, session.id) not in excluded
            if self.wanted.keys is None or session.key in self.wanted.keys
        ]

    def _report(self, far: Sequence[HostConnection], asked: Question) -> None:
        """Name each host that has failed, and pass on what the others remarked."""
        failures, remarks = [], dict[str, str]()
        for connection in far:
            if not (answer := connection.answers.get(asked)):
                if connection.trouble:
                    failures.append(f"{connection.name}: {connection.trouble}")
            elif answer.status > 1:
                failures.append(f"{connection.name}: {troubles.refused(answer.notes)}")
            elif asked.command != "list":
                said = [note for note in answer.notes if "no sessions found" not in note]
                remarks |= {troubles.quote(sentence): connection.name for sentence in said[:MOST_NOTES]}
        if self.waits and len(failures) == len(self.hosts):
            raise Error("\n".join(failures))
        news = [f"{name}: {remark}" for remark, name in remarks.items() if remark not in self.pool.said]
        for sentence in [*failures, *news]:
            self.pool.say_once(sentence)

    def _question(
        self, command: str, subject: str, options: Mapping[str, object], fields: Iterable[str]
    ) -> Question:
        asked = question(command, subject, {**options, **(self.filters or {})}, [*SESSION, *fields])
        limit = self.wanted.last if self.wanted.keys is None else None  # keys are compared here
        return asked._replace(limit=limit and min(limit + len(self.wanted.excluded), values.MOST_COUNTED))

    def _hit_fields(self, full: bool) -> list[str]:
        # A host names all the messages that match or none, and for a few hits that is cheap.
        if full or (self.waits and self.wanted.last):
            return ["snippet", "matched_messages"]
        return ["snippet"]

    def _by_time(self, answers: list[list[Found]]) -> list[Found]:
        time = "created_ms" if self.wanted.by == "created" else "updated_ms"
        everything = (found for answer in answers for found in answer)
        return sorted(everything, key=lambda found: getattr(_session(found), time), reverse=True)


def _marked(hit: Hit, spans: Spans) -> Hit:
    return hit if hit.by_meaning else hit._replace(spans=spans(hit.snippet))


def _answer(connection: HostConnection, asked: Question) -> Answer | None:
    """Return the answer to a question or, while that is on its way, one with fewer rows."""
    alike = (a for q, a in connection.answers.items() if q._replace(limit=asked.limit) == asked)
    return connection.answers.get(asked) or (next(alike, None) if connection.owes(asked) else None)


def _session(found: Session | Hit) -> Session:
    return found.session if isinstance(found, Hit) else found
