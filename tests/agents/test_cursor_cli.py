import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stores
from ccfind.agents.cursor.shared import typed_prompt
from ccfind.reading.files import BadFile
from ccfind.reading.protobuf import delimited_fields
from readers import find_sources, read_all
from stores import CWD, START_MS, write_json
from stores.cursor_cli import Store, asked, field, said, user_info, varint

SUMMARY = {"role": "user", "content": "So far", "providerOptions": {"cursor": {"isSummary": True}}}


def only():
    (read,) = read_all("cursor-cli").values()
    return read


def texts():
    return [message.text for message in only().messages]


def test_the_latest_root_decides_order_repeats_and_rewinds(home):
    store = Store(home).chat(said("ok"), asked("rewound"))
    store.chat(asked("again"), said("ok"), asked("again"), said("ok"))
    assert texts() == ["again", "ok", "again", "ok"]


@pytest.mark.parametrize("number", [11, 13])
def test_compacted_messages_come_first_and_once(home, number):
    store = Store(home)
    archives = [store.node(asked("one"), said("1")), store.node(said("1"), asked("two"), said("2"))]
    current = [user_info(CWD), SUMMARY, asked("two"), said("2"), asked("one")]
    store.point_at(store.node(*current, more=field(number, *archives)))
    assert texts() == ["one", "1", "two", "2", "one"]


def test_unknown_fields_and_missing_blobs_are_skipped(home):
    store = Store(home)
    unknown = (
        varint(20 << 3) + varint(10**12) + varint(21 << 3 | 1) + bytes(8) + varint(22 << 3 | 5) + bytes(4)
    )
    more = unknown + field(1, bytes(32), store.add(said("yes"))) + field(8, store.add(asked("display")))
    store.point_at(store.node(asked("hi"), more=more))
    assert texts() == ["hi", "yes"]
    assert only().skipped == {str(store.path): {"blob is missing": 1}}


@pytest.mark.parametrize("root", [None, b"\x0a\x7fcut", b""])
def test_without_a_root_the_order_of_writing_serves(home, root):
    store = Store(home).chat(asked("z"), said("y"), asked("x"))
    store.point_at(bytes(32) if root is None else store.add(root))
    assert texts() == ["z", "y", "x"]


@given(st.binary(max_size=40))
def test_any_bytes_are_parsed_or_refused(data):
    with suppress(BadFile):
        assert all(value in data for values in delimited_fields(data).values() for value in values)


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ("<user_query>\n<div> is broken\n</user_query>", "<div> is broken"),
        ("<user_query>strip <user_query>x</user_query></user_query>", "strip <user_query>x</user_query>"),
        ("<rules>Obey the <user_query> tag</rules>\n<user_query>hi</user_query>", "hi"),
        ("[Image]\n<user_query>hi</user_query>\n<system_reminder>x</system_reminder>", "hi"),
        ("<b>unwrapped</b>", "<b>unwrapped</b>"),
        ("<rules>as in <user_query>this</user_query></rules>", None),
        ("<timestamp>now</timestamp>\n<git_status>clean</git_status>", None),
        ("<system_reminder>x</system_reminder>", None),
        ("<agent_transcripts>x</agent_transcripts>", None),
    ],
)
def test_only_what_was_typed_is_a_prompt(content, typed):
    assert getattr(typed_prompt(content), "text", None) == typed


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("Sunday, Mar 1, 2026, 10:00 AM (UTC)", START_MS),
        ("Sunday, Mar 1, 2026, 12:00 PM (UTC+2)", START_MS),
        ("Sunday, March 1, 2026, 12:00 AM (UTC-10)", START_MS),
        ("Sunday, Feb 31, 2026, 10:00 AM (UTC)", None),
    ],
)
def test_the_time_of_a_prompt(written, time):
    assert typed_prompt(f"<timestamp>{written}</timestamp><user_query>hi</user_query>").timestamp_ms == time


