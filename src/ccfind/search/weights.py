"""What each indexed word is worth to a query."""

from collections.abc import Collection, Mapping
from itertools import accumulate, pairwise

from ccfind.index import Part
from ccfind.index.terms import stem
from ccfind.search.forms import Lookup
from ccfind.search.query import Query
from ccfind.search.synonyms import synonyms_of
from ccfind.search.words import STOP_WORDS, Word, is_volatile

# Against an ordinary word: a number or hash, a word of the time named, and `docsfinder` for `docs finder`.
VOLATILE, OF_A_TIME, RUN_TOGETHER = 0.3, 0.2, 0.7
VARIANT = 0.6  # `database` for `db`, or `work` and `tree` together for `worktree`
SYNONYM = 0.4  # `modal` for `dialog`
MOST_HOLDERS = 300_000  # passages of tool text that are scored
MOST_TERMS = 32  # of a long pasted text, the rarest


def weights_of(
    query: Query, variants: Collection[Word], lookup: Lookup, parts: Collection[Part]
) -> dict[Part, Mapping[str, float]]:
    """Return the weights for each part. The query's words that any session has are worth 1 together."""
    there = [
        (count, forms)
        for word, count in _counted(query, variants).items()
        if (forms := lookup.forms(word)).scored
    ]
    there = sorted(there, key=lambda pair: -pair[0] * pair[1].said_rarity)[:MOST_TERMS]
    said_total = sum(count * forms.said_rarity for count, forms in there)
    tool_total = sum(count * forms.tool_rarity for count, forms in there)
    said, tools, stems = dict[str, float](), dict[str, float](), dict[str, float]()
    for count, forms in there:
        for form, fit in forms.scored.items():
            said[form] = max(said.get(form, 0), count * fit * forms.said_rarity / said_total)
            tools[form] = max(tools.get(form, 0), count * fit * forms.tool_rarity / tool_total)
            stems[stem(form)] = max(stems.get(stem(form), 0), said[form])
    if Part.PROMPTS in parts or Part.REPLIES in parts:
        tools = _affordable(tools, lookup)
    for word in query.distinctive:
        for synonym in synonyms_of(word.text) if word.is_plain else ():
            if synonym not in stems and (holders := lookup.words.holders(Part.CONVERSATION, synonym)):
                # A common synonym of a rare word says no more than any common word.
                rarity = 1 + 1.5 * lookup.words.rarity(holders, lookup.words.size(Part.CONVERSATION))
                stems[synonym] = SYNONYM * min(rarity, lookup.rarity(word)) / (said_total or rarity)
    return dict.fromkeys(Part, said) | {Part.TOOLS: tools, Part.CONVERSATION: stems, Part.ABOUT: stems}


def _affordable(weights: Mapping[str, float], lookup: Lookup) -> dict[str, float]:
    """In a large history the commonest words of tool text take most of the time, and say least."""
    holders = sorted((lookup.words.holders(Part.TOOLS, word), word) for word in weights)
    totals = accumulate(count for count, _ in holders)
    return {
        word: weights[word] for (_, word), total in zip(holders, totals, strict=True) if total <= MOST_HOLDERS
    }


def _counted(query: Query, variants: Collection[Word]) -> dict[Word, float]:
    """The plain words that are scored, and how much each counts."""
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
