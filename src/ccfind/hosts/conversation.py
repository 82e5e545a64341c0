"""One session on another host. Its messages come as `show --json` prints them, and are laid out here."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from ccfind.hosts import ssh, troubles, values
from ccfind.hosts.connection import Answer, HostConnection
from ccfind.hosts.pool import Pool
from ccfind.hosts.questions import Question, question
from ccfind.local.conversation import Conversation, Numbered
from ccfind.model import Error, Match, Session, is_within
from ccfind.reading.values import Json, items, text
from ccfind.resume.plan import Plan, ResumeOptions
from ccfind.system.settings import LOCAL

if TYPE_CHECKING:
    from ccfind.resume.checks import Ask
    from ccfind.search.messages import MessageRange
    from ccfind.search.query import Query


FIRST_PAGE, LONGEST_PAGE, LONGEST_GAP = 16, 1024, 200  # messages
PAGE_BYTES = 1 << 20  # a page grows until it is about this long
MOST_BYTES = 1 << 30  # the limit for one session
MOST_PREVIEWED = 1 << 20


class RemoteConversation(Conversation):
    def __init__(self, pool: Pool, session: Session, afresh: bool) -> None:
        self.pool, self.session, self.afresh = pool, session, afresh

    @property
    def connection(self) -> HostConnection:
        if not (connection := self.pool.connections.get(self.session.host or "")):
            raise Error(f"{self.session.host} is no longer among the hosts")
        return connection

    @property
    def key(self) -> str:
        """The session's key on its own machine."""
        return self.session.key.partition("@")[0]

    def usual_argv(self) -> list[str] | None:
        """Make the command here: one that a host sent could be anything."""
        return None if self.session.lost or self.session.kept else self.plan(ResumeOptions()).argv

    def is_in(self, workspace: str) -> bool:
        """Tell whether the session is in a workspace, which its host may have below another home."""
        if is_within(self.session.cwd, [workspace]):
            return True
        asked = question("list", "", {"workspace": workspace, "lost": self.session.lost}, ["key"])
        return any(record.get("key") == self.key for record in values.records(self._answer(asked).printed))

    def read(self, start: int = 0) -> Iterator[Numbered]:
        count, received = FIRST_PAGE, 0
        while received < MOST_BYTES:
            answer = self._shown(_page(start, count))
            page = values.messages(_record(answer), self.session.agent)
            page = [(index, message) for index, message in page if start <= index < start + count]
            yield from page
            if len(page) < count:
                return
            start, received = start + count, received + len(answer.printed)
            count = max(1, min(LONGEST_PAGE, 8 * count, count * PAGE_BYTES // len(answer.printed)))
        raise Error(f"{self.session.key} goes on past 1 GB; read the rest with `show --range {start}:`")

    def only(self, indexes: Sequence[int]) -> Iterator[Numbered]:
        """Yield these messages. Reading on is quicker than asking again, except across a long gap."""
        reading: Iterator[Numbered] = iter(())
        for before, index in pairwise([-LONGEST_PAGE, *indexes]):
            reading = self.read(index) if index - before > LONGEST_GAP else reading
            yield from islice((numbered for numbered in reading if numbered[0] == index), 1)

    def prompts(self, last: int | None) -> list[Numbered]:
        return values.messages(_record(self._shown({"json": True, "prompts": last or 0})), self.session.agent)

    def matching(self, text: str, query: "Query", wanted: "MessageRange | None") -> Match:
        record = _record(self._shown({**_page(0, 1), "match": text}))
        return Match(sorted(set(values.indexes(record))), query.spans)

    def length(self) -> int:
        return values.number(self._facts().get("length")) or 0

    def changed_files(self) -> list[str]:
        return list(filter(None, map(text, items(self._facts().get("changed")))))

    def summary(self) -> str:
        """Cut the summary out of the host's brief. The rest is not taken, as a host could word it."""
        brief = (
            self._answer(question("brief", self.key, {})).printed[:MOST_PREVIEWED].decode(errors="replace")
        )
        section = brief.partition("\n## Latest summary\n")[2].partition("\n## ")[0]
        return re.sub(r"(?m)^> ?", "", section).strip()

    def preview(self, options: Mapping[str, object]) -> list[str]:
        """Return the lines of `show --brief` as the host printed them, escapes and all."""
        printed = self._shown({"brief": True, **options}).printed[:MOST_PREVIEWED]
        return printed.decode(errors="replace").replace(self.key, self.session.key).split("\n")[:-1]

    def plan(self, options: ResumeOptions, ask: "Ask | None" = None) -> Plan:
        """Resume over ssh. The host's ccfind checks for obstacles, and asks on the terminal."""
        session, connection = self.session, self.connection
        if session.lost and not options.with_agent:
            raise Error(
                f"the transcript of {session.key} is gone: only its prompts survive, for `ccfind show`"
            )
        words = ["--fork"] if options.fork else []
        words += ["--yolo"] if options.yolo else []
        words += [f"--with={options.with_agent}"] if options.with_agent else []
        words += [f"--cwd={options.cwd}"] if options.cwd else []
        words += ["--", *options.extra] if options.extra else []
        key = f"{self.key}@{LOCAL}"  # otherwise the host might ask its own hosts
        return Plan(
            ssh.with_terminal(connection.name, connection.own, ["resume", key, "--all", *words]), None
        )

    def _facts(self) -> Json:
        return _record(self._shown(_page(0, FIRST_PAGE)))

    def _shown(self, options: Mapping[str, object]) -> Answer:
        return self._answer(question("show", self.key, options))

    def _answer(self, asked: Question) -> Answer:
        connection = self.connection
        connection.ask(asked, self.afresh)
        self.pool.wait([connection], asked)
        if complaint := _complaint(connection, asked):
            raise Error(complaint)
        return connection.answers[asked]


def find(pool: Pool, name: str, hosts: Sequence[str], afresh: bool, otherwise: Error | None) -> Session:
    """Find the session that a host knows by this name. `otherwise` is what this machine said."""
    if not afresh and len(hosts) == 1 and (known := pool.sessions.get(f"{name}@{hosts[0]}")):
        return known
    asked, connections = question("show", name, _page(0, FIRST_PAGE)), [pool.connections[h] for h in hosts]
    for connection in connections:
        connection.ask(asked, afresh)

    def sessions() -> list[Session]:
        answers = ((c.name, c.answers[asked]) for c in connections if asked in c.answers)
        return [found for host, answer in answers if (found := values.session(_record(answer), host))]

    pool.wait(connections, asked, lambda connection: connection.is_prompt() or not sessions())
    if not (found := sessions()):
        complaints = [_complaint(c, asked) or f"{c.name}: {troubles.garbled(c.name)}" for c in connections]
        raise Error("\n".join([*([str(otherwise)] if otherwise else []), *complaints]))
    keys = ", ".join(session.key for session in found)
    if len({(session.agent, session.id) for session in found}) > 1:
        raise Error(f"{name!r} is ambiguous: it may be {keys}")
    latest = max(found, key=lambda session: session.updated_ms)
    if len(found) > 1:
        pool.note(f"this is the latest copy of {keys}: that on {latest.host}")
    pool.remember([latest])
    return latest


def _page(start: int, count: int) -> dict[str, object]:
    return {"json": True, "range": f"{start}:{start + count - 1}"}


def _record(answer: Answer) -> Json:
    if answer.parsed is None:
        answer.parsed = next(values.records(answer.printed), {})
    record: Json = answer.parsed
    return record


def _complaint(connection: HostConnection, asked: Question) -> str:
    if not (answer := connection.answers.get(asked)):
        return f"{connection.name}: {connection.trouble}"
    return f"{connection.name}: {troubles.refused(answer.notes)}" if answer.status > 1 else ""
