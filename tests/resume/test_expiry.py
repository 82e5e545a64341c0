"""Transcripts that an agent is about to delete, and the prompts that outlive them."""

import os
import time

import pytest

from ccfind import History
from ccfind.agents.claude import history
from running import ccfind
from stores import CWD, START_MS, gemini, iso, write_json, write_jsonl
from stores.claude import Chat

DAY = 86_400


def aged(home, days, **how):
    chat = Chat(home, cwd=home, **how).user(f"{days} days old")
    os.utime(chat.path, (time.time() - days * DAY,) * 2)
    return chat


def expiring(agent):
    [report] = ccfind("doctor", "--json").objects
    return next(own["expiring"] for own in report["agents"] if own["agent"] == agent)


def typed(home, id, *texts, ms=START_MS, **fields):
    entry = {"project": CWD, "sessionId": id, **fields}
    entries = [{"display": text, "timestamp": ms + n, **entry} for n, text in enumerate(texts)]
    return write_jsonl(home / ".claude/history.jsonl", entries, "a")


@pytest.fixture
def kept(home):
    """A session that survives, beside a newer one that is lost."""
    chat = Chat(home, cwd=home, start_ms=START_MS - 9000).user("the walrus that stayed")
    typed(home, chat.id, "the walrus that stayed")
    pasted = {"1": {"content": "KeyError: tusk"}}
    typed(
        home,
        "1057",
        "the walrus that left",
        "/model opus",
        "see [Pasted text #1 +1 lines]",
        pastedContents=pasted,
    )
    return chat


def test_claude_goes_by_the_files_age(home):
    for days in (1, 22.9, 23.1, 40):
        aged(home, days)
    setting = f"cleanupPeriodDays in {home}/.claude/settings.json"
    assert expiring("claude") == [{"sessions": 2, "days": 30, "setting": setting}]
    [line] = [line for line in ccfind("doctor").out.splitlines() if "deleted" in line]
    assert "2 will be deleted within 7 days" in line and setting in line


@pytest.mark.parametrize(
    ("clients", "is_spared"),
    [
        (["claude-desktop"], True),
        (["cli", "claude-desktop"], True),
        (["claude-desktop", "cli"], True),
        (["cli", "claude-desktop", "cli"], False),
    ],
)
def test_sessions_of_the_desktop_app_stay_unless_it_has_a_period(home, clients, is_spared):
    chat = Chat(home, cwd=home)
    for client in clients:
        chat.user(f"from {client}", entrypoint=client).reply("ok")
        ccfind("index")
    os.utime(chat.path, (time.time() - 40 * DAY,) * 2)
    assert ("deletes it" not in ccfind("show", chat.id).out, not expiring("claude")) == (is_spared, is_spared)
    settings = home / ".claude/settings.json"
    for own, days, name in [(7, 30, "cleanupPeriodDays"), (45, 45, "desktopSessionCleanupPeriodDays")]:
        write_json(settings, {"desktopSessionCleanupPeriodDays": own})
        if is_spared:
            assert expiring("claude") == [{"sessions": 1, "days": days, "setting": f"{name} in {settings}"}]


def test_each_claude_profile_has_its_own_period(home):
    aged(home, 25), aged(home, 5, profile=".claude-work")
    write_json(home / ".claude/settings.json", {"cleanupPeriodDays": 3650})
    write_json(home / ".claude-work/settings.json", {"cleanupPeriodDays": 10})
    setting = f"cleanupPeriodDays in {home}/.claude-work/settings.json"
    assert expiring("claude") == [{"sessions": 1, "days": 10, "setting": setting}]


def test_gemini_goes_by_the_last_message(home):
    for id, days in (("aaaaaaaa", 25), ("bbbbbbbb", 10), ("cccccccc", 1)):
        when = iso((time.time() - days * DAY) * 1000)
        gemini.write_log(home, gemini.message(1, "user", "hello", timestamp=when), id=id, lastUpdated=when)
    settings = home / ".gemini/settings.json"
    assert expiring("gemini") == [
        {"sessions": 1, "days": 30, "setting": f"general.sessionRetention in {settings}"}
    ]
    settings.write_text('{"general": {"sessionRetention": {"maxAge": "2w"}}} // a comment')
    assert [(soon["sessions"], soon["days"]) for soon in expiring("gemini")] == [(2, 14)]
    write_json(settings, {"general": {"sessionRetention": {"enabled": False}}})
    assert expiring("gemini") == []