def test_the_chats_own_times_bound_its_messages(home):
    first = asked("hi", "<timestamp>Sunday, Mar 1, 2026, 10:00 AM (UTC)</timestamp>")
    store = Store(home).chat(first, asked("days later"), said("yes"))
    store.side_file(createdAtMs=START_MS + 30, updatedAtMs=START_MS + 10**9)
    assert [m.timestamp_ms for m in only().messages] == [START_MS + 30, None, START_MS + 10**9]


def test_titles_and_a_meta_row_in_plain_json(home):
    store = Store(home).chat(asked("hi"))
    assert only().facts.title is None
    store.chat(asked("hi"), name="Named", encode=str, blobEncryptionKey="hunter2")
    before = only()
    assert before.facts.title == "Named"
    assert "hunter2" not in repr(before)
    store.side_file(title="Renamed")
    assert only().facts.title == "Renamed"
    assert only().source.stamp != before.source.stamp


def test_where_the_folder_comes_from(home):
    store = Store(home, cwd="/my app")
    store.chat(user_info("/told"), asked("hi"))
    assert only().facts.cwd == "/told"
    store.point_at(
        store.node(user_info("/told"), asked("hi"), more=field(9, b"file:///x", b"file:///my%20app"))
    )
    assert only().facts.cwd == "/my app"
    store.side_file(cwd="/recorded")
    assert only().facts.cwd == "/recorded"


def test_subagents_are_found_under_their_parent(home):
    Store(home).chat(asked("go"))
    before = only().source.stamp
    for id, parent in [("child", "chat"), ("grandchild", "child"), ("orphan", "gone")]:
        Store(home, id, "/elsewhere").chat(
            user_info("/elsewhere"), asked(id), subagentInfo={"parentAgentId": parent}
        )
    read = only()
    assert (read.texts("prompt"), read.texts("subagent"), read.facts.cwd) == (
        ["go"],
        ["child", "grandchild"],
        None,
    )
    assert read.source.stamp != before


def test_sees_what_is_only_in_the_wal(home):
    store = Store(home).chat(asked("hi"))
    with closing(sqlite3.connect(store.path, isolation_level=None)) as client:
        client.execute("PRAGMA journal_mode = WAL")
        client.execute("SELECT 1 FROM meta")
        before = find_sources("cursor-cli")["chat"].stamp
        store.chat(asked("hi"), said("yes"))
        assert find_sources("cursor-cli")["chat"].stamp != before
        assert texts() == ["hi", "yes"]


def test_what_is_no_chat_is_no_source(home):
    store = Store(home)
    store.execute("DROP TABLE blobs")
    write_json(store.path.parent.with_name("unused") / "meta.json", {"hasConversation": False})
    assert find_sources("cursor-cli") == {}


def test_other_places(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    Store(home, "acp", folder=home / ".cursor" / "acp-sessions").chat(asked("hi"))
    Store(home, "xdg", folder=home / "xdg" / "cursor" / "chats" / ("0" * 32)).chat(asked("hi"))
    assert set(read_all("cursor-cli")) == {"acp", "xdg"}


@pytest.mark.parametrize("up", range(4))
def test_any_natural_folder_is_a_root(home, up):
    expected = stores.build("cursor-cli", home)
    (path,) = home.rglob("store.db")
    assert list(read_all("cursor-cli", path.parents[up])) == [expected.id]
    assert find_sources("cursor-cli", home) == {}


@pytest.mark.parametrize(
    ("role", "content"),
    [
        ("system", f"<env>\nWorking directory: {CWD}\n</env>"),
        ("user", f"<user_info>\nThe path of the user's workspace is {CWD}. The shell is sh.\n</user_info>"),
    ],
)
def test_a_store_of_2025_names_its_folder_only_to_the_model(home, role, content):
    Store(home).chat({"role": role, "content": content}, asked("go"))
    assert only().facts.cwd == CWD
