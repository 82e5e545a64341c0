"""What one call may read, and where it keeps its files."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ccfind.index import folders
from ccfind.model import is_within
from ccfind.stores.local import ExtraStore, Place, Recall, StoreListing, places
from ccfind.stores.projects import AIDER, aider_histories
from ccfind.system.machine import Machine
from ccfind.system.moves import Moves, after_moves
from ccfind.system.settings import Settings

IGNORING = "ignoring"  # in a memo: the rule by which sessions were left out of it


class Scope(NamedTuple):
    """The folders whose sessions may be indexed."""

    workspace: Sequence[str] = ()  # if any, only these
    ignored: Sequence[str] = ()
    moves: Moves | None = None  # a session is ignored by its recorded folder, or by where that is now

    @property
    def ignore_rule(self) -> list[str]:
        """Texts that change whenever `ignores` may answer differently."""
        return [*self.ignored, *(f"{old} to {new}" for old, new in (self.moves or {}).items())]

    def ignores(self, cwd: str | None) -> bool:
        if not (self.ignored and cwd):
            return False
        return is_within(cwd, self.ignored) or is_within(after_moves(cwd, self.moves or {}), self.ignored)

    def includes(self, cwd: str | None) -> bool:
        return (not self.workspace or is_within(cwd, self.workspace)) and not self.ignores(cwd)


class Setup(NamedTuple):
    """The settings and folders of one call, from which the index lists the stores."""

    machine: Machine
    settings: Settings
    cache_folder: str
    data_folder: str
    workspace: Sequence[str] = ()  # if any, sessions of other folders are neither returned nor indexed
    extra_stores: Sequence[ExtraStore] = ()

    @property
    def index_folder(self) -> str:
        return folders.index_folder(self.cache_folder)

    @property
    def scope(self) -> Scope:
        if not self.settings.ignore:
            return Scope(self.workspace)
        named, moves = self.settings.ignore, self.settings.moved
        ignored = [*named, *(after_moves(folder, moves) for folder in named)]
        # An agent may have recorded a folder with its symlinks resolved.
        return Scope(self.workspace, list(dict.fromkeys([*ignored, *map(os.path.realpath, ignored)])), moves)

    def list_stores(self, recall: Recall, cwds: Iterable[str] = ()) -> StoreListing:
        """List the sessions in all stores.

        `cwds` are known sessions' folders, where Aider may have run too.
        """
        found = [*places(self.machine, self.settings), *self.project_places(cwds)]
        rule = self.scope.ignore_rule

        def recall_if_complete(agent: str, root: str) -> dict[str, Any]:
            memo = recall(agent, root)
            return memo if memo.pop(IGNORING, rule) == rule else {}

        return StoreListing(dict.fromkeys(found), recall_if_complete, self.extra_stores)

    def project_places(self, cwds: Iterable[str]) -> list[Place]:
        own = self.settings.of(AIDER)
        if not self.machine.cwd or not own.enabled or own.path:
            return []
        wanted = (cwd for cwd in cwds if not self.workspace or is_within(cwd, self.workspace))
        return [Place(AIDER, path, "allowed") for path in aider_histories(self.machine.cwd, wanted)]

    @property
    def vectors_folder(self) -> str:
        """The folder of the embeddings. It exists only while search by meaning is on."""
        return os.path.join(self.cache_folder, "vectors")
