"""What a command is given: the history, the two streams, and the options that apply to all it prints."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any, TextIO

import click

from ccfind.history import History
from ccfind.local import Local
from ccfind.render.text import Paint, one_line, safe

DEMO_NOTICE = "This is a demo: the history is made up, and no agent is ever started."
INCOMPLETE = "Still indexing: results are incomplete."


class NothingFound(Exception):
    """Exit status 1. A message, if there is one, goes to stderr."""


class App:
    def __init__(self, out: TextIO, err: TextIO) -> None:
        self.out, self.err = out, err
        self.history = History(live=False, note=lambda text: self.note(one_line(text)), progress=self.advance)
        self.history.finder.heeds_default = False  # unless the command takes --host
        self.colour = "auto"
        self.as_json = False
        self.fields: Sequence[str] | None = None
        self._bar: Any = None
        self._showing = ExitStack()

    @property
    def local(self) -> Local:
        return self.history.local

    @property
    def paint(self) -> Paint:
        if self.colour != "auto":
            return Paint(self.colour == "always")
        # fzf shows colour in a preview, although that is a pipe.
        return Paint(self.allows_colour and (self.out.isatty() or "FZF_PREVIEW_COLUMNS" in os.environ))

    @property
    def allows_colour(self) -> bool:
        is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return self.colour == "always" or (self.colour == "auto" and is_wanted)

    @property
    def columns(self) -> int | None:
        """The width of the terminal, if that is where the output goes."""
        return (os.get_terminal_size(self.out.fileno()).columns or 80) if self.out.isatty() else None

    @property
    def needs_all(self) -> bool:
        """Whether what is printed needs `full` answers."""
        return not {"resume", "matched_messages"}.isdisjoint(self.fields) if self.fields else self.as_json

    def print(self, lines: Iterable[str]) -> None:
        self._end_bar()
        lines = iter(lines)
        while some := list(islice(lines, 200)):
            self.out.write("\n".join(some) + "\n")

    def note(self, text: str) -> None:
        self._end_bar()
        print(f"ccfind: {safe(text)}", file=self.err, flush=True)

    def advance(self, task: str, done: int, total: int) -> None:
        """Draw a progress bar, on a terminal only, until something else is printed."""
        if self._bar is None or self._bar.label != task:
            self._end_bar()
            hidden = not self.err.isatty()
            bar = click.progressbar(length=max(1, total), label=task, file=self.err, hidden=hidden)
            self._bar = self._showing.enter_context(bar)
        self._bar.update(max(0, done - self._bar.pos))

    def is_being_read(self) -> bool:
        """For a command that waits: so that `watch | head -1` need not wait for a second row."""
        import select

        self.out.flush()
        with suppress(OSError, AttributeError):  # Windows has no poll
            poll = select.poll()
            poll.register(self.out, select.POLLERR | select.POLLHUP)
            return not any(event & (select.POLLERR | select.POLLHUP) for _, event in poll.poll(0))
        return True

    def close(self) -> None:
        self._end_bar()
        self.history.close()

    def _end_bar(self) -> None:
        self._showing.close()
        self._bar = None
