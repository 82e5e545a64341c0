"""Ctrl-G."""

import re
import sys

import pytest

from ccfind.system.private import folder_lock
from running import ccfind, index_folder, write_settings
from terminal import eventually


def searching(picker, query):
    picker.wait_for(" ago")
    picker.press("C-g")
    picker.type(query)
    return picker


def test_ctrl_g_takes_the_query_to_the_content_and_back(chats, terminal):
    picker = terminal().start("ccfind pick --style browse econnreset")
    picker.wait_for("filter> econnreset", "No sessions match.")
    picker.press("C-g")
    picker.wait_for_rows("Speed up")
    picker.wait_for("search> econnreset", "▌   ECONNRESET", "│ ECONNRESET", without="No sessions match.")
    picker.press("C-g")
    picker.wait_for("filter> econnreset", " 0/3")


@pytest.mark.parametrize(
    "command", ["pick --style quick dropped cookie", "dropped cookie", "--since 1w dropped cookie"]
)
def test_words_on_the_command_line_open_a_search(chats, terminal, command):
    picker = terminal().start(f"ccfind {command}")
    picker.wait_for_cursor("Fix the login", "search> dropped cookie")
    picker.press("C-g")
    picker.wait_for("filter> dropped cookie", " 0/3")


def test_enter_in_one_burst_with_a_search_opens_the_details_of_its_match(chats, terminal):
    picker = terminal().start()
    picker.wait_for("Paint roads")
    picker.type("\x07zebra\r")
    picker.wait_for_cursor("Copy", "│ Paint roads")


def test_the_first_letter_of_a_word_already_narrows_the_search(chats, terminal, stubs):
    picker = terminal().start("ccfind resume")
    picker.wait_for("Paint roads")
    picker.type("cookie z\r")
    assert stubs.wait_for_call().argv == ["-r", chats[2].id]


def test_escape_leaves_the_search_for_the_whole_list(chats, terminal):
    picker = searching(terminal().start(), "cookie")
    picker.wait_for("search> cookie", " 2/2")
    picker.press("Escape")
    picker.wait_for_rows("Fix the login", "Speed up", "Paint roads")
    picker.press("j", "/")
    picker.type("zebra")
    picker.wait_for("filter> zebra", " 1/3")


def test_corrections_filters_and_regexes(chats, terminal):
    picker = searching(terminal().start(), "middelware")
    picker.wait_for("no session has 'middelware'; searched for 'middleware' instead", " 1/1")
    for query, titles in [
        ("dir:infra", ["Speed up"]),
        ('"with a cookie"', ["Paint roads"]),
        ("cookie agent:codex", []),
        ("re:ECONN[A-Z]+T", ["Speed up"]),
        ("re:((", []),
        ("cookie since:90min", ["Fix the login"]),
    ]:
        picker.press("C-u")
        picker.type(query)
        picker.wait_for(f"search> {query}", without="searched for")
        picker.wait_for_rows(*titles)


@pytest.mark.parametrize("query", ["needle", "re:need.e"])
def test_no_hit_is_cut_off(chat, terminal, query):
    for number in range(70):
        chat(f"task {number}").reply("a needle" if number else "only hay")
    searching(terminal().start(), query).wait_for(f"search> {query}", " 69/69")


@pytest.mark.parametrize("columns", [80, 200])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_the_preview_opens_at_the_best_hit_and_highlights_it(chat, terminal, columns, is_indexed):
    long = chat("Look at the logs")
    for _ in range(80):
        long.reply("nothing yet").user("go on")
    log = "a socket opened\n" * 40 + "then: socket hang up\n" + "more\n" * 40
    long.reply("Perhaps a socket.").tool("Bash", {"command": "cat log"}, log)
    if is_indexed:
        ccfind("index")
    picker = searching(terminal(columns).start(), "socket hang")
    picker.wait_for("search> socket hang", "then: socket hang up")
    picker.wait_until(lambda screen: re.search(r"\x1b\[43msocket hang", screen), colour=True)


def test_a_snippet_keeps_its_match_in_sight_in_a_narrow_row(chat, terminal):
    chat("Translate").reply("とても長い前置きがここにずっと続いていて 👩‍💻 最後に 検索語 が来る" + "。" * 50)
    picker = searching(terminal(60).start(), "検索語")
    picker.wait_until(lambda screen: re.search("▌ Translate .* ago\n▌ .*検索語", screen))


