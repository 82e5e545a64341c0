"""The sessions that are closest in meaning to a query, measured by sqlite-vec."""

import json
from collections.abc import Collection
from contextlib import closing
from typing import NamedTuple

import apsw
import sqlite_vec

from ccfind.index import Index, Lane, Setup
from ccfind.meaning import store
from ccfind.meaning.model import Model
from ccfind.meaning.passages import LANES, TITLE, passage_at
from ccfind.model import Error, Hit, Session
from ccfind.search.snippets import snippet_of

# Among the many passages of a history some are close by chance, so one alone has to be closer than a gist.
PASSAGE_DISCOUNT = 0.1

CLOSENESS = "1 - vec_distance_cosine(vec_int8(vector), vec_int8(:query))"
WANTED = "session IN (SELECT value FROM json_each(:sessions))"
# With max(), SQLite takes the other columns from the row that has it.
PASSAGES = f"""SELECT session, max({CLOSENESS}), lane, message, digest FROM passages
    WHERE {WANTED} AND lane IN (SELECT value FROM json_each(:lanes)) GROUP BY session, lane"""
GISTS = f"SELECT session, {CLOSENESS} FROM gists WHERE {WANTED} AND lane = :gist"
REFUSALS = (apsw.BusyError, apsw.CantOpenError, apsw.IOError, apsw.ReadOnlyError, apsw.PermissionsError)


class Near(NamedTuple):
    session: Session
    closeness: float
    passages: list[tuple[int, int, int]]  # the lane, message and digest of each lane's closest; closest first


def hit_of(index: Index, near: Near) -> Hit | None:
    """None if its vectors are behind, and it no longer says that."""
    session, _, passages = near
    best = passage_at(index, session, *passages[0])
    if best and best.lane == TITLE and passages[1:]:  # the title is in the row already
        best = passage_at(index, session, *passages[1])
    messages = [best.message] if best and best.lane != TITLE else []
    return best and Hit(session, *snippet_of(best.text, ()), messages, by_meaning=True)


def nearest(
    model: Model, setup: Setup, sessions: list[Session], lanes: Collection[int], text: str
) -> list[Near]:
    """All of the sessions that have vectors, closest first."""
    spoken: list[int] = [lane for lane in LANES if lane in lanes]
    if not spoken:
        return []
    by_identity = {(session.agent, session.id): session for session in sessions}
    # This is closed before apsw opens the file: two SQLites in one process drop each other's locks.
    with store.opened(setup, wait_seconds=10) as database:
        if store.state_of(database).get("model", model.fingerprint) != model.fingerprint:
            raise store.discard(setup, "were of another model")
        rows = database.execute("SELECT session, agent, id FROM sessions").fetchall()
    if not rows:
        raise Error("no session has been embedded yet; run `ccfind index --semantic`")
    wanted = {number: by_identity[agent, id] for number, agent, id in rows if (agent, id) in by_identity}
    values = {
        "query": model.embed_query(text),
        "sessions": json.dumps(list(wanted)),
        "lanes": json.dumps(spoken + [TITLE] * (len(lanes) == len(Lane))),
        "gist": int(spoken[0]) if len(spoken) == 1 else store.WHOLE,
    }
    try:
        with closing(apsw.Connection(store.path_of(setup), flags=apsw.SQLITE_OPEN_READWRITE)) as vectors:
            vectors.set_busy_timeout(10_000)
            vectors.enable_load_extension(True)
            vectors.load_extension(sqlite_vec.loadable_path())
            gists = {number: closeness or 0 for number, closeness in vectors.execute(GISTS, values)}
            passages = sorted(vectors.execute(PASSAGES, values), key=lambda row: -(row[1] or 0))
    except (*REFUSALS, apsw.ExtensionLoadingError) as error:
        raise Error(f"cannot use the vectors in {setup.vectors_folder}: {error}") from error
    except apsw.Error as error:
        raise store.discard(setup, "were damaged") from error
    found: dict[int, Near] = {}
    for number, closeness, lane, message, digest in passages:
        closeness = max(gists.get(number, 0), (closeness or 0) - PASSAGE_DISCOUNT)
        found.setdefault(number, Near(wanted[number], closeness, [])).passages.append((lane, message, digest))
    return sorted(found.values(), key=lambda near: (-near.closeness, -near.session.updated_ms))
