"""A transcript's text as an agent gets it: masked, short, and unable to pass for a part of the page."""

import re

from ccfind.history import History
from ccfind.model import Blame, Hit, Message, Session
from ccfind.render.calls import Calls
from ccfind.render.text import cut, one_line, safe

NAME_LENGTH, SNIPPET_LENGTH = 120, 240
INDENT = r"(?:[^\S\n]|[\u00ad\u200b-\u200f\u2060-\u2064\ufeff])*+"
PAGE_LINE = rf"(?im)^(?={INDENT}(?:[#＃] ?\d|Read on|More sessions|That is all|Note:))"
CALL_LINE = rf"(?m)^(?={INDENT}[▸◂])"


def short(text: str, length: int) -> str:
    return cut(one_line(text), length)


def quoted(text: str) -> str:
    """Quote each line that starts as a page's own lines do."""
    return re.sub(PAGE_LINE, "> ", text)


def of_hit(history: History, hit: Hit) -> tuple[int, str]:
    """Return the index of the message that matched, and the place in it. The hit is masked already."""
    return next(iter(hit.matched_messages), 0), short(hit.snippet, SNIPPET_LENGTH)


def of_edit(history: History, hit: Blame) -> tuple[int, str]:
    """Return the index of the prompt that led to the edit, and its text."""
    asked = [pair for pair in history.conversation(hit.session).prompts(None) if pair[0] <= hit.index]
    if not asked:
        return hit.index, f"(the edit is #{hit.index})"
    index, prompt = asked[-1]
    return index, f"{short(history.masked(prompt.text), SNIPPET_LENGTH)} (the edit is #{hit.index})"


def of_message(session: Session, message: Message, tools: bool) -> str:
    """Return a masked message's text and calls. Without `tools`, a call is one line."""
    calls = Calls(session)
    parts = [_without_call_marks(message.text)]
    for call in message.tool_calls:
        name = f"▸ {short(call.name, NAME_LENGTH)}"
        if call.status != "done":
            name += f" [{call.status}]"
        if tools:
            parts += [name, *(_without_call_marks(part.text) for part in calls.input(call))]
            parts += [f"◂ {line}" for line in safe(call.output or "").split("\n")]
        else:
            parts.append(f"{name} {short(calls.gist(call), NAME_LENGTH)}")
    return "\n".join(parts).strip("\n")


def _without_call_marks(text: str) -> str:
    return re.sub(CALL_LINE, "> ", safe(text))
