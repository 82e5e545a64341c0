"""Every question that a command, the picker or a script can ask. A method imports what only it needs."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from ccfind import agents
from ccfind.connection import Connection, do_nothing
from ccfind.index import Index
from ccfind.model import (
    Blame,
    BlamedLine,
    Command,
    Error,
    Hit,
    Match,
    Message,
    MessageHit,
    NoSuchSession,
    Session,
    Work,
)
from ccfind.reports import absence
from ccfind.search import upkeep
from ccfind.search.filters import Filters, Selection, absolute
from ccfind.search.options import Names, Options, filters_of, lanes_of
from ccfind.stores.local import Place, places

if TYPE_CHECKING:
    from ccfind.archive.rounds import Round
    from ccfind.blame.target import Target
    from ccfind.resume.plan import Plan, Resumable
    from ccfind.resume.status import Caution
    from ccfind.search.messages import Wanted
    from ccfind.specs.links import Link

T = TypeVar("T")
Found = TypeVar("Found", Hit, Blame, Work)


def _glance(index: Index) -> None:
    index.sync(provisional=True)


class History(Connection):
    """The user's sessions, with the settings and stores that the command sees.

    It never prints, exits or takes over a signal. Trouble raises `Error`, and all else goes to the callbacks:
    `note(sentence)` for a remark, `progress(task, done, total)` while indexing, and `checkpoint()`, which
    long work calls now and then and which may raise to cancel it.

    `demo` and `everywhere` are --demo and --all. Unless `live` is off, each question first looks whether
    the stores have changed; with it off, that is left to `refresh`.
    """

    _asked = Filters()  # by the last question

    # Finding sessions. With `full` off, what takes time and only JSON shows is left out: a session's
    # `resume`, and all of a hit's `matched_messages` but that of its snippet. `host` is --host.

    def sessions(
        self, words: str = "", *, full: bool = True, host: Names = None, **filters: Unpack[Options]
    ) -> list[Session]:
        """Newest first. All the words must be in the title, first prompt, project or branch, or nearly so."""
        wanted = self._filters(filters)
        if hosts := self.hosts.meant(host):
            here = partial(self._ask, Selection.sessions, wanted)
            found = self.hosts.listing(hosts, filters, wanted).sessions(here, words)
            return list(map(self._full, found)) if full else found
        found = self._ask(Selection.sessions, wanted)
        if words.strip():
            from ccfind.search.names import named

            found, is_fuzzy = named(found, words)
            if is_fuzzy:
                self.note(f"no session has {words!r}; these are fuzzy matches")
        found = found[: self._asked.last]
        return list(map(self._full, found)) if full else found

    def sessions_as_known(self, **filters: Unpack[Options]) -> Iterator[list[Session]]:
        """The same at once, in parts and not `full`. Until a session is indexed, its title may be a guess."""
        if hosts := self.hosts.meant():
            wanted = self._filters(filters)
            here = partial(self._ask, Selection.sessions, wanted, _glance)
            return iter([self.hosts.listing(hosts, filters, wanted).sessions(here, "")])
        if (wanted := self._filters(filters)) == Filters(last=wanted.last):
            parts = self._ask(lambda selection: selection.index.sync_in_parts(), wanted, do_nothing)
            return (
                parts if wanted.last is None else iter([[*islice(chain.from_iterable(parts), wanted.last)]])
            )
        return iter([self.sessions(full=False, **filters)])

    def grep(
        self,
        pattern: str,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        case_sensitive: bool = False,
        word: bool = False,
        parts: Names = (),
        full: bool = True,
        host: Names = None,
        **filters: Unpack[Options],
    ) -> list[Hit]:
        """Every session that holds the pattern, newest first. `parts` is --in."""
        from ccfind.search.grep import Grep
        from ccfind.search.pattern import Pattern

        folds = True if ignore_case else False if case_sensitive else None
        grep = Grep(compiled := Pattern(pattern, regex, folds, word), lanes := lanes_of(parts), full)
        wanted = self._filters(filters, lost=None)
        here = partial(self._ask, lambda selection: grep.run(selection, wanted.last), wanted, do_nothing)
        if not (hosts := self.hosts.meant(host)):
            return self._hits(here(), full)
        how = {
            "regex": regex,
            "ignore-case": folds,
            "case-sensitive": folds is False,
            "word": word,
            "in": lanes,
        }
        listing = self.hosts.listing(hosts, filters, wanted)
        return self._hits(listing.grep(here, pattern, compiled.spans, full, how), full)

    def search(
        self,
        text: str,
        *,
        all_words: bool = False,
        semantic: bool | None = None,
        parts: Names = (),
        full: bool = True,
        wait: bool = True,
        host: Names = None,
        **filters: Unpack[Options],
    ) -> list[Hit]:
        """The 50 sessions, or `limit`, that answer the text best. Corrections go to `note`.

        It brings the index up to date first. If it may not `wait`, it answers from what is indexed so far.
        """
        from ccfind.search.answer import Question, answer
        from ccfind.search.query import parse_query

        query, wanted = parse_query(text, given := self._filters(filters, lost=None), agents.TABLE)
        question = Question(query, lanes := lanes_of(parts), all_words, semantic, full)

        def sync(index: Index) -> None:
            if query.words or query.banned:
                index.sync_words(self.progress, wait)
                if not wait and index.has_backlog():  # their names can be searched meanwhile
                    _glance(index)
            elif not query.pattern:
                index.sync(provisional=not wait)

        def here(note: Callable[[str], object]) -> list[Hit]:
            return self._ask(lambda selection: answer(selection, question, note), wanted, sync)

        if not (hosts := self.hosts.meant(host)):
            return self._hits(here(self.note), full)
        how = {"all-words": all_words, "semantic": semantic, "no-semantic": semantic is False, "in": lanes}
        listing = self.hosts.listing(hosts, filters, given)
        return self._hits(listing.search(here, text, query, full, how | {"no-wait": not wait}), full)

    def commands(self, words: str = "", *, full: bool = True, **filters: Unpack[Options]) -> list[Command]:
        """The distinct shell commands that agents ran and that hold all the words, newest first."""
        from ccfind.search.commands import Commands
        from ccfind.search.pattern import Pattern

        filters["by"] = filters.get("by") or "active"
        question = Commands([Pattern(word) for word in words.split()])
        found = self._ask(question.run, self._filters(filters, lost=None), do_nothing)
        sessions = {s: self._full(s) for s in {command.session for command in found}} if full else {}
        return [command._replace(session=sessions[command.session]) for command in found] if full else found

    def blame(
        self, target: str, *, cwd: str | None = None, full: bool = True, **filters: Unpack[Options]
    ) -> list[Blame]:
        """Those that wrote FILE[:LINE[-LINE]], a revision or a pull request, likeliest first.

        The target is looked for from `cwd`, or from the current folder.
        """
        from ccfind.blame.verdict import blame

        wanted, named = self._filters(filters, lost=None), self._target(target, cwd)
        return self._hits(self._ask(lambda selection: blame(selection, named), wanted, do_nothing), full)

    def annotate(
        self, target: str, *, cwd: str | None = None, **filters: Unpack[Options]
    ) -> list[BlamedLine]:
        """Each line of FILE[:LINE[-LINE]], with the session that wrote it if that is known."""
        from ccfind.blame.verdict import annotate

        wanted, named = self._filters(filters, lost=None), self._target(target, cwd)
        if named.text is None:
            raise Error(f"only a file can be annotated, and {target} is not one")
        return self._ask(lambda selection: annotate(selection, named), wanted, do_nothing)

    def session(self, name: Session | str, *, provisional: bool = False) -> Session:
        """The one with this key or id, or the start of either. A `provisional` title may be a guess."""
        if isinstance(name, str):
            return self._full(self.hosts.session(name, partial(self._only, provisional=provisional)))
        if not name.host:
            if self.live and self._may_have_changed(name):
                self.refresh()
            if not self._index.knows(name):  # the index was begun anew
                self._named(name.id)
        return name

    def own(self, name: Session | str) -> Session:
        """The same, for what can be done only on a session's own machine."""
        if (session := self.session(name)).host:
            raise Error(f"{session.key} is on {session.host}, and this works only there")
        return session

    def again(self, session: Session) -> Session | None:
        """The session as it is now, unless its transcript has gone."""
        found = (s for s in self._named(session.key) if s.id == session.id)
        return next((s for s in found if session.lost or not s.lost), None)

    def unread_agents(self, found_any: bool) -> str:
        """What to do about agents that the last question named, but that may not be read."""
        return absence.unread_agents(self._index, self._asked, found_any, self.demo)

    def why_nothing(self) -> str:
        """What can be added to "no sessions found" about the last question."""
        if hosts := self.hosts.meant():
            return f" on {', '.join(hosts)}"
        asked = self._asked
        return self._ask(lambda selection: absence.why_nothing(selection.index, asked), Filters(), _glance)

    # One session. It is given as a Session, a key or an id.

    def messages(self, session: Session | str) -> list[Message]:
        """Oldest first."""
        return [message._replace(index=index) for index, message in self.read(session)]

    def read(self, session: Session | str, start: int = 0) -> Iterator[tuple[int, Message]]:
        """The messages from `start` on, numbered, one at a time: a session may not fit in memory."""
        if (session := self.session(session)).host:
            return self.hosts.conversation(session).read(start)
        return self._index.messages(session, start)

    def outline(
        self,
        session: Session | str,
        match: str = "",
        *,
        last: int | None = None,
        around: int | None = None,
        span: slice = slice(0, None),
        best: bool = False,
    ) -> Iterator[MessageHit]:
        """Its messages in the span, oldest first: all, or those in which `search` finds the `match`.

        With `last`, only so many: the last ones, or those `around` a message.
        """
        from ccfind.search.messages import Wanted, hit_in

        session = self.session(session)
        within = range(self.length(session) if last else sys.maxsize)[span]
        wanted = Wanted(within, last, sys.maxsize if around is None else around)
        if not match.strip():
            indexes = wanted.among(within)
            numbered = self.read(session, indexes[0]) if indexes else ()
            return (MessageHit(session, *pair) for pair in takewhile(lambda p: p[0] <= indexes[-1], numbered))
        found = self._match(session, match, None if best else wanted)
        indexes = wanted.among(sorted(found.messages))
        if session.host:
            messages = self.hosts.conversation(session).only(indexes)
        else:
            messages = self._index.messages(session, only=indexes) if indexes else iter(())
        return (hit_in(session, index, message, found) for index, message in messages)

    def length(self, session: Session | str) -> int:
        """How many messages it has, of every kind."""
        if (session := self.session(session)).host:
            return self.hosts.conversation(session).length()
        return self._index.healing(lambda: self._index.length(session))

    def prompts(self, session: Session | str, last: int | None = None) -> list[tuple[int, Message]]:
        if (session := self.session(session)).host:
            return self.hosts.conversation(session).prompts(last)
        return self._index.healing(lambda: self._index.last_prompts(session, last))

    def match(self, session: Session | str, text: str, *, full: bool = True) -> Match:
        """What `search` finds in this session: every message with a word if `full`, and else the best."""
        if not text.strip():
            return Match()
        from ccfind.search.messages import Wanted

        return self._match(self.session(session), text, Wanted() if full else None)

    def changed_files(self, session: Session | str) -> list[str]:
        """Those inside its folder are relative to that."""
        if (session := self.session(session)).host:
            return self.hosts.conversation(session).changed_files()
        changed = (path for path, is_changed in self._index.files(session).items() if is_changed)
        folder = f"{absolute('.', session)}/"
        return list(dict.fromkeys(absolute(path, session).removeprefix(folder) for path in changed))

    def links(
        self, session: Session | str, *, add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> list["Link"]:
        """Its links to specs, once the manual ones have been edited."""
        from ccfind.specs import links as specs

        session = self.own(session)
        specs.edit(self._index.setup.data_folder, session, add, remove)
        return self._index.healing(lambda: specs.links_of(self._index, [session]))[session.key]

    # Resuming. The wishes are `fork`, `yolo`, `cwd`, `with_agent`, and `extra` arguments for the agent.

    def resume_command(self, session: Session | str, *, shell: str = "posix", **wishes: Any) -> str:
        """The line that `resume-cmd` prints. What may keep it from working goes to `note`."""
        from ccfind.resume.checks import unchecked
        from ccfind.resume.plan import Wishes
        from ccfind.resume.quoting import command_line

        if (session := self.session(session)).host:
            return command_line(self.hosts.conversation(session).plan(Wishes(**wishes)), shell)
        return command_line(unchecked(self._resumable(session, wishes), Wishes(**wishes), self.note), shell)

    def resume_plan(
        self, session: Session | str, ask: Callable[[list[str], list[str]], int | None], **wishes: Any
    ) -> "Plan | None":
        """What to run, once `ask` has settled every obstacle: see `resume.checks.checked`."""
        from ccfind.resume.checks import agrees_to_restore, checked
        from ccfind.resume.plan import Wishes

        def folders() -> Iterable[str]:
            return (other.cwd for other in self._ask(Selection.sessions, Filters(), _glance) if other.cwd)

        if (session := self.session(session)).host:
            return self.hosts.conversation(session).plan(Wishes(**wishes))
        is_needed = session.kept and not wishes.get("with_agent")
        if is_needed and self._keeping.can_restore(session) and agrees_to_restore(session, ask):
            session = self.restore(session)
        return checked(self._resumable(session, wishes), Wishes(**wishes), ask, folders)

    def brief(self, session: Session | str) -> str:
        """What another agent needs to carry it on: at most 16 kB, with secrets masked."""
        from ccfind.archive.listing import reader_of
        from ccfind.render.brief import brief
        from ccfind.reports.brief import essentials

        session = self.session(session)
        if session.host:
            summary = self.hosts.conversation(session).summary()
        else:
            source = self._index.source(session)
            summary = reader_of(session.agent, source).summary(source) if source else ""
        parts, label = essentials(self.read(session), summary), agents.TABLE[session.agent].label
        return brief(session, label, parts, self.changed_files(session), self._scope_options())

    def cautions(self, session: Session) -> list["Caution"]:
        """What stands between it and resuming, now or soon."""
        from ccfind.resume.status import Status

        if self.demo or session.host:
            return []
        index = self._index
        self._status = self._status or Status(index.setup.archive.has, index.is_desktop)
        root, source = index.root(session), index.source(session)
        return list(
            self._status.cautions(session, root, source.modified_ms if source else None, index.is_remote)
        )

    # The archive.

    def keepable(self, **filters: Unpack[Options]) -> list[Session]:
        """The sessions of this machine, not `full`, with those lost ones whose subagents are left."""
        found = self._ask(Selection.sessions, self._filters(filters, lost=None))
        return self._keeping.keepable(found)[: self._asked.last]

    def keep(self, sessions: Iterable[Session | str], *, verify: bool = False) -> "Round":
        """Copy them now. One that cannot be copied is among the result's `failures`."""
        named = [s if isinstance(s, Session) and not s.host else self.own(s) for s in sessions]
        self._current()
        return self._keeping.keep(named, verify)

    def forget(self, sessions: Iterable[Session | str]) -> None:
        """Erase their copies, and the indexed text of those that no agent has."""
        names = [s.key if isinstance(s, Session) else s for s in sessions]
        self.reopen()  # which does not mind that there is no store
        self._keeping.forget(names)
        self._drop()
        upkeep.erase_forgotten(self._setup())

    def restore(self, session: Session | str, *, earlier: int = 0) -> Session:
        """Put it back into its agent's store. The result is the session as it is there."""
        session = self.own(session)
        self.refresh()
        self._keeping.restore(session, earlier)
        self.refresh()
        return self.session(session.key)

    # The whole history.

    def stats(self, **filters: Unpack[Options]) -> dict[str, Any] | None:
        """As `stats --json` has them; None if no session passes the filters."""
        from ccfind.reports.stats import stats

        return self._ask(stats, self._filters(filters), do_nothing)

    def digest(self, day: str | None = None, *, full: bool = True, **filters: Unpack[Options]) -> list[Work]:
        """What each session did today, on another `day`, or from `since` to `until`; by project."""
        from ccfind.digest.work import digest, spanned

        return self._hits(self._ask(digest, spanned(self._filters(filters, lost=None), day)), full)

    def doctor(self, fzf: Mapping[str, object] | None = None) -> dict[str, Any]:
        """As `doctor --json` has it. Only the picker knows about `fzf`."""
        from ccfind.reports.doctor import doctor

        self.reopen()  # which does not mind that there is no store
        return self._ask(lambda selection: doctor(selection.index, fzf), Filters())

    def places(self) -> list[Place]:
        """Everywhere that is looked at, or would be with consent."""
        return places(self._setup().machine, self.settings)

    def unasked_agents(self) -> list[str]:
        """Those with a store that waits for the user's consent."""
        known = self._index.stores.places
        return list(dict.fromkeys(p.agent for p in known if p.access == "not asked" and p.exists()))

    def watched_paths(self) -> list[str]:
        """Where a change to any session would show."""
        from ccfind.stores.watching import paths_of

        return paths_of(self._index.stores)

    def _filters(self, given: Options, lost: bool | None = False) -> Filters:
        return filters_of(given, lambda name: self.session(name, provisional=True), lost)

    def _match(self, session: Session, text: str, wanted: "Wanted | None") -> Match:
        from ccfind.search.answer import match
        from ccfind.search.query import parse_query

        query, _ = parse_query(text, Filters(), agents.TABLE)
        if session.host:
            return Match(self.hosts.conversation(session).matched(text), query.spans)
        return self._index.healing(lambda: match(self._index, session, query, wanted))

    def _only(self, name: str, provisional: bool) -> Session:
        found = self._named(name, provisional) if name else []
        if len(found) != 1:
            raise (Error if found else NoSuchSession)(absence.why_not_one(self._index, name, found))
        return found[0]

    def _named(self, name: str, provisional: bool = False) -> list[Session]:
        def find() -> list[Session]:
            index.sync_named(name, provisional)
            return index.named(name)

        return (index := self._current()).healing(find)

    def _ask(
        self,
        question: Callable[[Selection], T],
        filters: Filters,
        sync: Callable[[Index], object] = Index.sync,
    ) -> T:
        """Put a question to the sessions that pass the filters. One that scans needs no `sync`."""

        def ask() -> T:
            wanted = filters
            if filters.spec:
                from ccfind.specs.links import keys_of_spec

                index.sync()
                wanted = filters._replace(keys=keys_of_spec(index, filters.spec))
            sync(index)
            return question(Selection(index, wanted))

        self.checkpoint()
        index, self._asked = self._current(), filters
        return index.healing(ask)

    def _full(self, session: Session) -> Session:
        from ccfind.resume.plan import usual_argv

        if session.host:
            return session._replace(resume=self.hosts.conversation(session).usual_argv())
        resume = usual_argv(session, self._index.launch(session), self.settings.of(session.agent))
        yolo = None if session.yolo is None else bool(session.yolo)
        return session._replace(resume=resume, yolo=yolo, lost=bool(session.lost), kept=bool(session.kept))

    def _target(self, name: str, cwd: str | None) -> "Target":
        from ccfind.blame.target import target_named

        if not self.demo:
            return target_named(name, os.path.abspath(cwd or "."))
        from ccfind.stores.demo.project import HINT, project

        folder = project(self._setup().machine.home())
        try:
            return target_named(name, folder)
        except Error as error:
            raise Error(f"{error}{HINT}") from None

    def _hits(self, hits: list[Found], full: bool) -> list[Found]:
        return [hit._replace(session=self._full(hit.session)) for hit in hits] if full else hits

    def _resumable(self, session: Session | str, wishes: Mapping[str, Any]) -> "Resumable":
        from ccfind.resume.plan import Resumable

        session = self.session(session)
        root = None if self.demo else self._index.root(session)
        own = self.settings.of(wishes.get("with_agent") or session.agent)
        return Resumable(session, self._index.launch(session), root, own, self._scope_options())

    def _scope_options(self) -> list[str]:
        """What another call needs in order to see the same sessions, whatever its folder."""
        return ["--demo"] if self.demo else ["--all"] if self.settings.workspace_only else []
