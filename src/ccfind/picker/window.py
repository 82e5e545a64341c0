"""One fzf, kept in step with the open view.

fzf loads rows in the background, so a key may find the list behind the query. Two rules make that harmless:

- fzf waits for our answer to each key, in order. A key that is ahead of the list acts on the page that is
  about to be shown.
- Rows are replaced only within such a wait, when fzf reads no keys. The answer that ends it puts the cursor
  back on its row.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from ccfind.picker import bindings, fzf
from ccfind.picker.bindings import BEHIND, HEADER, RELOAD, SWAP
from ccfind.picker.commands import CommandRunner
from ccfind.picker.guard import enter_preserved, guarded
from ccfind.picker.link import Channel, FzfCall, FzfLink
from ccfind.picker.pages import Pages
from ccfind.picker.view import (
    Choice,
    CopyText,
    KeyPress,
    NoRow,
    Page,
    PickerView,
    Printed,
    RowId,
    VisibleRows,
)

IDLE_SECONDS = 0.25
# fzf stalls if it cannot draw while it loads rows, so a wait for it is made of short turns.
TURN_SECONDS = 0.004
ECHO_SECONDS = 0.9  # fzf lets the terminal echo what is typed once it has waited for a second
FEW_ROWS = 2
TIMEOUT_SECONDS = 10  # how long to wait for fzf to show what it was given


class Interrupted(BaseException):
    """Raised at a checkpoint when fzf wants something more urgent."""


class NotYet(Exception):
    """Raised when fzf is still loading its list, and should make the same call again."""


class Closed(BaseException):
    """Raised when fzf has ended."""


class Swap(NamedTuple):
    """A replacement of fzf's rows that is under way."""

    listing: VisibleRows
    text: str  # the rows as fzf reads them
    is_centred: bool  # for another list, or one that has grown above the cursor: fzf would scroll to its edge


