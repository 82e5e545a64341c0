"""Text for an agent, with secrets masked.

A snippet may have been cut in the middle of a secret, which then cannot be found. So it is made again here,
from the whole message once that is masked.
"""

import re
from collections.abc import Sequence

from ccfind.history import History
from ccfind.model import Blame, Hit, Match, Message, Session
from ccfind.render.calls import Calls
from ccfind.render.text import around, cut, one_line, safe
from ccfind.secrets.mask import MASK, mask, masked

NAME_LENGTH, SNIPPET_LENGTH = 120, 240


def short(text: str, length: int) -> str:
    return cut(one_line(mask(text)), length)


def of_hit(history: History, hit: Hit) -> tuple[int, str]:
    """The index of the message that matched, and the place in it."""
    for index, message in history.read(hit.session, next(iter(hit.matched_messages), 0)):
        return index, around_words(message, hit.snippet, hit.spans, SNIPPET_LENGTH)
    return 0, ""


def of_edit(history: History, hit: Blame) -> tuple[int, str]:
    """The index of the prompt that led to the edit, and its text."""
    edit = hit.index
    asked = [
        (index, prompt) for index, prompt in history.conversation(hit.session).prompts(None) if index <= edit
    ]
    index, text = (asked[-1][0], short(asked[-1][1].text, SNIPPET_LENGTH)) if asked else (edit, "")
    return index, f"{text} (the edit is #{edit})".lstrip()


def around_words(message: Message, snippet: str, spans: Sequence[tuple[int, int]], length: int) -> str:
    """Where the words that are marked in the snippet are closest together, unless they were a secret."""
    texts = list(map(one_line, masked(message).texts()))
    words = "|".join(sorted({re.escape(snippet[a:b]) for a, b in spans if a < b}, key=len, reverse=True))
    for pattern in filter(None, (words, words and re.escape(MASK))):
        finder = re.compile(pattern)
        match = Match(spans=lambda text: [found.span() for found in finder.finditer(text)])  # noqa: B023
        number, places, merit = match.best_place(texts)
        if merit:
            start, (first, end) = max(0, places[0][0] - 2 * length), places[0]
            return around(texts[number][start : end + 2 * length], [(first - start, end - start)], length)[0]
    return cut(next(filter(None, texts), ""), length)


def of_message(session: Session, message: Message, tools: bool) -> str:
    """Without `tools`, a call is one line."""
    message, calls = masked(message), Calls(session)
    parts = [message.text]
    for call in message.tool_calls:
        name = f"▸ {cut(one_line(call.name), NAME_LENGTH)}{f' [{call.status}]' * (call.status != 'done')}"
        if tools:
            parts += [name, *(part.text for part in calls.input(call)), f"◂ {call.output or ''}"]
        else:
            parts.append(f"{name} {cut(calls.gist(call), NAME_LENGTH)}")
    return safe("\n".join(parts)).strip("\n")