def test_show_tells_how_long_is_left(home):
    assert "deletes it in 4d" in ccfind("show", aged(home, 25.5).id).out
    assert "deletes" not in ccfind("show", aged(home, 2).id).out


def test_lost_sessions_are_listed_only_on_request(kept):
    assert ccfind("list").titles == ["the walrus that stayed"]
    assert ccfind("list", "--lost").titles == ["[lost] the walrus that left"]
    [row] = ccfind("list", "--lost", "--json").objects
    assert (row["id"], row["cwd"], row["lost"], row["resume"], row["message_count"]) == (
        "1057",
        CWD,
        True,
        None,
        2,
    )
    assert "1 lost" in ccfind("doctor").out
    assert expiring("claude") == []


@pytest.mark.parametrize("command", ["grep", "search"])
def test_lost_prompts_are_found_and_marked(kept, command):
    assert sorted(ccfind(command, "walrus").titles) == [
        "[lost] the walrus that left",
        "the walrus that stayed",
    ]
    assert ccfind(command, "KeyError").titles == ["[lost] the walrus that left"]


def test_show_gives_the_prompts_and_says_that_the_rest_is_lost(kept):
    shown = ccfind("show", "1057").out
    assert "Lost: the transcript is gone" in shown and "see KeyError: tusk" in shown
    messages = ccfind("show", "1057", "--json").objects[0]["messages"]
    assert [message["kind"] for message in messages] == ["prompt", "command", "prompt"]


@pytest.mark.parametrize("flag", ["-s", "-g"])
def test_a_lost_session_is_never_chosen(kept, flag):
    assert ccfind(flag, "walrus", "-q").out.endswith(f" {kept.id}\n")
    assert ccfind("resume", "--print", flag, "KeyError", status=1).out == ""


def test_a_lost_session_has_no_command(kept):
    assert ccfind("-q").out.endswith(f" {kept.id}\n")
    done = ccfind("resume-cmd", "1057", status=2)
    assert done.out == "" and "only its prompts survive" in done.err


def test_a_session_is_lost_and_comes_back_under_one_key(kept):
    kept.reply("a secret answer")
    [row], transcript = ccfind("grep", "secret").rows, kept.path.read_bytes()
    kept.path.unlink()
    ccfind("grep", "secret", status=1)
    assert ccfind("list", "--lost", "stayed").rows[0][0] == row[0]
    kept.path.write_bytes(transcript)
    assert ccfind("grep", "secret").rows == [row]
    assert ccfind("list", "--lost").titles == ["[lost] the walrus that left"]


def test_history_may_be_old_damaged_or_growing(home, kept):
    typed(home, None, "no id was noted", "nor here", ms=START_MS + DAY * 1000)
    typed(home, "c0de", "/exit")
    with typed(home, "1057").open("ab") as file:
        file.write(b'\n3\n{"display": "cut sho\n\xff\n{"sessionId": [], "timestamp": "x"}\n')
    assert ccfind("list", "--lost", "--fields", "message_count").rows == [["2"], ["2"]]
    typed(home, "1057", "one more narwhal")
    assert ccfind("grep", "narwhal").titles == ["[lost] the walrus that left"]


def test_nothing_is_written_in_a_store(home, kept):
    gemini.build(home)
    aged(home, 40)

    def snapshot():
        paths = [
            path for store in (".claude", ".gemini") for path in (home / store, *(home / store).rglob("*"))
        ]
        return {
            path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns, path.stat().st_size) for path in paths
        }

    before = snapshot()
    for line in (
        "doctor",
        "index",
        "list --lost",
        "grep walrus",
        "search walrus",
        "show 1057",
        "stats",
        "-q",
    ):
        ccfind(*line.split())
    assert snapshot() == before


def test_the_history_is_read_on_from_where_it_ended_unless_it_was_rewritten(home, kept, monkeypatch):
    def lost_prompts():
        with History() as opened:
            return {session.id: session.message_count for session in opened.sessions(lost=True)}

    assert lost_prompts() == {"1057": 2}
    path = typed(home, "2468", "a new one")
    decoded, embedded = [], history.embedded
    monkeypatch.setattr(history, "embedded", lambda line: decoded.append(line) or embedded(line))
    assert lost_prompts() == {"1057": 2, "2468": 1}
    assert all(b"a new one" in line for line in decoded)
    path.write_bytes(path.read_bytes().replace(b'"1057"', b'"105777"'))
    assert lost_prompts() == {"105777": 2, "2468": 1}
