"""The rows of `blame`."""

from collections.abc import Iterator, Sequence

from ccfind.model import BlamedLine
from ccfind.render.rows import FIELDS, HITS, SESSION_FIELDS, Cell, RowType, painted
from ccfind.render.text import DIM, Paint, safe

BLAMES = RowType(
    columns=(*HITS.columns, "index"),
    json=(*HITS.json, "score", "index", "evidence"),
    fields=(*FIELDS, "index", "evidence", "line", "text"),
)
LINES = BLAMES._replace(
    columns=("key", "index", "line", "text"),
    json=("key", "index", "line", "text", "evidence", *SESSION_FIELDS[1:4]),
    values={name: lambda line, name=name: line.session and BLAMES.value(name)(line) for name in FIELDS},
    cells={
        "text": lambda line: Cell(safe(line.text).expandtabs(4) or " "),
        "title": lambda line: BLAMES.cell("title")(line) if line.session else Cell(""),
    },
)


def listing(lines: Sequence[BlamedLine], paint: Paint) -> Iterator[str]:
    """Yield an annotated file for a terminal. Its lines are never cut, and keep their indentation."""
    keys = [line.session.key if line.session else "" for line in lines]
    key_cells, digits = max(map(len, keys)), len(str(lines[-1].line))
    for key, line in zip(keys, lines, strict=True):
        margin = painted("key", Cell(key.ljust(key_cells)), paint), paint(f"{line.line:{digits}}", DIM)
        yield "  ".join([*margin, LINES.cell("text")(line).text]).rstrip()
