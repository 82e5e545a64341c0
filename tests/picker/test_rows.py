"""What a row says: `list --fzf` and `search --fzf`, and the order of a filter."""

import re

import pytest

from ccfind.model import Hit, Session
from ccfind.picker.bindings import cells_for
from ccfind.render.columns import Columns, Extras
from ccfind.render.text import Paint, cut
from running import ccfind
from stores.codex import Rollout


def rows(*arguments, width=100):
    """What is in sight of each."""
    printed = ccfind(*arguments, "--fzf", width).out.split("\0")[:-1]
    return ["\n".join(line[:width] for line in row.split("\t")[2].split("\n")) for row in printed]


def test_the_branch_is_shown_where_there_is_room(chats):
    assert re.fullmatch("Speed up the build +infra perf/quokka claude +2h ago", rows("list")[1])
    assert "quokka" not in rows("list", width=77)[1]


def test_a_worktree_is_under_its_repository(chat, home):
    (home / "shop" / ".git" / "worktrees" / "wt").mkdir(parents=True)
    chat("Beside it", "hotfix")
    (home / "hotfix" / ".git").write_text(f"gitdir: {home}/shop/.git/worktrees/wt\n")
    (inside := home / "shop" / ".claude" / "worktrees").mkdir(parents=True)
    chat("Removed since", "shop/.claude/worktrees/cart")
    (inside / "cart").rmdir()
    chat("A submodule", "lib")
    (home / "lib" / ".git").write_text("gitdir: ../shop/.git/modules/lib\n")
    assert [row.split()[-5] for row in rows("list")] == ["shop/hotfix", "shop/cart", "lib"]


def test_a_fork_is_told_from_its_parent_by_its_last_prompt(chat):
    chat("Plan the cart").reply("ok").user("try redis instead")
    chat("Plan the cart").reply("ok").user("go on with postgres")
    chat("Plan the cart").reply("ok")
    chat("Other").reply("ok").user("not shown")
    assert [row.split("  ")[0] for row in rows("list")] == [
        "Plan the cart ↳ try redis instead",
        "Plan the cart ↳ go on with postgres",
        "Plan the cart",
        "Other",
    ]


def test_a_hit_has_two_lines_and_names_the_words_that_it_lacks(chats):
    whole, partial = (row.split("\n") for row in rows("search", "cookie", "middleware"))
    assert (whole[0].split("  ")[0], whole[1].strip()) == (
        "Fix the login loop",
        "The cookie was dropped by the middleware.",
    )
    assert re.fullmatch(r"  Done, with a cookie\. +lacks middleware", partial[1])


def test_a_filter_puts_words_before_scattered_letters_and_knows_the_agent(chat, home, terminal):
    chat("Clean all reports today")
    chat("Count only docs except xml")
    chat("Tidy up", "my-cart")
    Rollout(home).user("Port the parser")
    picker = terminal().start("ccfind pick --style browse cart")
    picker.wait_for_cursor("Tidy up", "Clean all")
    picker.type("\x15codex")
    picker.wait_for_cursor("Port the parser", "filter> codex", "Count only")


def test_a_very_long_list_comes_in_pages_and_hides_no_session(chat, terminal, stubs):
    for number in range(10_000):
        chat(f"task {number}")
    oldest, picker = chat("zebrafish"), terminal()
    ccfind("index")
    picker.start().wait_for_cursor("task 0", "10001 sessions")
    picker.type("/claude Zebra\x0f")
    assert stubs.wait_for_call().argv == ["-r", oldest.id]


def test_a_hit_that_has_none_of_the_words_says_so():
    session = Session("key", "claude", "id", "Slow queries", None, "/shop", None, 0, 0, 1, "path")
    extras = Extras(lambda _: "", lambda _: None, lambda _: "")
    hit = Hit(session, "add an index", missing=["sluggish"], by_meaning=True)
    (text,) = Columns(60, Paint(False), extras).texts([hit])
    assert re.fullmatch("  add an index +only by meaning", text.split("\n")[1])


def test_a_title_gets_most_of_a_row_on_a_wide_screen():
    session = Session("key", "claude", "id", "t" * 200, None, f"/{'p' * 40}", "b" * 40, 0, 0, 1, "path")
    extras = Extras(lambda _: "", lambda _: None, lambda _: "")
    (text,) = Columns(cells_for(200), Paint(False), extras).texts([session])
    assert (len(text), text.index("…") + 1) == (117, 79)


@pytest.mark.parametrize("grapheme", ["🇯🇵", "e\u0301", "👩\u200d💻", "👍🏽", "\u1112\u1161\u11ab"])
def test_text_is_never_cut_inside_a_grapheme(grapheme):
    for cells in range(1, 12):
        assert cut(grapheme * 30, cells).replace(grapheme, "") == "…"
