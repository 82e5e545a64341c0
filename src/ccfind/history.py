"""`History`, the one place that joins the core and the parts. A method imports what only it needs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from ccfind import agents
from ccfind.archive.extension import ArchiveExtension
from ccfind.clones.extension import ClonesExtension
from ccfind.hosts import MultiHostFinder
from ccfind.labels.extension import LabelsExtension
from ccfind.local import Local, do_nothing
from ccfind.local.conversation import Conversation, scope_options
from ccfind.local.extension import MeaningSwitch
from ccfind.local.finder import Finder
from ccfind.meaning.extension import MeaningExtension
from ccfind.model import (
    Blame,
    BlamedLine,
    Command,
    Error,
    Hit,
    Match,
    Message,
    MessageHit,
    Progress,
    Session,
    Work,
)
from ccfind.search.filters import Filters
from ccfind.search.options import GrepOptions, Names, Options, SearchOptions
from ccfind.secrets.extension import SecretsExtension
from ccfind.specs.extension import SpecsExtension
from ccfind.threads.extension import ThreadsExtension

if TYPE_CHECKING:
    from ccfind.archive.rounds import KeepReport
    from ccfind.resume.checks import Ask
    from ccfind.resume.plan import Plan
    from ccfind.secrets.audit import Secret
    from ccfind.specs.links import Link

T = TypeVar("T")
Found = TypeVar("Found", Hit, Blame, Work, Command)


class History:
    """The user's sessions, with the settings and stores that the command sees.

    It never prints, exits or takes over a signal. Trouble raises `Error`, and all else goes to the callbacks:
    `note(sentence)` for a remark, `progress(task, done, total)` while indexing, and `checkpoint()`, which
    long work calls now and then and which may raise to cancel it.

    `demo` and `everywhere` are --demo and --all. Unless `live` is off, each question first looks whether
    the stores have changed; with it off, that is left to `refresh`.
    """

    def __init__(
        self,
        *,
        demo: bool = False,
        everywhere: bool = False,
        live: bool = True,
        note: Callable[[str], object] = do_nothing,
        progress: Progress = do_nothing,
        checkpoint: Callable[[], object] = do_nothing,
    ) -> None:
        self.local = local = Local(demo, everywhere, live, note, progress, checkpoint)
        self.finder, self.meaning = Finder(local), MeaningSwitch(local)
        # The parts. Hosts and meaning take the place of what the core has without them.
        self.finder = MultiHostFinder(local)
        self.archive = local.add(ArchiveExtension(local))
        self.labels = local.add(LabelsExtension(local))
        self.meaning = local.add(MeaningExtension(local))
        self.specs = local.add(SpecsExtension(local, self.meaning.spec_links))
        local.add(ThreadsExtension(local))
        local.add(ClonesExtension(local))
        local.add(SecretsExtension(local))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def refresh(self) -> bool:
        """Take in what has changed in the settings, stores or index. Return whether anything had."""
        return self.finder.refresh()

    def release(self) -> None:
        """Stop reading the index before a long wait, so that others can tidy it."""
        self.local.release()

    def close(self) -> None:
        """Close the index and any connection. What could not be read or saved goes to `note`."""
        self.finder.close()

    # Finding sessions. With `full` off, what takes time and only JSON shows is left out: a session's
    # `resume` and `thread`, and all of a hit's `matched_messages` but that of its snippet. `host` is --host.

    def sessions(
        self, words: str = "", *, full: bool = True, host: Names = None, **filters: Unpack[Options]
    ) -> list[Session]:
        """List sessions, newest first. The words must be in the title, first prompt, project or branch."""
        found = self.finder.sessions(words, filters, host)
        return list(map(self._completed_session, found)) if full else found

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
        """Find every session that holds the pattern, newest first. `parts` is --in."""
        options = GrepOptions(regex, ignore_case, case_sensitive, word, parts, full)
        return self._completed(self.finder.grep(pattern, options, filters, host), full)

    def search(
        self,
        text: str,
        *,
        all_words: bool = False,
        semantic: bool | None = None,
        parts: Names = (),
        full: bool = True,
        wait: bool = True,
        rough: bool = False,
        host: Names = None,
        **filters: Unpack[Options],
    ) -> list[Hit]:
        """Find the 50 sessions, or `limit`, that answer the text best. Corrections go to `note`.

        The index is brought up to date first. Without `wait`, the answer is from what is indexed so far.
        A `rough` answer is quicker in a large history: it leaves out tool text, and has no `missing`.
        """
        options = SearchOptions(all_words, semantic, parts, full, wait, rough)
        return self._completed(self.finder.search(text, options, filters, host), full)

    def commands(
        self, words: str = "", *, failed: bool = False, full: bool = True, **filters: Unpack[Options]
    ) -> list[Command]:
        """Find the distinct shell commands that agents ran and that hold all the words, newest first."""
        return self._completed(self.finder.commands(words, filters, failed), full)

    def count(self) -> int:
        """Count the sessions roughly, without reading any."""
        total = sum(map(len, self.local.current_index().stores.sources.values()))
        return max(0, total - sum(extension.count_hidden() for extension in self.local.extensions))

    def stats(self, **filters: Unpack[Options]) -> dict[str, Any] | None:
        """Return what `stats --json` prints, or None if no session passes the filters."""
        from ccfind.reports.stats import stats

        return self.local.ask(stats, self.finder.filters(filters), do_nothing)

    def doctor(self, fzf: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Return what `doctor --json` prints. Only the picker knows about `fzf`."""
        from ccfind.reports.doctor import doctor

        local = self.local
        local.reopen()
        additions = [extension.add_to_doctor for extension in local.extensions]
        return local.ask(
            lambda chosen: doctor(chosen.index, fzf, local.status, additions), Filters(hidden=None)
        )

    # One session. It is given as a Session, a key or an id.

    def session(self, name: Session | str, *, provisional: bool = False) -> Session:
        """Find a session by its key or id, or the start of either. A `provisional` title may be a guess."""
        if isinstance(name, Session):
            return name
        found = self.finder.session(name, provisional)
        return self.finder.completed(found) if provisional else self._completed_session(found)

    def local_session(self, name: Session | str) -> Session:
        """Find a session for what can be done only on its own machine."""
        session = self.conversation(name).session
        if session.host:
            raise Error(f"{session.key} is on {session.host}, and this works only there")
        return session

    def conversation(self, session: Session | str) -> Conversation:
        return self.finder.conversation(self.session(session))

    def messages(self, session: Session | str) -> list[Message]:
        """Return a session's messages, oldest first."""
        return [message._replace(index=index) for index, message in self.read(session)]

    def read(self, session: Session | str, start: int = 0) -> Iterator[tuple[int, Message]]:
        """Yield the messages from `start` on, numbered, one at a time: a session may not fit in memory."""
        return self.conversation(session).read(start)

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
        """Yield the messages in the span, oldest first: all, or those in which `search` finds the `match`.

        With `last`, only so many: the last ones, or those `around` a message.
        """
        return self.conversation(session).outline(match, last, around, span, best)

    def length(self, session: Session | str) -> int:
        """Count a session's messages, of every kind."""
        return self.conversation(session).length()

    def match(self, session: Session | str, text: str, *, full: bool = True) -> Match:
        """Find what `search` would in one session: every message with a word if `full`, else the best."""
        if not text.strip():
            return Match()
        from ccfind.search.messages import MessageRange

        return self.conversation(session).match(text, MessageRange() if full else None)

    def neighbours(self, session: Session | str) -> tuple[list[Session], list[Session]]:
        """Return the sessions, not `full`, that came before and after one in its thread, oldest first."""
        session = self.session(session)
        found = (extension.neighbours(session) for extension in self.local.extensions)
        return next(filter(None, found), ([], []))

    def first_key(self, session: Session) -> str:
        """Return the key of the first session of a local session's thread."""
        keys = (extension.first_key(session) for extension in self.local.extensions)
        return next(filter(None, keys), session.key)

    def masked(self, value: T, *, with_prompt: bool = True) -> T:
        """Return a copy of a text, a message or any result, with [masked] for each secret.

        Without `with_prompt`, a session loses its `first_prompt`, which takes most of the time.
        """
        for extension in self.local.extensions:
            value = extension.mask(value, self.read, with_prompt)
        return value

    # Resuming. The options are `fork`, `yolo`, `cwd`, `with_agent`, and `extra` arguments for the agent.

    def resume_command(self, session: Session | str, *, shell: str = "posix", **options: Any) -> str:
        """Return the line that `resume-cmd` prints. What may keep it from working goes to `note`."""
        from ccfind.resume.plan import ResumeOptions
        from ccfind.resume.quoting import command_line

        plan = self.conversation(session).plan(ResumeOptions(**options))
        assert plan  # only an answer to a question can call it off
        return command_line(plan, shell)

    def resume_plan(self, session: Session | str, ask: "Ask", **options: Any) -> "Plan | None":
        """Return what to run, once `ask` has settled every obstacle: see `resume.checks.checked`."""
        from ccfind.resume.plan import ResumeOptions

        session = self.session(session)
        for extension in () if options.get("with_agent") else self.local.extensions:
            if extension.prepare_to_resume(session, ask):
                session = self.session(session.key)
        return self.conversation(session).plan(ResumeOptions(**options), ask)

    def brief(self, session: Session | str, *, mask: bool = True) -> str:
        """Return what another agent needs to carry a session on: at most 16 kB, with secrets masked."""
        from ccfind.render.brief import brief
        from ccfind.reports.brief import essentials

        conversation = self.conversation(session)
        session = conversation.session
        parts = essentials(conversation.read(), conversation.summary())
        label = agents.TABLE[session.agent].label
        changed, options = conversation.changed_files(), scope_options(self.local)
        return brief(session, label, parts, changed, options, self.masked if mask else None)

    # What the parts offer. Each method goes with its part.

    def blame(
        self, target: str, *, cwd: str | None = None, full: bool = True, **filters: Unpack[Options]
    ) -> list[Blame]:
        """Find the sessions that wrote FILE[:LINE[-LINE]], a revision or a pull request, likeliest first.

        The target is looked for from `cwd`, or from the current folder.
        """
        from ccfind.blame.questions import blame

        return self._completed(blame(self.local, target, cwd, self.finder.filters(filters, lost=None)), full)

    def annotate(
        self, target: str, *, cwd: str | None = None, **filters: Unpack[Options]
    ) -> list[BlamedLine]:
        """Return each line of FILE[:LINE[-LINE]], with the session that wrote it if that is known."""
        from ccfind.blame.questions import annotate

        return annotate(self.local, target, cwd, self.finder.filters(filters, lost=None))

    def digest(self, day: str | None = None, *, full: bool = True, **filters: Unpack[Options]) -> list[Work]:
        """Return what each session did today, on another `day`, or from `since` to `until`; by project."""
        from ccfind.digest.work import digest, spanned

        span = spanned(self.finder.filters(filters, lost=None), day)
        return self._completed(self.local.ask(digest, span), full)

    def secrets(self, **filters: Unpack[Options]) -> list["Secret"]:
        """List each distinct secret in each session, newest first, without its value."""
        from ccfind.secrets.audit import secrets

        return secrets(self.local, self.finder.filters(filters, lost=None))

    def label(
        self,
        sessions: Session | str | Iterable[Session | str],
        *,
        name: str | None = None,
        tag: str | Iterable[str] = (),
        untag: str | Iterable[str] = (),
        pin: bool | None = None,
        unpin: bool = False,
        hide: bool | None = None,
        unhide: bool = False,
    ) -> list[Session]:
        """Name, tag, pin or hide sessions, all or none, and return them as they are then."""
        from ccfind.labels.store import LabelChange

        given = [sessions] if isinstance(sessions, Session | str) else sessions
        named = list({session.key: session for session in map(self.local_session, given)}.values())
        added, removed = ([tags] if isinstance(tags, str) else list(tags) for tags in (tag, untag))
        change = LabelChange(name, added, removed, False if unpin else pin, False if unhide else hide)
        return list(map(self.finder.completed, self.labels.edit(named, change)))

    def links(
        self, session: Session | str, *, add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> list["Link"]:
        """Return a session's links to specs, after editing the manual ones."""
        return self.specs.links(self.local_session(session), add, remove)

    def keepable(self, **filters: Unpack[Options]) -> list[Session]:
        """List this machine's sessions, not `full`, with the lost ones whose subagents are left."""
        wanted = self.finder.filters(filters, lost=None)
        return self.archive.keepable(wanted._replace(hidden=wanted.hidden or None))  # hiding loses nothing

    def keep(self, sessions: Iterable[Session | str], *, verify: bool = False) -> "KeepReport":
        """Copy sessions into the archive. One that cannot be copied is among the result's `failures`."""
        named = [s if isinstance(s, Session) and not s.host else self.local_session(s) for s in sessions]
        return self.archive.keep(named, verify)

    def forget(self, sessions: Iterable[Session | str]) -> None:
        """Erase the copies of sessions, and the indexed text of those that no agent has."""
        self.archive.forget([s.key if isinstance(s, Session) else s for s in sessions])

    def restore(self, session: Session | str, *, earlier: int = 0) -> Session:
        """Put a kept session back into its agent's store, and return it as it is there."""
        session = self.local_session(session)
        self.archive.restore(session, earlier)
        return self.session(session.key)

    def _completed_session(self, session: Session) -> Session:
        return self.finder.with_thread(self.finder.completed(session))

    def _completed(self, results: list[Found], full: bool) -> list[Found]:
        if not full:
            return results
        sessions = {s.key: self._completed_session(s) for s in {result.session for result in results}}
        return [result._replace(session=sessions[result.session.key]) for result in results]
