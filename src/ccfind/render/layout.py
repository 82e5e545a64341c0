"""A text of many lines on the screen: wrapped, coloured, and with what matched marked."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ccfind.model import Match
from ccfind.render import syntax
from ccfind.render.markdown import INLINE_CODE, blocks
from ccfind.render.text import DIM, MATCH, Paint, fit, safe

UNWRAPPED_CELLS = 160  # where a line that has to be cut is cut, if no width is known
# A flag, a pipe, a variable or the like, which prose has only between backticks.
SHELL_SIGNS = r"(?:^| )(?:--?[a-zA-Z]|&&|[|$<>]|\.{0,2}/\S|\w+=\S)"


class Layout(NamedTuple):
    paint: Paint
    columns: int | None = None  # wrap at this width
    match: Match = Match()
    is_copyable: bool = False  # only prose is wrapped. The terminal wraps the rest, which then copies whole

    @property
    def cells(self) -> int:
        return self.columns or UNWRAPPED_CELLS

    def lines(self, text: str, indent: str = "", language: str = "", style: str = "") -> Iterator[str]:
        if not (text := safe(text).strip("\n")):
            return
        text = text.expandtabs(4) if self.columns else text
        styles = self._styles(text, language, style) if self.paint.is_on else []
        margin = self.paint(indent, DIM) if indent.strip() else indent
        for start, end in self._rows(text, max(20, self.cells - len(indent)), language):
            yield (margin + self._painted(text[start:end].rstrip(), styles[start:end], style)).rstrip()

    def line(self, text: str, language: str = "", style: str = "") -> str:
        """Return one line of text, coloured but not wrapped."""
        return "".join(self._replace(columns=None).lines(text, "", language, style))

    def _styles(self, text: str, language: str, style: str) -> list[str]:
        """Return a style for each character, up to the last one that differs from `style`."""
        runs = [*syntax.runs(text, language), *((*span, MATCH) for span in self.match.spans(text))]
        styles = [style] * max((end for _, end, _ in runs), default=0)
        for start, end, other in runs:
            styles[start:end] = [other] * (end - start)
        return styles

    def _painted(self, text: str, styles: Sequence[str], rest: str) -> str:
        pieces, start = [], 0
        for style, same in groupby(styles):
            end = start + len(list(same))
            pieces.append(self.paint(text[start:end], style))
            start = end
        return "".join(pieces) + self.paint(text[start:], rest)

    def _rows(self, text: str, cells: int, language: str) -> Iterator[tuple[int, int]]:
        """Yield where each screen line starts and ends in the text."""
        lines, position = text.split("\n"), 0
        prose = _prose(text, lines, cells) if self.is_copyable and language == syntax.MARKDOWN else {}
        for number, line in enumerate(lines):
            if number in prose:
                rows = _pieces(prose[number], cells, splits_words=False)
            elif self.columns and not self.is_copyable:
                rows = _pieces(line, cells, splits_words=True)
            else:
                rows = iter([(0, len(line))])
            yield from ((position + start, position + end) for start, end in rows)
            position += len(line) + 1


def wrapped(text: str, cells: int) -> list[str]:
    """Return text as safe, plain, wrapped lines, for places where fzf would cut a long line."""
    return list(Layout(Paint(False), cells).lines(text))


def _prose(text: str, lines: Sequence[str], cells: int) -> dict[int, str]:
    """Return the long lines that are not code, by number. Inline code is joined into one word."""
    long = {
        number: re.sub(INLINE_CODE, lambda code: code[0].replace(" ", "_"), line)
        for number, line in enumerate(lines)
        if 2 * len(line) > cells
    }
    code = {n for block in blocks(text) if block.kind != "heading_open" for n in block.lines} if long else ()
    return {n: line for n, line in long.items() if n not in code and not re.search(SHELL_SIGNS, line)}


def _pieces(line: str, cells: int, splits_words: bool) -> Iterator[tuple[int, int]]:
    start = 0
    while (fitting := fit(line[start : start + cells], cells)) < len(line) - start:
        space = line.rfind(" ", start + (cells // 3 if splits_words else 1), start + fitting + 1)
        if space < 0 and not splits_words and (space := line.find(" ", start + fitting)) < 0:
            break
        yield start, space if space > 0 else start + fitting
        start = space + 1 if space > 0 else start + fitting
    yield start, len(line)
