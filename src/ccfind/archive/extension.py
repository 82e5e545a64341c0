"""Where the archive plugs into the core, which sees it as one more store."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ccfind.agents import TABLE
from ccfind.archive import Archive, notice
from ccfind.archive.keeper import Keeper
from ccfind.archive.listing import ArchiveStore, agents_in
from ccfind.archive.policy import keep_setting
from ccfind.index import KEY_LENGTH, Index, Setup, digest_of
from ccfind.local.extension import Extension
from ccfind.model import Session
from ccfind.search.filters import Filters, Selection
from ccfind.stores.local import StoreListing

if TYPE_CHECKING:
    from ccfind.archive.rounds import KeepReport
    from ccfind.resume.checks import Ask


class ArchiveExtension(Extension):
    _was_asked = False  # the user asked to keep sessions in this call, and so needs no notice
    _for_marks: tuple[StoreListing, Keeper] | None = None

    def stores(self, setup: Setup) -> Sequence[ArchiveStore]:
        return [ArchiveStore(setup.data_folder, setup.cache_folder)]

    def has_copy(self, session: Session) -> bool:
        index = self.local.index
        if self._for_marks is None or self._for_marks[0] is not index.stores:  # each row of a picker asks
            self._for_marks = index.stores, self._keeper()
        return self._for_marks[1].has_current_copy(session)

    def build(self, in_background: bool) -> None:
        if self.local.demo:
            return
        self.local.reopen()
        try:
            self._keeper().keep_all(in_background)
            for sentence in () if in_background else self._notice():
                self.local.note(sentence)
        finally:
            self.local.drop()

    def catch_up(self, has_builder: bool) -> bool:
        return not self.local.demo and self._keeper().catch_up(has_builder)

    def erase_forgotten(self) -> None:
        setup = self.local.setup()
        archive = Archive(setup.data_folder, setup.cache_folder)
        for agent in agents_in(archive):
            if not setup.settings.of(agent).enabled:
                from ccfind.archive.forgetting import withdraw_agent

                withdraw_agent(archive, agent)

    def warnings(self, index: Index) -> Iterable[str]:
        refusal = _archive_of(index).refusal()
        return [refusal] if refusal else self._notice()

    def add_to_doctor(self, index: Index, report: dict[str, Any]) -> None:
        from ccfind.archive.health import read_back

        report["archive"] = read_back(_archive_of(index), TABLE)
        for item in report["archive"]["damaged"]:
            item["key"] = item["id"] and digest_of(item["agent"], item["id"])[:KEY_LENGTH]

    def keepable(self, filters: Filters) -> list[Session]:
        found = self.local.ask(Selection.sessions, filters)
        return self._keeper().keepable(found)[: filters.last]

    def keep(self, sessions: Sequence[Session], verify: bool) -> "KeepReport":
        self.local.current_index()
        self._was_asked = True
        return self._keeper().keep(sessions, verify)

    def forget(self, names: Sequence[str]) -> None:
        self.local.reopen()  # there may be no store left
        self._keeper().forget(names)
        self.local.erase_forgotten()

    def restore(self, session: Session, earlier: int) -> None:
        self.local.refresh()
        self._keeper().restore(session, earlier)
        self.local.refresh()

    def files_of_copy(self, session: Session) -> Iterable[str]:
        from ccfind.archive.originals import unpacked

        return unpacked(self.local.index, session)

    def prepare_to_resume(self, session: Session, ask: "Ask") -> bool:
        """Restore a session that only the archive has, if the user wants it back."""
        from ccfind.resume.checks import agrees_to_restore

        if session.host or not session.kept:
            return False
        if not (self._keeper().can_restore(session) and agrees_to_restore(session, ask)):
            return False
        self.restore(session, earlier=0)
        return True

    def _notice(self) -> list[str]:
        """Return the notice about keeping by default, the first time that a session is kept so."""
        index = self.local.index
        archive = _archive_of(index)
        if self._setting() is not None or self._was_asked or not notice.is_due(archive) or archive.refusal():
            return []
        keeper = self._keeper()
        sessions = index.with_repair(index.sessions) if keeper.policy.default_stores else []
        session = next(filter(keeper.keeps_by_default, sessions), None)
        return notice.give(archive, TABLE[session.agent].label) if session else []

    def _setting(self) -> bool | None:
        return False if self.local.demo else keep_setting(self.local.settings.keep)

    def _keeper(self) -> Keeper:
        index = self.local.index
        return Keeper(index, _archive_of(index), self._setting(), self.local.note, self.local.progress)


def _archive_of(index: Index) -> Archive:
    return Archive(index.setup.data_folder, index.setup.cache_folder)
