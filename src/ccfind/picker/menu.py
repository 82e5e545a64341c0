"""A slim numbered menu below the prompt."""

import os
from collections.abc import Sequence

from ccfind.model import Cancelled
from ccfind.picker import fzf
from ccfind.picker.guard import guarded
from ccfind.render.layout import wrapped

MOST_CHOICES = 10
MARGIN = 6  # fzf's pointer and the number


def cells() -> int:
    """Return the width that a choice may have."""
    size = fzf.terminal_size()
    return (size.columns if size else 80) - MARGIN


def choose(question: str, choices: Sequence[str], has_colour: bool, note: str = "") -> int:
    """Show a menu and return the index chosen. Choices must be safe text, and may have several lines."""
    question = "\n".join(wrapped(question, cells()))
    numbers = range(1, len(choices) + 1)
    hints = " · ".join(filter(None, (note, "number or enter picks", "esc cancels")))
    lines = "\n".join([question, *choices, hints]).count("\n") + 1
    argv = fzf.argv(
        has_colour,
        *("--no-input", "--cycle", "--sync", "--read0", "--with-nth=2..", "--accept-nth=1"),
        *(f"--height={lines}", f"--header={question}", f"--footer={hints}"),
        "--bind=j:down,k:up,q:abort,tab:down,btab:up",
        *(f"--bind={number % 10}:pos({number})+accept" for number in numbers),
    )
    rows = "".join(f"{n}\t{n:>2} {choice}\0" for n, choice in zip(numbers, choices, strict=True))
    with guarded() as guard, fzf.started(argv) as process, guard.watching(process.pid):
        picked, _ = process.communicate(rows.replace("\n", "\n   ").encode(errors="replace"))
    if not picked:
        raise Cancelled
    return int(picked) - 1


def read_line(question: str, has_colour: bool) -> str:
    """Show a question and return the line that the user types."""
    lines = wrapped(question, cells())
    header = "\n".join(lines)
    argv = fzf.argv(
        has_colour,
        *("--disabled", "--no-info", "--header-first", "--bind=enter:print-query"),
        *(f"--height={len(lines) + 4}", f"--header={header}", "--footer=enter accepts · esc cancels"),
    )
    with guarded() as guard, fzf.started(argv) as process, guard.watching(process.pid):
        typed, _ = process.communicate(b"")
    if not typed:
        raise Cancelled
    return os.fsdecode(typed).removesuffix("\n")
