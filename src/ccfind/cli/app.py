"""What a command is given: the history, the two streams, and the options that apply to all it prints."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any, TextIO, TypeVar

import click

from ccfind.history import History
from ccfind.local import Local
from ccfind.render.text import Paint, one_line, safe

DEMO_NOTICE = "This is a demo: the history is made up, and no agent is ever started."
INCOMPLETE = "Still indexing: results are incomplete."
# Agents set one of these for the commands that they run.
AGENT_VARIABLES = (
    "AGENT", "AI_AGENT", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_SANDBOX", "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID", "COPILOT_CLI", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE", "PI_SESSION_ID",
    "QWEN_CODE",
)  # fmt: skip
T = TypeVar("T")


def is_run_by_agent() -> bool:
    return any(os.environ.get(name) for name in AGENT_VARIABLES)


class NothingFound(Exception):
    """A command found nothing. The exit status is 1, and any message goes to stderr."""


class App:
    def __init__(self, out: TextIO, err: TextIO, masks: bool = False) -> None:
        self.out, self.err = out, err
        self.masks_by_default = masks
        self.mask: bool | None = None  # --mask or --no-mask
        self.is_preview = False  # fzf shows a preview's colour, although that is a pipe
        self.history = History(live=False, note=lambda text: self.note(one_line(text)), progress=self.advance)
        self.history.finder.heeds_default = False  # unless the command takes --host
        self.colour = "auto"
        self.as_json = False
        self.fields: Sequence[str] | None = None
        self.answers_host = False  # the rows go to another machine's ccfind
        self._bar: Any = None
        self._showing = ExitStack()

    @property
    def local(self) -> Local:
        return self.history.local

    @property
    def paint(self) -> Paint:
        if self.colour != "auto":
            return Paint(self.colour == "always")
        return Paint(self.allows_colour and (self.out.isatty() or self.is_preview))

    @property
    def masks(self) -> bool:
        return self.masks_by_default if self.mask is None else self.mask

    def masked(self, value: T) -> T:
        """Mask a value, if this call masks. Cutting or colouring it first would hide its secrets."""
        return self.history.masked(value) if self.masks else value

    def masked_rows(self, results: Iterable[T]) -> Iterable[T]:
        if not self.masks:
            return results
        with_prompt = "first_prompt" in self.fields if self.fields else self.as_json
        return (self.history.masked(found, with_prompt=with_prompt) for found in results)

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
        """Whether the output has fields that are only computed when a question is asked with `full`."""
        costly = {"resume", "thread", "matched_messages"}
        return not costly.isdisjoint(self.fields) if self.fields else self.as_json

    def print(self, lines: Iterable[str]) -> None:
        self._end_bar()
        lines = iter(lines)
        while some := list(islice(lines, 200)):
            self.out.write("\n".join(some) + "\n")

    def note(self, text: str) -> None:
        self._end_bar()
        print(f"ccfind: {safe(self.masked(text))}", file=self.err, flush=True)

    def incomplete_notice(self) -> str:
        """Return the line that says what a search that does not wait leaves out, if anything."""
        missing = self.local.index.with_repair(self.local.index.unsearchable)
        return f"{INCOMPLETE} Not searched yet: {missing}." if missing else ""

    def advance(self, task: str, done: int, total: int) -> None:
        """Draw a progress bar, on a terminal only, until something else is printed."""
        if self._bar is None or self._bar.label != task:
            self._end_bar()
            hidden = not self.err.isatty()
            bar = click.progressbar(length=max(1, total), label=task, file=self.err, hidden=hidden)
            self._bar = self._showing.enter_context(bar)
        self._bar.update(max(0, done - self._bar.pos))

    def is_being_read(self) -> bool:
        """Return whether stdout still has a reader, so that `watch | head -1` ends without a second row."""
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
