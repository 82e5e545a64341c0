import json
import sqlite3
from contextlib import closing

import pytest

from ccfind.agents import load
from ccfind.reading.scan import Scan
from readers import find_sources, paths, read_all
from stores import CWD, START_MS, write_json
from stores.opencode import DATA, V1, V2, Split, say, tool

with_parts = pytest.mark.parametrize("generation", [Split, V1])
every_generation = pytest.mark.parametrize("generation", [Split, V1, V2])


def only(root=None):
    (read,) = read_all("opencode", root).values()
    return read


def stamps():
    return {id: source.stamp for id, source in find_sources("opencode").items()}


@every_generation
def test_facts_and_turns(home, generation):
    generation(home).user("\npiped").assistant({"type": "reasoning", "text": "hmm"}, say("done"))
    read = only()
    assert (read.facts.title, read.facts.cwd, read.facts.created_ms) == ("Fix the menu", CWD, START_MS)
    assert [(m.text, m.timestamp_ms - START_MS) for m in read.messages] == [("piped", 1000), ("done", 2000)]


@every_generation
@pytest.mark.parametrize("title", [None, "New session - 2026-03-01T10:00:00.000Z"])
def test_placeholder_is_no_title(home, generation, title):
    generation(home, title=title).user("hi")
    assert only().facts.title is None


@with_parts
def test_only_what_was_typed_and_said(home, generation):
    session = generation(home).user("see @a", say("the file", synthetic=True), say("note", ignored=True))
    session.message("user", {"type": "compaction"}).assistant(say("digest"), summary=True)
    session.message("user", say("Continue if you have next steps", synthetic=True))
    session.assistant(say("went on"), summary={"diffs": []})
    assert [m.text for m in only().messages] == ["see @a", "went on"]


@with_parts
def test_shell_command_and_failed_tool(home, generation):
    session = generation(home).message(
        "user", say("The following tool was executed by the user", synthetic=True)
    )
    session.assistant(tool("bash", {"command": "ls"}, output="a.py"))
    session.user("go").assistant(tool("write", {"filePath": "b.py"}, error="denied"))
    read = only()
    assert read.texts("command") == ["!ls"]
    assert [(c.output, paths(c)) for c in read.calls] == [("a.py", []), ("denied", ["b.py"])]


@with_parts
def test_time_orders_messages_before_id(home, generation):
    generation(home).message("user", say("first"), id="msg_ff").message("user", say("second"), id="msg_00")
    assert only().texts("prompt") == ["first", "second"]


def test_v2_entries(home):
    session = V2(home).entry("user", seq=7, text="second").entry("user", seq=2, text="first")
    session.entry("system", text="no").entry("shell", command="ls", output={"output": "a.py"})
    session.assistant({"type": "tool", "name": "shell", "state": {"error": {"message": "denied"}}})
    session.assistant(say("stale"))
    for ordinal, text in [(1, "two"), (0, "one")]:
        session.row("session_part", text, say(text), session.last_id, ordinal)
    read = only()
    assert [m.text for m in read.messages] == ["first", "second", "!ls", "", "one\ntwo"]
    assert [call.output for call in read.calls] == ["a.py", "denied"]


def test_newest_generation_that_has_an_id_wins(home):
    for count, generation in enumerate([V2, V1, Split], 1):
        for number in range(count):
            generation(home, f"ses_{number}").user(generation.__name__)
    found = {id: read.texts("prompt") for id, read in read_all("opencode").items()}
    assert found == {"ses_0": ["V2"], "ses_1": ["V1"], "ses_2": ["Split"]}


@every_generation
def test_descendants_fold_into_their_session(home, generation):
    parent = generation(home).user("ask")
    generation(home, "ses_b", parent="ses_a", start_ms=START_MS + 100).user("brief")
    grandchild = generation(home, "ses_c", parent="ses_b", start_ms=START_MS + 200)
    generation(home, "ses_loop", parent="ses_loop").user("nobody's")
    parent.assistant(say("done"))
    before = stamps()
    grandchild.user("deeper")
    assert stamps() != before
    assert [m.text for m in only().messages] == ["ask", "brief", "deeper", "done"]
    assert only().texts("prompt") == ["ask"]


