"""One session, to be read or resumed."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from ccfind import agents
from ccfind.local import Local, sync_roughly
from ccfind.model import Match, Message, MessageHit, Session
from ccfind.search.filters import Filters, Selection, absolute

if TYPE_CHECKING:
    from ccfind.resume.checks import Ask
    from ccfind.resume.plan import Plan, Resumable, ResumeOptions
    from ccfind.resume.status import Caution
    from ccfind.search.messages import MessageRange
    from ccfind.search.query import Query

Numbered = tuple[int, Message]


class Conversation(ABC):
    """The questions that can be asked about one session, whichever machine has it."""

    session: Session

    @abstractmethod
    def read(self, start: int = 0) -> Iterator[Numbered]:
        """Yield the messages from `start` on."""

    @abstractmethod
    def only(self, indexes: Sequence[int]) -> Iterator[Numbered]:
        """Yield the messages with these indexes, which are in order."""

    @abstractmethod
    def length(self) -> int:
        """Count the messages, of every kind."""

    @abstractmethod
    def prompts(self, last: int | None) -> list[Numbered]:
        """Return all the prompts, or the `last` ones."""

    @abstractmethod
    def matching(self, text: str, query: "Query", wanted: "MessageRange | None") -> Match:
        """Find the query that `text` holds: in the `wanted` messages, or else where it is best."""

    @abstractmethod
    def changed_files(self) -> list[str]:
        """Return the files that the session changed. Those inside its folder are relative to that."""

    @abstractmethod
    def summary(self) -> str:
        """Return the last summary that the agent wrote, or nothing."""

    @abstractmethod
    def usual_argv(self) -> list[str] | None:
        """Return the command that resumes the session with no options, if any can."""

    @abstractmethod
    def plan(self, options: "ResumeOptions", ask: "Ask | None" = None) -> "Plan | None":
        """Return what resumes the session. `ask` settles any obstacle; without it, one is only noted."""

    def cautions(self) -> list["Caution"]:
        """Return what stands between the session and resuming it, now or soon."""
        return []

    def preview(self, options: dict[str, object]) -> list[str] | None:
        """Return the lines of `show --brief`, if they are quicker to get ready-made."""
        return None

    def match(self, text: str, wanted: "MessageRange | None") -> Match:
        """Find what `search` would in this session."""
        from ccfind.search.query import parse_query

        query, _ = parse_query(text, Filters(), agents.TABLE)
        return self.matching(text, query, wanted)

    def outline(
        self, text: str, last: int | None, around: int | None, span: slice, best: bool
    ) -> Iterator[MessageHit]:
        """Yield the messages that `History.outline` describes."""
        from ccfind.search.messages import MessageRange, hit_in

        within = range(self.length() if last else sys.maxsize)[span]
        wanted = MessageRange(within, last, sys.maxsize if around is None else around)
        if not text.strip():
            indexes = wanted.among(within)
            numbered = self.read(indexes[0]) if indexes else ()
            shown = takewhile(lambda pair: pair[0] <= indexes[-1], numbered)
            return (MessageHit(self.session, index, message) for index, message in shown)
        found = self.match(text, None if best else wanted)
        messages = self.only(wanted.among(sorted(found.messages)))
        return (hit_in(self.session, index, message, found) for index, message in messages)


class LocalConversation(Conversation):
    """A session of this machine, read from the index or, until that has it, from its store."""

    def __init__(self, local: Local, session: Session) -> None:
        self.local, self.session, self.index = local, session, local.index

    def read(self, start: int = 0) -> Iterator[Numbered]:
        return self.index.messages(self.session, start)

    def only(self, indexes: Sequence[int]) -> Iterator[Numbered]:
        return self.index.messages(self.session, only=indexes) if indexes else iter(())

    def length(self) -> int:
        return self.index.with_repair(lambda: self.index.length(self.session))

    def prompts(self, last: int | None) -> list[Numbered]:
        return self.index.with_repair(lambda: self.index.last_prompts(self.session, last))

    def matching(self, text: str, query: "Query", wanted: "MessageRange | None") -> Match:
        from ccfind.search.answer import match

        return self.index.with_repair(lambda: match(self.index, self.session, query, wanted))

    def changed_files(self) -> list[str]:
        changed = [path for path, is_changed in self.index.files(self.session).items() if is_changed]
        folder = f"{absolute('.', self.session)}/"
        return list(dict.fromkeys(absolute(path, self.session).removeprefix(folder) for path in changed))

    def summary(self) -> str:
        source = self.index.source(self.session)
        return agents.reader_of(self.session.agent, source).summary(source) if source else ""

    def usual_argv(self) -> list[str] | None:
        from ccfind.resume.plan import usual_argv

        own = self.local.settings.of(self.session.agent)
        return usual_argv(self.session, self.index.launch(self.session), own)

    def plan(self, options: "ResumeOptions", ask: "Ask | None" = None) -> "Plan | None":
        from ccfind.resume.checks import checked, unchecked

        if ask is None:
            return unchecked(self._resumable(options), options, self.local.note)
        return checked(self._resumable(options), options, ask, self._known_folders)

    def cautions(self) -> list["Caution"]:
        if self.local.demo:
            return []
        index, session = self.index, self.session
        source = index.source(session)
        modified_ms = source.modified_ms if source else None
        return list(self.local.status.cautions(session, index.root(session), modified_ms, index.is_remote))

    def _resumable(self, options: "ResumeOptions") -> "Resumable":
        from ccfind.resume.plan import Resumable

        local, session = self.local, self.session
        root = None if local.demo else self.index.root(session)
        own = local.settings.of(options.with_agent or session.agent)
        return Resumable(
            session, self.index.launch(session), root, own, scope_options(local), local.settings.moved
        )

    def _known_folders(self) -> Iterable[str]:
        sessions = self.local.ask(Selection.sessions, Filters(hidden=None), sync_roughly)
        return [session.cwd for session in sessions if session.cwd]


def scope_options(local: Local) -> list[str]:
    """Return the options that another call needs in order to see the same sessions, from any folder."""
    if local.demo:
        return ["--demo"]
    return ["--all"] if local.settings.workspace_only else []
