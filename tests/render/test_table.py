"""Rows on a real terminal."""

import pytest
from wcwidth import wcswidth

from running import ccfind
from stores import START_MS
from stores.claude import Chat
from terminal import Terminal

LEAD = "Some words that lead up to the place, which is a long way in, where the"


@pytest.fixture(autouse=True)
def chats(home):
    titles = [
        "Short",
        "连接池为什么会耗尽 " * 12,
        "A family 👨‍👩‍👧 and \x1b[31ma title that goes on " + "and on " * 30,
    ]
    for number, (title, project) in enumerate(zip(titles, ["a", "商店", "long-name-" * 6], strict=True)):
        chat = Chat(home, f"5e55-{number}", f"/src/{project}", f"topic-{number}", START_MS + number * 10**5)
        chat.user(title).reply(f"{LEAD} quokka is. " + "More. " * 50)


def lines_of(command, columns):
    with Terminal(columns, 30) as terminal:
        terminal.run(f"clear; ccfind {command}; echo status=$?")
        terminal.wait_for("status=0")
        screen = terminal.screen(joined=True).partition("status=0")[0]
        assert screen.count("\n") == terminal.screen().partition("status=0")[0].count("\n"), "a row wrapped"
    return [line.rstrip() for line in screen.splitlines()]


def places_of(word, lines):
    return [wcswidth(line[: line.index(word)]) for line in lines if word in line]


@pytest.mark.parametrize("columns", [60, 80, 200])
@pytest.mark.parametrize("command", ["list", "grep quokka", "search quokka"])
def test_columns_line_up_within_the_width(command, columns):
    lines = lines_of(command, columns)
    first, *others = places_of("claude", lines)
    assert others == [first, first]
    assert len(places_of("Short", lines)) == 1
    assert len(places_of("quokka", lines)) == 3 * (command != "list")
    assert len(places_of("topic-", lines)) == 3 * (columns == 200)
    assert len(lines) == (6 if command != "list" and columns < 200 else 3)


def test_messages_line_up():
    prompt, reply = lines_of("messages 5e55-0", 80)
    assert prompt.index("Short") == reply.index("Some words")
    assert reply.endswith("…")


def test_a_command_is_cut_so_that_the_word_shows(home):
    chat = Chat(home).user("go").tool("Bash", {"command": f"{'cd a && ' * 20}docker ps"}, "")
    chat.tool("Bash", {"command": f"sudo docker run {'--env A=b ' * 20}"}, "")
    early, late = lines_of("commands docker", 80)
    assert "  sudo docker run --env" in early and late.endswith("docker ps  -")


def test_a_hit_names_the_words_that_it_lacks(home):
    Chat(home).user("A wombat and a quokka")
    for columns in (80, 200):
        lines = lines_of("search wombat quokka", columns)
        assert (len(places_of("[lacks wombat]", lines)), len(places_of("quokka", lines)) > 3) == (3, True)
    assert "lacks" not in ccfind("search", "wombat", "quokka").out


def test_a_path_is_never_cut():
    with Terminal(40) as terminal:
        terminal.run("ccfind list --last 1 --fields title,path")
        terminal.wait_for(ccfind("list", "--last", 1, "--fields", "path").out.strip(), joined=True)


def test_watch_lines_up_rows_that_come_apart(home):
    with Terminal(120) as terminal:
        terminal.run("ccfind watch --last 1")
        terminal.wait_for("A family")
        Chat(home, cwd="/b").user("Later")
        first, second = places_of("claude", terminal.wait_for("Later").splitlines())
        assert first == second


def test_a_pipe_gets_tabs_and_whole_text(home):
    with Terminal(40) as terminal:
        terminal.run("ccfind grep quokka > ~/rows; echo status=$?")
        terminal.wait_for("status=0")
    assert (home / "rows").read_text() == ccfind("grep", "quokka").out
    assert [len(row) for row in ccfind("grep", "quokka").rows] == [7, 7, 7]
