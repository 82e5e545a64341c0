"""Colour for Markdown, code and diffs, from the terminal's own palette so that it suits any theme."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from ccfind.render.markdown import INLINE_CODE, blocks
from ccfind.render.text import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW

if TYPE_CHECKING:
    from pygments.lexer import Lexer

StyledSpan = tuple[int, int, str]  # its start, end and style; a later one covers an earlier
MARKDOWN = "markdown"
MOST_COLOURED = 16_000  # characters of one text, which take about 25 ms
LONGEST_LINE = 2000  # a lexer's time can grow with the square of it
TOKENS = {
    "Comment": DIM, "Comment.Preproc": CYAN, "Keyword": MAGENTA, "Keyword.Type": CYAN,
    "Literal.Number": YELLOW, "Literal.String": GREEN, "Operator.Word": MAGENTA,
    "Name.Builtin": CYAN, "Name.Class": BLUE, "Name.Decorator": CYAN, "Name.Function": BLUE,
    "Name.Tag": BLUE, "Name.Variable": CYAN,
    "Generic.Deleted": RED, "Generic.Heading": BOLD, "Generic.Inserted": GREEN,
    "Generic.Prompt": DIM, "Generic.Subheading": CYAN,
}  # fmt: skip
INLINE = {r"\*\*[^*\s][^*\n]*\*\*": BOLD, r"(?m)^ *(?:[-*+>]|\d+\.)(?= )": YELLOW, INLINE_CODE: CYAN}


def runs(text: str, language: str) -> Iterator[StyledSpan]:
    """Yield the styled spans of a text. `language` is a name, as after a fence, or a file's name."""
    text = text[:MOST_COLOURED]
    return _markdown(text) if language == MARKDOWN else _code(text, language)


def warm_up() -> None:
    """Load the usual lexers while the process is idle, so that no preview waits for them."""
    blocks("")
    for language in ("bash", "diff", "json", "python", "typescript"):
        _lexer(language)


def _markdown(text: str) -> Iterator[StyledSpan]:
    for pattern, style in INLINE.items():
        yield from ((*found.span(), style) for found in re.finditer(pattern, text))
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    for block in blocks(text):
        start, end = starts[block.lines.start], starts[block.lines.stop]
        if block.kind == "heading_open":
            yield start, end, f"{BOLD};{BLUE}"
        elif block.kind == "code_block":
            yield start, end, ""
        else:
            count = len(block.content.removesuffix("\n").split("\n")) if block.content else 0
            first, last = starts[block.lines.start + 1], starts[block.lines.start + 1 + count]
            yield from ((start, end, DIM), (first, last, ""))
            yield from (
                (first + a, first + b, style) for a, b, style in _code(text[first:last], block.language)
            )


def _code(text: str, language: str) -> Iterator[StyledSpan]:
    if (lexer := _lexer(language.lower())) and max(map(len, text.split("\n"))) <= LONGEST_LINE:
        position = 0
        for token, part in lexer.get_tokens(text):
            if style := _style(str(token).removeprefix("Token.")):
                yield position, position + len(part), style
            position += len(part)


@cache
def _style(token: str) -> str:
    return token and (TOKENS.get(token) or _style(token.rpartition(".")[0]))


def _lexer(language: str) -> "Lexer | None":
    if not language:
        return None
    names = _names()
    name = names.get(language) or names.get(f"*.{language.rpartition('.')[2]}")
    return _named(name) if name else None


@cache
def _named(name: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name, stripnl=False)


@cache
def _names() -> dict[str, str]:
    """Map languages and file patterns to lexers. For an unknown name, Pygments would scan every package."""
    from pygments.lexers import get_all_lexers

    known = [(aliases, files) for _, aliases, files, _ in get_all_lexers(plugins=False) if aliases]
    by_file = {file.lower(): aliases[0] for aliases, files in reversed(known) for file in files}
    # An ending that several languages claim goes to the one that bears its name: sql, html.
    return by_file | {name: a[0] for a, _ in known for alias in a for name in (alias, f"*.{alias}")}
