"""`commands --pick`."""

import pytest

LONG = "docker compose up \\\n  --build $(touch pwned)"


@pytest.fixture
def ran(chat):
    chat("Deploy").tool("Bash", {"command": "make test"}, "3 passed")
    chat("Start it").tool("Bash", {"command": LONG}, "web is up").reply("It runs.")


def test_typing_narrows_and_enter_prints_the_exact_command(ran, home, terminal):
    picker = terminal().start("ccfind commands --pick")
    picker.wait_for_cursor("make test", "docker compose up \\ ↵", "3 passed")
    picker.type("compose\r")
    assert picker.ending() == (0, LONG)
    assert not list(home.rglob("pwned"))


def test_a_row_is_cut_so_that_the_word_shows(chat, terminal):
    chat("Test").tool("Bash", {"command": f"{'cd a && ' * 90}Pytest -x"}, "")
    terminal().start("ccfind commands --pick pytest").wait_for("&& Pytest -x  ", "▌ …")


def test_copying_and_reading(ran, terminal):
    picker = terminal().start("ccfind commands --pick docker")
    picker.wait_for("commands> docker", " 1/1")
    picker.press("C-y")
    picker.wait_for("copy the command")
    assert picker.clipboard() == LONG
    picker.press("C-r")
    picker.wait_for("find>", "Start it", "web is up")
    picker.press("Escape")
    picker.wait_for("commands> docker")
    picker.press("Escape")
    assert picker.ending() == (130, "")
