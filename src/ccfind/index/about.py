"""What a session was about, as against what it only mentions."""

import re

from ccfind.index.blocks import Lane
from ccfind.index.catalog import Catalog
from ccfind.index.terms import encode

# In bytes. A plan that opens a session is its first prompt.
OPENING, LATER_PROMPT, SUMMARY, CLOSING = 600, 500, 500, 500
MOST_PROMPTS, MOST_SUMMARIES = 100, 2
TITLE_REPEATS = 3
HYPHENATED = re.compile(rb"\b[A-Za-z]{1,12}-[A-Za-z]{2,12}\b")


def about_of(catalog: Catalog, text_id: int) -> bytes:
    """Return a session's names with the starts of its prompts, its summaries and its closing reply."""
    prompts, summaries, closing = list[bytes](), list[bytes](), b""
    for lane in (Lane.PROMPTS, Lane.REPLIES):
        for block in catalog.blocks.lane(text_id, lane):
            for (_, _, _, _, kind, _), text in zip(block.entries, block.texts(), strict=True):
                if kind in ("prompt", "command") and len(prompts) < MOST_PROMPTS:
                    prompts.append(text[: LATER_PROMPT if prompts else OPENING])
                elif kind == "summary" and len(summaries) < MOST_SUMMARIES:
                    summaries.append(text[:SUMMARY])
                elif kind == "reply":
                    closing = text[:CLOSING]
    names = [encode(name) for name in catalog.names_of(text_id)] * TITLE_REPEATS
    whole = b" ".join([*names, *prompts, *summaries, closing])
    whole += b" " + b" ".join(HYPHENATED.findall(whole)).replace(b"-", b"")  # `re-run` is `rerun` too
    return whole.decode(errors="ignore").encode().strip()  # a cut may fall inside a character
