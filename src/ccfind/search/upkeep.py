"""Keeping the index and the vectors up to date, in front or behind."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ccfind.index import Index, Setup
from ccfind.model import Error, Progress
from ccfind.system import private
from ccfind.system.machine import own_argv


def has_vectors(setup: Setup) -> bool:
    """Whether search by meaning is on. Until it is, none of its code is imported."""
    return os.path.isdir(setup.vectors_folder)


class Indexing(NamedTuple):
    current_setup: Callable[[], Setup]
    note: Callable[[str], object]
    progress: Progress
    is_background: bool
    keep: Callable[[bool], object]

    def run(self, rebuild: bool, semantic: bool) -> bool:
        """Whether the sessions were embedded too."""
        setup = self.current_setup()
        if semantic:
            from ccfind.meaning.upkeep import turn_on

            turn_on(setup, self.note, anew=rebuild)
        if self.is_background:
            with suppress(AttributeError, OSError):
                os.nice(15)
        elif private.is_being_built(setup.cache_folder):
            self.note("waiting for the indexing that is going on in the background")
        if not Index.build(self.current_setup, self.progress, rebuild, self.is_background):
            return False
        self.keep(self.is_background)
        return has_vectors(setup) and self._embed(is_asked_for=semantic)

    def _embed(self, is_asked_for: bool) -> bool:
        from ccfind.meaning.upkeep import embed

        try:
            embed(self.current_setup, self.progress, self.is_background)
        except Error as error:
            if is_asked_for:
                raise
            self.note(f"new messages are not embedded: {error}")
            return False
        return True


def tend(index: Index, may_start_builder: bool, everywhere: bool, has_more: bool) -> None:
    """Erase the vectors of what is gone, and start a builder if there is work for one."""
    lacks_vectors = False
    if has_vectors(index.setup):
        from ccfind.meaning import backlog

        lacks_vectors = backlog.tend(index)
    if may_start_builder and (has_more or lacks_vectors or index.healing(index.needs_builder)):
        import subprocess

        argv = [*own_argv(), "index", "--background", *["--all"] * everywhere]
        nowhere = subprocess.DEVNULL  # if it held our streams, a pipeline would wait
        detached = getattr(subprocess, "DETACHED_PROCESS", 0)
        subprocess.Popen(
            argv, 0, None, nowhere, nowhere, nowhere, start_new_session=True, creationflags=detached
        )


def erase_forgotten(setup: Setup) -> None:
    if not os.path.isdir(setup.cache_folder):
        return
    Index.erase_forgotten(setup)
    if has_vectors(setup):
        from ccfind.meaning import backlog

        backlog.erase_forgotten(setup)
