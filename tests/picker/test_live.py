"""An open picker takes in changes, and the selection stays on its session."""

import shutil

import pytest

from running import write_settings


def test_new_and_deleted_sessions(chats, chat, terminal):
    picker = terminal().start()
    picker.wait_for("Paint roads")
    picker.press("j")
    picker.wait_for_cursor("Speed up")
    chat("Newest", hours=0)
    chat("Newer", hours=0.5)
    picker.wait_for_cursor("Speed up", "Newest", "Newer")
    chats[0].path.unlink()
    picker.wait_for_cursor("Speed up", without="Fix the login")
    picker.press("C-y")
    assert picker.ending()[1].endswith(chats[1].id)


@pytest.mark.parametrize("mode", ["filter", "search"])
def test_under_a_query(chat, terminal, mode):
    chat("apple one")
    chat("other")
    wanted = chat("apple two")
    picker = terminal().start("ccfind pick --style browse apple")
    picker.wait_for(" 2/3")
    if mode == "search":
        picker.press("C-g")
        picker.wait_for(" 2/2")
    picker.press("Down")
    picker.wait_for_cursor("apple two")
    chat("unrelated", hours=0)
    chat("apple new", hours=0)
    picker.wait_for_rows("apple new", "apple one", "apple two")
    picker.wait_for_cursor("apple two", f"{mode}> apple")
    picker.press("C-y")
    assert picker.ending()[1].endswith(wanted.id)


@pytest.mark.parametrize("goes_back", [False, True])
def test_during_the_detail_view(chats, chat, terminal, goes_back):
    picker = terminal().start()
    picker.wait_for("Paint roads")
    picker.press("j", "Enter")
    picker.wait_for_cursor("Copy", "│ Speed up")
    chat("Newest", hours=0)
    picker.resize(100)
    picker.wait_for("╰" + "─" * 98 + "╯")
    if goes_back:
        picker.press("Escape")
        picker.wait_for_cursor("Speed up", "Newest")
        picker.wait_until(lambda screen: {len(row) for row in picker.rows(screen)} == {99})
    picker.press("C-y" if goes_back else "Enter")
    assert picker.ending()[1].endswith(chats[1].id)


def test_choosing_a_session_that_was_just_deleted_starts_nothing(chats, terminal, stubs):
    picker = terminal().start()
    picker.wait_for("Paint roads")
    picker.press("Enter")
    picker.wait_for_cursor("Copy", "│ Fix the login")
    chats[0].path.unlink()
    picker.press("C-o")
    assert (picker.ending(), stubs.calls()) == ((2, ""), [])
    picker.wait_for("is gone")


def test_the_cache_may_be_deleted_meanwhile(chats, chat, home, terminal):
    picker = terminal().start()
    picker.wait_for("The cookie was dropped")
    shutil.rmtree(home / ".cache")
    chat("Newest", hours=0).reply("a walrus")
    picker.wait_for_cursor("Fix the login", "Newest")
    picker.press("C-g")
    picker.type("walrus")
    picker.wait_for_rows("Newest")


@pytest.mark.parametrize("in_background", ["true", "false"])
def test_a_title_deep_in_a_large_file_is_corrected_after_the_first_paint(chat, terminal, in_background):
    write_settings(f"background_index = {in_background}")
    filler = "filler " * 400_000
    chat("first words").reply(filler).title("The real title").reply(filler).reply("end")
    terminal().start().wait_for_cursor("The real title")
