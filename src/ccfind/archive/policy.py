"""Which sessions are kept without being named: all, none, or by default those that a clean-up would take."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from ccfind import agents
from ccfind.index import Index
from ccfind.model import Session
from ccfind.reading.scan import Source

if TYPE_CHECKING:
    from ccfind.resume.status import Status

NO_KEEP = "CCFIND_NO_KEEP"


def keep_setting(saved: bool | None) -> bool | None:
    """Return the setting `keep`: True for all, False for none, and None for the default."""
    return False if saved is None and os.environ.get(NO_KEEP) else saved


class KeepPolicy:
    def __init__(self, index: Index, setting: bool | None) -> None:
        self.index, self.setting = index, setting

    @cached_property
    def _status(self) -> "Status":
        from ccfind.resume.status import Status

        return Status(is_desktop=self.index.is_desktop)

    @cached_property
    def default_stores(self) -> list[tuple[str, str]]:
        """The agents and stores in which a retention that nobody chose deletes sessions."""
        if self.setting is not None:
            return []
        listing, found = self.index.stores, []
        for place in listing.places:
            retention = agents.load(place.agent).retention(place.root) if place in listing.scans else None
            if retention and retention.is_default:
                found.append((place.agent, place.root))
        return found

    def default_expiry_ms(self, session: Session, source: Source) -> int | None:
        """Return when the agent may delete this copy of a session, if it is one to keep by default."""
        if session.lost or (session.agent, source.root) not in self.default_stores:
            return None
        retention = self._status.retention(session, source.root)
        # A longer period in one project does not stop the clean-up that the agent runs from another.
        if retention and not retention.is_default:
            usual = self._status.retention(session._replace(cwd=None), source.root)
            retention = usual if usual and usual.days < retention.days else retention
        if not retention or not retention.is_default:
            return None
        return max(1, int(retention.expires_ms(session, source.modified_ms)))
