"""Narrowing, forking, selecting, the list of keys, and the user's own options."""

import json
import re

import pytest

from running import ccfind, write_settings
from stores.codex import Rollout

TITLES = ("Fix the login loop", "Speed up the build", "Paint roads")


def test_only_this_repository(chats, home, terminal):
    (home / "shop" / ".git").mkdir()
    picker = terminal().start("cd shop; ccfind --style browse")
    picker.wait_for_rows(*TITLES)
    picker.press("C-t")
    picker.wait_for_rows(TITLES[0], TITLES[2])
    picker.wait_for("Only: this repository")
    picker.type("\x07make")
    picker.wait_for_rows(TITLES[2])
    picker.press("C-t")
    picker.wait_for("search> make", " 2/2", without="Only")


def test_the_same_key_lifts_here(chats, home, terminal):
    (home / "shop" / ".git").mkdir()
    picker = terminal().start("cd shop; ccfind --here")
    picker.wait_for_rows(TITLES[0], TITLES[2])
    picker.wait_for("Only: this repository")
    picker.press("C-t")
    picker.wait_for_rows(*TITLES)


def test_each_agent_in_turn(chats, home, terminal):
    Rollout(home).user("Port the parser")
    picker = terminal().start("ccfind --agent codex,claude")
    picker.wait_for("Port the parser")
    for key, titles in [("C-a", TITLES), ("M-a", ["Port the parser"]), ("C-a", [*TITLES, "Port the parser"])]:
        picker.press(key)
        picker.wait_for_rows(*titles)


def test_forking(chats, terminal, stubs):
    picker = terminal().start()
    picker.wait_for_rows(*TITLES)
    picker.press("j", "C-f")
    assert stubs.wait_for_call().argv == ["-r", chats[1].id, "--fork-session"]


def test_a_selection_outlasts_queries_and_refreshes_and_is_printed(chats, chat, terminal):
    rows = ccfind("list").out.split("\n")
    picker = terminal().start("ccfind --style quick | cut -f 1,4 | tr '\\t' :")
    picker.wait_for_rows(*TITLES)
    picker.type("zebra\x00\x15\x00\x00\x10\x00")
    picker.wait_for("2 selected", "┃Fix the login", "┃Paint roads", without="┃Speed")
    chat("Newest", hours=0)
    picker.wait_for("Newest", "┃Fix the login", "┃Paint roads")
    picker.press("Enter")
    assert picker.ending() == (0, "\n".join(f"{rows[n].split()[0]}:{TITLES[n]}" for n in (2, 0)))


def test_a_selection_is_never_given_to_a_shell_function_to_run(chats, terminal):
    picker = terminal().start("ccfind resume --print")
    picker.wait_for_rows(*TITLES)
    picker.press("BTab", "Enter")
    assert picker.ending() == (0, "")
    picker.wait_for(TITLES[0])


@pytest.mark.parametrize("key", ["?", "F1"])
@pytest.mark.parametrize("style", ["browse", "quick"])
def test_the_keys_are_listed(chats, terminal, style, key):
    picker = terminal(80, 36).start(f"ccfind --style {style}")
    picker.wait_for_rows(*TITLES)
    picker.press("Down", key)
    picker.wait_for(*(f"Ctrl-{letter}" for letter in "GRYOFTA/C"), "select or unselect", without=TITLES[0])
    picker.wait_for("Alt-O, Alt-Z", "Alt-N, Alt-T, Alt-P", "Alt-H, Alt-U")
    picker.wait_for("Alt-A", "Alt-C", "[running]", "[gone]", "[expires 3d]", "[kept]")
    picker.press("Escape")
    picker.wait_for_cursor(TITLES[1], "▸ Bash make")


@pytest.mark.parametrize(("command", "prompt"), [("ccfind", "search> "), ("ccfind read {}", "find> ")])
def test_line_editing_keys_edit_a_query(chats, terminal, stubs, command, prompt):
    picker = terminal().start(command.format(chats[0].id))
    picker.wait_for(prompt.strip(), TITLES[0])
    picker.type("old\x15bd\x01a\x06c\x05f\x02e\x05 extra\x17end")
    picker.wait_for(f"{prompt}abcdef end", without="Only")
    assert not stubs.calls()


def test_an_empty_search_names_the_filter_that_emptied_it(chats, terminal):
    picker = terminal(120).start("ccfind cookie branch:nowhere")
    picker.wait_for("the filters leave none of 3; try without --branch (or branch:)")


def test_a_question_mark_after_other_text_is_text(chats, terminal):
    picker = terminal().start("ccfind --style quick")
    picker.wait_for_rows(*TITLES)
    picker.type("zebra? jk/q")
    picker.wait_for("search> zebra? jk/q")


def set_options(*options):
    write_settings(f"fzf_options = {json.dumps(options)}")


def test_the_users_colours_layout_and_bindings(chats, home, terminal):
    set_options(
        "--color=pointer:201 --layout default --border",
        "--preview-window up,30%,<1(up)",
        "--bind=f2:execute-silent(echo {1} reload+accept > chosen)+up,f3:trigger(ctrl-y)",
    )
    picker = terminal().start()
    screen = picker.wait_for(*TITLES, "╭", f"▌ {TITLES[0]}")
    assert screen.index(TITLES[2]) < screen.index(f"▌ {TITLES[0]}")
    picker.wait_until(lambda screen: len(re.findall(r"(?m)h ago +│$", screen)) == 3)
    picker.wait_for("38;5;201m", colour=True)
    picker.press("F2", "k", "F3")
    assert picker.ending()[1].endswith(chats[2].id)
    assert (home / "chosen").read_text() == f"{ccfind('list').rows[0][0]} reload+accept\n"


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--tac", "--tac would break"),
        ("--border --print-query", "--print-query would break"),
        ("--bind ctrl-x:down+accept", "accept would break"),
        ("--bind=f2:reload(ls)", "reload would break"),
        ("--bind=f2:up,change:top", "the event change"),
        ("--bind=f2:fly", "unknown action: fly"),
        ("--color=sparkly", "sparkly"),
        ("--height ~50%", "leave out the ~"),
        ("--ghost 'open", "No closing quotation"),
    ],
)
def test_an_option_that_would_break_it_is_named(chats, terminal, option, complaint):
    set_options(option)
    picker = terminal().start()
    assert picker.ending() == (2, "")
    picker.wait_for("config.toml", "fzf_options", complaint, joined=True)
