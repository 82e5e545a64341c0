"""Finding sessions by what their row shows: title, first prompt, project, branch and tags."""

import re
from collections.abc import Callable, Sequence

from ccfind.index.terms import folded
from ccfind.model import Session

SHORTEST_FUZZY = 3


def named(sessions: Sequence[Session], query: str) -> tuple[list[Session], bool]:
    """Return the sessions whose names have all the words, and False; or else the near matches, and True.

    With no near match either, the flag is False.
    """
    words = folded(query).split()
    pairs = [(session, _name_of(session)) for session in sessions]
    if exact := [session for session, name in pairs if all(word in name for word in words)]:
        return exact, False
    for word in words:
        resembles = _resemblance_to(word)
        pairs = [(session, name) for session, name in pairs if word in name or resembles(name)]
    return [session for session, _ in pairs], bool(pairs)


def has_words(session: Session, query: str) -> bool:
    return all(word in _name_of(session) for word in folded(query).split())


def _name_of(s: Session) -> str:
    title = s.title.removesuffix("…")  # plain ASCII folds many times as fast
    return folded(f"{title}\n{s.first_prompt or ''}\n{s.project or ''}\n{s.branch or ''}\n{' '.join(s.tags)}")


def slips_allowed(word: str) -> int:
    return 0 if len(word) < 4 else 1 if len(word) < 8 else 2


def _resemblance_to(word: str) -> Callable[[str], bool]:
    """A test for a name that has the word with a few letters added (`athflow`) or mistyped (`mdidleware`)."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    if not SHORTEST_FUZZY <= len(word) <= 64:
        return lambda name: False
    gaps = (f"[^{letter}\\n]{{0,2}}{letter}" for letter in map(re.escape, word[1:]))
    spread_out = re.compile(rf"(?<![^\W_])(?=({re.escape(word[0])}{''.join(gaps)}))")
    longest, slips = len(word) + len(word) // 3, slips_allowed(word)

    def resembles(name: str) -> bool:
        if any(len(found) <= longest for found in spread_out.findall(name)):
            return True
        return (
            extractOne(word, re.findall(r"[^\W_]+", name), scorer=OSA.distance, score_cutoff=slips)
            is not None
        )

    return resembles
