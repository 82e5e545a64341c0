import pytest

import stores
from ccfind.render.charts import size
from running import ccfind, write_settings
from stores import START_MS, write_jsonl
from stores.claude import Chat

HOUR = 3_600_000


@pytest.fixture
def chats(home):
    first = (
        Chat(home, cwd="/src/shop").user("one").tool("Bash", {"command": "ls"}, "a").reply("1").user("two")
    )
    first.user("<command-name>/model</command-name>")
    second = Chat(home, cwd="/src/shop", start_ms=START_MS + 37 * HOUR).user("three").reply("3")
    third = Chat(home, cwd="/src/修复\x1b[2J", start_ms=START_MS + 48 * HOUR).user("four")
    write_jsonl(
        home / ".claude/history.jsonl", [{"display": "lost", "timestamp": START_MS, "sessionId": "a"}]
    )
    return first, second, third


def totals(messages, *chats):
    return {"sessions": len(chats), "messages": messages, "bytes": sum(c.path.stat().st_size for c in chats)}


def stats(*arguments, **variables):
    [report] = ccfind("stats", "--json", *arguments, **variables).objects
    return report


def hours(report):
    return {hour: count for hour, count in enumerate(report["hours"]) if count}


def test_the_figures(chats):
    assert stats() == totals(6, *chats) | {
        "agents": {"claude": totals(6, *chats)},
        "models": {"-": totals(6, *chats)},
        "projects": {"shop": totals(5, *chats[:2]), "修复\x1b[2J": totals(1, chats[2])},
        "days": {"2026-03-01": 2, "2026-03-02": 1, "2026-03-03": 1},
        "hours": [{10: 3, 23: 1}.get(hour, 0) for hour in range(24)],
    }


def test_days_and_hours_are_local(chats):
    report = stats(TZ="JST-9")
    assert (report["days"], hours(report)) == ({"2026-03-01": 2, "2026-03-03": 2}, {8: 1, 19: 3})


def test_the_figures_do_not_depend_on_the_index(chats):
    write_settings("background_index = false\n")
    chats[0].tool("Bash", {"command": "cat log"}, "too much to index in passing\n" * 200_000)
    unindexed = stats()
    ccfind("index")
    assert stats() == unindexed
    assert hours(unindexed) == {10: 3, 23: 1}


def test_filters(home, chats):
    stores.build("codex", home)
    assert {name: own["sessions"] for name, own in stats()["agents"].items()} == {"claude": 3, "codex": 1}
    assert stats("--agent", "codex")["days"] == {"2026-03-01": 2}
    assert stats("--workspace", "/src/shop", "--since", "2026-03-02")["days"] == {"2026-03-02": 1}
    assert stats("--last", "1")["days"] == {"2026-03-03": 1}
    assert "no sessions found" in ccfind("stats", "--branch", "none", status=1).err


def test_the_tables_and_charts(chats):
    lines = ccfind("stats").out.splitlines()
    assert lines[0] == f"3 sessions, 6 messages, {size(totals(6, *chats)['bytes'])}"
    shop, other = lines[6:8]
    assert (shop.split()[:3], shop.count("▇")) == (["shop", "2", "5"], 20)
    assert (other.split()[:3], other.count("▇")) == (["修复", "1", "1"], 10)
    assert shop.index("▇") == other.index("▇") + 2  # two wide characters
    assert lines[-11:-6] == [
        "Prompts by day  (the highest is 2)",
        " " * 64 + "██",
        " " * 64 + "██▄▄▄▄",
        " " * 64 + "██████",
        "2026-01-28" + " " * 50 + "2026-03-03",
    ]
    assert lines[-2:] == [" " * 20 + "██" + " " * 24 + "██", "0     3     6     9     12    15    18    21"]
    assert all(line.isprintable() and len(line) <= 80 for line in lines)
    assert "\x1b[36m" in ccfind("stats", "--color", "always").out


def test_one_of_a_thing_and_many_projects(home):
    for number in range(12):
        Chat(home, cwd=f"/src/p{number}").user("hello")
    assert "and 2 more" in ccfind("stats").out
    assert ccfind("stats", "--last", "1").out.startswith("1 session, 1 message, ")


def test_a_session_with_no_prompt_has_no_chart(home):
    Chat(home).reply("unasked")
    assert "Prompts by" not in ccfind("stats").out


def test_sizes():
    counts = (0, 999, 1000, 99_960, 999_999, 1_500_000, 5 * 10**12)
    assert list(map(size, counts)) == ["0 B", "999 B", "1.0 kB", "100 kB", "1.0 MB", "1.5 MB", "5000 GB"]


def test_a_session_from_the_future_does_not_move_the_chart(home, chats):
    def chart(text):
        return text[text.index("Prompts by day") :].split("\n")[:5]

    before = chart(ccfind("stats").out)
    Chat(home, start_ms=4_000_000_000_000).user("from a wrong clock")
    after = ccfind("stats").out
    assert chart(after) == before
    assert "and 1 prompt dated in the future" in after
