"""A slim numbered menu below the prompt."""

from collections.abc import Sequence

from ccfind.model import Cancelled
from ccfind.picker import fzf

MOST_CHOICES = 10
MARGIN = 6  # fzf's pointer and the number


def choose(question: str, choices: Sequence[str], has_colour: bool, note: str = "") -> int:
    """The index of the choice. The text must be safe already."""
    numbers = range(1, len(choices) + 1)
    hints = " · ".join(filter(None, (note, "number or enter picks", "esc cancels")))
    options = fzf.argv(
        has_colour,
        *("--height=~100%", "--no-input", "--cycle", "--with-nth=2..", "--accept-nth=1"),
        *(f"--header={question}", f"--footer={hints}", "--footer-border=none"),
        "--bind=j:down,k:up,q:abort,tab:down,btab:up",
        *(f"--bind={number % 10}:pos({number})+accept" for number in numbers),
    )
    with fzf.started([*options, "--sync"]) as process:
        fzf.feed(process, [[f"{n}\t{n:>2} {choice}" for n, choice in zip(numbers, choices, strict=True)]])
        if picked := fzf.output_of(process):
            return int(picked[0]) - 1
    raise Cancelled
