"""Rows on a terminal: aligned, and cut to its width."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ccfind.agents import TABLE
from ccfind.render.rows import Cell, RowType, painted
from ccfind.render.text import DIM, RED, Paint, around, cut, one_line, shares, unglued, width

GAP = "  "
# The columns that may be cut, and the share of the room that each gets. A key, a path or an id is of use
# only whole.
WEIGHTS = {"project": 1, "branch": 1, "title": 4, "first_prompt": 4, "text": 4, "command": 4, "snippet": 4}
WIDEST_NAME = 24
READABLE = 40  # cells, for a sentence
OPTIONAL = ("branch", "role")
NUMBERS = ("index", "message_count")


class Table(NamedTuple):
    row_type: RowType
    fields: Sequence[str] | None
    paint: Paint
    cells: int
    is_endless: bool = False  # more rows will follow, so the widths cannot depend on these

    def lines(self, results: Iterable[Any]) -> Iterator[str]:
        names = list(self.fields or self.row_type.columns)
        makers = {name: self.row_type.cell(name) for name in names}
        rows = [
            ({name: make(found) for name, make in makers.items()}, self._lacking(found)) for found in results
        ]
        wanted = {name: self._wanted(name, (row[name].text for row, _ in rows)) for name in names}
        # Where a title and a snippet cannot both be read on one line, the snippet gets its own.
        has_two_lines = not self.fields and {"title", "snippet"} <= {*names} and self._is_tight(wanted)
        if has_two_lines:
            del wanted["snippet"]
        for name in OPTIONAL:
            if not self.fields and self._is_tight(wanted):
                wanted.pop(name, None)
        widths = self._widths(wanted)
        if "snippet" in widths and names[-1] == "snippet":  # what a row lacks needs room too
            widths["snippet"] += max(0, self.cells - sum(widths.values()) - len(GAP) * (len(widths) - 1))
        indent = " " * (widths.get("key", 0) + len(GAP))
        for row, lacking in rows:
            yield GAP.join(self._fitted(n, row[n], cells, lacking) for n, cells in widths.items()).rstrip()
            if has_two_lines and (row["snippet"].text or lacking):
                yield (
                    indent
                    + self._fitted("snippet", row["snippet"], self.cells - len(indent), lacking).rstrip()
                )

    def _lacking(self, found: object) -> str:
        missing = None if self.fields else getattr(found, "missing", None)
        return one_line(f"[lacks {', '.join(missing)}]") if missing else ""

    def _wanted(self, name: str, texts: Iterable[str]) -> int:
        most = self.cells if WEIGHTS.get(name, 0) > 1 else WIDEST_NAME if name in WEIGHTS else None
        if self.is_endless and (most or name == "agent"):
            return most or max(map(len, TABLE))
        widest = max((width(unglued(one_line(text[: most and 2 * most]))) for text in set(texts)), default=0)
        return max(1, min(widest, most or widest))

    def _widths(self, wanted: dict[str, int]) -> dict[str, int]:
        elastic = [name for name in wanted if name in WEIGHTS]
        fixed = sum(cells for name, cells in wanted.items() if name not in WEIGHTS)
        room = max(self.cells - fixed - len(GAP) * (len(wanted) - 1), 4 * len(elastic))
        given = shares(room, [wanted[name] for name in elastic], [WEIGHTS[name] for name in elastic])
        return wanted | {name: max(1, cells) for name, cells in zip(elastic, given, strict=True)}

    def _is_tight(self, wanted: dict[str, int]) -> bool:
        widths = self._widths(wanted)
        return any(widths[name] < min(wanted[name], READABLE) for name in wanted if WEIGHTS.get(name, 0) > 1)

    def _fitted(self, name: str, cell: Cell, cells: int, lacking: str) -> str:
        remark = f"{cut(lacking, cells // 2)} " if lacking and name == "snippet" else ""
        cells -= width(remark)
        cell = Cell(*around(cell.text or "-", cell.spans, cells))
        text, padding = painted(name, cell, self.paint), " " * (cells - width(cell.text))
        return self.paint(remark, f"{DIM};{RED}") + (padding + text if name in NUMBERS else text + padding)
