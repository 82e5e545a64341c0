"""The connections to all hosts: asking them at once, waiting, and saying once what is wrong."""

import select
from collections.abc import Callable, Iterable, Mapping, Sequence

from ccfind.hosts.connection import HostConnection
from ccfind.hosts.questions import Question
from ccfind.model import Hit, Session
from ccfind.system.settings import HostSettings

TURN_SECONDS = 0.004  # between checkpoints
MOST_REMEMBERED = 100_000


class Pool:
    def __init__(self, note: Callable[[str], object], checkpoint: Callable[[], object]) -> None:
        self.note, self.checkpoint = note, checkpoint
        self.connections: dict[str, HostConnection] = {}
        self.sessions: dict[str, Session] = {}  # those listed so far, so a key needs no round trip
        # This machine's latest searches, with their notes. A picker merges again as each host answers.
        self.own: dict[object, tuple[list[Hit], list[str]]] = {}
        self.said: set[str] = set()  # about the latest question

    def follow(self, hosts: Mapping[str, HostSettings]) -> None:
        """Keep a connection, which opens on first use, for each of these hosts and no other."""
        for name in [name for name, to in self.connections.items() if hosts.get(name) != to.own]:
            self.connections.pop(name).close()
            self.sessions.clear()
        for name in hosts.keys() - self.connections.keys():
            self.connections[name] = HostConnection(name, hosts[name])

    def remember(self, sessions: Iterable[Session]) -> None:
        if len(self.sessions) > MOST_REMEMBERED:
            self.sessions.clear()
        self.sessions |= {session.key: session for session in sessions}

    def wait(
        self,
        asked: Sequence[HostConnection],
        question: Question,
        is_worth_it: Callable[[HostConnection], bool] = bool,
    ) -> list[HostConnection]:
        """Wait for the hosts to answer, while that `is_worth_it` for any. Return those that have not."""
        while True:
            for connection in asked:
                connection.receive()
            owing = [connection for connection in asked if connection.owes(question)]
            if not any(map(is_worth_it, owing)):
                return owing
            self.checkpoint()
            select.select(self.descriptors(owing), [], [], TURN_SECONDS)

    def wait_for_one(self, asked: Sequence[HostConnection], question: Question) -> None:
        self.wait(asked, question, lambda _: all(connection.owes(question) for connection in asked))

    def descriptors(self, among: Iterable[HostConnection] | None = None) -> list[int]:
        """Return the file descriptors on which an answer is still to come."""
        owing = (connection for connection in among or self.connections.values() if connection.owes())
        return [number for connection in owing if (number := connection.descriptor) is not None]

    def has_news(self) -> bool:
        """Tell whether a changed list has come since this was last asked."""
        has_news = False
        for connection in self.connections.values():
            connection.renew()
            has_news, connection.has_news = has_news or connection.has_news, False
        return has_news

    def notices(self) -> list[str]:
        """Say which hosts cannot be asked, and which are late."""
        connections = self.connections.values()
        late = ", ".join(sorted(c.name for c in connections if c.owes() and not (c.trouble or c.is_prompt())))
        troubles = sorted(f"{c.name}: {c.trouble}" for c in connections if c.trouble)
        return [*troubles, f"Waiting for {late}."] if late else troubles

    def say_once(self, sentence: str) -> None:
        if sentence not in self.said:
            self.said.add(sentence)
            self.note(sentence)
