"""Replacing secrets. Mask a text before cutting it: half of a secret may not be found."""

import re

from ccfind.render.secrets import secrets
from ccfind.render.text import ESCAPE

MASK = "[masked]"


def mask(text: str) -> str:
    """Text with no secret comes back as it is."""
    plain = re.sub(ESCAPE, "", text)  # `grep --color` paints the middle of a token
    pieces, position = [], 0
    for start, end in secrets(plain):
        pieces += [plain[position:start], MASK]
        position = end
    return "".join([*pieces, plain[position:]]) if pieces else text
