"""The seam of specs: the filter --spec, and a session's links."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ccfind.index import Index
from ccfind.local import Local
from ccfind.local.extension import Extension
from ccfind.model import Session
from ccfind.search.filters import Filters

if TYPE_CHECKING:
    from ccfind.specs.links import Link

# Gives the agent, native id, spec and confidence of each link that rests on likeness alone.
SimilarSpecs = Callable[[], Iterable[tuple[str, str, str, float]]]


class SpecsExtension(Extension):
    def __init__(self, local: Local, similar: SimilarSpecs = list) -> None:
        super().__init__(local)
        self.similar = similar

    def narrow(self, index: Index, filters: Filters) -> Filters:
        if not filters.spec:
            return filters
        from ccfind.specs.links import keys_of_spec

        index.sync()
        return filters.limited_to(keys_of_spec(index, filters.spec, self.similar()))

    def links(self, session: Session, add: Sequence[str], remove: Sequence[str]) -> list["Link"]:
        from ccfind.specs import links

        index = self.local.index
        links.edit(index.setup.data_folder, session, add, remove)
        return index.with_repair(lambda: links.links_of(index, [session], self.similar()))[session.key]
