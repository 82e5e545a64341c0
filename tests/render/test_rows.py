"""A row shows all that a text would do, and has colour only where that is shown."""

from ccfind.render.text import command_on_one_line, spelled_out
from running import ccfind
from stores.claude import Chat


def test_a_command_shows_where_its_lines_end(home):
    Chat(home).user("go").tool("Bash", {"command": "cd build\nrm -rf *"}, "ok")
    assert ccfind("commands").rows[0][4] == "cd build ⏎ rm -rf *"
    assert command_on_one_line("ls\rrm \x1b]0;a\x07") == "ls ⏎ rm \\x1b]0;a\\x07"


def test_controls_are_spelled_out_for_a_command_line():
    assert spelled_out("a\x9b2J\u202e\n\té") == "a\\x9b2J\\u202e\n\té"


def test_under_fzf_only_a_preview_has_colour(home):
    chat = Chat(home).user("go")
    assert "\x1b" not in ccfind("list", FZF_PREVIEW_COLUMNS=80).out
    assert "\x1b" in ccfind("show", chat.id, FZF_PREVIEW_COLUMNS=80).out