class FzfWindow:
    """The event loop that answers one fzf's calls for keys, rows and previews."""

    def __init__(
        self,
        commands: CommandRunner,
        view: PickerView,
        size: os.terminal_size,
        has_colour: bool,
        own: Sequence[str],
    ) -> None:
        """Prepare a window. `own` holds the user's options for fzf."""
        self.commands, self.own = commands, own
        self.pages = Pages(view, self.ask, bindings.cells_for(size.columns), has_colour)
        self.choice = Choice("quit")
        self.swapping: FzfCall | None = None  # the call for rows whose swap has been asked for
        self.pending_swap: Swap | None = None
        self.waiting_since: float | None = None
        self.size = size
        self.has_been_drawn = False

    @property
    def view(self) -> PickerView:
        return self.pages.view

    def run(self) -> Choice:
        stream = self.view.stream(self.pages.cells)
        with suppress(Closed), guarded() as self.guard, enter_preserved() as self.has_typed_enter:
            self.link = link = FzfLink(self.guard.folder)
            self._write_header()
            options = bindings.options(link, self.view, self._hints(), bool(stream))
            argv = fzf.argv(self.pages.has_colour, *options, *self.own)
            started = fzf.started(argv, bindings.variables(link), link.ends)
            with started as self.fzf, self.guard.watching(self.fzf.pid), closing(link):
                self._stream(stream)
                while True:
                    with suppress(Interrupted):
                        self._serve()
        return self.choice

    def ask(self, *argv: str, isolated: bool = False) -> Printed:
        return self.commands.run_isolated(argv, self.guard) if isolated else self.commands.run(argv)

    def _stream(self, argv: Sequence[str]) -> None:
        assert self.fzf.stdin
        with suppress(Interrupted), self.fzf.stdin, self._interruptible(self.link.typing, self.link.rows):
            if argv:
                ending = self.pages.as_input([""])
                printed = self.commands.run(argv, lambda text: fzf.feed(self.fzf, text.replace("\0", ending)))
                self.pages.begin_with(Page(printed.out.split("\0")[:-1], printed.notes))

    def _serve(self) -> None:
        """Handle the most urgent call: a key, then a new query, then rows, then the preview."""
        keys, typing, rows, preview = self.link.channels
        if call := keys.call:
            if typing.call:  # fzf waits for this key, so its query is the newest
                typing.call = call
            with self._interruptible():
                self._read_call(call)
                keys.answer(self._actions_for(call))
        elif self.pending_swap:  # between two turns of a swap
            self._listen(IDLE_SECONDS)
        elif call := typing.call:
            self._prepare_rows(call)
        elif (call := rows.call) and call is not self.swapping:
            with self._interruptible(keys, typing, rows):
                self.commands.checkpoint()  # a newer query may be waiting already
                self._read_call(call)
                self.pages.wanted()
            self.swapping = call if self.link.send(bindings.press(SWAP)) else None
            self._listen()
        elif not rows.call and self.commands.has_arrivals():
            self.pages.expect_more()
            if self.view.is_live:
                self.link.send(RELOAD)
        elif call := preview.call:
            with self._interruptible(*self.link.channels):
                preview.answer(self._preview(call))
        elif not self._listen(IDLE_SECONDS, () if rows.call else self.commands.awaited()) and not rows.call:
            with self._interruptible(*self.link.channels):
                self._on_idle()

    def _prepare_rows(self, call: FzfCall) -> None:
        """Make the page for a query that was just typed, and have fzf ask for it."""
        keys, typing, rows, _ = self.link.channels
        with self._interruptible(keys, typing):
            self.commands.checkpoint()  # a newer query may be waiting already
            self._read_call(call)
            self.pages.wanted()
            self.commands.checkpoint()
        typing.call = None
        if rows.call:
            rows.call = call._replace(pid=rows.call.pid)
        else:
            self.link.send(RELOAD)

    def _actions_for(self, call: FzfCall) -> str:
        try:
            actions = self._swap(call) if call.words[0] == SWAP else self._press(call)
        except NotYet:
            return bindings.press(call.words[0])
        self.waiting_since = None
        if time.monotonic() > call.time + ECHO_SECONDS:
            return f"clear-screen+{actions}" if actions else "clear-screen"
        return actions

    def _read_call(self, call: FzfCall) -> None:
        self.pages.type(call.query if self.view.prompt else "")
        self._measure(call)

    def _measure(self, call: FzfCall) -> None:
        if call.columns not in ("", "0"):
            self.pages.cells = bindings.cells_for(int(call.columns), int(call.preview_columns or 0))

    def _press(self, call: FzfCall) -> str:
        name, direction = call.words
        if self.link.rows.call:
            self.pages.check(self.link.state())
        if not self.pages.is_behind():
            self._wait_for(self.pages.matching(self.pages.shown))
        name = "enter" if name == "ctrl-j" and self.has_typed_enter else name
        act = next((key.act for key in self.view.keymap() if name in key.names.split()), None)
        if act is None or (name in bindings.EDITS and self.pages.query):
            move = bindings.MOVES.get(name)
            return (
                self._move(move, 1 if move == direction else -1) if move else bindings.usual(name, self.view)
            )
        try:
            outcome = act if isinstance(act, str) else act(KeyPress(self.pages.query, self.ask, self._look))
        except NoRow:
            return ""
        if isinstance(outcome, CopyText):
            outcome = replace(outcome.view, notice=self.commands.copy(outcome.text, outcome.what))
        if isinstance(outcome, Choice):
            self.choice = outcome
            return "abort"
        if isinstance(outcome, PickerView):
            return self._open(outcome, call.query)
        return self._go_to(outcome) if isinstance(outcome, RowId) else outcome

    def _look(self) -> VisibleRows:
        if self.pages.is_behind():
            return self.pages.for_key_ahead()
        seen = self.pages.seen(self.link.state())
        is_unchosen = not seen.rows or (seen.position == 0 and self.pages.is_unseen())
        is_ahead_of_a_host = is_unchosen and seen.page.is_provisional and self.commands.awaited()
        return self.pages.for_key_ahead() if is_ahead_of_a_host else seen

    def _move(self, move: str, steps: int) -> str:
        if self.pages.is_behind():
            self.pages.move_target(steps)
            return ""
        return f"{bindings.SETTLED}+{move}"

    def _go_to(self, row: RowId | None) -> str:
        if self.pages.is_behind():
            self.pages.target_row(row)
            return ""
        page, rows, position = self._look()
        if row and row not in rows and page.has_more:
            self.pages.reach_for(row)
            return f"{BEHIND}+{RELOAD}"
        return bindings.place(rows, rows.index(row) if row in rows else position, self.view.selected)

    def _open(self, view: PickerView, typed: str) -> str:
        old, self.link.typing.call = self.view, None  # what was typed was meant for the old view
        has_same_rows = self.pages.switch_to(view, typed)
        rows = self._go_to(view.cursor) if has_same_rows else f"{BEHIND}+{RELOAD}"
        self._write_header()
        return bindings.change(old, view, typed, rows, bindings.change_footer(self._hints()), HEADER)

    def _swap(self, call: FzfCall) -> str:
        pages, rows = self.pages, self.link.rows
        if not self.pending_swap:
            if rows.call and not pages.is_ready():  # things have moved on since it called
                rows.call = call._replace(pid=rows.call.pid)
            if not (rows.call and pages.is_ready()):
                return ""
            state = self.link.state()
            is_new, listing = pages.is_behind(), pages.begin_swap(state)
            is_centred = is_new or listing.position > state.get("position", 0) + FEW_ROWS
            self.pending_swap = Swap(listing, pages.as_input(listing.page.lines), is_centred)
        (page, matching, position), given, is_centred = self.pending_swap
        is_listed, self.pending_swap = self._wait_for(matching, given), None
        if not is_listed:
            return ""
        pages.confirm()
        actions = [bindings.place(matching, position, self.view.selected)]
        if is_centred:
            actions.append("offset-middle")
        actions.append(bindings.change_footer(self._hints()))
        if self._write_header():  # else fzf sees to it, as the list empties or the cursor finds a row
            actions.append(HEADER)
        if page.is_interim:
            actions.append(RELOAD)
        return "+".join(actions)

    def _preview(self, call: FzfCall) -> str:
        key, place, tag, lines = call.words
        self.has_been_drawn = True
        if tag != self.pages.tag or self.pages.is_opening:
            return ""
        self._measure(call)
        row = RowId(key, place)
        self.pages.visit(row)
        size = {"FZF_PREVIEW_COLUMNS": call.preview_columns, "FZF_PREVIEW_LINES": lines}
        with _variables(size):  # as if fzf had started the command
            return self.view.preview(self.ask, row, self.pages.shown, self.pages.shown_query)

    def _on_idle(self) -> None:
        self.has_typed_enter &= not self.has_been_drawn
        if (size := fzf.terminal_size() or self.size) != self.size:
            # Not bound to `resize`: many events in one wait, as from dragging a window, would hang fzf.
            self.size = size
            self.link.send(f"{RELOAD}+refresh-preview")
            return
        shown = self.pages.shown
        refines = self.commands.can_refine or shown.is_rough
        # Better rows come before a look for changes, while nobody has chosen one yet.
        if not (refines and shown.is_unrefined) and self.commands.has_changed():
            self.pages.forget()
        if self.pages.has_new_rows(waits=self.commands.must_index, refines=refines):
            self.link.send(RELOAD)
        elif self._write_header():
            self.link.send(HEADER)

    def _hints(self) -> str:
        cells = self.pages.cells
        if self.size.columns < bindings.SIDE_PREVIEW_FROM:
            cells += 1  # above a preview, the footer has one more cell than a row
        return bindings.footer(self.view, cells)

    def _write_header(self) -> bool:
        general = self.commands.notices() if self.view.is_live else []
        own = [] if self.pages.is_behind() else self.pages.shown.notices
        lines = bindings.header([*general, *own, *self.view.notices], self.pages.cells, self.size.lines)
        return self.link.set_header(lines, self.view.without_rows)

    def _wait_for(self, rows: Sequence[RowId], given: str | None = None) -> bool:
        """Wait until fzf lists these rows. Its call for them may be replaced by a later one meanwhile."""
        began = time.monotonic()
        self.waiting_since = self.waiting_since or began
        while True:
            if given is not None and self.link.rows.call:
                self.link.rows.answer(given)
            if self.pages.is_listed(self.link.state(), rows):
                return True
            if began > self.waiting_since + TIMEOUT_SECONDS:
                return False
            if time.monotonic() > began + TURN_SECONDS:
                raise NotYet
            self._listen(0.001)

    def _listen(self, seconds: float = 0, others: Sequence[int] = ()) -> bool:
        """Wait up to `seconds`, and return whether fzf called or one of `others` became readable."""
        assert self.fzf.stdout
        ready = self.link.listen([self.fzf.stdout, *others], seconds)
        if self.fzf.stdout in ready:
            raise Closed
        return bool(ready)

    @contextmanager
    def _interruptible(self, *channels: Channel) -> Iterator[None]:
        """Interrupt the block at its next checkpoint once one of these channels has a new call."""
        known = [channel.call for channel in channels]

        def checkpoint() -> None:
            self._listen()
            if any(channel.call is not call for channel, call in zip(channels, known, strict=True)):
                raise Interrupted

        self.commands.checkpoint = checkpoint
        try:
            yield
        finally:
            self.commands.checkpoint = lambda: None


@contextmanager
def _variables(values: dict[str, str]) -> Iterator[None]:
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
