"""How close in meaning each session is to a query."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ccfind.index import Index, Lane, Setup
from ccfind.meaning import store
from ccfind.meaning.model import Model, Vector, unpacked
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
ROWS_AT_ONCE = 4096

WANTED = "session IN (SELECT value FROM json_each(:sessions))"
PASSAGES = f"""SELECT session, lane, message, digest, vector FROM passages
    WHERE {WANTED} AND lane IN (SELECT value FROM json_each(:lanes))"""
GISTS = f"SELECT session, vector FROM gists WHERE {WANTED} AND lane = :gist"


class Near(NamedTuple):
    session: Session
    closeness: float  # a cosine
    standard_score: float  # of its soft maximum, among the sessions asked about
    passages: list[tuple[int, int, int]]  # the lane, message and digest of each lane's closest; closest first


def hit_of(index: Index, near: Near) -> Hit | None:
    """Return a hit that shows the closest passage, or None if the session no longer has that passage."""
    session, passages = near.session, near.passages
    best = passage_at(index, session, *passages[0])
    if best and best.lane == TITLE and passages[1:]:  # the title is in the row already
        best = passage_at(index, session, *passages[1])
    messages = [best.message] if best and best.lane != TITLE else []
    return best and Hit(session, *snippet_of(best.text, ()), messages, by_meaning=True)


def nearest(
    model: Model, setup: Setup, sessions: list[Session], lanes: Collection[int], text: str
) -> list[Near]:
    """Return each of the sessions that has vectors, closest first."""
    spoken: list[int] = [lane for lane in LANES if lane in lanes]
    if not spoken:
        return []
    by_identity = {(session.agent, session.id): session for session in sessions}
    query = unpacked(model.embed_query(text))
    best: dict[tuple[int, int], tuple[float, int, int]] = {}  # by session and lane
    gists: dict[int, float] = {}
    weights: dict[int, list[float]] = defaultdict(list)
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
            cursor = database.execute(GISTS, values)
            while rows := cursor.fetchmany(ROWS_AT_ONCE):
                gists.update(
                    zip((row[0] for row in rows), _cosines([row[1] for row in rows], query), strict=True)
                )
            cursor = database.execute(PASSAGES, values)
            while rows := cursor.fetchmany(ROWS_AT_ONCE):
                cosines = _cosines([row[-1] for row in rows], query)
                for (number, lane, message, digest, _), cosine in zip(rows, cosines, strict=True):
                    weights[number].append(math.exp(SHARPNESS * cosine))
                    if (number, lane) not in best or cosine > best[number, lane][0]:
                        best[number, lane] = (cosine, message, digest)
        except (TypeError, ValueError) as error:  # a vector that is not bytes, or of another length
            raise store.discard(setup, "were damaged") from error
    closest: dict[int, float] = {}
    passages: dict[int, list[tuple[int, int, int]]] = {}
    for (number, lane), (cosine, message, digest) in sorted(best.items(), key=lambda item: -item[1][0]):
        closest.setdefault(number, cosine)
        passages.setdefault(number, []).append((lane, message, digest))
    scores = _standardised({n: math.log(sum(own) / len(own)) / SHARPNESS for n, own in weights.items()})
    found = [
        Near(
            wanted[number],
            max(gists.get(number, 0), cosine - PASSAGE_DISCOUNT),
            scores[number],
            passages[number],
        )
        for number, cosine in closest.items()
    ]
    return sorted(found, key=lambda near: (-near.standard_score, -near.session.updated_ms))


def _cosines(vectors: Sequence[bytes], query: Vector) -> list[float]:
    matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), len(query)).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return list((np.einsum("ij,j->i", matrix, query) / np.maximum(lengths, 1)).tolist())


def _standardised(cosines: dict[int, float]) -> dict[int, float]:
    count = len(cosines) + PRIOR_SESSIONS
    mean = (sum(cosines.values()) + PRIOR_SESSIONS * USUAL_MEAN) / count
    squares = sum((cosine - mean) ** 2 for cosine in cosines.values()) + PRIOR_SESSIONS * USUAL_DEVIATION**2
    deviation = (squares / count) ** 0.5
    return {number: (cosine - mean) / deviation for number, cosine in cosines.items()}
