"""The user's other machines. Each one's ccfind answers for itself, over ssh, in the JSON that it prints.

This module is History's door to them, and loads the rest only once a host is meant.
"""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Protocol

from ccfind.hosts.frames import ASKED
from ccfind.model import Error, NoSuchSession, Session
from ccfind.search.filters import Filters
from ccfind.search.options import Names, Options
from ccfind.system.settings import ALL_HOSTS, LOCAL, Settings

if TYPE_CHECKING:
    from ccfind.hosts.conversation import Conversation
    from ccfind.hosts.listing import Listing
    from ccfind.hosts.pool import Pool


class Asker(Protocol):
    live: bool
    everywhere: bool
    note: Callable[[str], object]
    checkpoint: Callable[[], object]

    @property
    def settings(self) -> Settings: ...


class Hosts:
    def __init__(self, asker: Asker) -> None:
        self.asker = asker
        self.chosen: Names = None  # as by --host, for the questions that name none
        self.heeds_default = True  # the setting all_hosts
        self.is_off = ASKED in os.environ  # a host never asks its own hosts in turn
        self.waits = True  # if not, a list has what has come so far, and `has_news` tells of more
        self.early: Callable[[list[Any]], object] | None = None  # is given a list that lacks a late host
        self._opened: Pool | None = None

    def meant(self, given: Names = None) -> list[str]:
        """The machines to ask; none if that is only this one."""
        given = given or self.chosen or ALL_HOSTS * (self.heeds_default and self.asker.settings.all_hosts)
        if self.is_off or not given:
            return []
        texts, known = [given] if isinstance(given, str) else given, [LOCAL, *self.asker.settings.hosts]
        names = list(dict.fromkeys(name.strip() for text in texts for name in text.split(",")))
        if unknown := [name for name in names if name not in (*known, ALL_HOSTS)]:
            raise Error(
                f"the host {unknown[0][:80]!r} is not one of {', '.join(known)} or {ALL_HOSTS}; "
                "`ccfind config --add-host NAME` adds one"
            )
        names = known if ALL_HOSTS in names else names
        return [] if names == [LOCAL] else names

    @property
    def is_in_use(self) -> bool:
        return bool(self._opened or self.meant())

    def listing(self, names: list[str], given: Options, wanted: Filters) -> "Listing":
        from ccfind.hosts.listing import Listing
        from ccfind.hosts.questions import filter_options

        options = filter_options(given, wanted, self._workspace())
        return Listing(self._pool, names, options, wanted, self.asker.live, self.waits, self.early)

    def conversation(self, session: Session) -> "Conversation":
        from ccfind.hosts.conversation import Conversation

        return Conversation(self._pool, session, self.asker.live)

    def session(self, name: str, here: Callable[[str], Session]) -> Session:
        """KEY@HOST is looked for there. Any other name is looked for `here` first."""
        known = () if self.is_off else self.asker.settings.hosts
        name, host = _split(name, [LOCAL, *known])
        names = [host] if host else (self.meant() or [LOCAL]) if self.chosen else [LOCAL, *known]
        complaint = None
        if LOCAL in names:
            try:
                return here(name)
            except NoSuchSession as error:
                complaint = error
        if not name or names == [LOCAL]:
            raise complaint or Error("a session needs a key or id before its @")
        from ccfind.hosts.conversation import find

        found = find(self._pool, name, [n for n in names if n != LOCAL], self.asker.live, complaint)
        if (workspace := self._workspace()) and not self.conversation(found).is_in(workspace):
            raise Error(f"{found.key} is not in this workspace (--all looks everywhere)")
        return found

    # For a picker, which does not wait.

    def has_news(self) -> bool:
        return bool(self._opened and self._opened.has_news())

    def descriptors(self) -> list[int]:
        """One is readable when there may be news."""
        return self._opened.descriptors() if self._opened else []

    def notices(self) -> list[str]:
        return self._opened.notices() if self._opened else []

    def forget_own(self) -> None:
        """This machine may answer differently by now."""
        if self._opened:
            self._opened.own.clear()

    def close(self) -> None:
        if self._opened:
            self._opened.follow({})

    @property
    def _pool(self) -> "Pool":
        from ccfind.hosts.pool import Pool

        if sys.platform == "win32":  # where a pipe cannot be waited for
            raise Error("on Windows, other hosts can be asked only from WSL")
        asker = self.asker  # whose callbacks may be replaced
        self._opened = self._opened or Pool(lambda text: asker.note(text), lambda: asker.checkpoint())
        self._opened.follow(asker.settings.hosts)
        return self._opened

    def _workspace(self) -> str | None:
        """That to which workspace_only keeps."""
        if self.asker.everywhere or not self.asker.settings.workspace_only:
            return None
        from ccfind.search.workspace import current_workspace

        return current_workspace()[0]


def _split(name: str, hosts: Iterable[str]) -> tuple[str, str | None]:
    """An id may have an @ of its own, and so may a host."""
    host = max((host for host in hosts if name.endswith(f"@{host}")), key=len, default=None)
    return name.removesuffix(f"@{host}") if host else name, host
