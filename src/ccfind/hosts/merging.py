"""One order for what several machines found."""

from collections.abc import Sequence
from itertools import groupby

from ccfind.model import Hit


def by_score(answers: Sequence[Sequence[Hit]]) -> list[Hit]:
    """A score is a tier and a share of what the query is worth, so it means the same in every index.

    Among equals the machines take turns, and none can fill the top with its ties.
    """
    placed = [(place, hit) for hits in answers for place, hit in enumerate(hits)]
    placed.sort(key=lambda pair: (-(pair[1].score or 0), pair[0], -pair[1].session.updated_ms))
    return [hit for _, hit in placed]


def rescaled(older: Sequence[Hit], answers: Sequence[Sequence[Hit]]) -> list[Hit]:
    """The first release has the same tiers, but another scale within them.

    So its n-th hit of a tier is taken to be as good as the best n-th hit of that tier from anywhere else.
    """
    hits = []
    for tier, alike in groupby(older, _tier):
        others = [[hit.score or 0 for hit in answer if _tier(hit) == tier] for answer in answers]
        ceiling = tier + 1.0
        for place, hit in enumerate(alike):
            peers = [scores[place] for scores in others if place < len(scores)]
            ceiling = min(ceiling, max(peers, default=hit.score or 0))
            hits.append(hit._replace(score=ceiling))
    return hits


def _tier(hit: Hit) -> int:
    return int(hit.score or 0)