def test_a_row_updated_in_the_wal_changes_only_its_session(home):
    session = V1(home).user("hi").assistant(say("par"))
    V1(home, "ses_b").user("other")
    with closing(sqlite3.connect(session.path, isolation_level=None)) as client:
        client.execute("PRAGMA journal_mode = WAL")
        before = stamps()
        update = "UPDATE part SET data = ?, time_updated = time_updated + 1 WHERE data LIKE '%par%'"
        client.execute(update, [json.dumps(say("partial"))])
        assert [id for id, stamp in stamps().items() if stamp != before[id]] == ["ses_a"]
        assert read_all("opencode")["ses_a"].texts("reply") == ["partial"]


def test_a_rewritten_part_file_changes_the_stamp(home):
    session = Split(home).user("hi").assistant(say("par"))
    before = stamps()
    write_json(session.last_part, say("partial"))
    assert stamps() != before


@every_generation
def test_an_unchanged_store_is_not_opened_again(home, generation):
    generation(home).user("hi")
    first = Scan(str(home / DATA))
    found = list(load("opencode").sources(first))
    second = Scan(first.root, lambda: json.loads(json.dumps(first.remembered)))
    assert list(load("opencode").sources(second)) == found
    assert not second.learned


def test_a_bad_or_huge_row_costs_only_itself(home, monkeypatch):
    monkeypatch.setattr("ccfind.reading.database.DOCUMENT_LIMIT", 1 << 20)
    session = V1(home).user("bad").user("huge").user("good")
    session.sql("UPDATE part SET data = '{' WHERE data LIKE '%bad%'")
    session.sql("UPDATE part SET data = zeroblob(2 << 20) WHERE data LIKE '%huge%'")
    read = only()
    assert read.texts("prompt") == ["good"]
    assert len(read.skipped[str(session.path)]) == 2


def test_channels_and_named_databases(home, monkeypatch):
    V1(home, "ses_beta", name="opencode-beta.db").user("hi")
    named = V2(home, "ses_work", name="mine/work.sqlite").user("hi").path
    assert set(stamps()) == {"ses_beta"}
    monkeypatch.setenv("OPENCODE_DB", str(named))
    assert set(stamps()) == {"ses_beta", "ses_work"}
    assert load("opencode").environment(str(named)) == {"OPENCODE_DB": str(named)}
    assert load("opencode").environment(str(home / DATA)) == {}


def test_a_relative_database_counts_from_the_data_folder(home, monkeypatch):
    V2(home, "ses_decoy", name="work.db").user("hi").path.rename(home / "work.db")
    V2(home, "ses_work", name="work.db").user("hi")
    monkeypatch.setenv("OPENCODE_DB", "work.db")
    for root in (home / DATA, "work.db", home / "work.db"):
        assert only(root).source.id == "ses_work"


@pytest.mark.parametrize("folder", ["", "storage", "storage/session"])
def test_accepts_sub_folders(home, folder):
    Split(home).user("hi")
    assert only(home / DATA / folder).texts("prompt") == ["hi"]


@pytest.mark.parametrize(("worktree", "cwd"), [("/src/weir", "/src/weir"), ("/", None)])
def test_a_session_with_no_directory_is_in_its_projects_worktree(home, worktree, cwd):
    session = Split(home, "ses_old").user("go")
    write_json(session.storage / "session/p1/ses_old.json", {"id": "ses_old"})
    before = stamps()
    write_json(session.storage / "project/p1.json", {"worktree": worktree})
    assert (only().facts.cwd, stamps() != before) == (cwd, True)


def test_so_is_one_in_the_database(home):
    session = V1(home).user("go").sql("UPDATE session SET directory = ''")
    session.sql("ALTER TABLE session ADD project_id DEFAULT 'p'")
    session.sql("CREATE TABLE project AS SELECT 'p' AS id, '/src/weir' AS worktree")
    assert only().facts.cwd == "/src/weir"
