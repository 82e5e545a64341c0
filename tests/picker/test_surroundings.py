"""Awkward text, the user's own settings, signals, the pager and a home-made pipeline."""

import os
import signal
import tempfile
from pathlib import Path

import pytest

from ccfind.picker.fzf import executable
from running import PROGRAM, ccfind
from terminal import eventually, require

NASTY = "$(touch pwned)`touch pwned`';\"{q})+abort+("
CONTROLS = "\x1b[2J\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\t\r\n\x9b31m\u202e"


@pytest.fixture
def temporary():
    with tempfile.TemporaryDirectory(prefix="a b'", dir="/tmp") as folder:
        yield Path(folder)


def test_whatever_a_session_holds_stays_text(chat, home, terminal, stubs):
    odd = chat(
        f"ask {NASTY}{CONTROLS}end", f"p{NASTY}\x1b[2J\t\n.", branch=f"b{CONTROLS}{NASTY}", id=f"-{NASTY}"
    )
    odd.title(f"T{CONTROLS}{NASTY}").tool(
        f"tool{CONTROLS}", {"command": CONTROLS}, f"{CONTROLS}walrus {NASTY}"
    )
    chat("Plain")
    picker = terminal(300, 30).start()
    picker.wait_for_rows(f"T {NASTY}", "Plain")
    picker.wait_for(f"ask {NASTY}", "▸ tool")
    picker.press("Enter")
    picker.wait_for(f"│ T {NASTY}", f"· b {NASTY}", f"❯ ask {NASTY} end")
    picker.press("Escape")
    picker.wait_for("Plain")
    picker.press("C-g")
    picker.type(f"wlarus {NASTY}")
    picker.wait_for(f"search> wlarus {NASTY}", "searched for 'walrus'", f"walrus {NASTY}", " 1/1")
    assert picker.clipboard() is None
    assert picker.outer.value("#{pane_title}") != "owned"
    assert not list(home.rglob("pwned"))


def test_the_users_fzf_options_and_shell_break_nothing(chats, chat, home, terminal):
    wanted = chat("Windows").reply(r"it's in C:\temp\ now")
    (home / "fzfrc").write_text("--no-such-option")
    picker = terminal(
        SHELL=require("fish"),
        FZF_DEFAULT_OPTS="--tac --print-query --print0 --header-lines=2 --expect=enter --multi --height=3",
        FZF_DEFAULT_OPTS_FILE=home / "fzfrc",
        FZF_DEFAULT_COMMAND="touch pwned",
        FZF_PREVIEW_COLUMNS=3,
        PYTHONSTARTUP="/dev/null",
    ).start()
    picker.wait_for_rows("Fix the login", "Speed up", "Paint roads", "Windows")
    picker.press("C-g")
    picker.type("it's in C:\\temp\\")
    picker.wait_for_rows("Windows")
    picker.press("Enter")
    picker.wait_for_cursor("Copy", "│ Windows")
    picker.press("Enter")
    assert picker.ending() == (0, f"cd '{wanted.cwd}' && claude -r {wanted.id}")


@pytest.mark.parametrize("has_details", [False, True])
@pytest.mark.parametrize("ending", ["C-c", signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_every_way_out_leaves_a_clean_terminal_and_no_files(
    chats, home, terminal, temporary, ending, has_details
):
    picker = terminal(TMPDIR=temporary)
    picker.run("stty -g > before")
    picker.start("sh -c 'echo $$ > pid; exec ccfind --style browse'").wait_for("The cookie was dropped")
    assert len(list(temporary.iterdir())) == 1
    if has_details:
        picker.press("Enter")
        picker.wait_for_cursor("Copy")
    if ending == "C-c":
        picker.press(ending)
    else:
        os.kill(int((home / "pid").read_text()), ending)
    assert picker.ending() == (130, "")
    picker.run("stty -g > after; echo done$?")
    picker.wait_for("done0")
    assert (home / "after").read_text() == (home / "before").read_text()
    assert picker.outer.value("#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{wrap_flag}") == "0 0 1 1"
    assert not list(temporary.iterdir())


def test_closing_the_terminal_leaves_no_files(chats, terminal, temporary):
    picker = terminal(TMPDIR=temporary).start()
    picker.wait_for("The cookie was dropped")
    picker.close()
    eventually(lambda: not list(temporary.iterdir()))


def test_it_needs_neither_ccfind_on_path_nor_a_short_tmpdir(chats, tmp_path, terminal):
    (deep := tmp_path / ("d" * 120)).mkdir()
    terminal(TMPDIR=deep).start(f"PATH=/usr/bin:/bin {PROGRAM}").wait_for("The cookie was dropped")


def test_without_a_terminal_it_says_what_to_use(chats):
    assert "the picker needs a terminal" in ccfind(status=2).err


def test_a_pipeline_with_bare_fzf(chats, terminal):
    picker = terminal(PATH=f"{Path(executable()).parent}:{Path(PROGRAM).parent}:{os.environ['PATH']}")
    pipeline = "ccfind list | fzf --preview 'ccfind show {1}' | ccfind resume-cmd"
    picker.start(pipeline).wait_for("3/3", "The cookie was dropped")
    picker.type("Speed")
    picker.wait_for("1/3", "▸ Bash make")
    picker.press("Enter")
    assert picker.ending() == (0, f"cd '{chats[1].cwd}' && claude -r {chats[1].id}")
    picker.start(pipeline).wait_for("3/3")
    picker.press("Escape")
    assert picker.ending() == (130, "")


def test_show_pages_only_what_does_not_fit(chat, terminal):
    require("less")
    short, long = chat("Short"), chat("Long").reply("line\n" * 50_000 + "the end")
    shell = terminal()
    shell.run(f"ccfind show {short.id}; echo status=$?")
    shell.wait_for("❯ You", "status=0", without="ESC")
    shell.run(f"clear; echo {long.id} | ccfind show; echo status=$?")
    shell.wait_for("asked   Long", "\n:", without="status=0")
    shell.press("C-c")  # is the pager's to ignore

    def scrolls(screen):
        shell.press("d")  # more than once: less drops a key that reaches it together with the signal
        return "asked   Long" not in screen

    shell.wait_until(scrolls)
    shell.wait_for("\n:", without="status=")
    shell.press("q")
    assert "Error" not in shell.wait_for("status=0")


@pytest.mark.parametrize(
    ("pager", "shown"),
    [("sed s/^/paged:/", "paged:"), ("cat | sed s/^/piped:/", "piped:"), ("no-such-pager", ""), ("", "")],
)
def test_show_takes_the_users_pager_or_does_without(chat, terminal, pager, shown):
    session = chat("Short")
    shell = terminal(PAGER=pager)
    shell.run(f"ccfind show {session.id}")
    shell.wait_for(f"\n{shown}❯ You")
