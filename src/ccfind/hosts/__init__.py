"""The user's other machines. Each one's ccfind answers for itself, over ssh, in the JSON that it prints.

This module is the seam, and loads the rest only once a host is asked.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from ccfind import agents
from ccfind.hosts.frames import ASKED
from ccfind.local import Local, sync_roughly
from ccfind.local.conversation import Conversation
from ccfind.local.finder import Finder
from ccfind.model import Error, Hit, NoSuchSession, Session
from ccfind.search.filters import Filters, Selection
from ccfind.search.options import GrepOptions, Names, Options, SearchOptions, lanes_of
from ccfind.search.workspace import current_workspace
from ccfind.system.settings import ALL_HOSTS, LOCAL

if TYPE_CHECKING:
    from ccfind.hosts.conversation import RemoteConversation
    from ccfind.hosts.listing import MergedListing
    from ccfind.hosts.pool import Pool


class MultiHostFinder(Finder):
    """Merges the answers of other machines into those of this one."""

    def __init__(self, local: Local) -> None:
        super().__init__(local)
        local.needs_store = lambda: not self.uses_hosts()
        self._is_asked = ASKED in os.environ  # a host never asks its own hosts in turn
        self._opened: Pool | None = None

    def hosts(self, given: Names = None) -> list[str]:
        given = given or self.chosen
        if not given and self.heeds_default and self.local.settings.all_hosts:
            given = ALL_HOSTS
        if self._is_asked or not given:
            return []
        texts, known = [given] if isinstance(given, str) else given, [LOCAL, *self.local.settings.hosts]
        names = list(dict.fromkeys(name.strip() for text in texts for name in text.split(",")))
        if unknown := [name for name in names if name not in (*known, ALL_HOSTS)]:
            raise Error(
                f"the host {unknown[0][:80]!r} is not one of {', '.join(known)} or {ALL_HOSTS}; "
                "`ccfind config --add-host NAME` adds one"
            )
        names = known if ALL_HOSTS in names else names
        return [] if names == [LOCAL] else names

    def uses_hosts(self) -> bool:
        return bool(self._opened or self.hosts())

    def sessions(self, words: str, given: Options, host: Names = None) -> list[Session]:
        if not (hosts := self.hosts(host)):
            return super().sessions(words, given)
        filters = self.filters(given)
        here = partial(self.local.ask, Selection.sessions, filters)
        return self._listing(hosts, given, filters).sessions(here, words)

    def sessions_in_parts(self, given: Options, provisional: bool) -> Iterator[list[Session]]:
        if not (hosts := self.hosts()):
            return super().sessions_in_parts(given, provisional)
        if not provisional:
            return iter([self.sessions("", given)])
        filters = self.filters(given)
        here = partial(self.local.ask, Selection.sessions, filters, sync_roughly)
        return iter([self._listing(hosts, given, filters).sessions(here, "")])

    def grep(self, pattern: str, options: GrepOptions, given: Options, host: Names = None) -> list[Hit]:
        here = partial(super().grep, pattern, options, given)
        if not (hosts := self.hosts(host)):
            return here()
        flags = {
            "regex": options.regex,
            "ignore-case": options.ignore_case,
            "case-sensitive": options.case_sensitive and not options.ignore_case,
            "word": options.word,
            "in": lanes_of(options.parts),
        }
        listing = self._listing(hosts, given, self.filters(given, lost=None))
        return listing.grep(here, pattern, options.compile(pattern).spans, options.full, flags)

    def search(self, text: str, options: SearchOptions, given: Options, host: Names = None) -> list[Hit]:
        from ccfind.search.query import parse_query

        if not (hosts := self.hosts(host)):
            return super().search(text, options, given)
        flags = {
            "all-words": options.all_words,
            "semantic": options.semantic,
            "no-semantic": options.semantic is False,
            "in": lanes_of(options.parts),
            "no-wait": not options.wait,
        }
        filters = self.filters(given, lost=None)
        query, _ = parse_query(text, filters, agents.TABLE)
        here = partial(self.search_here, text, options, given)
        return self._listing(hosts, given, filters).search(here, text, query, options.full, flags)

    def session(self, name: str, provisional: bool = False) -> Session:
        """Look for KEY@HOST on that host, and for any other name on this machine first."""
        known = () if self._is_asked else self.local.settings.hosts
        name, host = _split(name, [LOCAL, *known])
        if host:
            names = [host]
        elif self.chosen:
            names = self.hosts() or [LOCAL]
        else:
            names = [LOCAL, *known]
        complaint = None
        if LOCAL in names:
            try:
                return super().session(name, provisional)
            except NoSuchSession as error:
                complaint = error
        if not name or names == [LOCAL]:
            raise complaint or Error("a session needs a key or id before its @")
        from ccfind.hosts.conversation import find

        found = find(self._pool, name, [n for n in names if n != LOCAL], self.local.live, complaint)
        if (workspace := self._workspace()) and not self._remote(found).is_in(workspace):
            raise Error(f"{found.key} is not in this workspace (--all looks everywhere)")
        return found

    def conversation(self, session: Session) -> Conversation:
        return self._remote(session) if session.host else super().conversation(session)

    def completed(self, session: Session) -> Session:
        if session.host:
            return session._replace(resume=self._remote(session).usual_argv())
        return super().completed(session)

    def why_nothing(self) -> str:
        hosts = self.hosts()
        return f" on {', '.join(hosts)}" if hosts else super().why_nothing()

    def has_news(self) -> bool:
        return bool(self._opened and self._opened.has_news())

    def descriptors(self) -> list[int]:
        return self._opened.descriptors() if self._opened else []

    def notices(self) -> list[str]:
        return self._opened.notices() if self._opened else []

    def refresh(self) -> bool:
        if self._opened:  # this machine may answer differently by now
            self._opened.own.clear()
        return super().refresh()

    def close(self) -> None:
        super().close()
        if self._opened:
            self._opened.follow({})

    def _listing(self, names: list[str], given: Options, filters: Filters) -> "MergedListing":
        from ccfind.hosts.listing import MergedListing
        from ccfind.hosts.questions import filter_options

        if filters.thread:  # a thread is on one machine
            names = [filters.thread.partition("@")[2] or LOCAL]
        options = filter_options(given, filters, self._workspace())
        return MergedListing(self._pool, names, options, filters, self.local.live, self.waits, self.early)

    def _remote(self, session: Session) -> "RemoteConversation":
        from ccfind.hosts.conversation import RemoteConversation

        return RemoteConversation(self._pool, session, self.local.live)

    @property
    def _pool(self) -> "Pool":
        from ccfind.hosts.pool import Pool

        if sys.platform == "win32":  # where a pipe cannot be waited for
            raise Error("on Windows, other hosts can be asked only from WSL")
        local = self.local  # whose callbacks may be replaced
        self._opened = self._opened or Pool(lambda text: local.note(text), lambda: local.checkpoint())
        self._opened.follow(local.settings.hosts)
        return self._opened

    def _workspace(self) -> str | None:
        """Return the folder that the setting workspace_only keeps to, if it applies."""
        if self.local.everywhere or not self.local.settings.workspace_only:
            return None
        return current_workspace()[0]


def _split(name: str, hosts: Iterable[str]) -> tuple[str, str | None]:
    """Split NAME@HOST. An id may have an @ of its own, and so may a host."""
    host = max((host for host in hosts if name.endswith(f"@{host}")), key=len, default=None)
    return name.removesuffix(f"@{host}") if host else name, host
