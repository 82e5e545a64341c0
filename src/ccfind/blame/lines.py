"""When two lines are the same, and how much it says that they are."""

import re
from collections import Counter
from functools import cached_property

TOKEN = re.compile(r"\w+|[^\w\s,;\\]|\n")  # formatters add and drop commas, semicolons and backslashes
WORD = re.compile(r"[^\W_]+")
IMPORT = re.compile(
    r" (?:import |from [\w .]+ import |(?:pub )?use \w+ : : |using [\w .]+$|package [\w .]+$|# include "
    r'|require\w* [("]|(?:const|let|var) .* = require \( |(?:export .*|\}) from "|# ! /'
    r'|(?:\w+ )?" [\w .-]+(?:/ [\w .-]+)+" $)'  # as Go lists them
)
COMMON = frozenset(
    """
    and args as assert async await bool break case catch class const context continue ctx data def default
    defer div do done e elif else end endif err error errors esac except exception export exports false fi
    finally fmt fn for from func function helper i if in init int is kwargs let main module name new nil none
    not null ok or pass private pub public raise res result return self static str strict string struct super
    switch t test testing then this throw true try type undefined use value var void while with yield
    """.split()  # noqa: SIM905
)
LEAST_LETTERS, LEAST_ALONE, MOST_LETTERS = 5, 10, 40


def shape_of(text: str) -> str:
    """Its tokens, each between spaces: what a formatter leaves as it is. Line ends are tokens too."""
    return f" {' '.join(TOKEN.findall(text.replace(chr(39), chr(34))))} "


def weight_of(shape: str) -> int:
    """How telling a line is; 0 if anyone could have written it."""
    words = WORD.findall(shape.lower())
    letters = sum(len(word.encode()) for word in words if word not in COMMON)
    if letters < (LEAST_LETTERS if len(words) > 1 else LEAST_ALONE) or IMPORT.match(shape):
        return 0
    return min(letters, MOST_LETTERS)


class Change:
    """What an edit put in that was not there before."""

    def __init__(self, removed: str, added: str) -> None:
        self._before, self._after = shape_of(removed), shape_of(added)

    def reversed(self) -> "Change":
        undoing = Change("", "")
        undoing._before, undoing._after = self._after, self._before
        return undoing

    @cached_property
    def lines(self) -> Counter[str]:
        return Counter(self._after.split("\n")) - Counter(self._before.split("\n"))

    def adds(self, shape: str) -> bool:
        """Wherever the lines are broken."""
        before, after = self._flowing
        return shape in after and after.count(shape) > before.count(shape)

    def adds_part_of(self, shape: str) -> bool:
        """An edit may begin and end within a line."""
        return any(part in shape for part in self._ends)

    @cached_property
    def _flowing(self) -> tuple[str, str]:
        return self._before.replace("\n ", ""), self._after.replace("\n ", "")

    @cached_property
    def _ends(self) -> list[str]:
        lines = self._after.split("\n") if self._before.strip() else [""]
        return [end for end in {lines[0], lines[-1]} if weight_of(end) >= LEAST_ALONE and self.adds(end)]
