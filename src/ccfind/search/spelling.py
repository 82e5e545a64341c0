"""What a word that occurs nowhere was meant to be."""

from collections.abc import Callable
from functools import lru_cache

from ccfind.index.terms import is_unspaced
from ccfind.search.names import slips_allowed
from ccfind.search.words import STOP_WORDS, Word

SHORTEST_FRAGMENT = 3
SHORTEST_START = 7  # a shorter word is one slip from the start of too many others
SURELY_MISSPELT = 10  # letters
LONGEST = 64

Count = Callable[[Word], int]  # of the passages that have it


def corrected(
    word: Word, spellings: Callable[[], frozenset[str]], count: Count, is_in_sentence: bool
) -> Word:
    """Respell each part that no session has. Failing that, let a short word be inside others."""
    if word.is_quoted or count(Word([word.text], "", False, word.may_go_on, word.may_be_inside)):
        return word
    parts = [_respelt(part, spellings, count, is_in_sentence) or part for part in word.parts]
    if parts != list(word.parts):
        return Word.loose(parts, word.typed, is_last=word.may_go_on)
    if word.is_plain and len(word.text) >= SHORTEST_FRAGMENT and word.may_go_on:
        return Word(word.parts, word.typed, False, True, True)
    return word


def _respelt(
    part: str, spellings: Callable[[], frozenset[str]], count: Count, is_in_sentence: bool
) -> str | None:
    """Return the word with the fewest typos, then in the most passages. Digits are never respelt."""
    is_a_word = not any(c.isdigit() or is_unspaced(c) for c in part) and part not in STOP_WORDS
    if not (is_a_word and slips_allowed(part) and len(part) <= LONGEST) or count(Word.loose([part])):
        return None
    for is_start in (False, True) if len(part) >= SHORTEST_START else (False,):
        # In a sentence it is as likely a real word that nobody used: `packless` is not `packets`.
        is_doubtful = is_start or (is_in_sentence and len(part) < SURELY_MISSPELT)
        near = _near(part, spellings(), is_start, 1 if is_doubtful else slips_allowed(part))
        counts = {other: count(Word([other], may_go_on=is_start)) for other in near}
        if ranks := [(-slips, counts[other], other) for other, slips in near.items() if counts[other]]:
            return max(ranks)[-1]
    return None


@lru_cache(16)  # the picker asks again for each preview
def _near(word: str, spellings: frozenset[str], is_start: bool, allowed: int) -> dict[str, int]:
    """Return the spellings within the allowed edit distance, with that distance."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    if is_start:  # of a longer word: `permisions` in `permissionsfromcache`
        head, tail = word[:3], word[4:]  # a slip leaves one of the two whole
        likely = (other for other in spellings if other.startswith(head) or tail in other)
        spellings = frozenset(other[: len(word) + more] for other in likely for more in (-1, 0, 1))
    found = extract(word, spellings, scorer=OSA.distance, score_cutoff=allowed, limit=None)
    return {other: slips for slips, other in sorted((int(slips), other) for other, slips, _ in found)[:20]}
