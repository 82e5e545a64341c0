"""The last step of a search: of sessions that answer equally well, the more useful comes first."""

from collections.abc import Hashable, Mapping, Sequence

from ccfind.model import Hit


def reordered(hits: Sequence[Hit], threads: Mapping[str, str]) -> list[Hit]:
    """Put a thread's latest session first, and typed sessions above automated ones. Scores stay in order."""
    ordered = _typed_first(_latest_first(hits, threads))
    return [hit._replace(score=place.score) for hit, place in zip(ordered, hits, strict=True)]


def _latest_first(hits: Sequence[Hit], threads: Mapping[str, str]) -> list[Hit]:
    places: dict[Hashable, list[int]] = {}
    for place, hit in enumerate(hits):
        if hit.session.key in threads:
            # Two partial matches are the same match only if they show the same text.
            match = _tier(hit), tuple(hit.missing), hit.snippet if hit.missing else ""
            places.setdefault((threads[hit.session.key], match), []).append(place)
    ordered = list(hits)
    for own in places.values():
        latest_first = sorted((hits[place] for place in own), key=lambda hit: -hit.session.updated_ms)
        for place, hit in zip(own, latest_first, strict=True):
            ordered[place] = hit
    return ordered


def _typed_first(hits: Sequence[Hit]) -> list[Hit]:
    last_typed = {
        (_tier(hit), len(hit.missing)): place for place, hit in enumerate(hits) if not hit.session.automated
    }

    def new_place(place: int) -> tuple[int, bool]:
        hit = hits[place]
        if not hit.session.automated:
            return place, False
        as_good = (
            last
            for (tier, missing), last in last_typed.items()
            if tier >= _tier(hit) and missing <= len(hit.missing)
        )
        return max([place, *as_good]), True

    return [hits[place] for place in sorted(range(len(hits)), key=new_place)]


def _tier(hit: Hit) -> int:
    return int(hit.score or 0)
