"""This machine's history: the settings and the index, held open and kept current."""

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ccfind.index import Index, Setup
from ccfind.local.extension import Extension
from ccfind.model import Error, NoSuchSession, Progress, Session
from ccfind.reports import absence
from ccfind.search.filters import Filters, Selection
from ccfind.search.workspace import current_workspace
from ccfind.stores.forks import load_settings
from ccfind.stores.local import Place, places
from ccfind.system import settings
from ccfind.system.machine import Machine

if TYPE_CHECKING:
    from ccfind.index import Probe
    from ccfind.resume.status import Status

T = TypeVar("T")
AnyExtension = TypeVar("AnyExtension", bound=Extension)


def do_nothing(*_: object) -> None:
    pass


def sync_roughly(index: Index) -> None:
    """Give every session a row at once, even if its title is provisional."""
    index.sync(provisional=True)


class Local:
    """The open index of this machine. `History` documents the arguments."""

    def __init__(
        self,
        demo: bool,
        everywhere: bool,
        live: bool,
        note: Callable[[str], object],
        progress: Progress,
        checkpoint: Callable[[], object],
    ) -> None:
        self.demo, self.everywhere, self.live = demo, everywhere, live
        self.note, self.progress, self.checkpoint = note, progress, checkpoint
        self.extensions: list[Extension] = []
        self.needs_store: Callable[[], bool] = lambda: True  # is a machine with no store an error?
        self.last_filters = Filters()
        self.unanswered: Callable[[Selection], object] | None = None  # the last question, if it found nothing
        self._index: Index | None = None
        self._status: Status | None = None
        self._is_released = self._has_changed = False

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.Settings() if self.demo else load_settings()

    def data_folder(self) -> str:
        return os.path.join(settings.cache_folder(), "demo") if self.demo else settings.data_folder()

    def setup(self, reread: bool = False) -> Setup:
        """Return what this call may read, and where it keeps its files."""
        if reread:
            vars(self).pop("settings", None)
        if self.demo:
            from ccfind.stores import demo

            folder = self.data_folder()
            setup = Setup(Machine(demo.home(folder), {}, "linux"), self.settings, folder, folder)
        else:
            setup = Setup(Machine.current(), self.settings, settings.cache_folder(), settings.data_folder())
        if self.settings.workspace_only and not self.everywhere:
            setup = setup._replace(workspace=current_workspace())
        stores = [store for extension in self.extensions for store in extension.stores(setup)]
        return setup._replace(extra_stores=stores)

    @property
    def index(self) -> Index:
        """The index as of the last refresh. It is opened on first use."""
        if self._index is None:
            index = self._new_index()
            complaint = absence.no_store(index)
            if complaint and self.needs_store():
                self._index = index
                for extension in self.extensions:  # a part may still hold text of a store that was deleted
                    extension.catch_up(has_builder=False)
                self.drop()
                raise NoSuchSession(complaint)
            self._index = index
        elif self._is_released:
            self._has_changed |= self._index.hold()
        self._is_released = False
        return self._index

    def _new_index(self) -> Index:
        return Index(self.setup(), lambda: self.checkpoint(), self._annotate)

    def _annotate(self, sessions: list[Session]) -> list[Session]:
        for extension in self.extensions:
            sessions = extension.annotate(sessions)
        return sessions

    def current_index(self) -> Index:
        """Return the index, after a look for changes if this history is `live`."""
        if self.live:
            self.refresh()
        return self.index

    @property
    def status(self) -> "Status":
        """The sessions that are running, gone or about to expire, as of the last refresh."""
        from ccfind.resume.status import Status

        if self._status is None:
            self._status = Status(self.has_copy, self.index.is_desktop, self.settings.moved)
        return self._status

    def add(self, extension: AnyExtension) -> AnyExtension:
        """Join a part to the core."""
        self.extensions.append(extension)
        return extension

    def has_copy(self, session: Session) -> bool:
        return any(extension.has_copy(session) for extension in self.extensions)

    def threads(self) -> Mapping[str, str]:
        """Map a session's key to that of the first session of its thread, for threads of two or more."""
        index = self.index
        return next(filter(None, (extension.threads(index) for extension in self.extensions)), {})

    def ask(
        self,
        question: Callable[[Selection], T],
        filters: Filters,
        sync: Callable[[Index], object] = Index.sync,
        probe: "Probe[Any] | None" = None,
    ) -> T:
        """Put a question to the sessions that pass the filters. One that scans gives its `probe`."""

        def answer() -> T:
            index.expect_scan(probe)  # narrowing may have to read every session
            narrowed = self.narrowed(index, filters)
            sync(index)
            return question(Selection(index, narrowed))

        self.checkpoint()
        index, self.last_filters = self.current_index(), filters
        found = index.with_repair(answer)
        self.unanswered = None if found else question
        return found

    def narrowed(self, index: Index, filters: Filters) -> Filters:
        """Return the filters with what each part adds to them."""
        for extension in self.extensions:
            filters = extension.narrow(index, filters)
        return filters

    def is_indexed(self) -> bool:
        """Tell whether a search that does not wait is complete."""
        return not self.index.with_repair(self.index.has_backlog)

    def places(self) -> list[Place]:
        """Return every folder that is read, or would be with consent."""
        return places(self.setup().machine, self.settings)

    def unasked_agents(self) -> list[str]:
        """Return the agents with a store that waits for the user's consent."""
        waiting = [place for place in self.index.stores.places if place.access == "not asked"]
        return list(dict.fromkeys(place.agent for place in waiting if place.exists()))

    def configure(self, changes: Mapping[tuple[str, ...], object]) -> None:
        """Save settings, as `settings.save` takes them. What may no longer be read leaves the index now."""
        before = self._added_stores()
        settings.save(changes)
        vars(self).pop("settings", None)
        self.erase_forgotten(before - self._added_stores())

    def _added_stores(self) -> set[tuple[str, str]]:
        return {(agent, root) for agent, own in self.settings.agents.items() for root in own.extra_paths}

    def erase_forgotten(self, removed_stores: Collection[tuple[str, str]] = ()) -> None:
        """Remove every trace of the sessions that are gone, or may no longer be read."""
        self.drop()
        setup = self.setup(reread=True)
        if os.path.isdir(setup.cache_folder):
            Index.erase_forgotten(setup, removed_stores)
            for extension in self.extensions:
                extension.erase_forgotten()

    def build(self, rebuild: bool = False, in_background: bool = False) -> None:
        """Bring the index up to date, and then what the parts derive from it."""
        from ccfind.local import builder

        self.drop()
        builder.run(self, rebuild, in_background)

    def build_in_background(self) -> None:
        """Start a process that finishes the index, if there is work for one and the settings allow it."""
        if not self._index:
            return
        has_builder = self.settings.background_index and not self.demo
        work_left = [extension.catch_up(has_builder) for extension in self.extensions]
        if has_builder and (any(work_left) or self.index.with_repair(self.index.needs_builder)):
            from ccfind.local import builder

            builder.start(self.everywhere)

    def refresh(self) -> bool:
        """Take in what has changed in the settings, stores or index. Return whether anything had."""
        self._status = None
        setup = self.setup(reread=True)
        if self._index and setup != self._index.setup:
            self.reopen()
        has_changed = bool(self._index and self._index.refresh()) or self._has_changed
        for extension in self.extensions:
            has_changed |= extension.refresh()
        self._has_changed = self._is_released = False
        return has_changed

    def release(self) -> None:
        """Stop reading the index before a long wait, during which its log could only grow."""
        if self._index:
            self._index.release()
            self._is_released = True

    def reopen(self) -> None:
        """Open the index afresh, even on a machine that has no store."""
        self.drop()
        self._index, self._has_changed = self._new_index(), True

    def drop(self) -> None:
        """Close the index without a word. The next question opens it again."""
        if self._index:
            self._index.close()
        self._index, self._status, self._is_released = None, None, False

    def close(self) -> None:
        """Tell `note` what could not be read or saved, and leave any long work to the background."""
        if self._index:
            for sentence in absence.troubles(self._index):
                self.note(sentence)
        if self._index and self._has_readable_settings():
            for extension in self.extensions:
                for sentence in extension.warnings(self._index):
                    self.note(sentence)
            self.build_in_background()
        self.drop()

    def _has_readable_settings(self) -> bool:
        """Tell whether the settings load. They may have been broken since the index was opened."""
        try:
            return bool(self.settings)
        except Error:
            return False
