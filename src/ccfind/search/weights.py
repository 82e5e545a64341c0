"""What each indexed word is worth to a query."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, pairwise

from ccfind.index import Part
from ccfind.index.terms import stem
from ccfind.search.forms import MOST_SCORED, SAID, Lookup
from ccfind.search.query import Query
from ccfind.search.synonyms import synonyms_of
from ccfind.search.words import STOP_WORDS, Word, is_volatile

# Against an ordinary word: a number or hash, a word of the time named, and `docsfinder` for `docs finder`.
VOLATILE, OF_A_TIME, RUN_TOGETHER = 0.3, 0.2, 0.7
VARIANT = 0.85  # `database` for `db`, or `work` and `tree` together for `worktree`
SYNONYM = 0.65  # `modal` for `dialog`
MOST_WITH_SYNONYMS = 12  # words; a longer query is pasted, not remembered
# In a query from memory the rarest words are often the user's own, so rarity is flattened.
RARITY_POWER, RECURRENCE_POWER = 0.8, 0.2
MOST_HOLDERS = 300_000  # passages of tool text that are scored
MOST_TERMS = 32  # of a long pasted text, the rarest


def weights_of(
    query: Query, variants: Collection[Word], lookup: Lookup, parts: Collection[Part]
) -> dict[Part, Mapping[str, float]]:
    """Return the weights for each part. The query's words that any session has are worth 1 together."""
    present = [
        (word, count, forms)
        for word, count in _counted(query, variants).items()
        if (forms := lookup.forms(word)).scored
    ]
    present = sorted(present, key=lambda entry: -entry[1] * entry[2].said_rarity)[:MOST_TERMS]
    worth = {
        word: _worth(forms.said_rarity, stem(word.text), forms.scored, lookup) for word, _, forms in present
    }
    said_total = sum(count * worth[word] for word, count, _ in present)
    tool_total = sum(count * forms.tool_rarity for _, count, forms in present)
    said, tools, stems = dict[str, float](), dict[str, float](), dict[str, float]()
    for word, count, forms in present:
        for form, fit in forms.scored.items():
            said[form] = max(said.get(form, 0), count * fit * worth[word] / said_total)
            tools[form] = max(tools.get(form, 0), count * fit * forms.tool_rarity / tool_total)
            stems[stem(form)] = max(stems.get(stem(form), 0), said[form])
    if Part.PROMPTS in parts or Part.REPLIES in parts:
        tools = _affordable(tools, lookup)
    for synonym, written, value in _synonyms(query, lookup) if present else ():
        if synonym not in stems:
            stems[synonym] = SYNONYM * value / said_total
            said |= dict.fromkeys(written, stems[synonym])
    return dict.fromkeys(Part, said) | {Part.TOOLS: tools, Part.ABOUT: stems}


def _worth(rarity: float, word_stem: str, written: Collection[str], lookup: Lookup) -> float:
    """Return a word's worth in conversation. A topic recurs in its sessions; a turn of phrase does not."""
    passages = sum(lookup.words.holders(part, form) for part in SAID for form in written)
    sessions = lookup.words.holders(Part.ABOUT, word_stem)
    recurrence = max(1, (passages + 1) / (sessions + 1)) if sessions else 1
    return math.pow(rarity, RARITY_POWER) * math.pow(recurrence, RECURRENCE_POWER)


def _synonyms(query: Query, lookup: Lookup) -> Iterator[tuple[str, list[str], float]]:
    """Yield the stem of each synonym that a conversation has, its commonest forms, and its worth."""
    words = lookup.words
    for word in query.distinctive if len(query.distinctive) <= MOST_WITH_SYNONYMS else ():
        for synonym in synonyms_of(word.text) if word.is_plain else ():
            if not (sessions := words.holders(Part.ABOUT, synonym)):
                continue
            start = synonym.removesuffix("i")  # the stem of `copy` is `copi`
            counts = sum((words.starting(part, start) for part in SAID), Counter[str]())
            written = [form for form, _ in counts.most_common() if stem(form) == synonym][:MOST_SCORED]
            # A common synonym of a rare word says no more than any common word.
            rarity = 1 + 1.5 * words.rarity(sessions, words.size(Part.ABOUT))
            yield synonym, written, _worth(min(rarity, lookup.rarity(word)), synonym, written, lookup)


def _affordable(weights: Mapping[str, float], lookup: Lookup) -> dict[str, float]:
    """Drop the commonest words of tool text: in a large history they take longest and say least."""
    holders = sorted((lookup.words.holders(Part.TOOLS, word), word) for word in weights)
    totals = accumulate(count for count, _ in holders)
    return {
        word: weights[word] for (_, word), total in zip(holders, totals, strict=True) if total <= MOST_HOLDERS
    }


def _counted(query: Query, variants: Collection[Word]) -> dict[Word, float]:
    """Return the plain words that are scored, and how much each counts."""
    counted, distinctive = dict[Word, float](), query.distinctive
    for word in [*(word for word in query.time_words if not word.is_stop_word), *distinctive]:
        share = 1 if word in distinctive else OF_A_TIME
        parts = [part for part in word.parts if part not in STOP_WORDS] or word.parts
        for plain in [word] if len(word.parts) == 1 else (Word.loose([part]) for part in parts):
            counted[plain] = share * (VOLATILE if is_volatile(plain.text) else 1)
        if len(word.parts) > 1:
            counted[Word([word.text], may_go_on=word.may_go_on)] = share
    for first, second in pairwise(word for word in query.words if word.is_plain):
        if not first.is_stop_word and first.text.isalpha():
            counted.setdefault(Word([first.text + second.text]), RUN_TOGETHER)
    for variant in variants:
        for part in variant.parts:
            if part not in STOP_WORDS:
                counted.setdefault(Word([part]), VARIANT / len(variant.parts))
    return counted
