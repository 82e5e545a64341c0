"""What the source of a regular expression tells: the text that a match must hold, and how slow it can be."""

import math
import re
from typing import NamedTuple

# All of the list are needed. Each is a literal, or a tuple of such lists of which any one will do.
Needs = list["str | tuple[Needs, ...]"]

TOKEN = r"""(?sx)
    (?P<comment> \(\?\#[^)]*\) )
  | (?P<other> \\(?:x..|u.{4}|U.{8}|N\{.*?\}|[0-9]+|[a-zA-Z]) | \[\^?\]?(?:\\.|[^\]\\])*\] | [.^$]
      | \(\?(?:[a-zA-Z]+|P=\w+)\) )
  | (?P<aside> \(\?(?:<?[=!]|\(\w+\)) )
  | (?P<open> \((?:\?(?:>|P<\w+>|[a-zA-Z-]*:))? )
  | (?P<close> \) )
  | (?P<bar> \| )
  | (?P<repeat> (?:[*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})[?+]? )
  | (?P<literal> \\?. )
"""
VERBOSE = r"\(\?[a-zA-Z]*x"
BOUNDS = {"*": "0,", "+": "1,", "?": "0,1"}
DEEPEST = 6  # what is nested deeper is not looked for


class Effort(NamedTuple):
    """A bound on a regex's backtracking.

    From one place in a text of length n, at most `2 ** choices * n ** loops` ways are tried.
    """

    choices: float = 0
    loops: float = 0

    def steps(self, length: int) -> float:
        """Return the base-2 logarithm of the most steps that searching a text of this length can take."""
        return self.choices + (self.loops + 1) * math.log2(2 + length)


class Piece(NamedTuple):
    letter: str = ""
    needs: Needs = []  # noqa: RUF012
    effort: Effort = Effort()


def analysed(source: str) -> tuple[Needs, Effort]:
    """Return the literals that a valid regex needs in order to match, and a bound on its backtracking.

    Leaving a literal out is always safe: it only means that more blocks are searched.
    """
    if re.search(VERBOSE, source):
        return [], Effort(math.inf)
    groups: list[tuple[bool, list[list[Piece]]]] = [(True, [[]])]
    for token in re.finditer(TOKEN, source):
        branches = groups[-1][1]
        match token.lastgroup:
            case "literal":
                branches[-1].append(Piece(token[0][-1]))
            case "other":
                branches[-1].append(Piece())
            case "open" | "aside":
                groups.append((token.lastgroup == "open" and len(groups) < DEEPEST, [[]]))
            case "bar":
                branches.append([])
            case "close":
                is_needed, _ = groups.pop()
                group = _joined(branches)
                groups[-1][1][-1].append(group if is_needed else Piece(effort=group.effort))
            case "repeat":
                branches[-1].append(_repeated(branches[-1].pop(), token[0]))
    return _joined(groups[0][1])[1:]


def with_braces_escaped(source: str) -> str:
    """Escape literal braces: `{e}` is plain text to Python, but a fuzzy match to the `regex` package."""
    return re.sub(TOKEN, lambda token: r"\{" if token[0] == "{" else token[0], source)


def _joined(branches: list[list[Piece]]) -> Piece:
    choices = [_in_a_row(branch) for branch in branches]
    needs: Needs = choices[0] if len(choices) == 1 else [tuple(choices)] if all(choices) else []
    ways = max(sum(piece.effort.choices for piece in branch) for branch in branches)
    loops = max(sum(piece.effort.loops for piece in branch) for branch in branches)
    return Piece("", needs, Effort(ways + math.log2(len(branches)), loops))


def _in_a_row(pieces: list[Piece]) -> Needs:
    needs: Needs = []
    run = ""
    for piece in pieces:
        run += piece.letter
        if not piece.letter:
            needs, run = [*needs, run, *piece.needs], ""
    return list(filter(None, [*needs, run]))


def _repeated(piece: Piece, repeat: str) -> Piece:
    least, comma, most = BOUNDS.get(repeat[0], repeat.strip("{}?+")).partition(",")
    times, (choices, loops) = int(least or 0), piece.effort
    if comma and not most:
        effort = Effort(math.inf) if choices or loops else Effort(0, 1)
    else:
        count = max(1, int(most or least))
        effort = Effort(count * choices + math.log2(1 + count - min(times, count)), count * loops)
    return Piece("", piece.needs if times else [], effort)
