"""What one call may read, and where it keeps its files."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ccfind.index import folders
from ccfind.stores.local import ExtraStore, Recall, StoreListing, places
from ccfind.system.machine import Machine
from ccfind.system.settings import Settings


class Setup(NamedTuple):
    machine: Machine
    settings: Settings
    cache_folder: str
    data_folder: str
    workspace: Sequence[str] = ()  # if any, sessions of other folders are neither returned nor indexed
    extra_stores: Sequence[ExtraStore] = ()

    @property
    def index_folder(self) -> str:
        return folders.index_folder(self.cache_folder)

    def list_stores(self, recall: Recall) -> StoreListing:
        return StoreListing(places(self.machine, self.settings), recall, self.extra_stores)

    @property
    def vectors_folder(self) -> str:
        """It exists while search by meaning is on."""
        return os.path.join(self.cache_folder, "vectors")
