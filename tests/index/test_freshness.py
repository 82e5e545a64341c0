"""Every call sees what changed, and pays only for that."""

import os
import shutil
import sqlite3
from contextlib import closing

import orjson
import pytest

from ccfind import History
from ccfind.index import folders
from ccfind.reading import lines
from running import ccfind, index_folder, write_settings
from stores.claude import Chat


@pytest.fixture
def chat(home):
    write_settings("background_index = false")
    chat = Chat(home, "one").user("first alpha").reply("then bravo")
    Chat(home, "two", start_ms=1_700_000_000_000).user("bystander")
    ccfind("index")
    return chat


def cached(home):
    return {path: path.read_bytes() for path in (home / ".cache/ccfind").rglob("*") if path.is_file()}


def found(word):
    return [id for (id,) in ccfind("grep", word, "--fields", "id", status=None).rows]


def test_only_appended_lines_are_parsed(chat, monkeypatch):
    parsed, loads = [], orjson.loads
    monkeypatch.setattr(orjson, "loads", lambda line: parsed.append(line) or loads(line))
    with History() as history:
        history.sessions()
    assert parsed == []
    chat.user("charlie")
    with History() as history:
        assert history.sessions()[0].message_count == 3
    assert len(parsed) == 1
    assert found("charlie") == found("alpha") == ["one"]


def test_an_output_joins_a_call_that_was_indexed_earlier(chat):
    chat.call("Bash", {"command": "sleep"}, "t1")
    ccfind("list")
    chat.result("woke", "t1")
    assert ccfind("show", "one", "--json").objects[0]["messages"][-1]["tool_calls"][0]["output"] == "woke"


def test_a_line_still_being_written(chat):
    whole = chat.user("charlie").path.read_bytes()
    chat.path.write_bytes(whole[:-25])
    assert (found("charlie"), found("bravo")) == ([], ["one"])
    with chat.path.open("ab") as file:
        file.write(whole[-25:])
    assert ccfind("grep", "charlie", "--json").objects[0]["matched_messages"] == [2]
    assert ccfind("doctor", "--json").objects[0]["agents"][0]["skipped"] == []


def test_truncated(chat):
    chat.path.write_bytes(chat.path.read_bytes().split(b"\n")[0] + b"\n")
    assert (found("alpha"), found("bravo")) == (["one"], [])


@pytest.mark.parametrize("grows", [False, True])
def test_rewritten_with_the_same_mtime(chat, grows):
    before = chat.path.stat()
    chat.path.write_bytes(chat.path.read_bytes().replace(b"bravo", b"delta"))
    if grows:
        chat.user("more")
    os.utime(chat.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found("bravo"), found("delta")) == ([], ["one"])


def test_moved(chat):
    key = ccfind("list").rows[0][0]
    moved = chat.path.parent.rename(chat.path.parent.with_name("-elsewhere"))
    (hit,) = ccfind("grep", "bravo", "--json").objects
    assert (hit["key"], hit["path"]) == (key, str(moved / "one.jsonl"))


def test_a_deleted_session_leaves_the_results_and_a_small_index_at_once(chat, home):
    assert any(b"alpha" in data for data in cached(home).values())
    chat.path.unlink()
    assert ccfind("list").titles == ["bystander"]
    assert not [path for path, data in cached(home).items() if b"alpha" in data or b"bravo" in data]
    assert ccfind("search", "bystander").titles == ["bystander"]


def test_the_index_does_not_grow_with_churn(chat, home):
    def size_after_churn(rounds):
        for round in range(rounds):
            chat.path.unlink()
            for line in range(10):
                chat.user(f"round {round} line {line} {os.urandom(2000).hex(' ', 4)}")
                with History() as history:
                    history.sessions()
        ccfind("index")
        return sum(map(len, cached(home).values()))

    assert size_after_churn(1) * 1.15 > size_after_churn(8)
    with closing(sqlite3.connect(index_folder() / "index.db")) as database:
        assert database.execute("SELECT count(*) FROM blocks").fetchone()[0] <= 3


def test_the_cache_is_private_and_nothing_else_is_written(home):
    Chat(home).user("hello")
    before = set(home.rglob("*"))
    ccfind("index")
    ccfind("search", "helo")
    made = set(home.rglob("*")) - before - {home / ".cache"}
    assert all(path.is_relative_to(home / ".cache/ccfind") for path in made)
    assert {".db", ".term", ".json"} < {path.suffix for path in made}
    modes = {path: path.stat().st_mode & 0o777 for path in made}
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in made}


def test_the_index_of_another_version_is_rebuilt(chat, home):
    with closing(sqlite3.connect(index_folder() / "index.db")) as database:
        database.executescript(
            f"UPDATE sessions SET opening = 'stale'; PRAGMA user_version = {folders.VERSION - 1}"
        )
    assert ccfind("list").titles == ["first alpha", "bystander"]
    shutil.rmtree(home / ".cache")
    assert found("bravo") == ["one"]


@pytest.mark.parametrize("is_sampled", [False, True])
def test_text_overwritten_in_a_large_file_that_then_grows(chat, monkeypatch, is_sampled):
    monkeypatch.setattr(lines, "CHECKED_WHOLE", 0 if is_sampled else lines.CHECKED_WHOLE)
    monkeypatch.setattr(lines, "checksum", lambda file, length: 0)  # every sample misses it
    with History() as history:
        history.local.build(rebuild=True)
        chat.path.write_bytes(chat.path.read_bytes().replace(b"bravo", b"delta"))
        chat.user("more")
        assert len(history.grep("bravo")) == is_sampled
        assert history.local.index.needs_builder() == is_sampled
        history.local.build()
        assert (len(history.grep("bravo")), len(history.grep("delta"))) == (0, 1)
        assert not history.local.index.needs_builder()


def test_two_installs_keep_their_indexes_until_text_is_erased(chat, monkeypatch):
    other = index_folder() / "index.db"
    before = other.stat().st_ino, other.read_bytes()
    monkeypatch.setattr(folders, "VERSION", 1)
    with History() as history:
        history.local.build()
        assert index_folder() != other.parent
        assert (other.stat().st_ino, other.read_bytes()) == before
        chat.path.unlink()
        history.local.build()
    assert not other.exists()


def test_machines_that_share_a_home_do_not_share_an_index(home, monkeypatch):
    (mounts := home / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nserver:/x {home}/far nfs4 rw 0 0\n")
    monkeypatch.setattr(folders, "MOUNTS", str(mounts))
    assert folders.index_folder(f"{home}/far/cache").endswith(os.uname().nodename)
    assert folders.index_folder(f"{home}/farm/cache").endswith(f"index-{folders.VERSION:08x}")
