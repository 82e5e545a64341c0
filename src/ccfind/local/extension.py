"""The seam between the core and a part: what the core asks of each part, without knowing it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ccfind.index import Index, Setup
from ccfind.model import Error, Hit, Message, Session
from ccfind.search.filters import Filters, Selection
from ccfind.stores.local import ExtraStore

if TYPE_CHECKING:
    from ccfind.local import Local
    from ccfind.resume.checks import Ask
    from ccfind.search.answer import Reranker, Search
    from ccfind.search.query import Query

T = TypeVar("T")
ReadMessages = Callable[[Session, int], Iterable[tuple[int, Message]]]  # from an index on


class Extension:
    """A part overrides the hooks that it needs. Every call loads it, so it imports the rest late."""

    def __init__(self, local: "Local") -> None:
        self.local = local

    def stores(self, setup: Setup) -> Sequence[ExtraStore]:
        """Return stores to be indexed beside the agents' own."""
        return ()

    def narrow(self, index: Index, filters: Filters) -> Filters:
        """Turn the filters that only this part understands into those of the core."""
        return filters

    def reranker(self, query: "Query", is_required: bool) -> "Reranker | None":
        """Return another score for a search. `is_required` is true under --semantic."""
        return None

    def threads(self, index: Index) -> Mapping[str, str]:
        """Return what `Local.threads` does, if this part links sessions."""
        return {}

    def neighbours(self, session: Session) -> tuple[list[Session], list[Session]] | None:
        """Return the sessions of a session's thread that began before it and after it, oldest first."""
        return None

    def first_key(self, session: Session) -> str | None:
        """Return the key of the first session of a session's thread, even if the index is behind."""
        return None

    def mask(self, value: T, read: ReadMessages, with_prompt: bool) -> T:
        """Return a text, a message or a result as it may be passed on."""
        return value

    def annotate(self, sessions: list[Session]) -> list[Session]:
        """Return the index's sessions with this part's fields filled in. There may be 20,000 of them."""
        return sessions

    def refresh(self) -> bool:
        """Take in what has changed in this part's own files. Return whether anything had."""
        return False

    def count_hidden(self) -> int:
        """Return how many sessions `annotate` may mark as hidden."""
        return 0

    def has_word(self, word: str) -> bool:
        """Tell whether this part finds sessions by a word, which is then not corrected as a typo."""
        return False

    def revise_hits(self, selection: Selection, search: "Search", hits: list[Hit]) -> list[Hit]:
        """Return the hits of a ranked search, with those that only this part can find."""
        return hits

    def has_copy(self, session: Session) -> bool:
        """Tell whether the session would survive its agent's clean-up."""
        return False

    def files_of_copy(self, session: Session) -> Iterable[str]:
        """Yield the original files of a kept session. They exist only while this is being iterated."""
        return ()

    def prepare_to_resume(self, session: Session, ask: "Ask") -> bool:
        """Do what must come before resuming a session. Return whether that changed the session."""
        return False

    def build(self, in_background: bool) -> None:
        """Do this part's long work. The index has just been brought up to date."""

    def catch_up(self, has_builder: bool) -> bool:
        """Do what is quick, as a call ends. Return whether work is left for the background builder."""
        return False

    def erase_forgotten(self) -> None:
        """Erase what this part holds of sessions that the index has just forgotten."""

    def warnings(self, index: Index) -> Iterable[str]:
        """Return what the user should hear as a call ends."""
        return ()

    def add_to_doctor(self, index: Index, report: dict[str, Any]) -> None:
        """Add this part's fields to the report of `doctor`."""


class MeaningSwitch(Extension):
    """How the commands turn search by meaning on. Without that part, it is off and never offered."""

    is_embedded = False  # by this call's `build`

    def is_on(self) -> bool:
        return False

    def turn_on(self, anew: bool) -> None:
        """Download the model if need be. With `anew`, throw the vectors away."""
        raise Error("this ccfind has no search by meaning")

    def can_offer(self) -> bool:
        """Tell whether it is off, and a download could turn it on."""
        return False

    def accept_offer(self) -> None:
        """Turn it on in the background."""

    def offer_notice(self) -> str:
        """Return the picker's line about the offer or the download."""
        return ""

    def warm_up(self) -> None:
        """Start to load the model, so that a picker's first sentence does not wait for it."""

    def spec_links(self) -> list[tuple[str, str, str, float]]:
        """Return the agent, native id, spec and confidence of each link that rests on likeness."""
        return []
