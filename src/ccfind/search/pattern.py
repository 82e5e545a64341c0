"""A grep pattern."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from ccfind.index import Block
from ccfind.index.terms import SEPARATOR, decode, plain, spaced
from ccfind.model import Error
from ccfind.search.snippets import MOST_SPANS, Span
from ccfind.search.syntax import Effort, Needs, analysed, with_braces_escaped

Plain = list["bytes | tuple[Plain, ...]"]  # the needs, as they are indexed

BRACKETS = r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]"
POSIX_CLASSES = {
    "ascii": r"\x00-\x7f", "blank": r" \t", "cntrl": r"\x00-\x1f\x7f-\x9f", "digit": "0-9",
    "graph": r"!-~\xa1-\U0010ffff", "print": r" -~\xa0-\U0010ffff", "space": r"\s", "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}  # fmt: skip
# These take in every script, as they do for grep in a UTF-8 locale.
UNICODE_CLASSES: dict[str, Callable[[str], bool]] = {
    "alnum": str.isalnum,
    "alpha": str.isalpha,
    "lower": str.islower,
    "upper": str.isupper,
    "punct": lambda character: unicodedata.category(character)[0] in "PS",
}
LAST_LETTER = 0x32400
MOST_STEPS = 31  # as a power of two: more could take `re` a minute, and it cannot be stopped
TIMEOUT_SECONDS = 3


class Pattern:
    def __init__(
        self, text: str, is_regex: bool = False, ignore_case: bool | None = None, word: bool = False
    ):
        """Compile a pattern. Unless `ignore_case` decides, case matters only if it has a capital letter."""
        if ignore_case is None:
            unescaped = (
                re.sub(r"\\(?:x..|u.{4}|U.{8}|N\{.*?\}|.)|\(\?P[<=]\w+", "", text) if is_regex else text
            )
            names_a_case = is_regex and ("[:upper:]" in text or "[:lower:]" in text)
            ignore_case = not (names_a_case or any(map(str.isupper, unescaped)))
        source = re.sub(BRACKETS, _with_posix_classes, text) if is_regex else re.escape(text)
        flags = re.MULTILINE | (re.IGNORECASE if ignore_case else 0)
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                self.regex = re.compile(source, flags)
                if word:  # flags such as (?i) have to stay in front
                    whole = re.sub(r"(?s)^((?:\(\?[a-zA-Z]+\))*)(.*)", r"\1(?<!\\w)(?:\2)(?!\\w)", source)
                    self.regex = re.compile(whole, flags)
        except (re.error, ValueError, OverflowError) as error:
            raise Error(f"{text[:200]!r} is not a regular expression: {error}") from None
        except RecursionError:
            raise Error("the regular expression is nested too deeply") from None
        needs, self._effort = analysed(source) if is_regex else (Needs([text]), Effort())
        self.text, self.needs = text, _plain(needs)
        self.literals = [need for need in needs if isinstance(need, str)]  # as written

    def spans(self, text: str, most: int = MOST_SPANS) -> list[Span]:
        if self._effort.steps(len(text)) <= MOST_STEPS:
            return [match.span() for match in islice(self.regex.finditer(text), most)]
        import regex  # it can be given a time limit

        try:
            flags = self.regex.flags & (re.MULTILINE | re.IGNORECASE)
            seconds = TIMEOUT_SECONDS + len(text) / 1e6
            matches = regex.finditer(with_braces_escaped(self.regex.pattern), text, flags, timeout=seconds)
            return [match.span() for match in islice(matches, most)]
        except (TimeoutError, MemoryError, RecursionError, regex.error):
            raise Error(
                f"{self.text[:200]!r} takes too long to match: use fewer repeats, and none inside another"
            ) from None

    def matches(self, block: Block) -> Iterator[tuple[int, str]]:
        """Yield the position and text of each entry that matches."""
        lowered = spaced(block.text).lower()
        if _has(lowered, self.needs):
            for place, (part, data) in enumerate(zip(lowered.split(SEPARATOR), block.texts(), strict=True)):
                if data and _has(part, self.needs):
                    text = decode(data)
                    if self.spans(text, most=1):
                        yield place, text


def _with_posix_classes(brackets: re.Match[str]) -> str:
    inside = re.sub(r"\[:(\w+):\]", lambda name: _ranges_of(name[1]), brackets[0][1:])
    return brackets[0][0] + inside


@cache
def _ranges_of(name: str) -> str:
    """Translate a POSIX class, such as `alpha`, into ranges for the `[...]` of a Python regex."""
    if name in POSIX_CLASSES:
        return POSIX_CLASSES[name]
    if name not in UNICODE_CLASSES:
        known = ", ".join(sorted([*POSIX_CLASSES, *UNICODE_CLASSES]))
        raise Error(f"[:{name[:40]}:] is not a character class; use one of {known}")
    members = bytes(map(UNICODE_CLASSES[name], map(chr, range(LAST_LETTER))))
    return "".join(rf"\U{run.start():08x}-\U{run.end() - 1:08x}" for run in re.finditer(b"\x01+", members))


def _has(lowered: bytes, needs: Plain) -> bool:
    return all(n in lowered if isinstance(n, bytes) else any(_has(lowered, one) for one in n) for n in needs)


def _plain(needs: Needs) -> Plain:
    return [plain(need) if isinstance(need, str) else tuple(map(_plain, need)) for need in needs]
