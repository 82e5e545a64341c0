"""The blocks worth reading for a target. The word index proposes them, and their text decides."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf
from typing import TYPE_CHECKING

from ccfind.blame.target import Line, Target
from ccfind.blame.traces import SHORT_HASH
from ccfind.index import Index, Part
from ccfind.index.terms import plain

if TYPE_CHECKING:
    from ccfind.index import Condition, Words

SKEW_MS = 120_000  # between the clocks of two machines
MOST_WORDS = 5  # per line: more would narrow the blocks down no further
MOST_LINES = 100  # per commit
MOST_COMMITS = 20
MOST_DEADLINES = 6
FEW_PASSAGES = 30
LINES_PER_STEP = 30  # every this many lines of a file allow FEW_PASSAGES more
MOST_PASSAGES = 250  # for the lines of a commit
MOST_NEAR = 15


def proposed(index: Index, target: Target) -> set[int] | None:
    """Return the ids of the blocks that may hold evidence, or None if there is no word index to tell."""
    if not index.words:
        return None
    finder = BlockFinder(index, index.words)
    return finder.for_lines(target) | finder.for_commits(target) | finder.for_pull_request(target)


class BlockFinder:
    """Asks the word index for the blocks that have a target's words."""

    def __init__(self, index: Index, words: "Words") -> None:
        self.index, self.words = index, words
        self.holders = cache(lambda word: words.holders(Part.TOOLS, word))

    def for_lines(self, target: Target) -> set[int]:
        if not target.lines:
            return set()
        words, deadlines = self.words, _deadlines(target.lines)
        in_time = {deadline: self._begun_by(deadline) for deadline in deadlines}
        names = {name: self._all_words(name) for line in target.lines for name in _names_of(line)}
        named = words.all_of([words.any_of(names.values()), *in_time[deadlines[-1]]])
        # To ask for each line of a long file costs more than to read all that names the file.
        few = FEW_PASSAGES * (1 + len(target.lines) // LINES_PER_STEP) if target.text else FEW_PASSAGES
        if words.count(Part.TOOLS, named) <= few:
            return self._blocks(named)
        lines = target.lines if target.text else target.lines[:: len(target.lines) // MOST_LINES + 1]
        shapes = {shape: self._all_words(shape) for shape in {line.shape for line in lines}}
        asked = shapes.keys() if target.text else set(self._most_distinctive(shapes))
        groups: dict[tuple[str, float], set[str]] = {}
        for line in (line for line in lines if line.shape in asked):
            deadline = deadlines[bisect_left(deadlines, _committed_ms(line))]
            for name in _names_of(line):
                groups.setdefault((name, deadline), set()).add(line.shape)
        blocks: set[int] = set()
        for (name, deadline), own in groups.items():
            whole = self._blocks(words.any_of(shapes[shape] for shape in own), *in_time[deadline])
            blocks |= self._blocks(names[name], words.of_blocks(whole))  # maybe in another passage
        # An edit of part of a line has only some of its words, but is short, and so is near the file's name.
        size = words.size(Part.TOOLS)
        rare = {
            word: words.rarity(self.holders(word), size) for shape in shapes for word in self._rarest(shape)
        }
        near = words.best(Part.TOOLS, rare, MOST_NEAR + len(shapes) // 10, named)
        return blocks | {passage.block for passage in near}

    def for_commits(self, target: Target) -> set[int]:
        words, hashes, then = self.words, list["Condition"](), list["Condition"]()
        for commit in sorted(target.commits, key=lambda commit: -commit.committed_ms):
            hashes.append(words.any_word([commit.hash[:n] for n in (*range(SHORT_HASH, 13), None)]))
            if len(then) < MOST_COMMITS:
                active = self.index.texts_between(commit.authored_ms - SKEW_MS, commit.committed_ms + SKEW_MS)
                either = words.any_of([hashes[-1], self._all_words(commit.subject)])
                then.append(words.all_of([either, words.of_texts(active)]))
        announced = words.all_of([words.any_of(hashes), words.any_word(["commit", "committed", "changed"])])
        return self._blocks(words.any_of([announced, *then])) if hashes else set()

    def for_pull_request(self, target: Target) -> set[int]:
        if not (pull := target.pull_request):
            return set()
        kinds = self.words.any_word(["pull", "pulls", "requests", "pullrequest"])
        return self._blocks(self._all_words(f"{pull.repository} {pull.number}"), kinds)

    def _begun_by(self, ms: float) -> list["Condition"]:
        """Return a condition that leaves out the many sessions that came later and only read the lines."""
        return [] if ms == inf else [self.words.of_texts(self.index.texts_between(0, int(ms) + SKEW_MS))]

    def _most_distinctive(self, shapes: dict[str, "Condition"]) -> Iterator[str]:
        """Yield the lines that the fewest passages have. They lead to the same edits as the others."""
        total = 0
        for count, shape in sorted((self.words.count(Part.TOOLS, has), s) for s, has in shapes.items()):
            if total < MOST_PASSAGES:
                total += count
                yield shape

    def _rarest(self, text: str) -> list[str]:
        found = dict.fromkeys(plain(text).replace(b"\0", b" ").split())
        indexed = (word.decode() for word in found if len(word) <= self.words.longest)
        return sorted(indexed, key=self.holders)[:MOST_WORDS]

    def _all_words(self, text: str) -> "Condition":
        return self.words.all_of(self.words.any_word([word]) for word in self._rarest(text))

    def _blocks(self, *conditions: "Condition") -> set[int]:
        return self.words.blocks_with(Part.TOOLS, self.words.all_of(conditions))


def _committed_ms(line: Line) -> float:
    return line.commit.committed_ms if line.commit else inf


def _deadlines(lines: Sequence[Line]) -> list[float]:
    """Return a few of the times by which the lines were written, in order and ending with the last."""
    times = sorted(set(map(_committed_ms, lines)), reverse=True)
    return times[:: len(times) // MOST_DEADLINES + 1][::-1]


def _names_of(line: Line) -> list[str]:
    return [posixpath.basename(path) for path in line.paths]
