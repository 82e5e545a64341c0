import json

import pytest
import zstandard

from readers import read_all
from stores import START_MS, insert, openclaw


def test_the_database_outranks_the_files(home):
    id = openclaw.build(home).id
    path = home / openclaw.AGENT / "agent/openclaw-agent.sqlite"
    insert(path, "session_windows", session_id=id, session_key=openclaw.KEY)
    insert(
        path,
        "session_nodes",
        session_key=openclaw.KEY,
        current_session_id=id,
        label="Moved",
        fork_source_session_id="a",
    )
    entry = {"type": "message", "message": {"role": "user", "content": "go"}}
    cells = [
        {"event_json": entry},
        {"event_json": "{"},
        {"event_zstd": zstandard.compress(json.dumps(entry).encode())},
    ]
    for seq, cell in enumerate(cells):
        insert(path, "transcript_events", session_id=id, seq=seq, created_at=START_MS, **cell)
    (read,) = read_all("openclaw").values()
    assert (read.texts("prompt"), read.facts.title, read.resume[-1]) == (["go", "go"], "Moved", openclaw.KEY)
    assert read.facts.parent == "a"
    assert list(read.skipped.values()) == [{"row is not valid JSON": 1}]


@pytest.mark.parametrize(
    "stored",
    [
        'Conversation info: ⟦openclaw:ctx⟧\n```json\n{"a": 1}\n```\n\n[Sun 2026-03-01 10:00 UTC] go',
        "Chat history: ⟦openclaw:ctx⟧\none\ntwo\n\ngo",
        "go\n\nContext: ⟦openclaw:ctx⟧\nthe channel's topic",
        "Context:\n<active_memory_plugin>\nnotes\n</active_memory_plugin>\n\ngo",
        "[Chat messages since your last reply - for context]\none\n\n[Current message - respond to this]\ngo",
    ],
)
def test_what_the_gateway_adds_to_a_prompt_is_left_out(home, stored):
    openclaw.chat(home, "a").user(stored)
    assert read_all("openclaw")["a"].texts("prompt") == ["go"]


def test_a_scheduled_job_that_was_reset(home):
    chat = openclaw.chat(home, "a").user("[cron:1f Morning news] Sum it up").reply("Nothing new.")
    chat.path.rename(f"{chat.path}.reset.2026-03-02T00-00-00.000Z")
    read = read_all("openclaw")["a"]
    assert (read.texts("prompt"), read.facts.automated, read.facts.opening) == ([], True, "Morning news")
    assert (read.resume, "moved on" in read.facts.hint) == (["openclaw", "tui"], True)
