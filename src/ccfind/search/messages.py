"""Searching within one conversation: where a message matches best, and how well."""

from ccfind.model import Match, Message, MessageHit, Session
from ccfind.search.snippets import snippet_of

# The same words count for most where they were typed or said, and least in what a tool was given or gave.
SPOKEN = {"prompt": 0.5, "command": 0.4, "reply": 0.3}


def hit_in(session: Session, index: int, message: Message, match: Match) -> MessageHit:
    texts = message.texts()
    number, spans, merit = match.best_place(texts)
    snippet, marks = snippet_of(texts[number], spans)
    score = merit + (SPOKEN.get(message.kind, 0.1) if number == 0 else 0)
    return MessageHit(session, index, message, snippet, marks, score)
