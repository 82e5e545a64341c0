"""-s, -g and -q."""

import re

import pytest

from running import ccfind
from stores import START_MS
from stores.claude import Chat
from terminal import Terminal


@pytest.fixture
def commands(home):
    """Of twelve sessions, the newest first."""
    chats = [Chat(home, cwd=home, start_ms=START_MS - number * 60_000) for number in range(12)]
    for number, chat in enumerate(chats):
        chat.user(f"task {number:02} {'apple' if number in (2, 5, 7) else 'pear'}").reply(
            f"code E{number:02}!"
        )
    return [f"cd '{home}' && claude -r {chat.id}" for chat in chats]


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        (["-s", "apple 05"], 5),
        (["-s", "apple", "05"], 5),
        (["-g", "E07!"], 7),
        (["-g", "code", "E07"], 7),
        (["-q"], 0),
        (["--quick", "-s", "apple"], 2),
        (["-q", "-g", "e1"], 10),
        (["-q", "--until", "2026-03-01T09:56:30"], 4),
    ],
)
def test_one_match_or_the_top_one_is_printed(commands, arguments, number):
    done = ccfind(*arguments)
    assert (done.out, done.err) == (f"{commands[number]}\n", "")


def test_with_no_terminal_the_top_of_several_is_printed(commands):
    done = ccfind("-s", "apple")
    assert done.out == f"{commands[2]}\n"
    assert "3 sessions match" in done.err


def test_a_near_match_is_announced(commands):
    done = ccfind("-q", "-s", "aple")
    assert (done.out, "fuzzy" in done.err) == (f"{commands[2]}\n", True)


@pytest.mark.parametrize("arguments", [["-s", "xyzzy"], ["-g", "E.7"], ["-q", "--agent", "codex"]])
def test_no_match(commands, arguments):
    done = ccfind(*arguments, status=1)
    assert (done.out, "no sessions found" in done.err) == ("", True)


def test_only_one_way_of_finding(commands):
    assert "not both" in ccfind("-s", "a", "-g", "b", status=2).err


def numbered(screen):
    return [(int(place), int(task)) for place, task in re.findall(r"(?m)^[▌ ] +(\d+) task (\d+)", screen)]


@pytest.mark.parametrize(("keys", "number"), [(["3"], 7), (["j", "Enter"], 5), (["9", "Up", "Enter"], 7)])
def test_a_few_matches_make_a_slim_menu(commands, keys, number):
    with Terminal(120) as terminal:
        terminal.run('echo "[$(ccfind -s apple)]"')
        screen = terminal.wait_for("3 sessions match", "esc cancels", "ready> echo")
        assert numbered(screen) == [(1, 2), (2, 5), (3, 7)]
        terminal.press(*keys)
        terminal.wait_for(f"[{commands[number]}]", without="sessions match", joined=True)
        assert terminal.clipboard() == commands[number]


def test_many_matches_show_ten_and_count_the_rest(commands):
    with Terminal() as terminal:
        terminal.run("ccfind -g code")
        screen = terminal.wait_for("12 sessions match", "2 more not shown", "code E09!")
        assert numbered(screen) == [(number + 1, number) for number in range(10)]
        terminal.press("0")
        terminal.wait_for(commands[9], joined=True)


def test_a_cancelled_menu_prints_nothing(commands):
    with Terminal() as terminal:
        terminal.run('echo "[$(ccfind -s apple; echo $?)]"')
        terminal.wait_for("esc cancels")
        terminal.press("Escape")
        terminal.wait_for("[130]", without="task")


def test_quick_uses_neither_menu_nor_clipboard_on_a_terminal(commands):
    with Terminal() as terminal:
        terminal.run("ccfind -q -s apple; echo status=$?")
        terminal.wait_for(commands[2], "status=0", joined=True)
        assert terminal.clipboard() is None
