"""The index as of one moment. Rows are fetched when asked for: most calls need few of them."""

from collections.abc import Collection, Iterable
from functools import cached_property

from ccfind.index.catalog import AGENT, ID, KEY, LISTED, Catalog, Row
from ccfind.index.texts import Texts
from ccfind.model import Session

Identity = tuple[str, str]  # agent and native id
MANY = 500  # from here on, fetching all rows is cheaper than fetching each


class Snapshot:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.version = catalog.hold()
        self.texts = Texts(catalog.database)
        self._rows: dict[Identity, Row] = {}
        self._sessions: dict[str, Session] = {}
        self._is_whole = False

    @cached_property
    def remote_keys(self) -> set[str]:
        return self.catalog.remote_keys()

    def rows(self) -> dict[Identity, Row]:
        if not self._is_whole:
            self._keep(self.catalog.rows())
            self._is_whole = True
        return self._rows

    def row(self, who: Identity) -> Row | None:
        if who not in self._rows and not self._is_whole:
            self._keep(self.catalog.rows("agent = ? AND id = ?", *who))
        return self._rows.get(who)

    def sessions(self, keys: Collection[str] | None = None) -> list[Session]:
        if keys is None or len(keys) > MANY:
            self.rows()
        if keys is None:
            return list(self._sessions.values())
        if not self._is_whole and (missing := [key for key in keys if key not in self._sessions]):
            self._keep(self.catalog.rows(f"key IN ({','.join('?' * len(missing))})", *missing))
        return [self._sessions[key] for key in keys if key in self._sessions]

    def sessions_of(self, identities: Iterable[Identity]) -> list[Session]:
        return self.sessions([row[KEY] for row in map(self.row, identities) if row])

    def _keep(self, rows: list[Row]) -> None:
        self._rows.update({(row[AGENT], row[ID]): row for row in rows})
        self._sessions.update({row[KEY]: Session(*row[KEY:]) for row in rows if row[LISTED]})
