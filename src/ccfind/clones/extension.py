"""The seam of clones: it tells the filters which sessions were in another clone."""

import os
from contextlib import closing

from ccfind.index import Index
from ccfind.local.extension import Extension
from ccfind.search.filters import Filters


class ClonesExtension(Extension):
    def narrow(self, index: Index, filters: Filters) -> Filters:
        if not (filters.here or filters.files or filters.changed):
            return filters
        from ccfind.clones.matching import with_clones

        return with_clones(index, filters)

    def build(self, in_background: bool) -> None:
        self._update_memory()

    def erase_forgotten(self) -> None:
        self._update_memory()

    def _update_memory(self) -> None:
        from ccfind.clones.memory import current_checkouts

        setup = self.local.setup()
        if os.path.isdir(setup.index_folder):
            with closing(Index(setup)) as index:
                current_checkouts(index)
