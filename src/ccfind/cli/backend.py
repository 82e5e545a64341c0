"""What the picker's fzf calls: rows and previews, from one open library that is kept fresh."""

import io
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple, Never

from ccfind.agents import TABLE
from ccfind.cli import dispatch
from ccfind.cli.app import COLOURS, DEMO_NOTICE, App
from ccfind.cli.marks import warnings
from ccfind.cli.results import require_any
from ccfind.model import Hit, Session, Trouble
from ccfind.picker.keys import Commands, Keys, list_cells
from ccfind.picker.window import Choice, Window
from ccfind.render.columns import Columns
from ccfind.render.text import Paint, one_line
from ccfind.resume.status import Status
from ccfind.search.filters import Filters, Selection

# A key press gets the first screens at once. The rest follows in the next quiet moment.
HASTY_ROWS = 40
HASTY_BUDGET = 1 << 20
HASTY_BACKLOG = 4 << 20  # bytes not yet indexed that a key press may wait for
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


class IndexedOnly(Selection):
    """Of a session that is not indexed yet, only the title, project and branch are searched."""

    def sessions(self, provisional: bool = False, keys: Collection[str] | None = None) -> list[Session]:
        return super().sessions(True, keys)

    def scan(self, *_: object) -> dict[str, Never]:  # type: ignore[override]
        return {}


class Backend:
    def __init__(self, app: App, filters: Filters, is_quick: bool, query: str, columns: int) -> None:
        self.app, self.filters, self.columns = app, filters, columns
        commands = Commands("ccfind rows", "ccfind show --brief")
        self.window = Window(Keys(commands, is_quick, app.allows_colour, one_line(query), columns))
        self.shown = self.prepared = Page(Request(0), [], [])
        self.needs_thorough_page = self.is_spoilt = False
        self.next_look = self.next_redraw = 0.0
        self.status = Status()

    def run(self) -> Choice:
        cells, library = list_cells(self.columns), self.app.library
        parts = library.sessions_as_known() if self.filters == Filters() else iter([self._sessions()])
        sessions = next(parts, [])
        require_any(self.app, sessions, self.filters)

        def first_rows() -> Iterator[list[str]]:
            self.shown = Page(Request(cells), [], self._standing_notices())
            self.window.notify(self.shown.notices)
            for part in chain([sessions], parts):
                rows = self._rows(part, cells)
                while some := list(islice(rows, HASTY_ROWS * 2)):
                    self.shown.rows.extend(some)
                    yield some

        try:
            return self.window.run(self, first_rows)
        finally:
            if self.is_spoilt:
                self.app.reopen()

    def answer(self, argv: list[str]) -> str:
        if argv[0] == "rows":
            return self._rows_for(*argv[1:])
        with self._reading():
            return self._run(argv)

    def use_quiet_moment(self) -> None:
        if not self.window.is_showing_list():
            return
        if (began := time.monotonic()) >= self.next_look:
            if self.is_spoilt or not self.app.library.is_current():
                self._reopen()
            self.app.index_in_background()
            self.next_look = began + max(LOOK_SECONDS, (time.monotonic() - began) / LOOKING_SHARE)
        if self.needs_thorough_page or began >= self.next_redraw:
            self._prepare_thorough_page()
        self.app.library.release()
        _warm_up()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        if self.is_spoilt or not self.app.library.hold():
            self._reopen()
        # Given up half-way, reading the stores may leave the library half brought up to date.
        self.is_spoilt = bool(self.app.library.ledger.stale)
        yield
        self.is_spoilt = False

    def _has_backlog(self) -> bool:
        return sum(source.size for source in self.app.library.ledger.stale.values()) > HASTY_BACKLOG

    def _reopen(self) -> None:
        self.is_spoilt = self.needs_thorough_page = True
        self.prepared = Page(Request(0), [], [])
        self.app.reopen().sessions(provisional=True)
        self.is_spoilt = False

    def _prepare_thorough_page(self) -> None:
        self.status = Status()
        with self._reading(), self.window.giving_way():
            if not self.app.settings.background_index:  # then nobody else corrects provisional titles
                self.app.library.sessions()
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
                is_thorough = effort == "thorough" and not self._has_backlog()
                self.shown, self.needs_thorough_page = self._page(request, is_thorough), not is_thorough
        self.window.notify(self.shown.notices)
        return "".join(f"{row}\n" for row in self.shown.rows)

    def _run(self, argv: list[str]) -> str:
        printed, complaints = io.StringIO(), io.StringIO()
        app = App(printed, complaints)
        app.opened, app.settings, app.is_demo = self.app.opened, self.app.settings, self.app.is_demo
        app.colour = "always" if self.app.allows_colour else "never"
        return complaints.getvalue() if dispatch(app, argv) else printed.getvalue()

    def _page(self, request: Request, is_thorough: bool) -> Page:
        notices = self._standing_notices()
        results: Sequence[Session | Hit] = []
        try:
            results = (
                self._search(request.search, is_thorough, notices) if request.search else self._sessions()
            )
        except Trouble as trouble:
            notices.append(one_line(str(trouble)))
        return Page(request, list(self._rows(results, request.cells)), notices)

    def _sessions(self) -> list[Session]:
        library, filters = self.app.library, self.filters
        return library.healing(lambda: Selection(library, filters).sessions(filters == Filters()))[
            : filters.last
        ]

    def _search(self, typed: str, is_thorough: bool, notices: list[str]) -> list[Hit]:
        from ccfind.cli.search import announcements, answer
        from ccfind.search.query import parse_query
        from ccfind.search.ranked import Search

        query, filters = parse_query(typed, self.filters._replace(lost=None), TABLE)
        search = Search(Selection(self.app.library, filters), limit=filters.last, snippets=THOROUGH_SNIPPETS)
        if not is_thorough:
            search = search._replace(
                limit=min(filters.last or HASTY_ROWS, HASTY_ROWS), snippets=None, phrase_budget=HASTY_BUDGET
            )
        if is_partial := not is_thorough and self._has_backlog():
            search = search._replace(selection=IndexedOnly(*search.selection))
            notices.append("Still reading the sessions that are not indexed yet…")
        results = answer(self.app, search, query, None if is_thorough else False, lambda _: None)
        if results.corrections and is_partial:  # the word as typed may yet turn up
            return []
        notices += map(one_line, announcements(results))
        return results.hits

    def _rows(self, results: Sequence[Session | Hit], cells: int) -> Iterator[str]:
        def mark(session: Session) -> str:
            return ", ".join(word for word, _ in warnings(self.app, self.status, session))

        return Columns(cells, Paint(self.app.allows_colour), COLOURS, mark).rows(results)

    def _standing_notices(self) -> list[str]:
        if self.app.is_demo:
            return [DEMO_NOTICE]
        places = self.app.library.ledger.places
        unasked = dict.fromkeys(p.agent for p in places if p.access == "not asked" and p.exists())
        return [f"Not searched until you run `ccfind config`: {', '.join(unasked)}"] if unasked else []


def _warm_up() -> None:
    """So that no key press waits for an import."""
    import rapidfuzz.process  # noqa: F401

    import ccfind.cli.search
    import ccfind.search.spelling  # noqa: F401
