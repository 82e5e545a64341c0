"""Judging a value by its looks: generated, a word, code, or a reference to a secret."""

import re
from typing import NamedTuple

REFERENCE = re.compile(
    r"""\$ (?: [{(] | (?:[A-Z_\d]+|[a-z_]+) (?:$|[/:,)]) | env: ) | \#?\{ | %(?:[(sv] | \w+%)  # a variable
      | [<\[(] | [*.…•xX-]+$ | .*(?:\.\.\.|…|\*\*\*|\$\{)                            # a blank to fill in
      | (?i: (?:.*[_-])? (?: your(?!s)|placeholder|redacted|x{4,}$ ) )
      | [~.]*/[a-z._-]+(?:/|$) | /Users/ | \w+:// | [\w./-]+/[\w-]*\.[a-z]{2,5}$     # where it is kept
      | [\s+,.]                                                            # code between two strings
      | (?i: true|false|none|null|undefined|string|required|optional )$""",
    re.VERBOSE,
)
CODE = re.compile(
    r"!! | [!&*@:]? [A-Za-z_$][\w$]*+ (?: (?:\??\.|::|->) [A-Za-z_]\w{0,30}+\b | [(\[<] )", re.VERBOSE
)
CAMEL_CASE = re.compile(r"(?=.*[A-Z][a-z]{3})(?:[A-Z]{0,3}+[a-z]{2,}+\d*+|[A-Z]\d[A-Z])++\W*$")
JUDGED = 400  # characters of a value


class Finding(NamedTuple):
    """The position and kind of a secret in a text. The hint is its name, its place or its vendor's prefix."""

    start: int
    end: int
    kind: str  # token, private_key, password or secret
    hint: str


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_random(text: str) -> bool:
    """Return whether the text has a run of 8 letters and digits with a digit in it, or of 20 letters."""
    return any(len(run) >= 20 or not run.isalpha() for run in re.findall(r"[A-Za-z0-9]{8,}", text))


def is_generated(value: str, shortest: int = 16) -> bool:
    """Return whether the value is too jumbled for a word, a name or a path."""
    value = value[:JUDGED]
    if len(value) < shortest or re.search(r"\s|\$[{(]|://|^[~.]*/[a-z.]+/|\.[a-z]{2,5}$", value):
        return False
    return len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))", value)) >= 4


def is_mixed_case(value: str) -> bool:
    """Return whether the value has both cases, which hashes and UUIDs do not."""
    return value != value.lower() and value != value.upper()


def is_password_like(value: str) -> bool:
    """Return whether the value has letters and digits, and is no identifier, path or version."""
    is_name = CAMEL_CASE.match(value) and not value[-1].isdigit() and value[-1].isalnum()
    if is_name or REFERENCE.match(value) or CODE.match(value) or re.fullmatch(r"\w+([_/|-]\w{1,9})+", value):
        return False
    return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z]{3})[!-~]{7,}", value))
