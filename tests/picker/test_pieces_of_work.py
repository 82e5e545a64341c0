"""The keys for labels, threads and automated sessions, and piped rows."""

import json
import re

import pytest

from running import ccfind
from stores.claude import Chat

TITLES = ("Fix the login loop", "Speed up the build", "Paint roads")


@pytest.mark.needs("labels")
def test_naming(chats, terminal):
    picker = terminal().start("ccfind")
    picker.wait_for_rows(*TITLES)
    picker.press("Down", "M-n")
    picker.wait_for("name>")
    picker.type("Quick (jk) builds?")
    picker.press("Enter")
    picker.wait_for_rows(TITLES[0], "Quick (jk) builds?", TITLES[2])
    picker.wait_for_cursor("Quick (jk) builds?", "search>")


@pytest.mark.needs("labels")
def test_tagging(chats, terminal):
    ccfind("label", chats[0].id, "--tag=old")
    picker = terminal().start()
    picker.wait_for("#old")
    picker.press("M-t")
    picker.wait_for("tag>")
    picker.type("auth -old web")
    picker.press("Enter")
    picker.wait_for("#auth #web", TITLES[1], without=["#old"])


@pytest.mark.needs("labels")
def test_pinning(chats, terminal):
    picker = terminal().start("ccfind")
    picker.wait_for_rows(*TITLES)
    picker.press("Down", "Down", "M-p")
    picker.wait_for_rows(TITLES[2], *TITLES[:2])
    picker.wait_for_cursor(TITLES[2], "[pinned]")
    picker.press("M-p")
    picker.wait_for_rows(*TITLES)


@pytest.mark.needs("labels")
def test_hiding_and_undoing_it(chats, terminal):
    picker = terminal().start("ccfind")
    picker.wait_for_rows(*TITLES)
    for key, titles in [("M-h", TITLES[1:]), ("M-h", TITLES[2:]), ("M-u", TITLES[1:]), ("M-u", TITLES)]:
        picker.press(key)
        picker.wait_for_rows(*titles)
        picker.wait_for_cursor(titles[0])


@pytest.mark.needs("threads")
def test_a_thread_is_one_row_that_opens(chat, terminal):
    parent = chat("Plan the cart", hours=3).reply("Here is the plan.")
    fork = chat("Build the cart", hours=1)
    copied = [json.loads(line) | {"sessionId": fork.id} for line in parent.path.read_text().splitlines()]
    fork.path.write_text("".join(f"{json.dumps(record)}\n" for record in copied) + fork.path.read_text())
    fork.title("Build the cart")
    chat("Paint roads", hours=5)
    ccfind("index")
    picker = terminal().start("ccfind")
    picker.wait_for_rows("Build the cart", "Paint roads")
    picker.wait_for("[2 sessions]")
    picker.press("M-o")
    picker.wait_for_rows("Build the cart", "Plan the cart")
    picker.press("Escape")
    picker.wait_for_rows("Build the cart", "Paint roads")
    picker.press("Enter")
    assert fork.id in picker.ending()[1]


def test_automated_sessions_are_counted_until_asked_for(chats, home, terminal):
    Chat(home, cwd=home / "shop").user("Review the diff", entrypoint="sdk-cli")
    ccfind("index")
    picker = terminal().start("ccfind")
    picker.wait_for_rows(*TITLES)
    picker.wait_for("1 automated")
    picker.press("M-z")
    picker.wait_for_rows(*TITLES, "Review the diff")


def test_piped_rows_are_offered_in_their_order(chats, terminal):
    picker = terminal().start("ccfind grep cookie | sort -t $'\\t' -k4,4r | ccfind pick")
    picker.wait_for_rows(TITLES[2], TITLES[0])
    picker.press("Enter")
    assert chats[2].id in picker.ending()[1]


def test_a_typed_path_replaces_a_gone_folder_and_is_remembered(home, stubs, terminal):
    chat = Chat(home, cwd="/gone/shop").user("Fix the cart")
    (new := home / "new place").mkdir()
    shell = terminal()
    shell.run(f"ccfind resume {chat.id}")
    menu = shell.wait_for("Another folder", "esc cancels")
    shell.type(re.search(r"(\d) Another folder", menu)[1])
    shell.wait_for("Where is /gone/shop now?", "enter accepts")
    shell.run("~/absent")
    shell.wait_for("~/absent is not a folder.", "enter accepts")
    shell.run("~/new place")
    assert stubs.wait_for_call().cwd == str(new.resolve())
    assert str(new) in ccfind("resume-cmd", chat.id).out
