"""Where the secrets are, in a text or in structured tool input.

Every repeat in the rules' patterns is bounded, or keeps what it has read, so time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ccfind.secrets import names, places, tokens
from ccfind.secrets.values import Finding

SHORTEST = 6  # no shorter text holds both a secret and what gives it away
# Most of a store's values are a word, a UUID or a time.
PLAIN = re.compile(r"[A-Za-z]{1,18}|[a-z_]{1,11}|[0-9a-f]{8}-[0-9a-f-]{27}|[\d:.TZ+-]+")
LONGEST_FIELD = 4000
# In {"name": "DB_PASSWORD", "value": ...} one field names another.
NAMING_FIELD = re.compile(r"(?i)\w*(?:name|key)|id|label|field|header|variable|env|element|selector")
VALUE_FIELD = re.compile(r"(?i)\w*value|val|text|data|default|content")
HEADERS = ("authorization", "cookie")


def in_text(text: str) -> list[Finding]:
    """Return the secrets in order, merged so that none touches the next."""
    if len(text) < SHORTEST or PLAIN.fullmatch(text):
        return []
    lowered = text.replace("İ", "i").lower()  # the one letter that would become two
    return _merged([*tokens.find(text), *names.find(text, lowered), *places.find(text, lowered)])


def in_field(text: str, field_names: Iterable[str]) -> list[Finding]:
    """Return the secrets in a value, given the names that it goes by."""
    findings = in_text(text)
    for name in field_names:
        if len(text) < LONGEST_FIELD and _may_name_a_secret(name):
            lead = f'{name}: "'
            findings += _within(in_text(f'{lead}{text}"'), len(lead), len(text))
    return _merged(findings)


def in_arguments(words: Sequence[str], program: str = "") -> list[list[Finding]]:
    """Return the secrets in each word of a list, which is read as a command line."""
    line, starts = f"{program} ", []
    for before, word in zip(["", *words], words, strict=False):
        quote = '"' if before.startswith("-") and not word.startswith("-") else ""
        starts.append(len(line) + len(quote))
        line += f"{quote}{word}{quote} "
    findings = in_text(line)
    return [list(_within(findings, start, len(word))) for start, word in zip(starts, words, strict=True)]


def names_of_fields(fields: Mapping[Any, Any], inherited: Sequence[str]) -> dict[Any, list[str]]:
    """Return the names that each field goes by: its key and, for a "value", what its siblings call it."""
    called = [
        re.sub(r"(?i)\W+(?:field|input|box|textbox)\W*$|\W+$", "", item)
        for key, item in fields.items()
        if isinstance(item, str) and len(item) < 100 and _is_naming_field(str(key))
    ]
    return {key: [*called, *inherited] if _is_value_field(str(key)) else [str(key)] for key in fields}


@lru_cache(4096)
def _may_name_a_secret(name: str) -> bool:
    return bool(names.WORD.search(name.lower())) or name.lower() in HEADERS


_is_naming_field = lru_cache(4096)(NAMING_FIELD.fullmatch)
_is_value_field = lru_cache(4096)(VALUE_FIELD.fullmatch)


def _within(findings: Iterable[Finding], start: int, length: int) -> Iterator[Finding]:
    for finding in findings:
        first, end = max(0, finding.start - start), min(length, finding.end - start)
        if first < end:
            yield finding._replace(start=first, end=end)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if merged and finding.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(finding.end, merged[-1].end))
        else:
            merged.append(finding)
    return merged
