"""Masking what a question found. A snippet may have been cut inside a secret, so it is made again."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from ccfind.local.extension import ReadMessages
from ccfind.model import Blame, Hit, Match, Message, MessageHit, Session
from ccfind.search.snippets import Span, snippet_of
from ccfind.secrets.mask import MASK, mask, masked, masked_title


def masked_result(found: Any, read: ReadMessages, with_prompt: bool = True) -> Any:
    """Return a masked copy of any value. Leaving out a session's first prompt saves most of the time."""
    session = found if isinstance(found, Session) else getattr(found, "session", None)
    if not isinstance(session, Session):
        return masked(found)
    if with_prompt:
        clean = masked(session)
    else:
        clean = masked(session._replace(title="", first_prompt=None))._replace(title=masked_title(session))
    if found is session:
        return clean
    copy = masked(found._replace(session=None))._replace(session=clean)
    if isinstance(found, MessageHit):
        source: Message | None = found.message
    elif isinstance(found, Hit):
        source = _source_of_hit(found, read)
    elif isinstance(found, Blame):
        source = _source_of_blame(found, read)
    else:
        return copy
    snippet, spans = _snippet(found.snippet, getattr(found, "spans", ()), source, clean)
    copy = copy._replace(snippet=snippet)
    return copy._replace(spans=spans) if hasattr(found, "spans") else copy


def _source_of_hit(hit: Hit, read: ReadMessages) -> Message | None:
    if not (indexes := set(hit.matched_messages)):
        return None
    last = max(indexes)
    for index, message in read(hit.session, min(indexes)):
        if index in indexes and _holds(message, hit.snippet):
            return message
        if index >= last:
            break
    return None


def _source_of_blame(blame: Blame, read: ReadMessages) -> Message | None:
    before = takewhile(lambda pair: pair[0] <= blame.index, read(blame.session, 0))
    prompts = [message for _, message in before if message.role == "user"]
    return next((prompt for prompt in reversed(prompts) if _holds(prompt, blame.snippet)), None)


def _holds(message: Message, snippet: str) -> bool:
    wanted = "".join(snippet.strip("…").split())
    return any(wanted in "".join(text.split()) for text in message.texts())


def _snippet(
    snippet: str, spans: Sequence[Span], source: Message | None, session: Session
) -> tuple[str, Sequence[Span]]:
    if not snippet:
        return snippet, spans
    if source is None:  # it shows the session's names, or the session has changed since
        names = (session.title, session.project, session.branch, session.id)
        texts = [" · ".join(filter(None, names))]
    else:
        clean = masked(source)
        if clean == source or _holds(clean, snippet):
            return snippet, spans
        texts = clean.texts()
    words = sorted({re.escape(snippet[start:end]) for start, end in spans if start < end}, key=len)
    # If the words that matched were a secret, its mask is the place to show.
    for pattern in ("|".join(reversed(words)), re.escape(MASK)) if words else ():
        number, places, merit = _matching(pattern).best_place(texts)
        if merit:
            return snippet_of(texts[number], places)
    return snippet_of(mask(next(filter(None, texts), "")), [])


def _matching(pattern: str) -> Match:
    return Match(spans=lambda text: [found.span() for found in re.finditer(pattern, text)])
