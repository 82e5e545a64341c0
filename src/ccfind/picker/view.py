"""The base class of the picker's views, and the values that views and keys work with."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from ccfind.agents import TABLE

MORE_ROWS = 200  # a pause brings these, and the cursor near the end twice as many


class RowId(NamedTuple):
    """The identity of a row: its first two fields, {1} and {2}, which are never shown."""

    key: str
    place: str = ""  # within the session


class Printed(NamedTuple):
    """The output of a command, and the notes that it wrote to stderr."""

    out: str
    notes: list[str]


class Ask(Protocol):
    def __call__(self, *argv: str, isolated: bool = False) -> Printed:
        """Run `ccfind ARGV`. A command that may never reach a checkpoint needs a process to kill."""


class PageRequest(NamedTuple):
    """A request for a page of rows."""

    query: str
    cells: int
    has_colour: bool
    limit: int  # of rows that take time to make
    waits: bool = False  # for all there is, since a row is about to be taken unseen
    refines: bool = False  # by meaning and by tool text, since typing has paused


@dataclass
class Page:
    """The rows that a view has for one query."""

    lines: list[str]  # each is: key, tab, place, tab, what is shown
    notices: list[str] = field(default_factory=list)
    start: RowId | None = None  # where the cursor begins, if not at the top
    has_more: bool = False  # a higher limit would bring more rows
    limit: int = 0  # that was asked for
    is_provisional: bool = False  # it might be different had it been allowed to wait
    is_unrefined: bool = False  # it is ranked by words alone
    is_rough: bool = False  # and without tool text
    is_interim: bool = False  # a step on the way to another
    hits: list[RowId] = field(default_factory=list)
    prompts: list[RowId] = field(default_factory=list)
    texts: dict[RowId, str] = field(default_factory=dict)  # exactly as they were written

    @cached_property
    def rows(self) -> list[RowId]:
        return [row_of(line) for line in self.lines]


class Choice(NamedTuple):
    """The action with which the user ended the picker."""

    action: Literal["resume", "fork", "hand over", "copy", "print", "take", "quit"]
    values: Sequence[str] = ()


class CopyText(NamedTuple):
    """A request to put text on the clipboard, and then show a view."""

    text: str
    what: str
    view: "PickerView"


class NoRow(Exception):
    """Raised when a key needs a row and the list has none. The key then does nothing."""


class VisibleRows(NamedTuple):
    """A page as the user sees it: the matching rows and the cursor."""

    page: Page
    rows: Sequence[RowId]  # those that match, in the order shown
    position: int  # of the cursor


@dataclass
class KeyPress:
    """The query and the rows as they were for the user when a key was pressed."""

    query: str
    ask: Ask
    look: Callable[[], VisibleRows]  # takes time if the key is ahead of the rows

    @cached_property
    def listing(self) -> VisibleRows:
        return self.look()

    @property
    def row(self) -> RowId:
        if not self.listing.rows:
            raise NoRow
        return self.listing.rows[self.listing.position]


class Key(NamedTuple):
    """A key binding, with its line in the help."""

    names: str  # as fzf spells them, with spaces between
    meaning: str
    # fzf's own actions, or a function whose result may also be a row to go to, a view to open, or the end.
    act: "str | Callable[[KeyPress], str | RowId | PickerView | CopyText | Choice]"


@dataclass(frozen=True, kw_only=True)
class PickerView:
    """One screen of the picker: its rows, preview and keys."""

    query: str = ""  # what the box holds as it opens
    cursor: RowId | None = None  # where the cursor goes as it opens
    limit: int = 0  # of rows, with which that one is among them
    notice: str = ""
    back: "PickerView | None" = None

    is_live: ClassVar[bool] = False  # its rows follow the history
    preview_window: ClassVar[str] = ""  # as fzf's option has it; empty for the usual
    preview_label: ClassVar[str] = ""
    marks: ClassVar[Sequence[tuple[str, str]]] = ()  # that its rows can have, with their meanings
    spare_hints: ClassVar[Sequence[str]] = ()  # give way, in this order, where there is no room for all

    @property
    def prompt(self) -> str | None:
        """The prompt of the query box, or None if the view has no box."""
        return None

    @property
    def is_filtered(self) -> bool:
        """Whether fzf matches the query against the rows. If not, each query has its own page."""
        return False

    @property
    def without_rows(self) -> str:
        """The line that is shown when no row matches."""
        return ""

    @property
    def selected(self) -> Sequence[RowId]:
        return ()

    @property
    def notices(self) -> list[str]:
        return [self.notice]

    def hints(self) -> list[list[str]]:
        """Return the footer's hints, in groups that each get a line if one line is too short."""
        raise NotImplementedError

    def keymap(self) -> list[Key]:
        raise NotImplementedError

    def page_key(self, query: str) -> Hashable:
        """Return the cache key of the page for a query. Equal keys mean equal pages."""
        raise NotImplementedError

    def page(self, ask: Ask, request: PageRequest) -> Page:
        raise NotImplementedError

    def stream(self, cells: int) -> list[str]:
        """Return the command that prints the first page, if its rows can be shown as they come."""
        return []

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        return ""

    def at(self, press: KeyPress) -> Self:
        """Return a copy of this view that reopens with the same query and cursor."""
        page, rows, _ = press.listing
        return replace(
            self, query=press.query, cursor=press.row if rows else None, limit=page.limit, notice=""
        )

    def leave(self, press: KeyPress) -> "PickerView | Choice":
        return self.back or Choice("quit")


def limit_of(requested: int, filters: Sequence[str]) -> tuple[int, bool]:
    """Return how many rows to ask for, and whether the user's own --last allows no more."""
    given = [int(word.removeprefix("--last=")) for word in filters if word.startswith("--last=")]
    limit = min([requested, *given])
    return limit, limit in given


def is_regex(query: str) -> bool:
    """Return whether a search for the query runs the user's own regular expression."""
    if "re:" not in query:
        return False
    from ccfind.search.filters import Filters
    from ccfind.search.query import parse_query

    parsed, _ = parse_query(query, Filters(), TABLE)
    return parsed.text.startswith("re:")


def row_of(line: str) -> RowId:
    return RowId(*line.split("\t", 2)[:2])


def shown(printed: Printed) -> str:
    """Return a command's output for a preview, or else its notes on why there is none."""
    return printed.out or "\n".join(printed.notes)
