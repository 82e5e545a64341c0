"""After `ccfind index`, no file of the cache holds what was deleted."""

import os
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest
import tantivy
import zstandard

from ccfind import History
from ccfind.index import shard_writer
from running import PROGRAM, ccfind, index_folder, write_settings
from stores.claude import Chat

SECRET = "zqxsecretword"


@pytest.fixture
def chat(home):
    """In a history too large for a command to erase on the spot."""
    write_settings("background_index = false")
    rng = random.Random(1)
    for number in range(60):
        noise = " ".join(f"w{rng.randrange(999)}" for _ in range(1000))
        Chat(home).user(f"question {number}").tool("Bash", {"command": "make"}, noise).reply("Done.")
    return Chat(home, "doomed").user(f"use {SECRET}").tool("Bash", {}, f"KEY={SECRET}").reply(f"{SECRET}!")


def holders(home):
    """The files that have the word as it is, packed, or among Tantivy's terms."""
    cache = home / ".cache/ccfind"
    found = {
        path.name for path in cache.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    }
    for part in index_folder().glob("words-*/*"):
        if tantivy.Index.open(str(part)).searcher().terms_with_prefix("words", SECRET[:6]):
            found.add(part.name.partition("-")[0])
    with closing(sqlite3.connect(index_folder() / "index.db")) as database:
        for table in ("contents", "vocabulary"):
            rows = database.execute(f"SELECT packed FROM {table}")
            found |= {table for (packed,) in rows if SECRET.encode() in zstandard.decompress(packed)}
    return found


@pytest.mark.parametrize("how", ["deleted", "rewritten", "appended to, and deleted", "disabled"])
def test_nothing_is_left(home, chat, how):
    ccfind("index")
    assert holders(home) >= {
        "index.db",
        "names",
        "prompts",
        "tools",
        "about",
        "contents",
        "vocabulary",
    }
    if how.startswith("appended"):
        ccfind("search", chat.user("more").id)
    if how == "rewritten":
        chat.path.write_text(chat.path.read_text().replace(SECRET, "nothing"))
    elif how != "disabled":
        chat.path.unlink()
    if how == "disabled":
        ccfind("config", "--disable", "claude")
    else:
        ccfind("search", SECRET, status=1)
        ccfind("index")
        assert len(ccfind("search", "question make", "--all-words", "--last", 99).rows) == 60
    assert holders(home) == set()


def test_nor_while_another_command_has_the_index_open(home, chat):
    with subprocess.Popen([PROGRAM, "watch"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watch:
        try:
            assert b"watching" in watch.stderr.readline()
            ccfind("index")
            assert "index.db-wal" in os.listdir(index_folder()) and holders(home)
            chat.path.unlink()
            ccfind("index")
            assert holders(home) == set()
        finally:
            watch.kill()


def test_only_the_segments_that_held_it_are_written_again(home, chat, monkeypatch):
    monkeypatch.setattr(shard_writer, "ITEMS_PER_COMMIT", 20)
    History().local.build()
    segments = lambda: set(index_folder().glob("words-*/tools-*/*.term"))  # noqa: E731
    before = segments()
    chat.path.unlink()
    ccfind("index")
    assert (len(before), len(before - segments())) == (4, 1)


def test_and_of_the_tool_text_only_one_shard(home, chat):
    ccfind("index")
    shards = lambda: {path.parent.name: path.name for path in index_folder().glob("words-*/tools-*/*.term")}  # noqa: E731
    before = shards()
    chat.path.unlink()
    ccfind("index")
    assert sorted(before) == ["tools-0", "tools-1"]
    assert len(before.items() - shards().items()) == 1
