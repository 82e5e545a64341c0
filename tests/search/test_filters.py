from datetime import datetime

import pytest

from ccfind.model import is_within
from ccfind.search.times import parse_time, time_in
from running import ccfind
from stores import START_MS
from stores.claude import Chat

DAY = 86_400_000
NOW = datetime(2026, 3, 11, 15, 30)  # a Wednesday
ASKING = [["list"], ["grep", "hello"], ["search", "hello"]]


def ids(*arguments, **options):
    return sorted(id for (id,) in ccfind(*arguments, "--fields", "id", status=None, **options).rows)


def shown(ms):
    return f"{datetime.fromtimestamp(ms / 1000):%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("monday", "2026-03-09 00:00", "2026-03-09 23:59"),
        ("Wednesday", "2026-03-11 00:00", "2026-03-11 23:59"),
        ("last wednesday", "2026-03-04 00:00", "2026-03-04 23:59"),
        ("last  week", "2026-03-02 00:00", "2026-03-08 23:59"),
        ("this week", "2026-03-09 00:00", "2026-03-15 23:59"),
        ("last month", "2026-02-01 00:00", "2026-02-28 23:59"),
        ("last year", "2025-01-01 00:00", "2025-12-31 23:59"),
        ("december", "2025-12-01 00:00", "2025-12-31 23:59"),
        ("2 days ago", "2026-03-09 15:30", "2026-03-09 15:30"),
        ("an hour ago", "2026-03-11 14:30", "2026-03-11 14:30"),
        ("3 months ago", "2025-12-11 15:30", "2025-12-11 15:30"),
    ],
)
def test_times_in_words(text, since, until):
    assert [shown(parse_time(text, end, NOW)) for end in (False, True)] == [since, until]


@pytest.mark.parametrize(
    ("text", "named", "start"),
    [
        ("the deploy bug in March", "in March", "2026-03-01 00:00"),
        ("what broke on 7 July, 2023?", "on 7 July, 2023", "2023-07-07 00:00"),
        ("July 7th 2023 outage", "July 7th 2023", "2023-07-07 00:00"),
        ("from last week, the parser", "from last week", "2026-03-02 00:00"),
        ("fixed on friday", "on friday", "2026-03-06 00:00"),
        ("it may fail to march on", None, None),
        ("2026-03-01 12:00:01 ERROR in 2048 bytes on 31 February", None, None),
        ("getToday() and today.py", None, None),
    ],
)
def test_a_time_in_passing(text, named, start):
    found = time_in(text, NOW)
    assert (found and found[0][0], found and shown(found[1][0])) == (named, start)


@pytest.mark.parametrize("command", ASKING)
def test_by_active_keeps_a_session_with_any_message_in_the_span(home, command):
    for id, days in {"then": [5], "around": [0, 9], "through": [0, 5, 9], "before": [0, 1]}.items():
        for day in days:
            Chat(home, id, start_ms=START_MS + day * DAY).user("hello")
    day = f"{datetime.fromtimestamp(START_MS / 1000 + 5 * 86_400):%Y-%m-%d}"
    assert ids(*command, "--by", "active", "--since", day, "--until", day) == ["then", "through"]
    assert ids(*command, "--by", "active", "--until", day) == ["around", "before", "then", "through"]
    assert ids(*command, "--by", "active", "--since", day) == ["around", "then", "through"]


@pytest.mark.parametrize("command", ASKING)
def test_changed_keeps_only_sessions_that_wrote_to_the_file(home, command):
    Chat(home, "read").user("hello").tool("Read", {"file_path": "/work/src/a.py"}, "x")
    Chat(home, "wrote").user("hello").tool("Write", {"file_path": "/work/src/a.py", "content": "x"}, "ok")
    assert ids(*command, "--file", "a.py") == ["read", "wrote"]
    assert ids(*command, "--changed", "a.py") == ids(*command, "--changed", "/work/src/a.py") == ["wrote"]


@pytest.mark.parametrize("command", ASKING)
def test_exclude(home, command):
    for id in ("one", "two", "three"):
        Chat(home, id).user("hello")
    key = ccfind("show", "two", "--json").objects[0]["key"]
    assert ids(*command, "--exclude", "one", "--exclude", key) == ["three"]
    assert ids(*command, "--exclude", "current", CLAUDE_CODE_SESSION_ID="one") == ["three", "two"]
    assert len(ids(*command, "--exclude", "current", CODEX_THREAD_ID="one")) == 3
    assert "no session has the key or id 'nine'" in ccfind(*command, "--exclude", "nine", status=2).err


@pytest.mark.parametrize(("system", "is_found"), [("darwin", True), ("linux", False)])
def test_a_mac_ignores_the_case_of_folders(monkeypatch, system, is_found):
    monkeypatch.setattr("sys.platform", system)
    assert is_within("/Users/me/Code/shop/src", ["/Users/me/code/Shop"]) == is_found
