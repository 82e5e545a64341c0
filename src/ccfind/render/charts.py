"""Tables and small charts for `stats`."""

from collections.abc import Iterator, Mapping, Sequence

from ccfind.render.text import BOLD, CYAN, DIM, Paint, one_line, padded

LEVELS = " ▁▂▃▄▅▆▇█"
NAME_CELLS, BAR_CELLS, HEIGHT = 24, 20, 3


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5 or unit == "GB":
            break
        count /= 1000
    return f"{count:.{0 if unit == 'B' or count >= 99.95 else 1}f} {unit}"


def table(title: str, totals: Mapping[str, Mapping[str, int]], paint: Paint) -> Iterator[str]:
    yield paint(f"{title:<{NAME_CELLS}} {'sessions':>9} {'messages':>9} {'disk':>9}", BOLD)
    most = max(total["sessions"] for total in totals.values())
    for name, total in totals.items():
        bar = paint("▇" * max(1, round(BAR_CELLS * total["sessions"] / most)), CYAN)
        numbers = f"{total['sessions']:>9,} {total['messages']:>9,} {size(total['bytes']):>9}"
        yield f"{padded(one_line(name), NAME_CELLS)} {numbers}  {bar}"


def chart(title: str, counts: Sequence[int], axis: str, paint: Paint) -> Iterator[str]:
    """A column, two cells wide, for each count."""
    most = max(counts)
    yield paint(title, BOLD) + paint(f"  (the highest is {most:,})", DIM)
    eighths = [max(1, round(8 * HEIGHT * count / most)) if count else 0 for count in counts]
    for floor in reversed(range(HEIGHT)):
        yield paint(
            "".join(LEVELS[min(8, max(0, level - 8 * floor))] * 2 for level in eighths).rstrip(), CYAN
        )
    yield paint(axis, DIM)
