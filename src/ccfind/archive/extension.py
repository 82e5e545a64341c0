"""The seam of the archive: to the core it is one more store."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ccfind.agents import TABLE
from ccfind.archive import Archive
from ccfind.archive.listing import ArchiveStore
from ccfind.index import KEY_LENGTH, Index, Setup, digest_of
from ccfind.local.extension import Extension
from ccfind.model import Session
from ccfind.search.filters import Filters, Selection

if TYPE_CHECKING:
    from ccfind.archive.keeper import Keeping
    from ccfind.archive.rounds import Round
    from ccfind.resume.checks import Ask


class ArchiveExtension(Extension):
    def stores(self, setup: Setup) -> Sequence[ArchiveStore]:
        return [ArchiveStore(setup.data_folder, setup.cache_folder)]

    def has_copy(self, session: Session) -> bool:
        return _archive_of(self.local.index).has(session)

    def build(self, in_background: bool) -> None:
        if self.local.settings.keep:
            self.local.reopen()
            try:
                self._keeping().keep_all(in_background)
            finally:
                self.local.drop()

    def catch_up(self, has_builder: bool) -> bool:
        return self.local.settings.keep and self._keeping().catch_up(has_builder)

    def warnings(self, index: Index) -> Iterable[str]:
        refusal = _archive_of(index).refusal()
        return [refusal] if refusal else []

    def add_to_doctor(self, index: Index, report: dict[str, Any]) -> None:
        from ccfind.archive.health import read_back

        report["archive"] = read_back(_archive_of(index), TABLE)
        for item in report["archive"]["damaged"]:
            item["key"] = item["id"] and digest_of(item["agent"], item["id"])[:KEY_LENGTH]

    def keepable(self, filters: Filters) -> list[Session]:
        found = self.local.ask(Selection.sessions, filters)
        return self._keeping().keepable(found)[: filters.last]

    def keep(self, sessions: Sequence[Session], verify: bool) -> "Round":
        self.local.current_index()
        return self._keeping().keep(sessions, verify)

    def forget(self, names: Sequence[str]) -> None:
        self.local.reopen()  # there may be no store left
        self._keeping().forget(names)
        self.local.erase_forgotten()

    def restore(self, session: Session, earlier: int) -> None:
        self.local.refresh()
        self._keeping().restore(session, earlier)
        self.local.refresh()

    def offer_to_restore(self, session: Session, ask: "Ask") -> bool:
        """Return whether only the archive has the session, and the user wants it back."""
        from ccfind.resume.checks import agrees_to_restore

        if session.host or not session.kept:
            return False
        return self._keeping().can_restore(session) and agrees_to_restore(session, ask)

    def _keeping(self) -> "Keeping":
        from ccfind.archive.keeper import Keeping

        index = self.local.index
        return Keeping(index, _archive_of(index), self.local.note, self.local.progress)


def _archive_of(index: Index) -> Archive:
    return Archive(index.setup.data_folder, index.setup.cache_folder)
