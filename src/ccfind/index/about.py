"""What a session was about, as against what it only mentions."""

import re
from bisect import bisect_right

from ccfind.index.blocks import ALL, Lane
from ccfind.index.catalog import Catalog
from ccfind.index.terms import encode

# How many bytes are taken from the start of each. A plan that opens a session is its first prompt.
OPENING, PROMPT, CLOSING_REPLY = 300, 600, 300
MOST_TURNS = 300
LONGEST_ABOUT = MOST_TURNS * (PROMPT + CLOSING_REPLY)  # roughly
HYPHENATED = re.compile(rb"\b[A-Za-z]{1,12}-[A-Za-z]{2,12}\b")


def about_of(catalog: Catalog, text_id: int) -> bytes:
    """Return a session's names, with the start of each prompt and of the reply that closes each turn.

    The start of the first prompt is there twice, and so counts for more.
    """
    prompts: dict[int, bytes] = {}  # by message
    opening = b""
    for block in catalog.blocks.lane(text_id, Lane.PROMPTS):
        for (_, message, _, _, kind, _), text in zip(block.entries, block.texts(), strict=True):
            prompts[message] = text[:PROMPT]
            if kind == "prompt" and not opening:
                opening = text[:OPENING]
    starts = sorted(prompts)
    wanted = ALL[: starts[MOST_TURNS]] if len(starts) > MOST_TURNS else ALL
    closing: dict[int, bytes] = {}  # by turn
    for block in catalog.blocks.lane(text_id, Lane.REPLIES, wanted):
        for (_, message, _, _, kind, _), text in zip(block.entries, block.texts(), strict=True):
            if kind == "reply":
                closing[bisect_right(starts, message)] = text[:CLOSING_REPLY]
    names, asked = map(encode, catalog.names_of(text_id)), map(prompts.__getitem__, starts[:MOST_TURNS])
    whole = b" ".join([*names, opening, *asked, *closing.values()])
    whole += b" " + b" ".join(HYPHENATED.findall(whole)).replace(b"-", b"")  # `re-run` is `rerun` too
    return whole.decode(errors="ignore").encode().strip()  # a cut may fall inside a character
