"""How `show` lays a conversation out."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from ccfind.model import Match
from ccfind.render.layout import Layout
from ccfind.render.text import Paint
from running import PROGRAM, ccfind
from stores import CWD
from stores.claude import Chat
from terminal import Terminal

COMMAND = "docker run --rm " + " ".join(f"--env SETTING_{n}=value" for n in range(9)) + " shop:latest"
WORDS = "git add " + " ".join(f"file{n}.txt" for n in range(20))
PROSE = "This sentence is long enough to need wrapping between two of its words, " * 3


def bare(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def styles_of(word, text):
    return re.findall(rf"\x1b\[([\d;]+)m[^\x1b]*{re.escape(word)}", text)


@pytest.mark.parametrize("options", ["--no-pager", "--no-pager --tools", ""])
def test_on_a_terminal_a_command_stays_one_line(home, options):
    chat = Chat(home).user("go").tool("Bash", {"command": f"{WORDS} ran"}, "ok")
    chat.reply(f"{PROSE}\n```sh\n{WORDS} fenced\n```\nOr `{WORDS} inline` will do.\n\n{COMMAND}\n\nThe end")
    with Terminal(80, 60) as terminal:
        terminal.run(f"ccfind show {chat.id} {options}")
        screen = terminal.wait_for("The end", joined=True)
    for command in (f"{WORDS} ran", f"{WORDS} fenced", f"{WORDS} inline", COMMAND):
        assert command in screen
    assert PROSE.strip() not in screen
    assert PROSE.strip() in " ".join(screen.split())


def test_in_a_preview_nothing_is_wider_than_the_window(home):
    chat = (
        Chat(home, cwd=f"/{'deep/' * 30}").user("连接池" * 40).tool("Bash", {"command": COMMAND}, "x" * 300)
    )
    chat.reply(f"{PROSE}\n```sh\n{COMMAND}\n```")
    for options in (["--tools"], ["--brief"], ["--brief", "--prompts", "5"]):
        for columns in (36, 76):
            shown = ccfind("show", chat.id, *options, FZF_PREVIEW_COLUMNS=columns, FZF_PREVIEW_LINES=14).out
            assert columns - 2 <= max(map(wcswidth, bare(shown).splitlines())) <= columns


def test_the_count_in_the_header_is_that_of_the_numbers(home):
    chat = Chat(home).user("go").tool("Bash", {"command": "ls"}, "").tool("Bash", {"command": "pwd"}, "")
    chat.user("and now").reply("done")
    for _ in ("from the store", "from the index"):
        for options in ([], ["--brief"], ["--range", "4"]):
            shown = ccfind("show", chat.id, *options).out
            assert "· 5 messages" in shown and re.findall(r"#(\d+)", shown)[-1] == "4"
        ccfind("index")
    assert ccfind("list", "--json").objects[0]["message_count"] == 3


@pytest.fixture
def colourful(home):
    chat = Chat(home).user("go").reply("# Plan\nUse **care** and `make`.\n```python\nimport os  # why\n```")
    chat.tool("Edit", {"file_path": f"{CWD}/a.py", "old_string": "same\nold", "new_string": "same\nnew"}, "")
    chat.tool("Write", {"file_path": f"{CWD}/b.go", "content": "package main"}, "")
    return chat.tool("Bash", {"command": "git diff"}, "@@ -1 +1 @@\n-before\n+after")


def test_markdown_code_and_diffs_get_colour(colourful):
    shown = ccfind("show", colourful.id, "--tools", "--no-header", "--color", "always").out
    expected = {"# Plan": "1;34", "**care**": "1", "`make`": "36", "import": "35", "# why": "2"}
    expected |= {"-old": "31", "+new": "32", "package": "35", "-before": "31", "+after": "32"}
    assert {word: styles_of(word, shown) for word in expected} == {w: [s] for w, s in expected.items()}
    assert bare(shown) == ccfind("show", colourful.id, "--tools", "--no-header").out
    assert "\x1b" not in ccfind("show", colourful.id, "--tools", FZF_PREVIEW_COLUMNS=80, NO_COLOR=1).out


def test_a_match_shows_through_the_colour_of_code(colourful):
    shown = ccfind("show", colourful.id, "--match", "import", "--color", "always").out
    assert styles_of("import", shown) == ["1;30;43"]


@pytest.mark.parametrize(("colour", "is_loaded"), [("never", False), ("always", True)])
def test_the_libraries_are_loaded_only_for_colour(colourful, colour, is_loaded):
    argv = [sys.executable, "-X", "importtime", PROGRAM, "show", colourful.id, "--tools", "--color", colour]
    imported = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    assert ("pygments" in imported, "markdown_it" in imported) == (is_loaded, is_loaded)


def test_a_call_that_failed_says_so(home):
    chat = Chat(home).user("go").call("Bash", {"command": "make"}, "t1")
    chat.user([{"type": "tool_result", "tool_use_id": "t1", "content": "Exit code 2", "is_error": True}])
    assert "▸ Bash [failed] make" in ccfind("show", chat.id).out


PIECES = [
    "\n",
    "\r",
    "\t",
    " ",
    "word",
    "连",
    "```",
    "```py\n",
    "```diff\n",
    "`",
    "**",
    "# ",
    "> ",
    "- ",
    "    ",
]
PIECES += ["[red]x[/red]", "&amp;", "\\*", "\ufeff", "\x1b[2J", "\x1b]52;c;eA==\x07", "\x9b", "\0", "\u202e"]


@given(
    st.lists(st.sampled_from(PIECES)).map("".join),
    st.sampled_from(["markdown", "bash", "diff", "a.py", "no-such-language"]),
    st.sampled_from([None, 24]),
    st.booleans(),
)
def test_colour_changes_no_character_and_lets_no_escape_through(text, language, columns, is_copyable):
    match = Match((), lambda text: [found.span() for found in re.finditer("word", text)])
    plain, coloured = (
        list(Layout(Paint(is_on), columns, match, is_copyable).lines(text, "  ", language))
        for is_on in (False, True)
    )
    assert list(map(bare, coloured)) == plain
    assert not re.search("[\0-\x08\n-\x1f\x9b\u202e]", "".join(plain))
    for kept in ("[red]x[/red]", "&amp;", "\\*") if "\x9b" not in text else ():
        assert "".join(map(str.strip, plain)).count(kept) == text.count(kept)


@pytest.fixture
def long_chat(home):
    chat = Chat(home).user("How it began\n" + "and more\n" * 90).title("A long one")
    for number in range(100):
        chat.reply(f"answer {number}\n" * 9).tool("Bash", {"command": "ls"}, "").user(f"question {number}")
    return chat.reply("How it ended\n" + "with details\n" * 400 + "The last word")


@pytest.mark.parametrize("rows", [8, 12, 22, 48])
def test_a_preview_has_both_ends_on_its_first_screen(long_chat, rows):
    lines = ccfind("show", "--brief", long_chat.id, FZF_PREVIEW_COLUMNS=76, FZF_PREVIEW_LINES=rows).out
    lines = bare(lines).splitlines()
    screen = "\n".join(lines[:rows])
    assert "How it began" in screen and "How it ended" in screen
    assert ("question 99" in screen) == (rows > 12)
    assert lines[-2:] == ["  The last word", f"… `ccfind show {ccfind('list').rows[0][0]}` has the rest"]
    assert len(lines) < rows + 160


def test_a_preview_opens_at_the_hit_and_still_ends(long_chat):
    shown = ccfind("show", "--brief", long_chat.id, "--match", '"question 42"', FZF_PREVIEW_LINES=20).out
    assert re.search(r"(?s)question 42.*⋮ \d+ messages.*How it ended", shown)
    assert "How it began" not in shown


def test_a_preview_opens_at_the_start_of_a_word(home):
    chat = Chat(home).user("go").reply(f"{'unabridged ' * 20}walrus")
    assert "  …unabridged " in ccfind("show", "--brief", chat.id, "--match=walrus", "--width=76").out


def test_a_short_session_is_previewed_whole(home):
    chat = Chat(home).user("one").tool("Bash", {"command": "ls"}, "").reply("two").user("three").reply("four")
    body = ccfind("show", chat.id, "--no-header").out
    assert ccfind("show", "--brief", chat.id).out.endswith(f"\n\n{body}")
