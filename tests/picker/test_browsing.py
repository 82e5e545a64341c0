"""The list, the filter, the detail view and the quick style."""

import json
import os
import re
import time

import pytest
from wcwidth import wcswidth

import stores
from running import write_settings
from stores.codex import Rollout

TITLES = ("Fix the login loop", "Speed up the build", "Paint roads")


def command_of(chat):
    return f"cd '{chat.cwd}' && claude -r {chat.id}"


def test_rows_are_newest_first_and_the_preview_follows_the_cursor(chats, terminal):
    picker = terminal().start()
    rows = picker.wait_for_rows(*TITLES)
    assert rows[1] == "  Speed up the build".ljust(58) + "infra claude   2h ago"
    picker.wait_for("The cookie was dropped", "j/k move · / filter", "q quit")
    for key, title, previewed in [("j", 1, "▸ Bash make"), ("Down", 2, "zebra"), ("k", 1, "perf/quokka")]:
        picker.press(key)
        picker.wait_for_cursor(TITLES[title], previewed)
    picker.press("Up")
    picker.wait_for_cursor(TITLES[0])


@pytest.mark.parametrize("columns", [70, 140, 160, 162])
def test_the_key_hints_are_not_cut(chats, terminal, columns):
    terminal(columns).start().wait_for("/ filter · ^G search · enter details · ^Y copy · ^O resume · q quit")


@pytest.mark.parametrize("key", ["q", "Escape", "C-c"])
def test_quitting_prints_nothing(chats, terminal, key):
    picker = terminal().start()
    picker.wait_for_rows(*TITLES)
    picker.press(key)
    assert picker.ending() == (130, "")


def test_each_agent_has_its_colour_and_the_rest_is_dim(chats, home, terminal):
    Rollout(home).user("Port the parser").reply("Ported.")
    picker = terminal().start()
    screen = picker.wait_for(*TITLES, "Port the parser", "codex", colour=True)
    colours = {
        agent: colour for colour, agent in re.findall(r"38;5;(\d+)m(?:\x1b\[\d+m)*(claude|codex)", screen)
    }
    assert len(set(colours.values())) == 2
    assert re.search(r"\x1b\[2m *infra", screen)


def test_no_color_is_honoured(chats, terminal):
    picker = terminal(NO_COLOR=1).start()
    picker.wait_for(TITLES[2], "cookie")
    assert not re.search(r"\x1b\[(\d+;)*(3[0-8]|4[0-8])[;m]", picker.screen(colour=True))


def test_rows_fill_the_width_whatever_their_script_and_after_each_resize(chat, terminal):
    titles = ["long words " * 30, "日本語の題名" * 30, "🎉 👩‍💻 ❤️ 👍🏽 🇯🇵 " * 20, "cafe\u0301 " * 60, "short"]
    for title in titles:
        chat(title, "店舗", branch="hiddenbranch")
    picker = terminal().start()

    def expect(cells):
        def holds(screen):
            rows = picker.rows(screen)
            return list(map(wcswidth, rows)) == [cells] * 5 and sum("…" in row for row in rows) == 4

        screen = picker.wait_until(holds)
        assert not re.search(r"(?m) ago +[^ │\n]", screen.replace(" │", "│"))

    expect(79)
    picker.press("j")
    for columns, cells in [(200, 119), (139, 138), (140, 83), (141, 84), (142, 85), (50, 49), (200, 119)]:
        picker.resize(columns)
        expect(cells)
    picker.press("C-_")  # what a terminal sends for Ctrl-/
    expect(199)
    picker.wait_for_cursor("日本語")


def test_the_filter_matches_title_first_prompt_project_and_branch(chats, terminal):
    picker = terminal().start()
    picker.wait_for_rows(*TITLES)
    picker.press("/")
    for typed, title in [("lgnloop", 0), ("zebra", 2), ("infra", 1), ("quokka", 1), ("roads", 2)]:
        picker.press("C-u")
        picker.type(typed)
        picker.wait_for(f"filter> {typed}", " 1/3")
        picker.wait_for_rows(TITLES[title])
    picker.press("Escape")
    picker.wait_for_rows(*TITLES)
    picker.wait_for("j/k move", without="filter>")
    picker.press("j")
    picker.wait_for_cursor(TITLES[1])


