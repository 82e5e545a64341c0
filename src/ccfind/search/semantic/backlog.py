"""Setting the vectors against the library. Every command ends with this, so it imports nothing heavy."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from ccfind.index import cache
from ccfind.index.catalog import CWD, LISTED, STAMP, TITLE, Row
from ccfind.index.ledger import Identity, Scope
from ccfind.index.library import Library
from ccfind.model import Error, is_within
from ccfind.search.semantic import store

RETRY_SECONDS = 3600  # after a failure, such as a missing model: not a doomed builder for every command


def stamp_of(row: Row) -> str:
    """A title can change while the session's own file does not."""
    return f"{row[STAMP]} {row[TITLE]}"


def fetch_rows(library: Library) -> None:
    """Call before opening the vectors, which must not be blamed for damage to the word index."""
    library.healing(lambda: library.ledger.rows)


def waiting(library: Library, database: sqlite3.Connection) -> set[Identity]:
    """The sessions of this call's scope whose vectors are behind the catalog."""
    stamps = {(agent, id): s for agent, id, s in database.execute("SELECT agent, id, stamp FROM sessions")}
    hidden, workspace = library.ledger.hidden, library.scope.workspace
    return {
        who
        for who, row in library.ledger.rows.items()
        if row[LISTED] and stamps.get(who) != stamp_of(row)
        if who not in hidden and (not workspace or is_within(row[CWD], workspace))
    }


def forget_what_is_gone(library: Library, database: sqlite3.Connection) -> None:
    ledger = library.ledger

    def is_there(who: Identity) -> bool:
        # Stale ones include all that a rebuilt index has yet to read.
        is_listed = who in ledger.rows and ledger.rows[who][LISTED]
        return is_listed or who in ledger.stale or who in ledger.hidden

    gone = [who for who in database.execute("SELECT agent, id FROM sessions") if not is_there(who)]
    if gone and not library.catalog.refusal:
        with database:
            database.executemany("DELETE FROM sessions WHERE agent = ? AND id = ?", gone)
            database.execute("DELETE FROM specs WHERE project NOT IN (SELECT project FROM sessions)")


def tend(library: Library, wait_seconds: float = 0.3) -> bool:
    """Erase the vectors of sessions that are gone. The result is whether a builder should be started."""
    scope = library.scope
    fetch_rows(library)
    with suppress(Error):
        with suppress(store.Spoilt), store.opened(scope, wait_seconds) as database:
            forget_what_is_gone(library, database)
            state = store.state_of(database)
            if state.get("setting") == (scope.settings.model or ""):
                has_just_failed = state["fault"] and time.time() - float(state["failed"]) < RETRY_SECONDS
                if has_just_failed or not waiting(library, database):
                    return False
        return not (library.catalog.fault or cache.is_being_built(scope.vectors_folder))
    return False


def erase_forgotten(scope: Scope) -> None:
    with closing(Library(scope)) as library:
        tend(library, wait_seconds=60)


def describe(library: Library) -> str:
    scope = library.scope
    fetch_rows(library)
    try:
        with store.opened(scope) as database:
            count, fault = len(waiting(library, database)), store.state_of(database).get("fault")
        megabytes = os.path.getsize(store.path_of(scope)) / 1e6
    except Error as trouble:
        return str(trouble)
    progress = f"{count} session{'s' * (count != 1)} to go" if count else "up to date"
    return f"{scope.vectors_folder}: {megabytes:.1f} MB, {progress}" + (f"; {fault}" if fault else "")
