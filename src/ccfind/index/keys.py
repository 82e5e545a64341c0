"""A session's key: the start of a digest of its agent and id, so that it is the same after any rebuild."""

from collections import Counter
from functools import cache

KEY_LENGTH = 7
DIGEST_LENGTH = 10
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
POWERS = [36**place for place in range(DIGEST_LENGTH)]


@cache
def digest_of(agent: str, id: str) -> str:
    from hashlib import blake2b

    number = int.from_bytes(blake2b(f"{agent}:{id}".encode(), digest_size=8).digest())
    return "".join([DIGITS[number // power % 36] for power in POWERS])


def lengths_of(digests: list[str]) -> dict[str, int]:
    """Map each digest that needs more than KEY_LENGTH characters to be unique to the length that it needs."""
    lengths: dict[str, int] = {}
    for length in range(KEY_LENGTH, DIGEST_LENGTH):
        starts = [digest[:length] for digest in digests]
        if len(set(starts)) == len(starts):
            break
        counts = Counter(starts)
        digests = [digest for digest in digests if counts[digest[:length]] > 1]
        lengths |= dict.fromkeys(digests, length + 1)
    return lengths
