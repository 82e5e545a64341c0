"""Finding sessions on this machine: all of them, by name, by exact text, or by rank."""

import os
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from ccfind import agents
from ccfind.index import Index
from ccfind.local import Local, do_nothing, sync_roughly
from ccfind.local.conversation import Conversation, LocalConversation
from ccfind.model import Command, Error, Hit, NoSuchSession, Session
from ccfind.reports import absence
from ccfind.search.filters import Filters, Selection
from ccfind.search.options import GrepOptions, Names, Options, SearchOptions, filters_of, lanes_of


class Finder:
    """Answers from this machine alone. A subclass merges in other machines, which `host` then names."""

    def __init__(self, local: Local) -> None:
        self.local = local
        # How other machines are asked.
        self.chosen: Names = None  # as by --host, for the questions that name none
        self.heeds_default = True  # the setting all_hosts
        self.waits = True  # if not, a list has what has come so far, and `has_news` tells of more
        self.early: Callable[[list[Any]], object] | None = None  # is given a list that lacks a late host

    def filters(self, given: Options, lost: bool | None = False) -> Filters:
        """Check the filters that a caller gave. `lost` applies unless they say otherwise."""
        _ = self.local.settings  # they may define agents, which filters and queries can name
        return filters_of(given, lambda name: self.session(name, provisional=True), lost)

    def sessions(self, words: str, given: Options, host: Names = None) -> list[Session]:
        filters = self.filters(given)
        if not words.strip():
            return self.local.ask(Selection.sessions, filters)[: filters.last]
        from ccfind.search.names import has_words, named

        def with_words(selection: Selection) -> list[Session]:
            found, is_fuzzy = named(selection.sessions(), words)
            if is_fuzzy:
                self.local.note(f"no session has {words!r}; these are fuzzy matches")
            return found

        found = self.local.ask(with_words, filters)
        if not found:  # near matches among the hidden sessions are not worth a word
            self.local.unanswered = lambda selection: any(has_words(s, words) for s in selection.sessions())
        return found[: filters.last]

    def sessions_in_parts(self, given: Options, provisional: bool) -> Iterator[list[Session]]:
        """Yield the sessions without making the newest wait. A `provisional` title may be a guess."""
        filters = self.filters(given)
        if filters != Filters(last=filters.last):
            return iter([self.sessions("", given)])
        parts = self.local.ask(lambda chosen: chosen.sessions_in_parts(provisional), filters, do_nothing)
        self.local.unanswered = Selection.sessions  # whether the parts are empty shows only later
        if filters.last is None:
            return parts
        return iter([list(islice(chain.from_iterable(parts), filters.last))])

    def grep(self, pattern: str, options: GrepOptions, given: Options, host: Names = None) -> list[Hit]:
        from ccfind.search.grep import Grep

        grep = Grep(options.compile(pattern), lanes_of(options.parts), options.full)
        filters = self.filters(given, lost=None)
        return self.local.ask(
            lambda selection: grep.run(selection, filters.last), filters, do_nothing, grep.find
        )

    def search(self, text: str, options: SearchOptions, given: Options, host: Names = None) -> list[Hit]:
        return self.search_here(text, options, given, self.local.note)

    def search_here(
        self, text: str, options: SearchOptions, given: Options, note: Callable[[str], object]
    ) -> list[Hit]:
        """Parse the query, bring the word index up to date, and rank this machine's sessions."""
        from ccfind.local.searching import LocalSearch
        from ccfind.search.query import parse_query

        query, filters = parse_query(text, self.filters(given, lost=None), agents.TABLE)
        search = LocalSearch(self.local, query, filters, options, note)
        return self.local.ask(search.hits, filters, search.sync)

    def commands(self, words: str, given: Options, only_failed: bool = False) -> list[Command]:
        from ccfind.search.commands import CommandSearch, patterns_in

        filters = self.filters({**given, "by": given.get("by") or "active"}, lost=None)
        search = CommandSearch(patterns_in(words), only_failed)
        return self.local.ask(search.run, filters, do_nothing, search.find)

    def session(self, name: str, provisional: bool = False) -> Session:
        """Return the one session with this key or id, or the start of either."""
        found = self._named(name, provisional) if name else []
        if len(found) == 1:
            return found[0]
        complaint = absence.why_not_one(self.local.index, name, found)
        raise Error(complaint) if found else NoSuchSession(complaint)

    def again(self, session: Session) -> Session | None:
        """Return the session as it is now, unless its transcript has gone."""
        found = (s for s in self._named(session.key) if s.id == session.id)
        return next((s for s in found if session.lost or not s.lost), None)

    def conversation(self, session: Session) -> Conversation:
        if self.local.live and self._may_have_changed(session):
            self.local.refresh()
        if not self.local.index.knows(session):  # the index was begun anew
            self._named(session.id)
        return LocalConversation(self.local, session)

    def completed(self, session: Session) -> Session:
        """Add what takes time and only JSON shows, and turn SQLite's numbers into booleans."""
        return session._replace(
            resume=LocalConversation(self.local, session).usual_argv(),
            yolo=None if session.yolo is None else bool(session.yolo),
            lost=bool(session.lost),
            kept=bool(session.kept),
            tags=list(session.tags),
            automated=bool(session.automated),
        )

    def with_thread(self, session: Session) -> Session:
        """Fill in a session's `thread`, from what is indexed so far."""
        if session.host:
            return session._replace(thread=session.thread or session.key)
        return session._replace(thread=self.local.threads().get(session.key, session.key))

    def unread_agents(self, found_any: bool) -> str:
        """Say what to do about agents that the last question named, but that may not be read."""
        local = self.local
        return absence.unread_agents(local.index, local.last_filters, found_any, local.demo)

    def why_nothing(self) -> str:
        """Return what can be added to "no sessions found" about the last question."""
        asked, question = self.local.last_filters, self.local.unanswered

        def with_clones(index: Index) -> Filters:
            narrowed = self.local.narrowed(index, asked)
            return asked._replace(clone_keys=narrowed.clone_keys, clone_paths=narrowed.clone_paths)

        if question and asked.hidden is False and self._has_hidden_answer(question, asked):
            return ": only hidden sessions match; --hidden shows them"
        return self.local.ask(
            lambda chosen: absence.why_nothing(chosen.index, with_clones(chosen.index)),
            Filters(),
            sync_roughly,
        )

    def refresh(self) -> bool:
        return self.local.refresh()

    def close(self) -> None:
        self.local.close()

    # About other machines, of which this class knows none.

    def hosts(self, given: Names = None) -> list[str]:
        """Return the machines that a question goes to; none if that is only this one."""
        return []

    def uses_hosts(self) -> bool:
        return False

    def has_news(self) -> bool:
        """Tell whether a machine has answered since this was last asked."""
        return False

    def descriptors(self) -> list[int]:
        """Return file descriptors, one of which is readable when there may be news."""
        return []

    def notices(self) -> list[str]:
        """Say which machines are late, or cannot be asked."""
        return []

    def _has_hidden_answer(self, question: Callable[[Selection], object], filters: Filters) -> bool:
        if not any(extension.count_hidden() for extension in self.local.extensions):
            return False
        return bool(self.local.ask(question, filters._replace(hidden=True), do_nothing))

    def _named(self, name: str, provisional: bool = False) -> list[Session]:
        index = self.local.current_index()

        def find() -> list[Session]:
            index.sync_named(name, provisional)
            return index.named(name)

        return index.with_repair(find)

    def _may_have_changed(self, session: Session) -> bool:
        """Look only at the session's own file, so that a loop over all sessions stays linear."""
        source = self.local.index.source(session)
        try:
            now = os.stat(session.path)
        except OSError:
            return True
        if session.kept:
            return not source or source.path != session.path
        return not source or (source.size, source.modified_ms) != (now.st_size, now.st_mtime_ns // 10**6)
