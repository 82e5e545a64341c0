"""One order for what several machines found."""

from collections.abc import Sequence

from ccfind.model import Hit


def by_score(answers: Sequence[Sequence[Hit]]) -> list[Hit]:
    """Merge ranked answers.

    A score is a tier and a share of what the query is worth, so it means the same in every index.
    Among equals the machines take turns, and none can fill the top with its ties.
    """
    placed = [(place, hit) for hits in answers for place, hit in enumerate(hits)]
    placed.sort(key=lambda pair: (-(pair[1].score or 0), pair[0], -pair[1].session.updated_ms))
    return [hit for _, hit in placed]
