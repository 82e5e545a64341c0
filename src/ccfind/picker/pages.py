"""Which rows fzf has, which it should have, and where the cursor is in each."""

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ccfind.picker import fzf
from ccfind.picker.bindings import MATCHING
from ccfind.picker.view import (
    MORE_ROWS,
    Ask,
    NoRow,
    Page,
    PageRequest,
    PickerView,
    RowId,
    VisibleRows,
    row_of,
)
from ccfind.render.columns import FIRST_ROWS

KEPT = 4
UNSEEN_SECONDS = 0.5  # after a key; nobody has chosen the top row that soon

State = Mapping[str, Any]  # as fzf reports it


class CursorTarget(NamedTuple):
    """Where the cursor belongs in rows that fzf does not have yet. It holds for one query only."""

    query: str
    row: RowId | None = None
    steps: int = 0


class Pages:
    """The pages of the open view: the one that fzf shows, the one it should show, and a small cache."""

    def __init__(self, view: PickerView, ask: Ask, cells: int, has_colour: bool) -> None:
        self.view, self.ask, self.cells, self.has_colour = view, ask, cells, has_colour
        self.query, self.limit = view.query, FIRST_ROWS
        self.target = CursorTarget(view.query, view.cursor)
        self.is_opening = True  # fzf has yet to get the rows of this view
        self.shown, self.shown_query = Page([]), ""
        self.tag = "0"  # ends each row of `shown`, and is new each time that fzf is given rows
        self._typed_at, self._stays_on_top = time.monotonic(), False
        self._refines = False  # typing has paused on this query
        self._shown_key: Hashable = None  # the key that `shown` was computed for
        self._cache: dict[Hashable, Page] = {}
        self._matched: tuple[Page | None, str, list[RowId]] = (None, "", [])

    # What is wanted.

    def type(self, query: str) -> None:
        if query != self.query:
            self.query, self.limit, self._typed_at = query, FIRST_ROWS, time.monotonic()
            self._refines = False

    def switch_to(self, view: PickerView, typed: str) -> bool:
        """Switch to another view, and return whether fzf's rows can stay as they are."""
        old, self.view = self.view, view
        self.query = view.query if view.prompt else ""
        is_matched_alike = view.is_filtered == old.is_filtered or (view.is_filtered and not typed)
        if is_matched_alike and self.query == typed and not self.is_behind():
            return True
        self.is_opening, self.target = True, CursorTarget(self.query, view.cursor)
        self.limit = max(FIRST_ROWS, view.limit if view.cursor else 0)
        return False

    def target_row(self, row: RowId | None) -> None:
        self.target = CursorTarget(self.query, row)
        if row and (page := self._cache.get(self._cache_key())) and row not in page.rows:
            self.limit = max(self.limit, MORE_ROWS)

    def reach_for(self, row: RowId) -> None:
        """Send the cursor to a row that only a longer page has."""
        self.target_row(row)
        self.is_opening = True

    def move_target(self, steps: int) -> None:
        target = self._target()
        self.target = target._replace(steps=target.steps + steps)

    def visit(self, row: RowId) -> None:
        if (
            self.shown.has_more
            and self.shown.limit >= MORE_ROWS
            and row in self.shown.rows[-2 * FIRST_ROWS :]
        ):
            self.limit = 2 * self.shown.limit

    def forget(self) -> None:
        """Drop cached pages after the history changed. A view that is not live keeps the page it shows."""
        self._cache = {} if self.view.is_live else {k: v for k, v in self._cache.items() if v is self.shown}

    def expect_more(self) -> None:
        """Drop cached pages after a host answered. Just after a key, a cursor at the top stays on top."""
        self.forget()
        self._stays_on_top = self.view.is_live and self.is_unseen()

    def is_unseen(self) -> bool:
        return time.monotonic() < self._typed_at + UNSEEN_SECONDS

    def wanted(self, waits: bool = False, refines: bool = False) -> Page:
        name = self._cache_key()
        page = self._cache.get(name)
        is_short = page and page.has_more and page.limit < self.limit
        if page is None or is_short or (waits and page.is_provisional) or (refines and page.is_unrefined):
            page = self.view.page(
                self.ask,
                PageRequest(
                    self.query, self.cells, self.has_colour, self.limit, waits, refines or self._refines
                ),
            )
            page.limit = self.limit
        self._cache.pop(name, None)
        self._cache[name] = page
        unqueried = self.view.page_key(""), self.cells  # the longest to make, and every query ends in it
        for oldest in [key for key in self._cache if key != unqueried][:-KEPT]:
            del self._cache[oldest]
        return page

    def is_ready(self) -> bool:
        return self._cache_key() in self._cache

    def is_behind(self) -> bool:
        return self.is_opening or self._shown_key != self.view.page_key(self.query)

    def has_new_rows(self, waits: bool, refines: bool = False) -> bool:
        """Load a longer page in a pause, and return whether it differs from the one shown."""
        # The short page is refined first, so that its best row can come before anyone has chosen one.
        if not (refines and self.shown.is_unrefined):
            self.limit = max(self.limit, MORE_ROWS)
        page = self.wanted(waits, refines)
        self._refines |= refines
        if self.is_behind() or page.lines != self.shown.lines:
            # Once a row may have been seen, the cursor stays on it wherever it moves to.
            self._stays_on_top |= refines and self.shown.is_unrefined and self.is_unseen()
            return True
        self.shown = page
        return False

    def pending(self, waits: bool = False) -> VisibleRows:
        page, target = self.wanted(waits), self._target()
        rows = self.matching(page)
        return _listing(
            page, rows, _position(rows, target.row, _position(rows, page.start, 0)) + target.steps
        )

    def for_key_ahead(self) -> VisibleRows:
        """Return the rows for a key typed ahead of the list. An unseen row must be the true best match."""
        row = self._target().row
        listing = self.pending(waits=row is None)
        if row and row not in listing.rows:
            raise NoRow
        return listing

    # What fzf has.

    def begin_with(self, page: Page) -> None:
        self._cache[self._cache_key()] = self.shown = page
        self.confirm()

    def check(self, state: State) -> None:
        """Send the rows again if fzf lost some, as it does when a reload interrupts the first ones."""
        if not self.is_behind() and state.get("totalCount") != len(self.shown.lines):
            self.is_opening, self.target = True, CursorTarget(self.query, steps=state.get("position", 0))

    def begin_swap(self, state: State) -> VisibleRows:
        """Return the rows to give to fzf. They count as pending until `confirm` is called."""
        if self.is_behind():
            page, rows, position = self.pending()
        else:
            _, old, before = self.seen(state)
            page = self.wanted()
            rows = self.matching(page)
            row = old[before] if old and (before or not self._stays_on_top) else None
            stays = min(before, len(rows) - 1)
            position = _position(rows, row, stays)
            if position != stays and rows is page.rows:
                # fzf may draw the new rows before the cursor has moved. So the cursor's row is first put in
                # both places, and the true page follows.
                page = replace(page, lines=[*page.lines], is_interim=True)
                page.lines[stays] = page.lines[position]
                rows = page.rows
        self.shown, self.tag, self.is_opening = page, str(int(self.tag) + 1), True
        self.target_row(rows[position] if rows else None)
        self._stays_on_top = False
        return _listing(page, rows, position)

    def confirm(self) -> None:
        self._shown_key, self.shown_query = self.view.page_key(self.query), self.query
        self.is_opening, self.target = False, CursorTarget(self.query)

    def as_input(self, lines: list[str]) -> str:
        return f"\t{self.tag}\0".join([*lines, ""])

    def matching(self, page: Page) -> list[RowId]:
        """Return the rows that fzf lists for the query. Under a filter, a second fzf works that out."""
        if not (self.view.is_filtered and self.query.strip()):
            return page.rows
        if self._matched[0] is not page or self._matched[1] != self.query:
            argv = fzf.argv(self.has_colour, *MATCHING, "--print0", f"--filter={self.query}")
            lines = fzf.run(argv, self.as_input(page.lines)).stdout.split("\0")[:-1]
            self._matched = (page, self.query, list(map(row_of, lines)))
        return self._matched[2]

    def seen(self, state: State) -> VisibleRows:
        rows, position = self.matching(self.shown), state.get("position", 0)
        current = (
            row_of(state["current"]["text"]) if self.is_listed(state, rows) and state["current"] else None
        )
        if current not in rows[position : position + 1]:
            position = _position(rows, current, position)
        return _listing(self.shown, rows, position)

    def is_listed(self, state: State, rows: Sequence[RowId]) -> bool:
        if (state.get("totalCount"), state.get("matchCount")) != (len(self.shown.lines), len(rows)):
            return False
        first = state["matches"][0]["text"] if rows else ""
        return not rows or (row_of(first) == rows[0] and first.endswith(f"\t{self.tag}"))

    def _cache_key(self) -> Hashable:
        return self.view.page_key(self.query), self.cells

    def _target(self) -> CursorTarget:
        return self.target if self.target.query == self.query else CursorTarget(self.query)


def _position(rows: Sequence[RowId], row: RowId | None, otherwise: int) -> int:
    return rows.index(row) if row in rows else otherwise


def _listing(page: Page, rows: Sequence[RowId], position: int) -> VisibleRows:
    return VisibleRows(page, rows, max(0, min(position, len(rows) - 1)))
