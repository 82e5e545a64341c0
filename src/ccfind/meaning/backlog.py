"""Setting the vectors against the index. Every command ends with this, so it imports nothing heavy."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from ccfind.index import Index, Setup
from ccfind.meaning import store
from ccfind.model import Error, Identity
from ccfind.system import private

RETRY_SECONDS = 3600  # after a failure, such as a missing model: not a doomed builder for every command


def stamps_of(index: Index) -> dict[Identity, str]:
    """Return each session's stamp. Call this before opening the vectors, or they get the index's errors."""
    # A title can change while the session's own file does not.
    return index.with_repair(
        lambda: {(s.agent, s.id): f"{index.stamp(s)} {s.title}" for s in index.sessions()}
    )


def waiting(stamps: dict[Identity, str], database: sqlite3.Connection) -> set[Identity]:
    """Return the sessions whose vectors are behind their stamps."""
    done = {(agent, id): s for agent, id, s in database.execute("SELECT agent, id, stamp FROM sessions")}
    return {who for who, stamp in stamps.items() if done.get(who) != stamp}


def forget_what_is_gone(index: Index, database: sqlite3.Connection) -> None:
    if (there := index.identities()) is None:
        return
    if gone := [who for who in database.execute("SELECT agent, id FROM sessions") if who not in there]:
        with database:
            database.executemany("DELETE FROM sessions WHERE agent = ? AND id = ?", gone)
            database.execute("DELETE FROM specs WHERE project NOT IN (SELECT project FROM sessions)")


def tend(index: Index, wait_seconds: float = 0.3) -> bool:
    """Erase the vectors of sessions that are gone. The result is whether a builder should be started."""
    setup, stamps = index.setup, stamps_of(index)
    with suppress(Error):
        with suppress(store.Discarded), store.opened(setup, wait_seconds) as database:
            forget_what_is_gone(index, database)
            state = store.state_of(database)
            if state.get("setting") == (setup.settings.model or ""):
                has_just_failed = state["fault"] and time.time() - float(state["failed"]) < RETRY_SECONDS
                if has_just_failed or not waiting(stamps, database):
                    return False
        return not (index.fault or private.is_locked(setup.vectors_folder))
    return False


def erase_forgotten(setup: Setup) -> None:
    with closing(Index(setup)) as index:
        tend(index, wait_seconds=60)


def describe(index: Index) -> str:
    setup, stamps = index.setup, stamps_of(index)
    try:
        with store.opened(setup) as database:
            count, fault = len(waiting(stamps, database)), store.state_of(database).get("fault")
        megabytes = os.path.getsize(store.path_of(setup)) / 1e6
    except Error as trouble:
        return str(trouble)
    progress = f"{count} {'session' if count == 1 else 'sessions'} to go" if count else "up to date"
    return f"{setup.vectors_folder}: {megabytes:.1f} MB, {progress}" + (f"; {fault}" if fault else "")
