import pytest

from ccfind import History
from ccfind.system import briefs
from running import ccfind, write_settings
from stores import START_MS
from stores.claude import Chat
from stores.codex import Rollout

HOUR_MS = 3_600_000
PLAN = "# Cache the prices\n\n1. Add a table of prices.\n2. Fill it every night."


@pytest.fixture
def history(home):
    write_settings("background_index = false")
    with History() as history:
        yield history


def later(home, id, hours=1):
    return Chat(home, id, start_ms=START_MS + hours * HOUR_MS)


def first_ids(history):
    """Map each session's id to the id of the first session of its thread."""
    sessions = history.sessions()
    ids = {session.key: session.id for session in sessions}
    return {session.id: ids[session.thread] for session in sessions}


def forked(home):
    original = Chat(home, "original").user("draw a gradient segment").reply("Done.")
    fork = later(home, "fork")
    fork.path.write_bytes(original.path.read_bytes())
    fork.user("now try something quite different, with a queue").reply("Done.")
    Chat(home, "other").user("draw a circle").reply("Done.")


def test_a_fork_joins_its_original_and_a_session_of_the_same_time_does_not(home, history):
    forked(home)
    assert first_ids(history) == {"original": "original", "fork": "original", "other": "other"}
    assert len(history.local.threads()) == 2
    assert [s.id for s in history.sessions(thread="original")] == ["fork", "original"]
    assert [s.id for s in history.sessions(thread="other")] == ["other"]


def test_a_thread_outlives_its_parent(home, history):
    for hours, id in enumerate(["one", "two"]):
        later(home, id, hours).user("go on", forkedFrom={"sessionId": "gone"})
    assert first_ids(history) == {"one": "one", "two": "one"}


@pytest.mark.parametrize(
    "write",
    [
        lambda chat: chat.tool("ExitPlanMode", {"plan": PLAN}, "ok"),
        lambda chat: chat.tool("Write", {"file_path": "/h/.claude/plans/a.md", "content": PLAN}, "ok"),
        lambda chat: chat.reply(f"Here it is.\n<proposed_plan>\n{PLAN}\n</proposed_plan>"),
    ],
)
def test_a_plan_joins_its_implementations_as_they_appear(home, history, write):
    write(Chat(home, "plan").user("make prices faster"))
    later(home, "another").user(f"Implement the following plan:\n\n{PLAN}\n3. Drop the old table.")
    assert first_ids(history) == {"plan": "plan", "another": "another"}
    later(home, "work").user(f"Implement the following plan:\n\n{PLAN}\n")
    codex = Rollout(home, start_ms=START_MS + HOUR_MS)
    codex.user(f"Implement the following plan:\n{PLAN}")
    assert first_ids(history) == {"plan": "plan", "another": "another", "work": "plan", codex.id: "plan"}


@pytest.mark.parametrize("is_pasted", [True, False])
def test_a_hand_over_joins_its_source(home, history, is_pasted):
    Chat(home, "source").user("make prices faster").reply("Half done.")
    key = history.session("source").key
    later(home, "next").user(history.brief(key) if is_pasted else f"Its record is in @{briefs.path_for(key)}")
    later(home, "mention").user(f"what does this print?\n    ccfind show {key} --mask")
    assert first_ids(history) == {"source": "source", "next": "source", "mention": "mention"}


@pytest.mark.parametrize("limit", [1, None])
def test_the_latest_session_with_the_match_comes_first(home, history, limit):
    forked(home)
    hits = history.search("gradient segment", semantic=False, limit=limit)
    assert [hit.session.id for hit in hits] == ["fork", "original"][:limit]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_the_header_says_what_came_before_and_after(home, history):
    forked(home)
    original, fork = history.session("original").key, history.session("fork").key
    assert f"before  {original} · " in ccfind("show", fork).out
    assert f"after   {fork} · " in ccfind("show", original).out


def test_a_digest_has_one_line_for_a_thread(home, history):
    forked(home)
    assert ccfind("digest", "2026-03-01", "--markdown").out.count("gradient") == 1


def test_a_header_does_not_read_a_whole_history(home, history, monkeypatch):
    monkeypatch.setattr("ccfind.threads.extension.NEAREST", 3)
    forked(home)
    for number in range(5):
        Chat(home, cwd="/src/elsewhere").user(f"question {number}")
    before, _ = history.neighbours("fork")
    assert [session.id for session in before] == ["original"]
    assert history.first_key(history.session("fork")) == before[0].key
    assert history.local.index.waiting() >= 4
