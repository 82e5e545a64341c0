import os
import shutil
from contextlib import closing

import pytest

from ccfind.agents import load
from ccfind.reading.files import BadFile
from ccfind.reading.lines import StartOver
from readers import find_sources, paths, read_all, read_source
from stores import CWD, START_MS, kiro
from stores.kiro_cli import Chat, block, database, save, turn, typed


@pytest.fixture
def db(home):
    with closing(database(home)) as connection:
        yield connection


def only(root=None):
    (read,) = read_all("kiro-cli", root).values()
    return read


def test_v1_prompts_tools_and_cancelled_tools(db):
    def use(id):
        return [{"id": id, "name": "execute_bash", "args": {"command": id}}]

    ran = {"tool_use_id": "ls", "content": [{"Json": {"exit_status": "0", "stdout": "a"}}, {"Text": "b"}]}
    cancelled = [{"tool_use_id": "rm", "content": [{"Text": "Tool use was cancelled by the user"}]}]
    history = [
        turn(typed(" tidy up "), "Looking.", use("ls")),
        turn({"ToolUseResults": {"tool_use_results": [ran]}}, "", use("rm"), time=None),
        turn({"CancelledToolUses": {"prompt": "no, keep it", "tool_use_results": cancelled}}, "Kept."),
        turn({"CancelledToolUses": {"prompt": None, "tool_use_results": cancelled}}, "Stopped."),
    ]
    save(db, "a", history)
    save(db, "unused", [])
    read = only()
    assert read.texts("prompt") == ["tidy up", "no, keep it"]
    assert read.texts("reply") == ["Looking.", "Kept.", "Stopped."]
    assert [call.output for call in read.calls] == ["a\nb", ""]
    assert (read.facts.cwd, read.facts.created_ms, read.messages[0].timestamp_ms) == (CWD, START_MS, START_MS)
    assert read.resume == ["kiro-cli", "chat", "--resume-id", "a"]


def test_the_old_table_keeps_the_id_in_the_value(db):
    db.execute("DROP TABLE conversations_v2")
    save(db, "a", [turn(typed("go"), "Gone.")], old=True)
    source = only().source
    assert (source.id, source.modified_ms) == ("a", START_MS)
    save(db, "b", [turn(typed("next"), "Next.")], old=True)
    with pytest.raises(BadFile):
        read_source("kiro-cli", source)


def test_a_bad_row_costs_only_itself(db):
    save(db, "a", [turn(typed("go"), "Gone.")], old=True)
    db.execute("INSERT INTO conversations VALUES ('/bad', '{')")
    sources = find_sources("kiro-cli")
    assert read_source("kiro-cli", sources["a"]).texts("prompt") == ["go"]
    with pytest.raises(BadFile):
        read_source("kiro-cli", sources["/bad"])


@pytest.mark.parametrize("old", [False, True])
def test_a_write_to_the_wal_changes_only_its_own_stamp(db, old):
    db.execute("PRAGMA journal_mode = WAL")
    for id in "ab":
        save(db, id, [turn(typed("go"), "Gone.")], f"/{id}", old=old)
    before = find_sources("kiro-cli")
    save(db, "b", [turn(typed("go"), "Went.")], "/b", START_MS + 1, old)
    db.execute("INSERT INTO auth_kv VALUES ('token', 'secret')")
    assert [id for id, source in find_sources("kiro-cli").items() if source.stamp != before[id].stamp] == [
        "b"
    ]
    assert read_all("kiro-cli")["b"].texts("reply") == ["Went."]


def test_a_row_tells_its_workspace(db):
    save(db, "a", [turn(typed("go"), "Gone.")], "/src/api")
    folders = ("/", "/src", "/src/api", "/src/ap", "/src/api/docs")
    assert [load("kiro-cli").may_be_in(only().source, f) for f in folders] == [True] * 3 + [False] * 2


def test_the_engine_with_the_later_message_leads(home, db):
    save(db, "a", [turn(typed("in v1"), "Yes.")])
    chat = Chat(home, "a")
    chat.clock = START_MS - 60_000
    chat.user("in v2")
    assert only().texts("prompt") == ["in v1", "in v2"]
    chat.clock = START_MS + 86_400_000
    os.utime(chat.user("later").path, (1, 1))
    assert only().texts("prompt") == ["in v2", "later", "in v1"]


def test_v2_goes_on_after_clear_and_compaction(home):
    chat = Chat(home, "a", created_at="2026-03-01T10:00:00.000000123Z").user("one")
    chat.tool("shell", {"command": "ls"}, block("json", {"exit_status": "0", "stdout": "a", "stderr": "b"}))
    chat.tool(
        "read", {"operations": [{"path": "a.py"}]}, block("text", "x = 1"), block("image", {"data": "AA"})
    )
    chat.add("Clear").add("Compaction", summary="so far").user("two").reply("Done.")
    chat.path.with_suffix(".history").write_text("typed")
    Chat(home, "unused")
    read = only()
    assert [m.text for m in read.messages] == ["one", "", "", "two", "Done."]
    assert [(call.output, paths(call)) for call in read.calls] == [("a\nb", []), ("x = 1", ["a.py"])]
    assert (read.facts.created_ms, read.messages[0].timestamp_ms) == (START_MS, START_MS + 10_000)


def test_a_subagent_has_both_the_reason_and_a_parent(home):
    Chat(home, "p").user("one").reply("Asked.").user("two")
    Chat(home, "c", START_MS + 1000, parent_session_id="p").user("task").reply("Found.")
    Chat(home, "fork", parent_session_id="p", session_created_reason="rewind").user("one")
    reads = read_all("kiro-cli")
    assert reads.keys() == {"p", "fork"}
    assert [m.text for m in reads["p"].messages] == ["one", "Asked.", "task", "Found.", "two"]
    assert reads["p"].texts("subagent") == ["task", "Found."]


def test_continuing_equals_a_fresh_read(home):
    chat = Chat(home, "p").user("one")
    first = only()
    chat.reply("Done.").user("two")
    first.reading.continued = True
    rest = read_source("kiro-cli", find_sources("kiro-cli")["p"], first.reading)
    assert first.messages + rest.messages == only().messages
    Chat(home, "c", parent_session_id="p").user("task")
    with pytest.raises(StartOver):
        read_source("kiro-cli", find_sources("kiro-cli")["p"], rest.reading)


def test_the_shared_store_is_left_to_kiro(home):
    Chat(home, "a").user("go")
    kiro.Chat(home, "sess_1").user("go")
    for root in (None, home / ".kiro", home / ".kiro/sessions"):
        assert (list(read_all("kiro-cli", root)), list(read_all("kiro", root))) == (["a"], ["sess_1"])


def test_a_session_gives_way_to_its_import_until_it_is_used_again(home):
    chat = Chat(home, "a").user("go")
    copy = kiro.Chat(home, "cli_a_x").user("go")
    assert (only().source.id, only().source.rank, only().resume[-1]) == ("cli_a_x", -1, "a")
    os.utime(copy.path, (1, 1))
    chat.user("more")
    assert (only().source.id, only().source.rank) == ("a", 0)


def test_a_moved_store(home, monkeypatch):
    Chat(home, "a").user("go")
    assert load("kiro-cli").environment(only().source.root) == {}
    shutil.move(home / ".kiro", home / "work")
    monkeypatch.setenv("KIRO_HOME", str(home / "work"))
    assert load("kiro-cli").environment(only().source.root) == {"KIRO_HOME": str(home / "work")}
