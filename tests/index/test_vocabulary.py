"""The flat lists in which a part of a word is looked for."""

import sqlite3
from contextlib import closing

import pytest
import zstandard

from ccfind import History
from ccfind.index import word_writer
from running import index_folder, write_settings
from stores.claude import Chat


def lists(home):
    with closing(sqlite3.connect(index_folder() / "index.db")) as database:
        rows = database.execute("SELECT packed FROM vocabulary")
        return [zstandard.decompress(packed).decode().split() for (packed,) in rows]


@pytest.mark.parametrize("many", [0, 10**6])
def test_every_word_is_listed_whatever_the_size_of_the_index(home, monkeypatch, many):
    monkeypatch.setattr(word_writer, "MANY_PASSAGES", many)
    monkeypatch.setattr(word_writer, "FEW_NOTES", 0)
    words = {"a", "7", "z", "abc123", "9f", "econnreset", "aб", "жук", "zebra"}
    Chat(home).user(" ".join(words))
    with History() as history:
        history.local.build()
    assert words <= {word for some in lists(home) for word in some}


def test_a_live_session_does_not_add_a_list_with_each_line(home):
    write_settings("background_index = false")
    chat = Chat(home).user("first")
    with History() as history:
        for letter in "abcdefgh":
            chat.tool("Bash", {}, f"econn{letter}reset 12ab{letter}")
            assert history.grep(f"nn{letter}res") and history.search(f"{letter}reset")
    assert len(lists(home)) == 2
    assert {f"econn{letter}reset" for letter in "abcdefgh"} <= {word for some in lists(home) for word in some}
