"""The seam of threads: which sessions belong together, and the filter --thread."""

from collections.abc import Mapping

from ccfind.index import Index
from ccfind.local import Local, do_nothing
from ccfind.local.extension import Extension
from ccfind.model import Error, Session
from ccfind.search.filters import Filters, Selection

NEAREST = 24  # sessions that a header may read: it must not wait for a whole history to be indexed


class ThreadsExtension(Extension):
    def __init__(self, local: Local) -> None:
        super().__init__(local)
        self._threads: Mapping[str, str] = {}
        self._snapshot: object = None

    def threads(self, index: Index) -> Mapping[str, str]:
        if self._snapshot is not index.snapshot:
            from ccfind.threads.linking import threads_in

            self._threads = index.with_repair(lambda: threads_in(index))
            self._snapshot = index.snapshot
        return self._threads

    def narrow(self, index: Index, filters: Filters) -> Filters:
        if not filters.thread:
            return filters
        _, _, host = filters.thread.partition("@")
        if host:
            raise Error(f"{filters.thread} is on another machine: add --host {host}")
        index.sync()
        return filters.limited_to(self._members(index, filters.thread))

    def neighbours(self, session: Session) -> tuple[list[Session], list[Session]]:
        """Return the sessions of a session's thread that began before it and after it, oldest first."""
        if session.host:
            return [], []
        index = self.local.index
        index.with_repair(lambda: index.sync_around(session, NEAREST))
        keys = self._members(index, session.key) - {session.key}
        if not keys:
            return [], []
        first = self.threads(index)[session.key]

        def place(member: Session) -> tuple[bool, int, int]:
            return member.key != first, member.created_ms, member.updated_ms

        others = sorted(
            self.local.ask(Selection.sessions, Filters(keys=keys, lost=None), do_nothing), key=place
        )
        before = [other for other in others if place(other) < place(session)]
        return before, others[len(before) :]

    def first_key(self, session: Session) -> str:
        """Return the key of the first session of a session's thread, reading no more than that takes."""
        index = self.local.index

        def read_sources() -> None:
            index.sync_around(session, None)  # a fork that names no parent is stored beside it
            members = self._members(index, session.key)
            origins = (origin for origin in index.origins(members) if origin.key in members)
            if any(origin.parent or origin.implements or origin.handed_from for origin in origins):
                index.sync()

        if index.waiting():
            index.with_repair(read_sources)
        return self.threads(index).get(session.key, session.key)

    def _members(self, index: Index, key: str) -> set[str]:
        threads = self.threads(index)
        first = threads.get(key)
        return {key, *(member for member, its_first in threads.items() if its_first == first)}
