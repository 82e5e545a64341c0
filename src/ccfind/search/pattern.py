"""A grep pattern, and the literal text that any match of it must contain."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from ccfind.index.blocks import Block
from ccfind.index.terms import SEPARATOR, decode, plain, spaced
from ccfind.model import Error
from ccfind.search.snippets import MOST_SPANS, Span

# All of the list are needed. Each is a literal, or a tuple of such lists of which any one will do.
Needs = list["bytes | tuple[Needs, ...]"]

BRACKETS = r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]"
POSIX_CLASSES = {
    "alnum": "A-Za-z0-9", "alpha": "A-Za-z", "blank": r" \t", "digit": "0-9", "lower": "a-z",
    "punct": r"!-/:-@\[-`{-~", "space": r"\s", "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip


class Pattern:
    def __init__(
        self, text: str, is_regex: bool = False, ignore_case: bool | None = None, word: bool = False
    ):
        """Unless `ignore_case` decides, case matters only if the pattern has a capital letter."""
        if ignore_case is None:
            unescaped = (
                re.sub(r"\\(?:x..|u.{4}|U.{8}|N\{.*?\}|.)|\(\?P[<=]\w+", "", text) if is_regex else text
            )
            ignore_case = not any(map(str.isupper, unescaped))
        source = re.sub(BRACKETS, _with_posix_classes, text) if is_regex else re.escape(text)
        flags = re.MULTILINE | (re.IGNORECASE if ignore_case else 0)
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                needs = list(_needs_of(_parser.parse(source, flags)))
                if word:
                    # Flags such as (?i) have to stay in front.
                    source = re.sub(r"(?s)^((?:\(\?[a-zA-Z]+\))*)(.*)", r"\1(?<!\\w)(?:\2)(?!\\w)", source)
                self.regex = re.compile(source, flags)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise Error(f"{text!r} is not a regular expression: {error}") from None
        self.needs = _as_words(needs)
        self.literals = [need for need in needs if isinstance(need, str)]  # as written

    def spans(self, text: str) -> list[Span]:
        return [match.span() for match in islice(self.regex.finditer(text), MOST_SPANS)]

    def matches(self, block: Block) -> Iterator[tuple[int, str]]:
        """The place in the block, and the text, of each entry that matches."""
        lowered = spaced(block.text).lower()
        if _has(lowered, self.needs):
            for place, (part, data) in enumerate(zip(lowered.split(SEPARATOR), block.texts(), strict=True)):
                if data and _has(part, self.needs) and self.regex.search(text := decode(data)):
                    yield place, text


def _with_posix_classes(brackets: re.Match[str]) -> str:
    inside = re.sub(r"\[:(\w+):\]", lambda name: POSIX_CLASSES.get(name[1], name[0]), brackets[0][1:])
    return brackets[0][0] + inside


def _has(lowered: bytes, needs: Needs) -> bool:
    return all(n in lowered if isinstance(n, bytes) else any(_has(lowered, one) for one in n) for n in needs)


def _needs_of(nodes: Iterable[tuple[Any, Any]]) -> Iterator["str | tuple[Needs, ...]"]:
    """Leaving something out is always safe: it only makes more blocks worth a look."""
    run = ""
    for operator, value in nodes:
        name = str(operator)
        if name == "LITERAL":
            run += chr(value)
            continue
        yield run
        run = ""
        if name == "SUBPATTERN" or (name.endswith("_REPEAT") and value[0] > 0):
            yield from _needs_of(value[-1])
        elif name == "BRANCH" and all(choices := tuple(_as_words(_needs_of(one)) for one in value[1])):
            yield choices
    yield run


def _as_words(needs: Iterable["str | tuple[Needs, ...]"]) -> Needs:
    return list(filter(None, (plain(need) if isinstance(need, str) else need for need in needs)))
