"""What a History holds open and keeps current: the settings, the index, the archive and the hosts."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Self

from ccfind import agents
from ccfind.hosts import Hosts
from ccfind.index import Index, Setup
from ccfind.model import NoSuchSession, Progress, Session
from ccfind.reports import absence
from ccfind.search import upkeep
from ccfind.system import settings
from ccfind.system.machine import Machine

if TYPE_CHECKING:
    from ccfind.archive.keeper import Keeping
    from ccfind.resume.status import Status


def do_nothing(*_: object) -> None:
    pass


class Connection:
    """The base of `History`, which has the questions."""

    def __init__(
        self,
        *,
        demo: bool = False,
        everywhere: bool = False,
        live: bool = True,
        note: Callable[[str], object] = do_nothing,
        progress: Progress = do_nothing,
        checkpoint: Callable[[], object] = do_nothing,
    ) -> None:
        self.demo, self.everywhere, self.live = demo, everywhere, live
        self.note, self.progress, self.checkpoint = note, progress, checkpoint
        self.hosts = Hosts(self)
        self._opened: Index | None = None
        self._status: Status | None = None
        self._is_released = self._has_changed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.Settings() if self.demo else settings.load(agents.TABLE)

    def configure(self, changes: Mapping[tuple[str, ...], object]) -> None:
        """Save settings, as `settings.save` takes them. What may no longer be read leaves the index now."""
        settings.save(changes)
        self._drop()
        upkeep.erase_forgotten(self._setup(reread=True))

    def index(self, *, rebuild: bool = False, semantic: bool = False, background: bool = False) -> bool:
        """Bring the index up to date. The result is whether the vectors are, too."""
        self._drop()
        work = upkeep.Indexing(
            lambda: self._setup(reread=True), self.note, self.progress, background, self._keep_all
        )
        return work.run(rebuild, semantic)

    def index_in_background(self) -> None:
        """Start a process that finishes the index, if there is work for one and the settings allow it."""
        if self._opened:
            has_builder = self.settings.background_index and not self.demo
            has_more = self.settings.keep and self._keeping.catch_up(has_builder)
            upkeep.tend(self._index, has_builder, self.everywhere, has_more)

    def count(self) -> int:
        """Roughly how many sessions there are, without reading any."""
        return sum(map(len, self._current().stores.sources.values()))

    def is_indexed(self) -> bool:
        """Whether a `search` that may not wait is complete."""
        return not self._index.healing(self._index.has_backlog)

    def refresh(self) -> bool:
        """Take in what has changed in the settings, stores or index. The result is whether anything had."""
        self._status = None
        self.hosts.forget_own()
        setup = self._setup(reread=True)
        if self._opened and setup != self._opened.setup:
            self.reopen()
        has_changed = bool(self._opened and self._opened.refresh()) or self._has_changed
        self._has_changed = self._is_released = False
        return has_changed

    def release(self) -> None:
        """Call before a long wait: while the index is being read, its log can only grow."""
        if self._opened:
            self._opened.release()
            self._is_released = True

    def reopen(self) -> None:
        """Forget all that was read, as after a question that was given up half-way."""
        self._drop()
        self._opened, self._has_changed = Index(self._setup(), lambda: self.checkpoint()), True

    def close(self) -> None:
        """What could not be read or saved goes to `note`."""
        if self._opened:
            for sentence in absence.troubles(self._opened):
                self.note(sentence)
            self.index_in_background()
        self._drop()
        self.hosts.close()

    def _drop(self) -> None:
        if self._opened:
            self._opened.close()
        self._opened, self._status, self._is_released = None, None, False

    def _setup(self, reread: bool = False) -> Setup:
        if reread:
            vars(self).pop("settings", None)
        if self.demo:
            from ccfind.stores import demo

            folder = os.path.join(settings.cache_folder(), "demo")
            return Setup(Machine(demo.home(folder), {}, "linux"), self.settings, folder, folder)
        setup = Setup(Machine.current(), self.settings, settings.cache_folder(), settings.data_folder())
        if self.settings.workspace_only and not self.everywhere:
            from ccfind.search.workspace import current_workspace

            return setup._replace(workspace=current_workspace())
        return setup

    @property
    def _index(self) -> Index:
        if self._opened is None:
            index = Index(self._setup(), lambda: self.checkpoint())
            if (complaint := absence.no_store(index)) and not self.hosts.is_in_use:
                index.close()
                raise NoSuchSession(complaint)
            self._opened = index
        elif self._is_released:
            self._has_changed |= self._opened.hold()
        self._is_released = False
        return self._opened

    @property
    def _keeping(self) -> "Keeping":
        from ccfind.archive.keeper import Keeping

        return Keeping(self._index, self.note, self.progress)

    def _keep_all(self, in_background: bool) -> None:
        if self.settings.keep:
            self.reopen()
            try:
                self._keeping.keep_all(in_background)
            finally:
                self._drop()

    def _current(self) -> Index:
        if self.live:
            self.refresh()
        return self._index

    def _may_have_changed(self, session: Session) -> bool:
        """By a look at its own file, so that a loop over all sessions need not look at all for each."""
        source = self._index.source(session)
        try:
            now = os.stat(session.path)
        except OSError:
            return True
        if session.kept:
            return not source or source.path != session.path
        return not source or (source.size, source.modified_ms) != (now.st_size, now.st_mtime_ns // 10**6)
