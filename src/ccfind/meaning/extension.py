"""The seam of meaning: another score for a search. Until it is turned on, no more of it is imported."""

import os
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ccfind.index import Index
from ccfind.local.extension import MeaningSwitch
from ccfind.meaning import require_packages
from ccfind.model import Error

if TYPE_CHECKING:
    from ccfind.meaning.offer import Offer
    from ccfind.search.answer import Reranker
    from ccfind.search.query import Query


class MeaningExtension(MeaningSwitch):
    is_asked_for = False  # by this call, so a failure is an error

    def is_on(self) -> bool:
        return os.path.isdir(self.local.setup().vectors_folder)

    @cached_property
    def offer(self) -> "Offer":
        from ccfind.meaning.offer import Offer

        return Offer(self.local)

    def can_offer(self) -> bool:
        return self.offer.is_open()

    def accept_offer(self) -> None:
        self.offer.accept()

    def offer_notice(self) -> str:
        return self.offer.notice()

    def warm_up(self) -> None:
        if self.is_on():
            from ccfind.meaning.blend import preload

            preload(self.local.settings.model)

    def turn_on(self, anew: bool) -> None:
        from ccfind.meaning.upkeep import turn_on

        turn_on(self.local.setup(reread=True), self.local.note, anew)
        self.is_asked_for = True

    def reranker(self, query: "Query", is_required: bool) -> "Reranker | None":
        if self.is_on():
            from ccfind.meaning.blend import blended, is_description, preload

            if is_description(query):
                preload(self.local.settings.model)
            return partial(blended, is_forced=is_required)
        if is_required:
            require_packages()
            raise Error("search by meaning is off; `ccfind index --semantic` turns it on")
        return None

    def build(self, in_background: bool) -> None:
        if not self.is_on():
            return
        from ccfind.meaning.upkeep import embed

        try:
            embed(lambda: self.local.setup(reread=True), self.local.progress, in_background)
            self.is_embedded = True
        except Error as error:
            if self.is_asked_for:
                raise
            self.local.note(f"new messages are not embedded: {error}")

    def catch_up(self, has_builder: bool) -> bool:
        if not os.path.isdir(self.local.index.setup.vectors_folder):
            return False
        from ccfind.meaning import backlog

        return backlog.tend(self.local.index)

    def erase_forgotten(self) -> None:
        if self.is_on():
            from ccfind.meaning import backlog

            backlog.erase_forgotten(self.local.setup())

    def add_to_doctor(self, index: Index, report: dict[str, Any]) -> None:
        if self.is_on():
            from ccfind.meaning.backlog import describe

            report["vectors"] = describe(index)

    def spec_links(self) -> list[tuple[str, str, str, float]]:
        if not self.is_on():
            return []
        from ccfind.meaning.store import spec_links

        return spec_links(self.local.setup())
