"""The seam between the core and a part: what the core asks of each part, without knowing it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ccfind.index import Index, Setup
from ccfind.model import Hit, Session
from ccfind.search.filters import Filters, Selection
from ccfind.stores.local import ExtraStore

if TYPE_CHECKING:
    from ccfind.local import Local
    from ccfind.search.answer import Reranker, Search
    from ccfind.search.query import Query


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
