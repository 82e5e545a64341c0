import pytest

from ccfind import History
from running import ccfind, write_settings
from stores import START_MS
from stores.claude import Chat


@pytest.fixture
def history(home):
    write_settings("background_index = false")
    answer = {"role": "assistant", "model": "claude-opus-4", "content": [{"type": "text", "text": "Done."}]}
    Chat(home, "typed").user("please look at the webhook some time").record("assistant", message=answer)
    Chat(home, "robot", start_ms=START_MS + 60_000).user("webhook audit", entrypoint="sdk-cli").reply(
        "webhook"
    )
    with History() as history:
        yield history


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({}, ["robot", "typed"]),
        ({"automated": True}, ["robot"]),
        ({"automated": False}, ["typed"]),
        ({"model": "OPUS"}, ["typed"]),
    ],
)
def test_filters(history, filters, ids):
    assert [session.id for session in history.sessions(**filters)] == ids


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("webhook", ["typed", "robot"]),
        ("webhook audit", ["robot", "typed"]),
        ("webhook model:opus", ["typed"]),
    ],
)
def test_an_automated_run_ranks_below_a_typed_session_that_answers_as_well(history, query, ids):
    assert [hit.session.id for hit in history.search(query, semantic=False)] == ids


def test_quick_alone_takes_no_automated_run(history):
    assert ccfind("-q").out.split()[-1] == "typed"


@pytest.mark.needs("digest")
def test_a_digest_counts_automated_runs(history):
    assert ccfind("digest", "2026-03-01", "--markdown").out.splitlines()[2:] == [
        "- **please look at the webhook some time**",
        "- 1 automated run",
    ]


def test_stats_count_by_model(history):
    counts = {model: total["sessions"] for model, total in history.stats()["models"].items()}
    assert counts == {"claude-opus-4": 1, "-": 1}
