"""Telling what a person wrote from what Kiro wrote for them."""

import re

from ccfind.reading.values import content_text, items, text

INJECTED = re.compile(
    r"<(EnvironmentContext|steering-reminder)>(?:(?!<\1>).)*?</\1>"
    r"|^## Included Rules\b.*?(?:</user-rule>(?!\s*<user-rule)|\Z)",
    re.DOTALL | re.MULTILINE,
)
PLACEHOLDER = re.compile(r"New Session( \((Continued|checkpoint)\))*")


def typed_text(content: object) -> str:
    blocks = (INJECTED.sub("", content_text([block])) for block in items(content) or [text(content)])
    typed = "\n".join(filter(None, blocks)).strip()
    return "" if typed.startswith("# Conversation Summary") else typed


def real_title(*candidates: object) -> str | None:
    titles = (text(candidate).strip() for candidate in candidates)
    return next((title for title in titles if title and not PLACEHOLDER.fullmatch(title)), None)
