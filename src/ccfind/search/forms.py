"""The indexed words that count as a word of a query, and how much each counts."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

from ccfind.index import Block, Part
from ccfind.search.short_forms import other_forms
from ccfind.search.words import SHORTEST_START, Word

if TYPE_CHECKING:
    from ccfind.index import Condition, Words

# Against the word itself: `retries` for `retry`, `retryable`, `autoretry`.
KIN, LONGER, INSIDE = 0.85, 0.35, 0.25
UNFINISHED = 0.8  # a longer word, if no session has the word itself
MOST_SCORED = 3  # of each of those kinds, the commonest. The rest are found too, but add nothing to a score
MOST_PARTS = 4  # of a compound, the longest are enough to ask for
PHRASE_END = 60  # bytes
SHORTEST_HALF, LONGEST_JOINED = 3, 20  # letters, of a word that may also be written as two
MOST_REMEMBERED = 512  # words
SAID = (Part.PROMPTS, Part.REPLIES)
WRITTEN = (Part.PROMPTS, Part.REPLIES, Part.TOOLS, Part.NAMES)  # these have words as they were written


class Forms(NamedTuple):
    scored: dict[str, float]
    others: list[str]
    said_rarity: float
    tool_rarity: float


class Lookup:
    """Looks up a query's words in the index. A word must be plain, unless the method says otherwise.

    The picker's next query has mostly the same words, so the answers are kept until the index changes.
    """

    def __init__(self, words: "Words") -> None:
        self.words = words
        remembered = lru_cache(MOST_REMEMBERED)
        self.forms, self.condition = remembered(self._forms), remembered(self._condition)
        self.splits = remembered(self._splits)
        # For a word and the parts that are searched: by text id, whether the session has the word.
        self.verdicts: Callable[[Word, tuple[Part, ...]], dict[int, bool]] = remembered(lambda *_: {})
        self.blocks: dict[int, Block] = {}  # the last that were read, by number

    @classmethod
    def of(cls, words: "Words") -> "Lookup":
        if not isinstance(words.lookup, cls):
            words.lookup = cls(words)
        return words.lookup

    def rarity(self, word: Word) -> float:
        """Return how rare a word is in conversations. The word need not be plain."""
        pieces = [word] if len(word.parts) == 1 else [Word([part]) for part in word.parts[:MOST_PARTS]]
        return max(self.forms(piece).said_rarity for piece in pieces)

    def variants(self, words: Sequence[Word]) -> dict[Word, list[Word]]:
        """Return the other ways to write each word of a query: short, long, split, or joined to the next."""
        pairs = [*other_forms(words), *((word, split) for word in words for split in self.splits(word))]
        for first, second in pairwise(words):
            text = first.text + second.text
            if first.is_plain and second.is_plain and text.isascii() and not first.is_stop_word:
                pairs += [(first, Word([text])), (second, Word([text]))]
        typed, found = {word.parts for word in words}, dict[Word, list[Word]]()
        for word, variant in pairs:
            if variant.parts not in typed and all(self.forms(Word([part])).scored for part in variant.parts):
                found.setdefault(word, []).append(variant)
        return found

    def _splits(self, word: Word) -> list[Word]:
        """Return the ways in which conversations write a word as two: `work tree` for `worktree`."""
        text, words = word.text, self.words
        if not (word.is_plain and text.isascii() and text.isalpha() and len(text) <= LONGEST_JOINED):
            return []
        cuts = range(SHORTEST_HALF, len(text) - SHORTEST_HALF + 1)
        return [
            Word(halves)
            for halves in ([text[:cut], text[cut:]] for cut in cuts)
            if any(
                all(words.holders(part, half) for half in halves)
                and words.count(part, words.in_a_row(halves))
                for part in (*SAID, Part.NAMES)
            )
        ]

    def conditions(self, word: Word) -> list["Condition"]:
        """Return conditions of which one holds wherever the word is, the cheapest and likeliest first."""
        scored, others, *_ = self.forms(word)
        rest = [self.words.any_word(others)] if others else []
        if word.is_short_start:
            rest.append(self.words.any_starting(word.text))
        return [self.words.any_word(scored), *rest]

    def condition_in(self, part: Part, word: Word) -> "Condition":
        """Return the condition for a word in one part, narrowed where the order of words is indexed."""
        if part == Part.TOOLS or len(word.parts) < 3 or not "".join(word.parts[1:]).isdigit():
            return self.condition(word)
        return self.words.all_of(
            [self.condition(word), self.words.in_a_row(word.parts[1 : -word.may_go_on or None][:6])]
        )

    def in_a_row(self, tokens: list[str], last: Word, part: Part) -> "Condition":
        """Return the condition for a passage that may have these whole words, and then the last."""
        words, endings = self.words, self.forms(last).scored
        if not tokens:
            return self.condition(last)
        # Passages overlap, so one has the end of the phrase. Its first word may be the end of a longer one.
        sizes = accumulate(len(token.encode()) + 1 for token in reversed(tokens[1:]))
        tokens = tokens[-max(6, sum(size <= PHRASE_END for size in sizes)) :]
        if part == Part.TOOLS or any(len(token.encode()) > words.longest for token in tokens):
            return words.all_of(
                [*(words.any_word([self._term(Word([t]))]) for t in {*tokens}), words.any_word(endings)]
            )
        return words.any_of(
            words.in_a_row([*tokens, ending]) for ending in endings if ending.startswith(last.text)
        )

    def _condition(self, word: Word) -> "Condition":
        """Return the condition for a passage that may have a word. For a plain word it is exact."""
        words = self.words
        if len(word.parts) == 1:
            return (
                words.any_word([self._term(word)]) if word.is_quoted else words.any_of(self.conditions(word))
            )
        # Its parts may stand apart or run together: getUser_name. So few in a row share a passage.
        parts = max(
            (word.parts[start : start + 6] for start in range(len(word.parts))), key=lambda p: len("".join(p))
        )
        long = sorted({p for p in parts if len(p.encode()) >= SHORTEST_START}, key=lambda p: (-len(p), p))
        apart = [self.condition(Word.loose([part], is_last=True)) for part in long[:MOST_PARTS]]
        apart = apart or [words.any_word([part, f"v{part}"]) for part in parts[:-1]]
        joined = Word([word.text], "", False, word.may_go_on, word.may_be_inside)
        return words.any_of([words.all_of(apart), self.condition(joined)])

    def _term(self, word: Word) -> str:
        return word.text if len(word.text.encode()) <= self.words.longest else self.words.overlong

    def _forms(self, word: Word) -> Forms:
        near = Counter[str]()
        for part in WRITTEN:
            near.update(self._near(word, part))
        commonest = sorted(near, key=lambda form: (-near[form], form))
        term = self._term(word)
        kin = [form for form in commonest if form == term or word.is_kin(form)]
        longer = [f for f in commonest if word.may_go_on and f.startswith(word.text) and f not in kin]
        inside = self._inside(word, but={*kin, *longer})
        scored = dict.fromkeys(inside[:MOST_SCORED], INSIDE if kin or longer else UNFINISHED)
        scored |= dict.fromkeys(longer[:MOST_SCORED], LONGER if kin else UNFINISHED)
        scored |= {form: 1 if form == word.text else KIN for form in kin[: 2 * MOST_SCORED]}
        scored |= {word.text: 1} if word.text in near else {}
        distinctive = kin or list(scored)
        return Forms(
            scored,
            [form for form in (*kin, *longer, *inside) if form not in scored],
            self._rarity(distinctive, SAID),
            self._rarity(distinctive, [Part.TOOLS]),
        )

    def _near(self, word: Word, part: Part) -> Counter[str]:
        """Count the words that start alike. In tool text, too many hashes start with any short root."""
        is_short = len(word.root.encode()) < SHORTEST_START
        if (term := self._term(word)) != word.text or (
            is_short and (part == Part.TOOLS or not word.may_go_on)
        ):
            return +Counter({term: self.words.holders(part, term)})
        return self.words.starting(part, word.root)

    def _inside(self, word: Word, but: Collection[str]) -> list[str]:
        """Return the indexed words that have this one inside them, shortest first."""
        if not word.may_be_inside:
            return []
        holders = self.words.vocabulary.holding(word.text, False, math.inf) or ()
        return sorted((form for form in holders if form not in but), key=lambda form: (len(form), form))

    def _rarity(self, forms: Iterable[str], parts: Collection[Part]) -> float:
        holders = sum(self.words.holders(part, form) for form in forms for part in parts)
        size = sum(map(self.words.size, parts))
        return self.words.rarity(min(holders, size), size)