def test_the_closest_match_comes_first_and_a_query_starts_the_filter(chat, terminal):
    chat("just kick the quilt")
    chat("unrelated")
    chat("the jkq/x bug")
    picker = terminal().start("ccfind pick --style browse j")
    picker.wait_for("filter> j", "just kick")
    picker.type("kq")
    picker.wait_for_rows("the jkq/x bug", "just kick")
    picker.type("/")
    picker.wait_for_rows("the jkq/x bug")


def test_with_no_match_there_is_a_message_and_nothing_to_choose(chats, terminal, stubs):
    picker = terminal().start("ccfind pick --style browse xyzzy")
    picker.wait_for("No sessions match.")
    picker.press("Enter", "C-y", "C-o", "Escape")
    picker.wait_for(*TITLES, without="No sessions match.")
    picker.press("q")
    assert (picker.ending(), stubs.calls()) == ((130, ""), [])


def test_details_show_the_last_20_prompts_and_back_finds_the_list_as_it_was(chats, terminal):
    for number in range(25):
        chats[2].user(f"step {number:02}").reply("never shown")
    picker = terminal(80, 40).start("ccfind pick --style browse the")
    picker.wait_for(" 3/3")
    picker.type(" 'zebra")
    picker.wait_for_rows("Paint roads")
    picker.press("Enter")
    screen = picker.wait_for(
        "╭", "╯", "step 24", "▌ Copy to clipboard & Exit", "  Back", without="never shown"
    )
    assert re.findall(r"step (\d+)", screen) == [f"{number:02}" for number in range(5, 25)]
    picker.press("Tab")
    picker.wait_for_cursor("Back")
    picker.press("Enter")
    picker.wait_for_cursor("Paint roads", "filter> the 'zebra", without="╭")
    picker.resize(80, 16)
    picker.press("Enter")
    picker.wait_for("│ Paint roads", "step 24", "Back")
    picker.press("Tab", "Tab", "Enter")
    assert picker.ending() == (0, command_of(chats[2]))
    assert picker.clipboard() == command_of(chats[2])


@pytest.mark.parametrize("has_details", [False, True])
@pytest.mark.parametrize("key", ["C-y", "C-o", "C-c"])
def test_keys_that_act_at_once(chats, terminal, stubs, key, has_details):
    picker = terminal().start()
    picker.wait_for_rows(*TITLES)
    picker.press("j")
    if has_details:
        picker.press("Enter")
        picker.wait_for_cursor("Copy")
    picker.press(key)
    endings = {"C-y": (0, command_of(chats[1])), "C-o": (0, "claude stub ran"), "C-c": (130, "")}
    assert picker.ending() == endings[key]
    started = [(call.argv, call.cwd, call.stdin_is_tty) for call in stubs.calls()]
    assert started == [(["-r", chats[1].id], chats[1].cwd, True)] * (key == "C-o")
    added = {name for call in stubs.calls() for name in call.environment} - os.environ.keys()
    assert not [name for name in added if name.startswith(("FZF", "CCFIND_"))]


@pytest.mark.parametrize("command", ["ccfind --style quick", "ccfind", "ccfind resume"])
def test_the_quick_style_searches_from_the_first_key_and_enter_resumes(chats, terminal, stubs, command):
    picker = terminal()
    picker.run(command)
    picker.wait_for_rows(*TITLES)
    picker.type("econn")
    picker.wait_for_rows(TITLES[1])
    picker.press("Tab")
    picker.wait_for_cursor("Copy")
    picker.press("Escape")
    picker.wait_for_cursor(TITLES[1], "search> econn")
    picker.press("Enter")
    assert stubs.wait_for_call().argv == ["-r", chats[1].id]


