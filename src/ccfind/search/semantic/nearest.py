"""The sessions that are closest in meaning to a query, measured by sqlite-vec."""

import json
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import NamedTuple

import apsw
import sqlite_vec

from ccfind.index.blocks import Lane
from ccfind.index.ledger import Scope
from ccfind.model import Error, Hit, Session
from ccfind.search.filters import Selection
from ccfind.search.semantic import store
from ccfind.search.semantic.model import Model
from ccfind.search.semantic.passages import LANES, TITLE, passage_at
from ccfind.search.snippets import snippet_of

RELATED = 0.23  # a cosine that unrelated English seldom reaches
SHARE_OF_BEST = 0.6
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


def nearest(model: Model, selection: Selection, lanes: Collection[int], text: str) -> Iterator[Hit]:
    """Closest first, with the closeness as the score."""
    library, floor = selection.library, RELATED
    for session, closeness, passages in _measured(model, library.scope, selection.sessions(), lanes, text):
        if closeness < floor:
            return
        # Vectors may be behind a session that was rewritten. The title is in the row already.
        best = passage_at(library, session, *passages[0])
        if best and best.lane == TITLE and passages[1:]:
            best = passage_at(library, session, *passages[1])
        if best:
            floor = max(floor, SHARE_OF_BEST * closeness)
            messages = [] if best.lane == TITLE else [best.message]
            yield Hit(session, *snippet_of(best.text, ()), messages, round(closeness, 4))


def _measured(
    model: Model, scope: Scope, sessions: list[Session], lanes: Collection[int], text: str
) -> list[Near]:
    spoken: list[int] = [lane for lane in LANES if lane in lanes]
    if not spoken:
        return []
    by_identity = {(session.agent, session.id): session for session in sessions}
    # This is closed before apsw opens the file: two SQLites in one process drop each other's locks.
    with store.opened(scope, wait_seconds=10) as database:
        if store.state_of(database).get("model", model.fingerprint) != model.fingerprint:
            raise store.discard(scope, "were of another model")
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
        with closing(apsw.Connection(store.path_of(scope), flags=apsw.SQLITE_OPEN_READWRITE)) as vectors:
            vectors.set_busy_timeout(10_000)
            vectors.enable_load_extension(True)
            vectors.load_extension(sqlite_vec.loadable_path())
            gists = {number: closeness or 0 for number, closeness in vectors.execute(GISTS, values)}
            passages = sorted(vectors.execute(PASSAGES, values), key=lambda row: -(row[1] or 0))
    except (*REFUSALS, apsw.ExtensionLoadingError) as error:
        raise Error(f"cannot use the vectors in {scope.vectors_folder}: {error}") from error
    except apsw.Error as error:
        raise store.discard(scope, "were damaged") from error
    found: dict[int, Near] = {}
    for number, closeness, lane, message, digest in passages:
        closeness = max(gists.get(number, 0), (closeness or 0) - PASSAGE_DISCOUNT)
        found.setdefault(number, Near(wanted[number], closeness, [])).passages.append((lane, message, digest))
    return sorted(found.values(), key=lambda near: (-near.closeness, -near.session.updated_ms))
