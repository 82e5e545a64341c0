import json

import zstandard

from readers import read_all
from stores import START_MS, insert, openclaw


def test_the_database_outranks_the_files(home):
    id = openclaw.build(home).id
    path = home / openclaw.AGENT / "agent/openclaw-agent.sqlite"
    insert(path, "session_windows", session_id=id, session_key=openclaw.KEY)
    insert(path, "session_nodes", session_key=openclaw.KEY, current_session_id=id, label="Moved")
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
    assert list(read.skipped.values()) == [{"row is not valid JSON": 1}]


def test_a_scheduled_job_that_was_reset(home):
    chat = openclaw.chat(home, "a").user("[cron:1f Morning news] Sum it up").reply("Nothing new.")
    chat.path.rename(f"{chat.path}.reset.2026-03-02T00-00-00.000Z")
    read = read_all("openclaw")["a"]
    assert (read.texts("prompt"), read.facts.automated, read.facts.opening) == ([], True, "Morning news")
    assert (read.resume, "moved on" in read.facts.hint) == (["openclaw", "tui"], True)
