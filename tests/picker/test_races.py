"""What is resumed is the row that the person saw, or would have seen; and nothing is left behind."""

import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from running import ccfind, write_settings
from stores.codex import Rollout
from terminal import eventually

TRIES = int(os.environ.get("CCFIND_TEST_TRIES", "3"))
ERASE = "\b" * 8  # Ctrl-U could be taken by the terminal itself, before fzf reads it


@pytest.fixture
def thirty(chat):
    return [
        chat(f"task {number:02} fruit{chr(97 + number % 26) * (3 + number // 26)}") for number in range(30)
    ]


def resumed(picker, stubs, count):
    """The id of the session that the agent was started on for the `count`th time."""
    eventually(lambda: len(stubs.calls()) >= count, picker.screen)
    picker.wait_for_prompt()
    return stubs.calls()[count - 1].argv[-1]


def test_no_frame_has_the_cursor_on_another_session(thirty, home, terminal):
    picker = terminal(80, 70).start("ccfind --style quick")
    picker.wait_for_cursor("task 00", " 30/30")
    picker.outer("pipe-pane", f"cat > {home}/frames")
    for number in range(1, 1 + min(2 * TRIES, 29)):
        thirty[-number].clock = thirty[0].clock + number * 1000
        thirty[-number].user("one more thing")
        picker.wait_for_rows(*(f"task {n % 30:02}" for n in range(-number, 30 - number)))
    drawn = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\s", "", (home / "frames").read_text(errors="replace"))
    assert set(re.findall(r"▌task(\d\d)", drawn)) == {"00"}


def test_enter_takes_the_row_under_the_cursor_while_another_moves_to_the_top(thirty, terminal, stubs):
    picker = terminal()
    for number in range(TRIES):
        top = ccfind("list", "--json").objects[0]
        picker.start("ccfind resume").wait_for_cursor(top["title"])
        old = thirty[-1 - number % 29]
        old.clock = top["updated_ms"] + 1000
        old.user("one more thing")
        picker.wait_until(lambda screen, top=top: screen.split("\n")[2][2:9] != top["title"][:7])
        picker.press("Enter")
        assert resumed(picker, stubs, number + 1) == top["id"]


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ("fruitzzz\r", 25),
        ("\x07fruitzzz\r", 25),
        (f"\x07task 2{ERASE}'fruitccc\x0e\r", 28),
        ("fruitbbbb\x07\x07\r", 27),
        (f"nothing\r{ERASE}\x0e\x0e\x0e\x10\r", 2),
        ("\x1b[200~fruitzzz\r\x1b[201~", 25),
        (f"fruitzzz\t\t\r{ERASE}\r", 0),
        ("\x1f\x0e\x1f\x0e\r", 2),
    ],
    ids=["search", "names", "move", "switch", "no-match", "pasted", "details", "redraw"],
)
@pytest.mark.parametrize("when", ["with the command", "while it starts", "once it is open"])
def test_keys_in_one_go(thirty, terminal, stubs, home, keys, wanted, when):
    picker = terminal()
    for number in range(TRIES):
        if when == "with the command":
            picker.type(f"ccfind pick --style quick\r{keys}")
        elif when == "while it starts":  # the terminal is then in the mode for reading lines
            os.mkfifo(gate := home / f"gate{number}")
            picker.run(f"cat {gate.name}; ccfind pick --style quick")
            with open(gate, "w"):
                picker.type(keys)
                picker.wait_for("^" if keys[0] < " " else keys[:5])
        else:
            picker.start("ccfind resume").wait_for(" 30/30")
            picker.type(keys)
        assert resumed(picker, stubs, number + 1) == thirty[wanted].id
        picker.run("clear")


@pytest.mark.parametrize("keys", ["zebrafish\r", "\x07zebrafish\r"], ids=["search", "names"])
def test_enter_is_not_lost_among_2000_sessions(chat, terminal, stubs, keys):
    for number in range(2000):
        chat(f"task {number} " + "and so on " * 40)
    wanted, picker = chat("zebrafish"), terminal()
    for number in range(TRIES):
        picker.type(f"clear; ccfind pick --style quick\r{keys}")
        assert resumed(picker, stubs, number + 1) == wanted.id


def test_keys_typed_ahead_go_to_the_view_that_they_were_meant_for(thirty, terminal):
    picker = terminal().start()
    picker.wait_for_cursor("task 00")
    picker.type("jj\r\t\rj\r\r")  # details, Back, down, details, Copy
    assert picker.ending()[1].endswith(thirty[3].id)


def test_a_key_typed_ahead_for_a_session_that_has_gone_takes_no_other(thirty, terminal, stubs):
    picker = terminal().start()
    picker.wait_for_cursor("task 00")
    picker.type("j\r")
    picker.wait_for("│ task 01")
    thirty[1].path.unlink()
    picker.type("q\x0f")  # back, and resume
    picker.wait_until(lambda screen: "is gone" in screen or ("task 02" in screen and "task 01" not in screen))
    assert not stubs.calls()


def processes_in(folder):
    """Those that were started with this TMPDIR, other than the terminal's own."""
    listed = subprocess.run(["ps", "-axeww", "-o", "args"], capture_output=True, text=True).stdout
    return [line[:200] for line in listed.split("\n") if f"TMPDIR={folder}/mine" in line]


@pytest.mark.parametrize("query", ["fruit", "re:(a+)+$"])
@pytest.mark.parametrize("ending", ["C-c", "kill", "kill the job"])
def test_nothing_is_left_behind(thirty, chat, home, terminal, ending, query):
    write_settings("background_index = false")
    chat("Repeat").reply("a" * 60 + " zebra")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (mine := Path(folder, "mine")).mkdir()
        for _ in range(TRIES):
            picker = terminal()
            picker.run(f"sh -c 'echo $$ > pid; exec env TMPDIR={mine} ccfind --style browse'")
            picker.wait_for_cursor("task 00")
            assert len(processes_in(folder)) >= 3
            picker.type(f"\x07{query}" + "\x03" * (ending == "C-c"))
            if ending != "C-c":
                picker.wait_for(f"search> {query}")
                pid = int((home / "pid").read_text())
                os.kill(pid if ending == "kill" else -pid, signal.SIGKILL)
            eventually(lambda: not processes_in(folder), lambda: processes_in(folder))
            assert not list(mine.iterdir())
            picker.close()


def test_an_open_picker_obeys_new_settings(chats, home, terminal):
    rollout = Rollout(home).user("Port the parser")
    picker = terminal().start()
    picker.wait_for("Port the parser")
    ccfind("config", "--disable", "codex")
    picker.wait_for("Paint roads", without="Port the parser")
    rollout.user("and the walrus")
    chats[1].user("and the narwhal")
    picker.type("\x07narwhal")
    picker.wait_for_rows("Speed up")
    assert not [
        path for path in (home / ".cache").rglob("*") if path.is_file() and b"Port the" in path.read_bytes()
    ]
    write_settings("quick = maybe")
    picker.wait_for("config.toml, line 1")
    write_settings("")
    picker.type("\x15walrus")
    picker.wait_for_rows("Port the parser")
