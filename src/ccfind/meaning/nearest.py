"""How close in meaning each session is to a query: by whole passages, and word by word."""

import json
import math
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from sqlite3 import Cursor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccfind.index import Index, Lane, Setup
from ccfind.meaning import store
from ccfind.meaning.model import EmbeddedQuery, Model, Vector, unpacked_words
from ccfind.meaning.passages import LANES, TITLE, passage_at
from ccfind.model import Error, Hit, Session
from ccfind.search.snippets import snippet_of

# Among the many passages of a history some are close by chance, so one alone has to be closer than a gist.
PASSAGE_DISCOUNT = 0.1

# The mean and deviation of cosines with unrelated text. They count as so many more sessions, which keeps
# a chance difference among a few sessions from looking large.
USUAL_MEAN, USUAL_DEVIATION, PRIOR_SESSIONS = 0.15, 0.1, 10
# A session's score is a soft maximum of its passages' cosines: between the best and the mean, so that
# many close passages beat one, and a long session gains nothing by its length.
SHARPNESS = 20
MOST_PASSAGES = 8  # of one session, are compared word by word
ROWS_AT_ONCE = 4096

WANTED = "session IN (SELECT value FROM json_each(:sessions))"
PASSAGES = f"""SELECT session, lane, message, digest, weight, vector FROM passages
    WHERE {WANTED} AND lane IN (SELECT value FROM json_each(:lanes))"""
GISTS = f"SELECT session, vector FROM gists WHERE {WANTED} AND lane = :gist"


class ClosePassage(NamedTuple):
    session_number: int
    lane: int
    message: int
    digest: int
    weight: float
    cosine: float


PASSAGE_COLUMNS = np.dtype({"names": ClosePassage._fields, "formats": ["i8", "i8", "i8", "i8", "f8", "f8"]})
GIST_COLUMNS = np.dtype("i8, f8")


class Near(NamedTuple):
    session: Session
    closeness: float  # a cosine
    standard_score: float  # of its soft maximum, among the sessions asked about
    passages: list[ClosePassage]  # those that add most to the soft maximum, closest first
    weight: float  # of all its passages together


def hit_of(index: Index, near: Near) -> Hit | None:
    """Return a hit that shows the closest passage, or None if the session no longer has that passage."""
    session = near.session
    found = (passage_at(index, session, p.lane, p.message, p.digest) for p in near.passages)
    best = next(found)
    if best and best.lane == TITLE:  # the title is in the row already
        best = next(found, best)
    messages = [best.message] if best and best.lane != TITLE else []
    return best and Hit(session, *snippet_of(best.text, ()), messages, by_meaning=True)


def nearest(
    model: Model, setup: Setup, sessions: list[Session], lanes: Collection[int], query: Vector
) -> list[Near]:
    """Return each of the sessions that has vectors, closest first."""
    spoken: list[int] = [lane for lane in LANES if lane in lanes]
    if not spoken:
        return []
    by_identity = {(session.agent, session.id): session for session in sessions}
    with store.opened(setup, wait_seconds=10) as database:
        if store.state_of(database).get("model", model.fingerprint) != model.fingerprint:
            raise store.discard(setup, "were of another model")
        rows = database.execute("SELECT session, agent, id FROM sessions").fetchall()
        if not rows:
            raise Error("no session has been embedded yet; run `ccfind index --semantic`")
        wanted = {number: by_identity[agent, id] for number, agent, id in rows if (agent, id) in by_identity}
        values = {
            "sessions": json.dumps(list(wanted)),
            "lanes": json.dumps([*spoken, TITLE] if len(lanes) == len(Lane) else spoken),
            "gist": int(spoken[0]) if len(spoken) == 1 else store.WHOLE,
        }
        try:
            gists = dict(_with_cosines(database.execute(GISTS, values), query, GIST_COLUMNS).tolist())
            passages = _with_cosines(database.execute(PASSAGES, values), query, PASSAGE_COLUMNS)
        except (TypeError, ValueError) as error:  # a vector that is not bytes, or of another length
            raise store.discard(setup, "were damaged") from error
    numbers, weights = passages["session_number"], passages["weight"]
    shares = weights * np.exp(SHARPNESS * passages["cosine"])
    order = np.lexsort((-shares, numbers))  # by session, and in each by its share of the soft maximum
    present, starts = np.unique(numbers[order], return_index=True)
    totals = np.bincount(numbers, weights)[present]
    scores = _standardised((np.log(np.bincount(numbers, shares)[present] / totals) / SHARPNESS).tolist())
    found = []
    for (start, end), score, total in zip(pairwise([*starts, len(order)]), scores, totals, strict=True):
        own = map(ClosePassage._make, passages[order[start:end][:MOST_PASSAGES]].tolist())
        best, *others = sorted(own, key=lambda passage: -passage.cosine)
        closeness = max(gists.get(best.session_number, 0), best.cosine - PASSAGE_DISCOUNT)
        found.append(Near(wanted[best.session_number], closeness, score, [best, *others], total))
    return sorted(found, key=lambda near: (-near.standard_score, -near.session.updated_ms))


def word_by_word(
    setup: Setup, nears: Sequence[Near], query: EmbeddedQuery, worth_of: Callable[[str], float]
) -> list[float]:
    """Return how well each session's closest passages answer the query's words, as a cosine.

    Each word of the query takes the closest word of a passage ("late interaction"). One vector for a whole
    passage blurs its details, and this does not.
    """
    if not query.words:
        return [0.0] * len(nears)
    asked, worth = np.array(list(query.words.values())), list(map(worth_of, query.words))
    statement = "SELECT vectors FROM words WHERE session = ? AND lane = ? AND digest = ?"

    def cosine_of(passage: ClosePassage) -> float:
        row = database.execute(statement, (passage.session_number, passage.lane, passage.digest)).fetchone()
        words = unpacked_words(row[0] if row else b"", len(query.vector))
        return float((words @ asked.T).max(axis=0, initial=0) @ worth) / sum(worth)

    with store.opened(setup, wait_seconds=10) as database:
        try:
            sums = [sum(p.weight * math.exp(SHARPNESS * cosine_of(p)) for p in n.passages) for n in nears]
        except (TypeError, ValueError) as error:
            raise store.discard(setup, "were damaged") from error
    return [math.log(total / near.weight) / SHARPNESS for total, near in zip(sums, nears, strict=True)]


def _with_cosines(cursor: Cursor, query: Vector, columns: np.dtype[np.void]) -> NDArray[np.void]:
    """Return a cursor's rows, each with the cosine of its last column in place of that vector."""
    tables = [np.empty(0, columns)]
    while rows := cursor.fetchmany(ROWS_AT_ONCE):
        packed = np.frombuffer(b"".join([row[-1] for row in rows]), np.int8)
        matrix = packed.reshape(len(rows), len(query)).astype(np.float32)
        cosines = matrix @ query / np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), 1)
        pairs = zip(rows, cosines.tolist(), strict=True)
        tables.append(np.array([(*row[:-1], cosine) for row, cosine in pairs], columns))
    return np.concatenate(tables)


def _standardised(cosines: list[float]) -> list[float]:
    count = len(cosines) + PRIOR_SESSIONS
    mean = (sum(cosines) + PRIOR_SESSIONS * USUAL_MEAN) / count
    squares = sum((cosine - mean) ** 2 for cosine in cosines) + PRIOR_SESSIONS * USUAL_DEVIATION**2
    deviation = (squares / count) ** 0.5
    return [(cosine - mean) / deviation for cosine in cosines]
