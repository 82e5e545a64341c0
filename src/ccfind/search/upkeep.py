"""Keeping the index and the vectors up to date, in front or behind."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ccfind.index import cache
from ccfind.index.ledger import Scope
from ccfind.index.library import Library
from ccfind.machine import own_argv
from ccfind.model import Error

HASTY_BACKLOG = 4 << 20  # bytes not yet indexed that a key press may wait for


def has_vectors(scope: Scope) -> bool:
    """Whether search by meaning is on. Until it is, none of its code is imported."""
    return os.path.isdir(scope.vectors_folder)


def unindexed_bytes(library: Library) -> int:
    return sum(source.size for source in library.ledger.stale.values())


class Indexing(NamedTuple):
    current_scope: Callable[[], Scope]
    note: Callable[[str], object]
    progress: Callable[[str, int, int], object]
    is_background: bool

    def run(self, rebuild: bool, semantic: bool) -> bool:
        """Whether the sessions were embedded too."""
        from ccfind.index.builder import build

        scope = self.current_scope()
        if semantic:
            from ccfind.search.semantic.upkeep import turn_on

            turn_on(scope, self.note, anew=rebuild)
        if self.is_background:
            with suppress(AttributeError, OSError):
                os.nice(15)
        elif cache.is_being_built(scope.folder):
            self.note("waiting for the indexing that is going on in the background")
        with cache.builder_lock(scope.folder, wait=not self.is_background) as has_lock:
            if not has_lock:
                return False
            if rebuild:
                cache.discard(scope.folder)
            build(self.current_scope, partial(self.progress, "Indexing"))
        return has_vectors(scope) and self._embed(is_asked_for=semantic)

    def _embed(self, is_asked_for: bool) -> bool:
        from ccfind.search.semantic.upkeep import embed

        try:
            embed(self.current_scope, partial(self.progress, "Embedding"), self.is_background)
        except Error as error:
            if is_asked_for:
                raise
            self.note(f"new messages are not embedded: {error}")
            return False
        return True


def tend(library: Library, may_start_builder: bool, everywhere: bool) -> None:
    """Erase the vectors of what is gone, and start a builder if there is work for one."""
    lacks_vectors = False
    if has_vectors(library.scope):
        from ccfind.search.semantic import backlog

        lacks_vectors = backlog.tend(library)
    if not (may_start_builder and (lacks_vectors or library.has_backlog())):
        return
    if not cache.is_being_built(library.scope.folder):
        import subprocess

        argv = [*own_argv(), "index", "--background", *["--all"] * everywhere]
        nowhere = subprocess.DEVNULL  # if it held our streams, a pipeline would wait
        detached = getattr(subprocess, "DETACHED_PROCESS", 0)
        subprocess.Popen(
            argv, 0, None, nowhere, nowhere, nowhere, start_new_session=True, creationflags=detached
        )


def erase_forgotten(scope: Scope) -> None:
    if not os.path.isdir(scope.folder):
        return
    from ccfind.index import builder

    builder.erase_forgotten(scope)
    if has_vectors(scope):
        from ccfind.search.semantic import backlog

        backlog.erase_forgotten(scope)
