"""Comparing lines as tokens, and weighing how distinctive a line is."""

import re
from collections import Counter
from collections.abc import Iterable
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
    """Return the tokens of a text, each between spaces, which a formatter keeps. Line ends are tokens too."""
    return f" {' '.join(TOKEN.findall(text.replace(chr(39), chr(34))))} "


def weight_of(shape: str) -> int:
    """Return how distinctive a line is: 0 if anyone could have written it."""
    words = WORD.findall(shape.lower())
    letters = sum(len(word.encode()) for word in words if word not in COMMON)
    if letters < (LEAST_LETTERS if len(words) > 1 else LEAST_ALONE) or IMPORT.match(shape):
        return 0
    return min(letters, MOST_LETTERS)


class Change:
    """The text before and after an edit, as shapes."""

    def __init__(self, removed: str, added: str) -> None:
        self.before, self.after = shape_of(removed), shape_of(added)

    def reversed(self) -> "Change":
        undoing = Change("", "")
        undoing.before, undoing.after = self.after, self.before
        return undoing

    @cached_property
    def lines(self) -> Counter[str]:
        """The lines that the edit put in, with how many more there are of each."""
        return Counter(self.after.split("\n")) - Counter(self.before.split("\n"))

    def adds(self, shape: str) -> bool:
        """Return whether the edit put in these tokens, wherever the lines are broken."""
        before, after = self._unbroken
        return shape in after and after.count(shape) > before.count(shape)

    def partial_lines(self) -> list[str]:
        """Return the first and last line if they are new, since an edit may begin and end within a line."""
        lines = self.after.split("\n") if self.before.strip() else [""]
        return [end for end in {lines[0], lines[-1]} if weight_of(end) >= LEAST_ALONE and self.adds(end)]

    @cached_property
    def _unbroken(self) -> tuple[str, str]:
        return self.before.replace("\n ", ""), self.after.replace("\n ", "")


class ShapeSet:
    """The shapes of a file's lines, indexed so that a look-up costs by the edit's size and not the file's."""

    def __init__(self, shapes: Iterable[str]) -> None:
        # A trie of tokens. Its nodes are numbers, and the root is 0.
        self._children: dict[tuple[int, str], int] = {}
        self._shape_at: dict[int, str] = {}
        self._by_token: dict[str, set[str]] = {}
        for shape in shapes:
            node = 0
            for token in shape.split():
                node = self._children.setdefault((node, token), len(self._children) + 1)
                self._by_token.setdefault(token, set()).add(shape)
            self._shape_at[node] = shape

    def count_in(self, text: str) -> Counter[str]:
        """Count each shape in the shape of a text, wherever its lines are broken."""
        counts: Counter[str] = Counter()
        nodes: list[int] = []  # of the matches that are under way
        for token in text.split():
            nodes = [child for node in (0, *nodes) if (child := self._children.get((node, token)))]
            for node in nodes:
                if node in self._shape_at:
                    counts[self._shape_at[node]] += 1
        return counts

    def containing(self, part: str) -> list[str]:
        """Return the shapes that contain the shape of part of a line."""
        fewest = min((self._by_token.get(token, set()) for token in part.split()), key=len)
        return [shape for shape in fewest if part in shape]