def test_a_regex_that_never_ends_gives_way_to_the_next_key(chat, terminal):
    stuck = chat("Repeat").reply("a" * 60 + " zebra")
    chat("Other")
    picker = searching(terminal().start(), "re:(a+)+$")
    picker.wait_for("search> re:(a+)+$")
    picker.press("C-u")
    picker.type("zebra")
    picker.wait_for("search> zebra", " 1/1")
    picker.press("C-y")
    assert picker.ending()[1].endswith(stuck.id)


def test_what_is_not_indexed_follows_the_first_answer(chat, terminal):
    write_settings("background_index = false")
    chat("walrus facts")
    chat("Large").reply("filler " * 1_000_000 + "a walrus")
    picker = searching(terminal().start(), "walrus")
    picker.wait_for_cursor("walrus facts", "search> walrus", " 2/2", without="Still indexing")


def test_with_no_builder_an_idle_picker_finishes_the_index(chat, home, terminal):
    write_settings("background_index = false")
    chat("Large").reply("filler " * 1_000_000 + "a walrus")
    with folder_lock(str(index_folder()), wait=True):
        picker = terminal().start()
        picker.wait_for("Large", "Still indexing")
    picker.wait_for_cursor("Large", without="Still indexing")
    assert ccfind("search", "--no-wait", "walrus").titles == ["Large"]


def test_it_says_so_for_as_long_as_indexing_is_under_way(chat, home, terminal):
    chat("walrus facts")
    ccfind("index")
    chat("Large").reply("filler " * 1_000_000 + "a walrus")
    with folder_lock(str(index_folder()), wait=True):
        picker = terminal().start()
        picker.wait_for("Large", "results are incomplete")
        picker.type("\x07walrus")
        picker.wait_for("search> walrus", "results are incomplete", " 1/1")
    picker.wait_for_cursor("walrus facts", " 2/2", without="incomplete")


def test_names_are_found_before_anything_is_indexed(chat, home, terminal):
    chat("walrus facts").reply("filler " * 1_000_000)
    chat("Other").reply("a walrus")
    with folder_lock(str(index_folder()), wait=True):
        picker = terminal().start("ccfind pick --style quick")
        picker.type("walrus")
        picker.wait_for_cursor("walrus facts", "search> walrus", "results are incomplete", " 1/1")
    picker.wait_for_cursor("walrus facts", " 2/2", without="incomplete")


def test_the_first_hits_keep_their_places_when_more_come(chat, terminal):
    for number in range(400):
        chat(f"task {number}").reply(
            "hay " * (number % 97) + "needle " * (1 + number % 5) + "thread " * (number % 7)
        )
    first = ccfind("search", "needle thread", "--last", 24).titles
    picker = terminal(80, 60).start("ccfind needle thread")
    shown = [row[2:].split("  ")[0] for row in picker.rows(picker.wait_for(" 200/200"))]
    assert len(shown) > 10 and shown == first[: len(shown)]


def test_more_hits_come_as_the_cursor_nears_the_end(chat, terminal):
    for number in range(220):
        chat(f"needle {number}")
    ccfind("index")
    picker = terminal().start("ccfind needle")
    picker.wait_for(" 200/200")
    picker.press(*["Down"] * 170)
    picker.wait_for(" 220/220")


def test_in_a_large_history_rough_rows_come_first_and_the_pause_completes_them(chat, home, terminal):
    chat("the walrus spoke")
    chat("Printed").tool("Bash", {}, "walrus")
    ccfind("index")
    (home / "large.py").write_text(
        "from ccfind.__main__ import main\n"
        "from ccfind.cli import handover, picking\n"
        "handover.LARGE_HISTORY, run = 0, picking.InProcessRunner.run\n"
        "def logged(runner, argv, *more):\n"
        f"    print(*argv, file=open({str(home / 'asked')!r}, 'a'))\n"
        "    return run(runner, argv, *more)\n"
        "picking.InProcessRunner.run = logged\n"
        "main()\n"
    )
    picker = terminal().start(f"{sys.executable} {home / 'large.py'}")
    picker.wait_for("the walrus spoke", "Printed")
    picker.type("walrus")
    picker.wait_for_cursor("the walrus spoke", "search> walrus", " 2/2", "  walrus")
    eventually(lambda: len(searches_for(home, "walrus")) > 1)
    rough, whole, *_ = searches_for(home, "walrus")
    assert ("--rough" in rough, "--rough" in whole) == (True, False)
    picker.wait_for("search> walrus", " 2/2")


def searches_for(home, word):
    asked = [line.split() for line in (home / "asked").read_text().splitlines()]
    return [argv for argv in asked if argv[0] == "search" and argv[-1] == word]
