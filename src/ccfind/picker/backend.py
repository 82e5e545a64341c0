"""What the picker's fzf calls: rows and previews, from one open history that is kept fresh."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

from ccfind.history import History
from ccfind.model import Error, Hit, Session
from ccfind.picker.keys import Commands, Keys, list_cells
from ccfind.picker.window import Choice, Window
from ccfind.render.columns import Columns
from ccfind.render.rows import COLOURS
from ccfind.render.text import Paint, one_line
from ccfind.search.upkeep import HASTY_BACKLOG

# A key press gets the first screens at once. The rest follows in the next quiet moment.
HASTY_ROWS = 40
THOROUGH_SNIPPETS = 500
LOOK_SECONDS = 1.0
LOOKING_SHARE = 0.05  # of the time, at most, is spent looking for changes
REDRAW_SECONDS = 60  # "5m ago" ages


class Request(NamedTuple):
    cells: int
    search: str = ""


class Page(NamedTuple):
    request: Request
    rows: list[str]
    notices: list[str]


class Backend:
    def __init__(
        self,
        history: History,
        filters: dict[str, Any],
        output_of: Callable[[list[str]], str],
        notices: list[str],
        has_colour: bool,
    ) -> None:
        self.history, self.filters, self.output_of = history, filters, output_of
        self.notices, self.has_colour = notices, has_colour
        self.shown = self.prepared = Page(Request(0), [], [])
        self.needs_thorough_page = self.is_spoilt = False
        self.next_look = self.next_redraw = 0.0

    def run(
        self, first: list[Session], rest: Iterator[list[Session]], is_quick: bool, query: str, columns: int
    ) -> Choice:
        commands, cells = Commands("ccfind rows", "ccfind show --brief"), list_cells(columns)
        self.window = Window(Keys(commands, is_quick, self.has_colour, one_line(query), columns))

        def first_rows() -> Iterator[list[str]]:
            self.shown = Page(Request(cells), [], self.notices)
            self.window.notify(self.shown.notices)
            for part in chain([first], rest):
                rows = self._rows(part, cells)
                while some := list(islice(rows, HASTY_ROWS * 2)):
                    self.shown.rows.extend(some)
                    yield some

        note = self.history.note
        try:
            return self.window.run(self, first_rows)
        finally:
            self.history.note = note
            if self.is_spoilt:
                self.history.reopen()

    def answer(self, argv: list[str]) -> str:
        if argv[0] == "rows":
            return self._rows_for(*argv[1:])
        with self._reading():
            return self.output_of(argv)

    def use_quiet_moment(self) -> None:
        if not self.window.is_showing_list():
            return
        if (began := time.monotonic()) >= self.next_look:
            if self.is_spoilt or self.history.refresh():
                self._start_afresh()
            self.history.index_in_background()
            self.next_look = began + max(LOOK_SECONDS, (time.monotonic() - began) / LOOKING_SHARE)
        if self.needs_thorough_page or began >= self.next_redraw:
            self._prepare_thorough_page()
        self.history.release()
        _warm_up()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        if self.is_spoilt:
            self._start_afresh()
        # Given up half-way, reading the stores may leave the history half brought up to date.
        self.is_spoilt = True
        self.is_spoilt = bool(self.history.unindexed_bytes())
        yield
        self.is_spoilt = False

    def _start_afresh(self) -> None:
        if self.is_spoilt:
            self.history.reopen()
        self.is_spoilt, self.needs_thorough_page = False, True
        self.prepared = Page(Request(0), [], [])

    def _prepare_thorough_page(self) -> None:
        with self._reading(), self.window.giving_way():
            if not self.history.settings.background_index:  # then nobody else corrects provisional titles
                self.history.sessions(full=False)
            self.prepared = self._page(self.shown.request, is_thorough=True)
        self.next_redraw = time.monotonic() + REDRAW_SECONDS
        self.needs_thorough_page = self.prepared != self.shown and not self.window.refresh()

    def _rows_for(self, columns: str, preview_columns: str, effort: str, search: str) -> str:
        cells = list_cells(int(columns), has_preview=bool(preview_columns))
        request = Request(cells, search.strip())
        if self.prepared.request == request:
            self.shown = self.prepared
        else:
            with self._reading():
                is_thorough = effort == "thorough" and self.history.unindexed_bytes() <= HASTY_BACKLOG
                self.shown, self.needs_thorough_page = self._page(request, is_thorough), not is_thorough
        self.window.notify(self.shown.notices)
        return "".join(f"{row}\n" for row in self.shown.rows)

    def _page(self, request: Request, is_thorough: bool) -> Page:
        notices = list(self.notices)
        self.history.note = lambda text: notices.append(one_line(text))
        results: Sequence[Session | Hit] = []
        try:
            results = self._results(request.search, is_thorough)
        except Error as error:
            self.history.note(str(error))
        return Page(request, list(self._rows(results, request.cells)), notices)

    def _results(self, typed: str, is_thorough: bool) -> Sequence[Session | Hit]:
        if not typed:
            return list(chain.from_iterable(self.history.sessions_as_known(**self.filters)))
        if is_thorough:
            return self.history.search(typed, full=False, snippets=THOROUGH_SNIPPETS, **self.filters)
        limit = min(self.filters["last"] or HASTY_ROWS, HASTY_ROWS)
        return self.history.search(typed, full=False, hasty=True, limit=limit, **self.filters)

    def _rows(self, results: Sequence[Session | Hit], cells: int) -> Iterator[str]:
        def mark(session: Session) -> str:
            return ", ".join(caution.word for caution in self.history.cautions(session))

        return Columns(cells, Paint(self.has_colour), COLOURS, mark).rows(results)


def _warm_up() -> None:
    """So that no key press waits for an import."""
    import rapidfuzz.process  # noqa: F401

    import ccfind.search.answer
    import ccfind.search.spelling  # noqa: F401
