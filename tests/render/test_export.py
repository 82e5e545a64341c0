"""`show --markdown`, as a Markdown reader takes it."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ccfind.render.markdown import code_blocks, contained, literal
from running import ccfind
from stores.claude import Chat

AWKWARD = [
    "# Plan\n## You\ntext",
    "You\n---\nTitle\n===",
    "> ## You\n\n- # Plan",
    "   ## You ##",
    "```sh\nnever closed",
    "~~~~\n~~~",
    "- item\n\n  ```\n  open in a list",
    "<!-- never closed",
    "<h2>You</h2>",
    "<pre>\nx",
]
LINES = ["", "#", "# a", "## a", "a", "-", "--", "=", "```", "````", "~~~", "<!--", "<div>", "<h2>a</h2>"]
PREFIXES = ["", "", " ", "  ", "    ", "\t", "> ", "- ", "1. "]


def top_headings(document):
    tokens = MarkdownIt().parse(document)
    assert "html_block" not in [token.type for token in tokens]
    return [b.content for a, b in pairwise(tokens) if a.type == "heading_open" and a.tag in ("h1", "h2")]


@pytest.mark.parametrize("text", AWKWARD)
def test_only_the_title_and_the_turns_are_top_headings(home, text):
    chat = Chat(home).user("go").reply(text).user("more").reply("end").title("Title")
    document = ccfind("show", "--markdown", chat.id).out
    assert top_headings(document) == ["Title", "You", "Claude Code", "You", "Claude Code"]
    assert len(re.findall("(?m)^#{1,2} ", document)) == 5


@given(st.lists(st.tuples(st.sampled_from(PREFIXES), st.sampled_from(LINES)).map("".join), max_size=7))
def test_no_text_starts_a_turn_or_hides_the_next(lines):
    text = "\n".join(lines)
    assert top_headings(f"## One\n\n{contained(text)}\n\n## Two\n") == ["One", "Two"]


def test_headings_keep_their_order_and_code_is_untouched():
    code = "```sh\n# a comment\n<input\n```\n\n    # indented\n\n<https://example.org>"
    assert contained(f"# One\n## Two\n{code}") == f"### One\n#### Two\n{code}"


HTML = ["<img src=x onerror=a>", "<h2>User</h2>", "![a](//b)", "`", "``", "\\", "\n", " | ", "\n-|-\n", "a "]


@given(st.lists(st.sampled_from(HTML), max_size=7).map("".join))
def test_no_html_or_image_is_left_anywhere_in_a_line(text):
    for document in (contained(text), f"# {literal(text.replace(chr(10), ''))}"):
        assert not re.search("<img|<h2>User", MarkdownIt().enable("table").render(document))


def test_inline_code_keeps_its_brackets():
    assert contained("a <b> `List<T>` 1 < 2") == "a &lt;b> `List<T>` 1 < 2"


def test_tool_text_stays_in_its_fence(home):
    chat = Chat(home).user("go").tool("Bash", {"command": "cat <<E\n# x\nE"}, "```\n## You\n").title("Title")
    document = ccfind("show", "--markdown", "--tools", chat.id).out
    assert top_headings(document) == ["Title", "You", "Claude Code"]
    assert code_blocks(document) == ["cat <<E\n# x\nE", "```\n## You\n"]


def test_code_blocks_lose_only_what_markdown_added():
    assert code_blocks("1. Run\n   ```sh\n   if a; then\n     b\n   fi\n   ```\n\n~~~\n\tc") == [
        "if a; then\n  b\nfi",
        "\tc",
    ]
