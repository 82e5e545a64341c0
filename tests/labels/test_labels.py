"""Names, tags, pins and hiding, and the file that holds them."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ccfind import Error, History
from ccfind.labels import store
from running import ccfind, write_settings
from stores.claude import Chat


@pytest.fixture
def chats(home):
    write_settings("background_index = false\n")
    login = Chat(home).user("Fix the login loop").tool("Bash", {"command": "make cookie"}, "ECONNRESET")
    return login, Chat(home, start_ms=login.clock).user("Speed up the build").reply("A cookie helps.")


@pytest.fixture
def history(chats):
    with History() as opened:
        yield opened


@pytest.fixture
def file(home):
    return home / ".local/share/ccfind/labels.db"


def ids(results):
    return [getattr(found, "session", found).id for found in results]


def test_labels_are_set_and_removed(chats, history, file):
    id, before = chats[0].id, chats[0].path.read_bytes()
    assert len(history.sessions()) == 2
    assert not file.exists()
    (session,) = history.label(id, name=" Quokka\tplan ", tag=["urgent", "Auth", "auth"], pin=True)
    assert (session.title, session.tags, session.pinned) == ("Quokka plan", ["Auth", "urgent"], True)
    assert ids(history.sessions(tag="auth")) == ids(history.sessions(pinned=True)) == [id]
    assert history.sessions(tag=["auth", "other"]) == []
    (session,) = history.label(id, name="", untag="AUTH", pin=False)
    assert (session.title, session.tags, session.pinned) == ("Fix the login loop", ["urgent"], False)
    assert chats[0].path.read_bytes() == before


@pytest.mark.parametrize("words", ["quokka", "urgent", "quokka login"])
def test_names_and_tags_are_found(chats, history, words):
    history.label(chats[0].id, name="Quokka plan", tag="urgent")
    assert ids(history.sessions(words)) == [chats[0].id]
    assert [(hit.session.id, list(hit.missing)) for hit in history.search(words)] == [(chats[0].id, [])]
    assert history.search(words, agent="codex") == []


def test_a_tag_in_a_query_filters(chats, history):
    history.label(chats[1].id, tag="urgent")
    assert ids(history.search("cookie tag:urgent")) == [chats[1].id]


def test_a_hidden_session_is_in_no_answer(chats, history):
    hidden, shown = (chat.id for chat in chats)
    history.label(hidden, hide=True, tag="quokka")
    for found in (history.sessions(), history.grep("cookie"), history.search("cookie")):
        assert ids(found) == [shown]
    assert ids(history.digest(since=1)) == [shown]
    assert history.commands() == history.search("quokka") == []
    assert history.stats()["sessions"] == history.count() == 1
    assert ids(history.sessions(hidden=True)) == [hidden]
    assert history.session(hidden).hidden
    assert history.match(hidden, "login").messages
    assert hidden in ids(history.keepable())


def test_rows_are_labelled_and_stderr_tells_of_hidden_matches(chats):
    assert ccfind("label", "--hide", input=ccfind("grep", "login").out).out == ""
    for command in ("list", "grep", "search"):
        assert "only hidden sessions match" in ccfind(command, "login", status=1).err
    assert "hidden" not in ccfind("grep", "absent", status=1).err
    (row,) = ccfind("list", "--hidden", "--json").objects
    assert (row["tags"], row["pinned"], row["hidden"]) == ([], False, True)


def test_an_open_history_sees_what_another_labels(chats, history):
    assert len(history.sessions()) == 2
    with History() as other:
        other.label(chats[0].id, hide=True)
    assert ids(history.sessions()) == [chats[1].id]


def test_labels_outlive_the_cache_and_a_restore(chats, home):
    with History() as history:
        history.label(chats[0].id, name="Quokka plan")
        history.keep([chats[0].id])
    chats[0].path.unlink()
    shutil.rmtree(home / ".cache")
    with History() as history:
        assert history.restore(chats[0].id).title == "Quokka plan"


@pytest.mark.parametrize("change", [{"tag": " "}, {"name": "\udcff"}, {"name": "x" * 1001}])
def test_bad_input_changes_nothing(chats, history, change):
    with pytest.raises(Error, match=r"tag|name"):
        history.label(chats[0].id, pin=True, **change)
    with pytest.raises(Error, match="no session"):
        history.label([chats[0].id, "absent"], pin=True)
    assert history.sessions(pinned=True) == []


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_an_unusable_file_is_left_alone_and_reveals_nothing(chats, history, file, fault):
    history.label(chats[0].id, hide=True)
    if fault == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA user_version = 2")
    before = file.read_bytes()
    for act in (history.sessions, lambda: history.label(chats[0].id, pin=True)):
        with pytest.raises(Error, match=r"labels\.db"):
            act()
    assert history.session(chats[1].id).title == "Speed up the build"
    assert file.read_bytes() == before


def test_concurrent_edits_all_count(file):
    folder, tags = str(file.parent), [f"tag{number}" for number in range(6)]

    def add(tag):
        store.edit(folder, file.name, [("claude", "a")], store.LabelChange(None, [tag], [], None, None))

    with ThreadPoolExecutor(len(tags)) as pool:
        list(pool.map(add, tags))
    assert store.read(folder, file.name)["claude", "a"].tags.split() == tags


# The names outgrow SQLite's page cache, so that the file itself is half written at the kill.
KILLED_EDIT = """
import os, signal, sys
from ccfind.labels import store

def identities():
    yield from (("claude", str(number)) for number in range(4000))
    os.kill(os.getpid(), signal.SIGKILL)

store.edit(*sys.argv[1:], identities(), store.LabelChange("x" * 1000, [], [], None, True))
"""


def test_a_killed_edit_changes_nothing(file):
    place, pin = (str(file.parent), file.name), store.LabelChange(None, [], [], True, None)
    store.edit(*place, [("claude", "1")], pin)
    size = file.stat().st_size
    assert subprocess.run([sys.executable, "-c", KILLED_EDIT, *place]).returncode == -signal.SIGKILL
    assert file.stat().st_size > size
    assert store.read(*place) == {("claude", "1"): store.Label(pinned=True)}
    store.edit(*place, [("claude", "2")], pin)
    assert len(store.read(*place)) == 2


@pytest.mark.parametrize("query", ["zanzibra", "why did the zanzibra cookie vanish"])
def test_a_correction_gives_away_no_hidden_word(chats, query):
    chats[0].user("The zanzibar confession")
    assert "'zanzibar'" in ccfind("search", query).err
    ccfind("label", chats[0].id, "--hide")
    assert "zanzibar" not in ccfind("search", query, status=None).err
