"""The structure of a message's Markdown. Its characters are kept as they are, and never acted on."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

INLINE_CODE = r"(?<!`)(`{1,2})[^`\n](?:(?!\1).){0,2000}\1"
LONGEST = 200_000  # a longer text is pasted data, and would take seconds to parse
# A tag, an image, which is fetched by just looking, and a link that runs code. An autolink is harmless.
ACTIVE = r"<(?!https?://[^\s<>`]*>)(?=[A-Za-z/!?])|!\[|\]\((?=[\s<]*(?i:javascript|vbscript|data):)"
INERT = {"<": "&lt;", "![": "!\\[", "](": "]\\("}
CODE_SPAN = r"(?<!`)(?P<ticks>`++).{1,2000}?(?<!`)(?P=ticks)(?!`)"
TURN_LEVEL = 2  # the level of the heading that names a speaker


class MarkdownBlock(NamedTuple):
    kind: str  # fence, code_block or heading_open, as markdown-it names them
    lines: range
    markup: str = ""  # the fence, or the heading's #s or underline
    language: str = ""
    content: str = ""


def blocks(text: str) -> list[MarkdownBlock]:
    """Return the text's code blocks and headings, nested ones too."""
    if len(text) > LONGEST:
        return []
    return [
        MarkdownBlock(
            token.type, range(*token.map), token.markup, (token.info.split() or [""])[0], token.content
        )
        for token in _parser().parse(text)
        if token.map and token.type in ("fence", "code_block", "heading_open")
    ]


def code_blocks(text: str) -> list[str]:
    """Return what each code block holds, without its fences or the indentation of a list around it."""
    return [block.content.removesuffix("\n") for block in blocks(text) if block.kind != "heading_open"]


def contained(text: str) -> str:
    """Return the text changed so that it starts no turn, swallows none, and has no HTML or image."""
    if len(text) > LONGEST:
        return fenced(text)
    lines = text.split("\n")
    end, code = len(lines), set[int]()
    # A fence that is left open takes in the line added here, as it would the next turn.
    for block in blocks(f"{text}\n\n."):
        first, last = block.lines[0], block.lines[-1]
        if block.kind != "heading_open":
            code.update(block.lines)
            if last > end:
                lines.append(block.markup)
        elif block.markup[0] == "#":
            deeper = "#" * min(6, len(block.markup) + TURN_LEVEL)
            lines[first] = lines[first].replace(block.markup, deeper, 1)
        else:
            # The underline becomes text, and an empty line ends the paragraph that this makes.
            margin, _, rest = lines[last].partition(block.markup)
            lines[last] = f"{margin}\\{block.markup}{rest}\n{margin.rstrip()}"
    for spares_code in (True, False):
        result = "\n".join(line if n in code else _inert(line, spares_code) for n, line in enumerate(lines))
        # Backticks may pair up otherwise across lines or a table's cells, so the parser has the last word.
        if not _has_active_part(result):
            return result
    return fenced(text)


def literal(line: str) -> str:
    """Return a line that is not Markdown, such as a title, with nothing left that a reader acts on."""
    return _inert(re.sub(r"\\(?=[!-/:-@\[-`{-~])", r"\\\\", line), spares_code=False)


def _inert(line: str, spares_code: bool) -> str:
    def replacement(found: re.Match[str]) -> str:
        return INERT["<"] if found[0] == "\\<" else INERT.get(found[0], found[0])

    return re.sub(rf"\\.|{ACTIVE}|{CODE_SPAN}" if spares_code else rf"\\.|{ACTIVE}", replacement, line)


def _has_active_part(text: str) -> bool:
    if not re.search(ACTIVE, text):
        return False
    tokens = [token for has_tables in {False, "|" in text} for token in _reader(has_tables).parse(text)]
    kinds = {part.type for token in tokens for part in (token, *(token.children or ()))}
    return not kinds.isdisjoint(("html_block", "html_inline", "image"))


def fenced(text: str, language: str = "", inline: bool = False) -> str:
    fence = "`" * max([1 if inline else 3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence} {text} {fence}" if inline else f"{fence}{language}\n{text}\n{fence}"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])


@cache
def _reader(has_tables: bool) -> "MarkdownIt":
    """Return a parser that takes a document as those do who are given it."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table"] if has_tables else [])
