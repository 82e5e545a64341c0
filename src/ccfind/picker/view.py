"""What a window can show, and what a key can come to."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from ccfind.agents import TABLE

MORE_ROWS = 200  # a pause brings these, and the cursor near the end twice as many


class Row(NamedTuple):
    """What a row stands for. These are its first two fields, {1} and {2}, and they are never shown."""

    key: str
    place: str = ""  # within the session


class Printed(NamedTuple):
    out: str
    notes: list[str]


class Ask(Protocol):
    def __call__(self, *argv: str, apart: bool = False) -> Printed:
        """Run `ccfind ARGV`. One that may never reach a checkpoint runs `apart`, where it can be killed."""


class Wish(NamedTuple):
    """Which rows are wanted, and how."""

    query: str
    cells: int
    has_colour: bool
    limit: int  # of rows that take time to make
    waits: bool = False  # for all there is, since a row is about to be taken unseen


@dataclass
class Page:
    lines: list[str]  # each is: key, tab, place, tab, what is shown
    notices: list[str] = field(default_factory=list)
    start: Row | None = None  # where the cursor begins, if not at the top
    has_more: bool = False  # a higher limit would bring more rows
    limit: int = 0  # that was wished for
    is_provisional: bool = False  # it might be different had it been allowed to wait
    is_interim: bool = False  # a step on the way to another
    hits: list[Row] = field(default_factory=list)
    prompts: list[Row] = field(default_factory=list)
    texts: dict[Row, str] = field(default_factory=dict)  # exactly as they were written

    @cached_property
    def rows(self) -> list[Row]:
        return [row_of(line) for line in self.lines]


class Choice(NamedTuple):
    """The end of a picker."""

    action: Literal["resume", "fork", "hand over", "copy", "print", "take", "quit"]
    values: Sequence[str] = ()


class Copy(NamedTuple):
    """Put text on the clipboard, and go on in a view."""

    text: str
    what: str
    view: "View"


class NoRow(Exception):
    """A key that needs a row does nothing in an empty list."""


class Listing(NamedTuple):
    page: Page
    rows: Sequence[Row]  # those that match, in the order shown
    position: int  # of the cursor


@dataclass
class Moment:
    """How things stood, for the person, when a key was pressed."""

    query: str
    ask: Ask
    look: Callable[[], Listing]  # takes time if the key is ahead of the rows

    @cached_property
    def listing(self) -> Listing:
        return self.look()

    @property
    def row(self) -> Row:
        if not self.listing.rows:
            raise NoRow
        return self.listing.rows[self.listing.position]


class Key(NamedTuple):
    names: str  # as fzf spells them, with spaces between
    meaning: str
    # fzf's own actions, or a function whose result may also be a row to go to, a view to open, or the end.
    act: "str | Callable[[Moment], str | Row | View | Copy | Choice]"


@dataclass(frozen=True, kw_only=True)
class View:
    query: str = ""  # what the box holds as it opens
    cursor: Row | None = None  # where the cursor goes as it opens
    limit: int = 0  # of rows, with which that one is among them
    notice: str = ""
    back: "View | None" = None

    is_live: ClassVar[bool] = False  # its rows follow the history
    preview_window: ClassVar[str] = ""  # as fzf's option has it; empty for the usual
    preview_label: ClassVar[str] = ""
    marks: ClassVar[Sequence[tuple[str, str]]] = ()  # that its rows can have, with their meanings
    spare_hints: ClassVar[Sequence[str]] = ()  # give way, in this order, where there is no room for all

    @property
    def prompt(self) -> str | None:
        """None if there is no box to type in."""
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
    def selected(self) -> Sequence[Row]:
        return ()

    @property
    def notices(self) -> list[str]:
        return [self.notice]

    def hints(self) -> list[list[str]]:
        """For the footer: a line of them, or several if one is too short."""
        raise NotImplementedError

    def keymap(self) -> list[Key]:
        raise NotImplementedError

    def question(self, query: str) -> Hashable:
        """Two views, or queries, with the same question have the same page."""
        raise NotImplementedError

    def page(self, ask: Ask, wish: Wish) -> Page:
        raise NotImplementedError

    def stream(self, cells: int) -> list[str]:
        """The command of its first page, if the rows can be shown as they are printed."""
        return []

    def preview(self, ask: Ask, row: Row, page: Page, query: str) -> str:
        return ""

    def at(self, moment: Moment) -> Self:
        """Itself, to be opened again just as it is."""
        page, rows, _ = moment.listing
        return replace(
            self, query=moment.query, cursor=moment.row if rows else None, limit=page.limit, notice=""
        )

    def leave(self, _: Moment) -> "View | Choice":
        return self.back or Choice("quit")


def limit_of(wished: int, filters: Sequence[str]) -> tuple[int, bool]:
    """How many rows to ask for, and whether the user's own --last allows no more."""
    given = [int(word.removeprefix("--last=")) for word in filters if word.startswith("--last=")]
    limit = min([wished, *given])
    return limit, limit in given


def is_regex(query: str) -> bool:
    """Return whether a search for the query runs the user's own regular expression."""
    if "re:" not in query:
        return False
    from ccfind.search.filters import Filters
    from ccfind.search.query import parse_query

    parsed, _ = parse_query(query, Filters(), TABLE)
    return parsed.text.startswith("re:")


def row_of(line: str) -> Row:
    return Row(*line.split("\t", 2)[:2])


def shown(printed: Printed) -> str:
    """For a preview: the output, or else why there is none."""
    return printed.out or "\n".join(printed.notes)
