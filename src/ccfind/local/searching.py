"""One ranked search of this machine, with what the parts add to it."""

from collections.abc import Callable
from functools import cache

from ccfind.index import Index
from ccfind.local import Local, do_nothing, sync_roughly
from ccfind.model import Hit, Session
from ccfind.search.answer import Reranker, Search, answer
from ccfind.search.filters import Filters, Selection
from ccfind.search.options import SearchOptions, lanes_of
from ccfind.search.order import reordered
from ccfind.search.query import Query


class LocalSearch:
    """The two steps of a search, as `Local.ask` takes them: `sync`, and then `hits`."""

    def __init__(
        self,
        local: Local,
        query: Query,
        filters: Filters,
        options: SearchOptions,
        note: Callable[[str], object],
    ) -> None:
        self.local, self.query, self.filters, self.options = local, query, filters, options
        self.lanes, self.reranker = lanes_of(options.parts), self._reranker()
        self.note = cache(note)  # a repair of the index asks again

    def sync(self, index: Index) -> None:
        """Bring as much of the index up to date as the query needs."""
        wait = self.options.wait
        if self.query.words or self.query.banned:
            index.sync_words(self.local.progress, wait)
            if not wait and index.has_backlog():  # their names can be searched meanwhile
                sync_roughly(index)
        elif not self.query.pattern:
            index.sync(provisional=not wait)

    def hits(self, selection: Selection) -> list[Hit]:
        extensions, options = self.local.extensions, self.options
        search = Search(
            self.query,
            self.lanes,
            options.all_words,
            self.reranker,
            every_message=options.full,
            is_rough=options.rough,
            is_known=lambda word: any(extension.has_word(word) for extension in extensions),
            may_give_way=self._may_give_way if options.wait else None,
            has_hidden=any(extension.count_hidden() for extension in extensions),
        )
        # `why_nothing` asks again about hidden sessions, whose words a note must not give away.
        is_as_asked = selection.filters.hidden == self.filters.hidden
        hits = answer(selection, search, self.note if is_as_asked else do_nothing)
        if self.query.words and hits:
            hits = reordered(hits, self.local.threads())[: selection.filters.last]
        for extension in extensions:
            hits = extension.revise_hits(selection, search, hits)
        return hits

    def _may_give_way(self, session: Session) -> bool:
        return session.automated or session.key in self.local.threads()

    def _reranker(self) -> Reranker | None:
        if self.options.semantic is False:
            return None
        is_required = bool(self.options.semantic)
        offered = (extension.reranker(self.query, is_required) for extension in self.local.extensions)
        return next(filter(None, offered), None)