@pytest.mark.parametrize(
    ("command", "key", "more"),
    [("ccfind", "Enter", ""), ("ccfind pick", "C-o", ""), ("ccfind", "M-c", " --fork-session")],
)
def test_a_substitution_gets_the_command_and_starts_nothing(chats, terminal, stubs, command, key, more):
    picker = terminal().start(command)
    picker.wait_for_rows(*TITLES)
    picker.type("econn")
    picker.press(key)
    assert (picker.ending(), stubs.calls()) == ((0, command_of(chats[1]) + more), [])


def test_a_setting_brings_back_the_browse_style(chats, terminal):
    write_settings("quick = false")
    terminal().start("ccfind").wait_for(*TITLES, "j/k move", without="search>")


def test_filters_on_the_command_line_narrow_the_list(chats, terminal):
    picker = terminal().start("ccfind --style browse --branch main --last 1")
    picker.wait_for_rows(TITLES[0])
    picker.press("q")
    picker.ending()
    picker.start("ccfind --branch none").wait_for("no sessions found")
    assert picker.ending() == (1, "")


def test_rows_are_marked_when_running_gone_or_about_to_expire(chats, chat, home, terminal):
    (notes := home / ".claude" / "sessions").mkdir()
    (notes / f"{os.getpid()}.json").write_text(json.dumps({"pid": os.getpid(), "sessionId": chats[0].id}))
    os.rmdir(chats[1].cwd)
    old = chat("Old work", hours=26.5 * 24)
    os.utime(old.path, (time.time() - 26.5 * 86_400,) * 2)
    picker = terminal().start()
    rows = picker.wait_for_rows(*TITLES, "Old work")
    assert [re.findall(r"\[(.*)\]", row) for row in rows] == [["running"], ["gone"], [], ["expires 3d"]]
    picker.wait_for(f"Running now, as process {os.getpid()}.")
    picker.press("C-g")
    picker.type("old")
    assert "[expires 3d]" in picker.wait_for_rows("Old work")[0]


def test_the_preview_scrolls(chat, terminal):
    chat("Count").reply("\n".join(f"line {number}." for number in range(20)))
    picker = terminal().start()
    picker.wait_for("line 0.", without="line 6.")
    picker.press("C-d")
    picker.wait_for("line 6.")
    picker.press("C-u")
    picker.wait_for("Claude Code ·", without="line 6.")


@pytest.mark.needs("hosts")
def test_a_long_notice_is_wrapped_and_many_leave_room_for_the_rows(chats, terminal):
    write_settings("[hosts.a]\n")
    picker = terminal(CCFIND_SSH="echo Permission denied >&2; exit 255; :").start(
        "ccfind --style browse --host all"
    )
    picker.wait_for(*TITLES, "a: it wants a password", "`ssh-add` your\n  key")
    write_settings("".join(f"[hosts.{name}]\n" for name in "abcdef"))
    picker.wait_for(*TITLES, *(f"{name}: it wants a password" for name in "abcdef"))
    write_settings("[hosts.a]\n")
    picker.resize(80, 10)
    picker.wait_for_cursor(TITLES[0], "a: it wants a password", without=["b: it", "\n  key"])


def test_a_question_before_resuming_is_wrapped(chat, terminal):
    os.rmdir(chat("Old work", "deep-" * 20 + "end").cwd)
    terminal().start("ccfind resume -q").wait_for("-end is gone.", "Resume in:", "esc cancels")


def test_one_line_tells_of_an_editor_that_was_never_asked_about(chats, home, terminal):
    stores.build("vscode", home)
    picker = terminal().start()
    picker.wait_for_rows(*TITLES)
    picker.wait_for("Not searched until you run `ccfind config`: vscode")
    write_settings("[agents.vscode]\nenabled = false\n")
    picker = terminal().start()
    assert "ccfind config" not in picker.wait_for(*TITLES, "cookie")
