"""Which rows fzf has, which it should have, and where the cursor is in each."""

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ccfind.picker import fzf
from ccfind.picker.bindings import MATCHING
from ccfind.picker.view import MORE_ROWS, Ask, Listing, NoRow, Page, Row, View, Wish, row_of
from ccfind.render.columns import FIRST_ROWS

KEPT = 4
UNSEEN_SECONDS = 0.5  # after a key; nobody has chosen the top row that soon

State = Mapping[str, Any]  # as fzf reports it


class Aim(NamedTuple):
    """Where the cursor is in rows that fzf does not have yet. Another query starts afresh."""

    query: str
    row: Row | None = None
    steps: int = 0


class Pages:
    def __init__(self, view: View, ask: Ask, cells: int, has_colour: bool) -> None:
        self.view, self.ask, self.cells, self.has_colour = view, ask, cells, has_colour
        self.query, self.limit = view.query, FIRST_ROWS
        self.aim = Aim(view.query, view.cursor)
        self.is_opening = True  # fzf has yet to get the rows of this view
        self.shown, self.shown_query = Page([]), ""
        self.tag = "0"  # ends each row of `shown`, and is new each time that fzf is given rows
        self._typed_at, self._stays_on_top = time.monotonic(), False
        self._question: Hashable = None  # that `shown` answers
        self._made: dict[Hashable, Page] = {}
        self._matched: tuple[Page | None, str, list[Row]] = (None, "", [])

    # What is wanted.

    def type(self, query: str) -> None:
        if query != self.query:
            self.query, self.limit, self._typed_at = query, FIRST_ROWS, time.monotonic()

    def turn_to(self, view: View, typed: str) -> bool:
        """Whether the rows that fzf lists can stay as they are."""
        old, self.view = self.view, view
        self.query = view.query if view.prompt else ""
        is_matched_alike = view.is_filtered == old.is_filtered or (view.is_filtered and not typed)
        if is_matched_alike and self.query == typed and not self.is_behind():
            return True
        self.is_opening, self.aim = True, Aim(self.query, view.cursor)
        self.limit = max(FIRST_ROWS, view.limit if view.cursor else 0)
        return False

    def aim_at(self, row: Row | None) -> None:
        self.aim = Aim(self.query, row)
        if row and (page := self._made.get(self._name())) and row not in page.rows:
            self.limit = max(self.limit, MORE_ROWS)

    def reach_for(self, row: Row) -> None:
        """One that only a longer page has."""
        self.aim_at(row)
        self.is_opening = True

    def aim_further(self, steps: int) -> None:
        aim = self._aim()
        self.aim = aim._replace(steps=aim.steps + steps)

    def visit(self, row: Row) -> None:
        if (
            self.shown.has_more
            and self.shown.limit >= MORE_ROWS
            and row in self.shown.rows[-2 * FIRST_ROWS :]
        ):
            self.limit = 2 * self.shown.limit

    def forget(self) -> None:
        """The history has changed. A view that does not follow it keeps the page that it shows."""
        self._made = {} if self.view.is_live else {k: v for k, v in self._made.items() if v is self.shown}

    def expect_more(self) -> None:
        """Another host has answered. If that was at once, a cursor at the top stays with the best row."""
        self.forget()
        self._stays_on_top = self.view.is_live and self.is_unseen()

    def is_unseen(self) -> bool:
        return time.monotonic() < self._typed_at + UNSEEN_SECONDS

    def wanted(self, waits: bool = False) -> Page:
        page = self._made.get(name := self._name())
        is_short = page and page.has_more and page.limit < self.limit
        if page is None or is_short or (waits and page.is_provisional):
            page = self.view.page(self.ask, Wish(self.query, self.cells, self.has_colour, self.limit, waits))
            page.limit = self.limit
        others = [pair for pair in self._made.items() if pair[0] != name]
        self._made = dict([*others[1 - KEPT :], (name, page)])
        return page

    def is_ready(self) -> bool:
        return self._name() in self._made

    def is_behind(self) -> bool:
        return self.is_opening or self._question != self.view.question(self.query)

    def has_news(self, waits: bool) -> bool:
        """For a pause: whether there are other rows to show, or more."""
        self.limit = max(self.limit, MORE_ROWS)
        page = self.wanted(waits)
        if self.is_behind() or page.lines != self.shown.lines:
            return True
        self.shown = page
        return False

    def coming(self, waits: bool = False) -> Listing:
        page, aim = self.wanted(waits), self._aim()
        rows = self.matching(page)
        return _listing(page, rows, _position(rows, aim.row, _position(rows, page.start, 0)) + aim.steps)

    def meant(self) -> Listing:
        """For a key that is ahead of the list. A row that nobody has seen must be the true best."""
        row = self._aim().row
        listing = self.coming(waits=row is None)
        if row and row not in listing.rows:
            raise NoRow
        return listing

    # What fzf has.

    def begin_with(self, page: Page) -> None:
        self._made[self._name()] = self.shown = page
        self.confirm()

    def check(self, state: State) -> None:
        """A reload that begins before fzf has read all of the first rows leaves it without the rest."""
        if not self.is_behind() and state.get("totalCount") != len(self.shown.lines):
            self.is_opening, self.aim = True, Aim(self.query, steps=state.get("position", 0))

    def hand_over(self, state: State) -> Listing:
        """The listing to give to fzf. It counts as still to come until it is confirmed."""
        if self.is_behind():
            page, rows, position = self.coming()
        else:
            _, old, before = self.seen(state)
            rows = self.matching(page := self.wanted())
            row = old[before] if old and (before or not self._stays_on_top) else None
            position = _position(rows, row, stays := min(before, len(rows) - 1))
            if position != stays and rows is page.rows:
                # fzf may draw the new rows before the cursor has moved. So the cursor's row is first put in
                # both places, and the true page follows.
                page = replace(page, lines=[*page.lines], is_interim=True)
                page.lines[stays] = page.lines[position]
                rows = page.rows
        self.shown, self.tag, self.is_opening = page, str(int(self.tag) + 1), True
        self.aim_at(rows[position] if rows else None)
        self._stays_on_top = False
        return _listing(page, rows, position)

    def confirm(self) -> None:
        self._question, self.shown_query = self.view.question(self.query), self.query
        self.is_opening, self.aim = False, Aim(self.query)

    def as_input(self, lines: list[str]) -> str:
        return f"\t{self.tag}\0".join([*lines, ""])

    def matching(self, page: Page) -> list[Row]:
        """The rows that fzf lists for the query. Under a filter, only another fzf can tell in advance."""
        if not (self.view.is_filtered and self.query.strip()):
            return page.rows
        if self._matched[0] is not page or self._matched[1] != self.query:
            argv = fzf.argv(self.has_colour, *MATCHING, "--print0", f"--filter={self.query}")
            lines = fzf.run(argv, self.as_input(page.lines)).stdout.split("\0")[:-1]
            self._matched = (page, self.query, list(map(row_of, lines)))
        return self._matched[2]

    def seen(self, state: State) -> Listing:
        rows, position = self.matching(self.shown), state.get("position", 0)
        current = (
            row_of(state["current"]["text"]) if self.is_listed(state, rows) and state["current"] else None
        )
        if current not in rows[position : position + 1]:
            position = _position(rows, current, position)
        return _listing(self.shown, rows, position)

    def is_listed(self, state: State, rows: Sequence[Row]) -> bool:
        if (state.get("totalCount"), state.get("matchCount")) != (len(self.shown.lines), len(rows)):
            return False
        first = state["matches"][0]["text"] if rows else ""
        return not rows or (row_of(first) == rows[0] and first.endswith(f"\t{self.tag}"))

    def _name(self) -> Hashable:
        return self.view.question(self.query), self.cells

    def _aim(self) -> Aim:
        return self.aim if self.aim.query == self.query else Aim(self.query)


def _position(rows: Sequence[Row], row: Row | None, otherwise: int) -> int:
    return rows.index(row) if row in rows else otherwise


def _listing(page: Page, rows: Sequence[Row], position: int) -> Listing:
    return Listing(page, rows, max(0, min(position, len(rows) - 1)))
