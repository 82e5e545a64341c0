"""Replacing secrets. Mask a text before cutting it: half of a secret may not be found."""

import re
from typing import Any, TypeVar

from ccfind.model import FIRST_PROMPT_LENGTH, Session
from ccfind.render.text import ESCAPE
from ccfind.secrets.patterns import secrets

MASK = "[masked]"
T = TypeVar("T")


def mask(text: str) -> str:
    """Text with no secret comes back as it is."""
    plain = re.sub(ESCAPE, "", text)  # `grep --color` paints the middle of a token
    pieces, position = [], 0
    for start, end in secrets(plain):
        pieces += [plain[position:start], MASK]
        position = end
    return "".join([*pieces, plain[position:]]) if pieces else text


def masked(value: T) -> T:
    """A copy of a session, a message or any JSON value, with all its texts masked."""
    copy: Any = _without_cut_words(value) if isinstance(value, Session) else value
    if isinstance(copy, str):
        copy = mask(copy)
    elif isinstance(copy, dict):
        copy = {masked(key): MASK if _is_secret(key, item) else masked(item) for key, item in copy.items()}
    elif isinstance(copy, tuple | list):
        copy = getattr(copy, "_make", type(copy))(map(masked, copy))
    result: T = copy
    return result


def _without_cut_words(session: Session) -> Session:
    """Its title and first prompt may have been cut already, in the middle of a secret."""
    title, prompt = session.title, session.first_prompt
    if title.endswith("…"):
        title = _without_last_word(title[:-1])
    if prompt and len(prompt) >= FIRST_PROMPT_LENGTH:
        prompt = _without_last_word(prompt)
    return session._replace(title=title, first_prompt=prompt)


def _without_last_word(text: str) -> str:
    return text.rstrip("".join(map(chr, range(33, 127)))) + "…"


def _is_secret(key: object, value: object) -> bool:
    """Whether the name of a field makes its whole value one."""
    is_short = isinstance(value, str | int) and len(str(value)) < 4000
    return is_short and mask(f'{key}: "{value}"') == f'{key}: "{MASK}"'
