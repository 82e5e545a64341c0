"""The structure of a message's Markdown. Its characters are kept as they are, and never acted on."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

INLINE_CODE = r"(?<!`)(`{1,2})[^`\n](?:(?!\1).){0,2000}\1"
LONGEST = 200_000  # a longer text is pasted data, and would take seconds to parse
TURN_LEVEL = 2  # of the heading that names a speaker


class Block(NamedTuple):
    kind: str  # fence, code_block or heading_open, as markdown-it names them
    lines: range
    markup: str = ""  # the fence, or the heading's #s or underline
    language: str = ""
    content: str = ""


def blocks(text: str) -> list[Block]:
    """Its code blocks and headings, nested ones too."""
    if len(text) > LONGEST:
        return []
    return [
        Block(token.type, range(*token.map), token.markup, (token.info.split() or [""])[0], token.content)
        for token in _parser().parse(text)
        if token.map and token.type in ("fence", "code_block", "heading_open")
    ]


def code_blocks(text: str) -> list[str]:
    """What each holds, without its fences or the indentation of a list around it."""
    return [block.content.removesuffix("\n") for block in blocks(text) if block.kind != "heading_open"]


def contained(text: str) -> str:
    """Changed so that, in a longer document, it neither starts a turn nor swallows those that follow."""
    if len(text) > LONGEST:
        return fenced(text)
    lines = text.split("\n")
    end, code = len(lines), set[int]()
    # A fence that is left open takes in the line added here, as it would the next turn.
    for block in blocks(f"{text}\n\n."):
        first, last = block.lines[0], block.lines[-1]
        if block.kind != "heading_open":
            code.update(block.lines)
            lines += [block.markup] * (last > end)
        elif block.markup[0] == "#":
            deeper = "#" * min(6, len(block.markup) + TURN_LEVEL)
            lines[first] = lines[first].replace(block.markup, deeper, 1)
        else:
            # The underline becomes text, and an empty line ends the paragraph that this makes.
            margin, _, rest = lines[last].partition(block.markup)
            lines[last] = f"{margin}\\{block.markup}{rest}\n{margin.rstrip()}"
    # HTML can do both: <h2>, <!--.
    tag = re.compile(r"^([\s>*+\d.)-]*)(<[!?/]|<[a-zA-Z][\w-]*(?![\w:@.-]))")
    return "\n".join(line if n in code else tag.sub(r"\1\\\2", line) for n, line in enumerate(lines))


def fenced(text: str, language: str = "", inline: bool = False) -> str:
    fence = "`" * max([1 if inline else 3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence} {text} {fence}" if inline else f"{fence}{language}\n{text}\n{fence}"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])
