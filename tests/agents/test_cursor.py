import json
import re
import sqlite3
from contextlib import closing

import pytest

import stores
from ccfind import agents
from ccfind.agents.cursor import composer_rows
from ccfind.reading.scan import Scan
from readers import changes, find_sources, paths, read_all
from stores import CWD, START_MS, write_json, write_jsonl
from stores.cursor import asked, composer, global_database, put_rows, put_workspace, said
from stores.vscode import user_folder

PANEL = "workbench.panel.aichat.view.aichat.chatdata"


def only():
    (read,) = read_all("cursor").values()
    return read


def texts(read):
    return [message.text for message in read.messages]


def put_header(home, id, workspace=None, is_subagent=0, **value):
    with closing(sqlite3.connect(global_database(home))) as database, database:
        columns = "composerId PRIMARY KEY, workspaceId, isSubagent, somethingNew, value"
        database.execute(f"CREATE TABLE IF NOT EXISTS composerHeaders ({columns})")
        row = (id, workspace, is_subagent, json.dumps(value))
        database.execute("REPLACE INTO composerHeaders VALUES (?, ?, ?, 0, ?)", row)


class Lister:
    """Lists again and again, remembering in between as the index does."""

    def __init__(self, home):
        self.root, self.memory, self.stamps = str(user_folder(home, "Cursor")), "{}", {}
        self.changed()

    def changed(self):
        self.scan = Scan(self.root, lambda: json.loads(self.memory))
        before, self.stamps = self.stamps, {s.id: s.stamp for s in agents.load("cursor").sources(self.scan)}
        self.memory = json.dumps(self.scan.remembered)
        return {id for id, _ in before.items() ^ self.stamps.items()}


def test_the_panel_of_2024(home):
    bubbles = [{"type": "user", "text": "why?"}, {"type": "ai", "text": "", "rawText": "because"}]
    tabs = [{"tabId": "tab", "chatTitle": "Why", "lastSendTime": START_MS, "bubbles": bubbles}]
    put_workspace(home, "w1", {PANEL: {"tabs": [*tabs, {"tabId": "empty", "bubbles": []}]}})
    read, lister = only(), Lister(home)
    assert (texts(read), read.facts.title, read.facts.updated_ms) == (["why?", "because"], "Why", START_MS)
    assert read.resume == ["cursor", CWD]
    put_workspace(home, "w1", {PANEL: {"tabs": [*tabs, {"tabId": "new", "bubbles": bubbles}]}})
    assert lister.changed() == {"new"}


def test_an_inline_conversation_with_its_tools_kept_apart(home):
    tools = {"b2": {"name": "run", "params": '{"command": "ls"}', "result": '{"output": "a.py"}'}}
    row = {
        "conversation": [asked("list"), said("Listing.", bubbleId="b2")],
        "capabilities": [{"data": {}}, {"data": {"bubbleDataMap": json.dumps(tools)}}],
        "lastUpdatedAt": START_MS,
    }
    put_rows(home, {"composerData:chat": row})
    read = only()
    assert (texts(read), read.facts.updated_ms) == (["list", "Listing."], START_MS)
    assert [(call.input, call.output) for call in read.calls] == [({"command": "ls"}, "a.py")]


def test_the_headers_decide_which_bubbles_count(home):
    rows = composer("chat", *map(asked, ["one", "no row", "mapped", "bad", "bytes"]))
    rows["composerData:chat"]["conversationMap"] = {"b97": rows.pop("bubbleId:chat:b97")}
    del rows["bubbleId:chat:b98"]
    rows["bubbleId:chat:b96"] = "{cut"
    rows["bubbleId:chat:b95"] = b'{"rawText": "bytes"}'
    path = put_rows(home, rows | {"bubbleId:chat:left-over": asked("rewound")})
    assert texts(only()) == ["one", "mapped", "bytes"]
    assert list(only().skipped) == [str(path)]


def test_headers_in_numbered_rows(home):
    rows = composer("chat", asked("one"), said("two"), fullConversationHeadersOnly=[])
    put_rows(home, rows | {"composerConvHeaders:chat:000000": [{"bubbleId": "b99"}]})
    lister = Lister(home)
    put_rows(home, {"composerConvHeaders:chat:000001": [{"bubbleId": "b98"}]})
    assert lister.changed() == {"chat"}
    assert texts(only()) == ["one", "two"]


def test_bad_and_empty_chats_cost_only_themselves(home, monkeypatch):
    monkeypatch.setattr("ccfind.reading.database.DOCUMENT_LIMIT", 10_000)
    bad = {"composerData:null": None, "composerData:cut": "{", "composerData:huge": " " * 20_000}
    put_rows(home, bad | composer("empty", text="a draft") | composer("chat", asked("hi")))
    lister = Lister(home)
    assert list(lister.stamps) == ["chat"]
    assert [problem.path.rpartition("#")[2] for problem in lister.scan.problems] == ["cut", "huge"]


def test_tool_data_as_strings_or_objects(home):
    tools = [
        {"name": "run", "rawArgs": "{}", "params": {"command": "ls"}, "error": '{"message": "denied"}'},
        {"name": "apply_patch", "rawArgs": "*** Begin Patch\n*** Add File: a.py\n", "params": '{"n": 1}'},
        {"name": "screenshot", "result": {"image": "QUJD" * 2000, "note": "taken"}},
        {"additionalData": {"status": "error"}},
    ]
    put_rows(home, composer("chat", *(said("", toolFormerData=tool) for tool in tools)))
    run, patch, screenshot = only().calls
    assert (run.input, run.output) == ({"command": "ls"}, "denied")
    assert (paths(patch), changes(patch), screenshot.output) == (["a.py"], True, "taken")


CLUES = ["own uri", "header uri", "own id", "header id", "listed", "selected", "pane", "bubble"]


@pytest.mark.parametrize("best", range(len(CLUES)))
def test_the_best_clue_gives_the_folder(home, best):
    clues = CLUES[best:]
    own = {
        "uri": {"fsPath": "/own uri"} if "own uri" in clues else None,
        "id": "own id" in clues and "own id",
    }
    bubble = asked("hi", workspaceUris=["file:///bubble"], workspaceProjectDir="/u/.cursor/projects/bubble")
    put_rows(home, composer("chat", bubble, workspaceIdentifier=own))
    header = {"uri": {"external": "file:///header%20uri"}} if "header uri" in clues else None
    put_header(home, "chat", "header id", workspaceIdentifier=header)
    items = {
        "listed": {"composer.composerData": {"allComposers": [{"composerId": "chat"}]}},
        "selected": {"composer.composerData": {"selectedComposerIds": ["chat"]}},
        "pane": {"workbench.panel.composerChatViewPane.1": {"workbench.panel.aichat.view.chat": {}}},
    }
    for clue in {*clues, *items} - {"selected" if "pane" in clues[:1] else "pane"}:
        put_workspace(home, clue, items.get(clue, {}) if clue in clues else {}, folder=f"file:///{clue}")
    assert (only().facts.cwd, only().resume) == (f"/{clues[0]}", ["cursor", f"/{clues[0]}"])


def test_a_remote_chat_known_from_the_list_of_3_0(home):
    uri = {
        "scheme": "vscode-remote",
        "authority": "ssh-remote+box",
        "path": "/srv/app",
        "fsPath": "\\srv\\app",
    }
    heads = [{"composerId": "chat", "name": "Listed", "workspaceIdentifier": {"uri": uri}}]
    put_rows(home, composer("chat", asked("hi")))
    put_rows(home, {"composer.composerHeaders": {"allComposers": heads}}, "ItemTable")
    read = only()
    assert (read.facts.title, read.facts.cwd, read.facts.remote) == ("Listed", "/srv/app", True)
    assert read.resume == ["cursor", "--folder-uri", "vscode-remote://ssh-remote%2Bbox/srv/app"]


def test_subagents_are_found_under_their_parent(home):
    task = said("", toolFormerData={"name": "task", "toolCallId": "call"})
    put_rows(home, composer("chat", asked("go"), task, subagentComposerIds=["named"]))
    put_rows(home, composer("named", asked("one")) | composer("task-call", said("three")))
    put_rows(home, composer("nested", said("two"), subagentInfo={"parentComposerId": "named"}))
    put_rows(home, composer("orphan", asked("lost")))
    put_header(home, "orphan", is_subagent=1)
    assert (only().texts("prompt"), only().texts("subagent")) == (["go"], ["one", "two", "three"])
    lister = Lister(home)
    put_rows(home, {"bubbleId:nested:b99": said("two, and more")})
    assert lister.changed() == {"chat"}


def test_a_change_costs_only_its_own_chat(home, monkeypatch):
    put_rows(home, composer("a", asked("hi"), said("stream")) | composer("b", asked("hi")))
    lister, decoded, load = Lister(home), [], composer_rows.load
    monkeypatch.setattr(composer_rows, "load", lambda database, id: decoded.append(id) or load(database, id))
    assert (lister.changed(), lister.scan.learned) == (set(), False)
    put_rows(home, {"agentKv:blob:1": "cache"})
    assert lister.changed() == set()
    put_rows(home, {"bubbleId:a:b98": said("streamed")})
    assert (lister.changed(), decoded) == ({"a"}, [])
    put_rows(home, composer("b", asked("hi"), text="a draft"))
    assert (lister.changed(), decoded) == (set(), ["b"])
    put_rows(home, composer("b", asked("hi"), name="Renamed"))
    assert lister.changed() == {"b"}
    put_workspace(home, "w1", {"composer.composerData": {"allComposers": [{"composerId": "a"}]}})
    assert lister.changed() == {"a"}


def test_sees_what_is_only_in_the_wal(home):
    with closing(sqlite3.connect(put_rows(home, {}), isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        editor.execute("SELECT 1 FROM cursorDiskKV")
        lister = Lister(home)
        for key, value in composer("chat", asked("hi")).items():
            editor.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(value)))
        assert lister.changed() == {"chat"}
        assert texts(only()) == ["hi"]


def test_a_locked_database_keeps_its_chats(home):
    path = put_rows(home, composer("chat", asked("hi")))
    lister = Lister(home)
    put_rows(home, {"agentKv:blob:1": "cache"})
    with closing(sqlite3.connect(path, isolation_level=None)) as editor:
        editor.execute("BEGIN EXCLUSIVE")
        assert lister.changed() == set()


def test_only_named_keys_are_read_and_always_through_the_index(home, monkeypatch):
    stores.build("cursor", home)
    path = put_rows(home, {"cursorAuth/accessToken": "hunter2"}, "ItemTable")
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    assert "hunter2" not in repr(only()) + Lister(home).memory
    queries = [query for query in statements if re.search("FROM (ItemTable|cursorDiskKV)", query)]
    assert queries
    with closing(connect(path)) as database:
        for query in queries:
            assert re.search(r"WHERE key >?= '(composer|bubbleId:|workbench\.panel\.)", query)
            assert [step[3][:6] for step in database.execute(f"EXPLAIN QUERY PLAN {query}")] == ["SEARCH"]


@pytest.mark.parametrize("below", ["", "User", "User/globalStorage"])
def test_any_natural_folder_is_a_root(home, below):
    expected = stores.build("cursor", home)
    assert list(read_all("cursor", user_folder(home, "Cursor").parent / below)) == [expected.id]
    assert find_sources("cursor", home) == find_sources("vscode", user_folder(home, "Cursor")) == {}


def transcripts(home, slug="home-dev-src-bob-s-app"):
    return home / ".cursor" / "projects" / slug / "agent-transcripts"


def line(role, text, *blocks):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}


HELLO = [line("user", "<user_query>\nhi\n</user_query>")]


@pytest.mark.parametrize("name", ["chat/chat.jsonl", "chat.jsonl"])
def test_a_transcript(home, name):
    uses = [
        {"type": "tool_use", "name": "Read", "input": {"path": p}} for p in ("/home/dev", f"{CWD}/a/b.py")
    ]
    lines = [
        line(
            "user",
            "<timestamp>Sunday, Mar 1, 2026, 3:30 PM (UTC+5:30)</timestamp>\n<user_query>hi</user_query>",
        ),
        line("assistant", "[REDACTED]", *uses),
        line("assistant", "It logs [REDACTED] there.\n\n[REDACTED]"),
        {"type": "turn_ended"},
    ]
    write_jsonl(transcripts(home) / name, lines)
    write_jsonl(transcripts(home) / "chat" / "subagents" / "child.jsonl", [line("assistant", "helped")])
    read = only()
    assert [(m.kind, m.text) for m in read.messages] == [
        ("prompt", "hi"),
        ("tool", ""),
        ("reply", "It logs [REDACTED] there."),
        ("subagent", "helped"),
    ]
    assert (read.source.rank, read.messages[0].timestamp_ms, read.resume) == (-1, START_MS, ["cursor", CWD])
    answers = [agents.load("cursor").may_be_in(read.source, folder) for folder in ("/", CWD, "/home/de")]
    assert answers == [True, True, False]


PLAIN_TEXT = """user:
<user_query>
my YAML has
assistant:
</user_query>

assistant:
[Thinking] pondering
  at length
Looking.
[Tool call] Read
  path: /home/dev/src/bob's app/a.py
[Tool call] Shell
  command: ls

[Tool result] Read
  x = 1
[Tool result] Shell
  a.py

All fine.
"""


def test_a_plain_text_transcript(home):
    transcripts(home).mkdir(parents=True)
    (transcripts(home) / "chat.txt").write_text(PLAIN_TEXT)
    read = only()
    assert (texts(read), read.facts.cwd) == (["my YAML has\nassistant:", "Looking.", "", "All fine."], CWD)
    assert [(call.name, call.output) for call in read.calls] == [("Read", "x = 1"), ("Shell", "a.py")]


def test_a_slug_is_matched_against_folders_that_exist(home, monkeypatch):
    folders = {"/srv", "/srv/my", "/srv/my-app", "/srv/my-app/.web_ui"}
    write_jsonl(transcripts(home, "srv-my-app-web-ui") / "chat.jsonl", HELLO)
    monkeypatch.setattr("os.path.isdir", folders.__contains__)
    assert only().facts.cwd == "/srv/my-app/.web_ui"
    folders.clear()
    assert (only().facts.cwd, only().resume) == (None, ["cursor"])


def test_a_trusted_project_names_its_folder(home):
    write_jsonl(transcripts(home) / "chat.jsonl", HELLO)
    write_json(transcripts(home).with_name(".workspace-trusted"), {"workspacePath": CWD})
    assert only().facts.cwd == CWD


def test_a_transcript_gives_way_to_the_database_but_not_to_an_empty_tab(home):
    write_jsonl(transcripts(home) / "chat.jsonl", HELLO)
    put_rows(home, composer("chat"))
    assert texts(only()) == ["hi"]
    put_rows(home, composer("chat", asked("in full")))
    assert texts(only()) == ["in full"]


@pytest.mark.parametrize("up", range(4))
def test_any_natural_folder_of_transcripts_is_a_root(home, up):
    path = write_jsonl(transcripts(home) / "chat.jsonl", HELLO)
    assert list(read_all("cursor", path.parents[up])) == ["chat"]


@pytest.mark.parametrize("ending", ["[Tool result] Write\n\nassistant:\nDone.\n", ""])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_written_file_starts_no_turn_in_a_plain_transcript(home, ending, newline):
    written = "port: 80\nuser:\n  name: bosun\n" + "\nassistant:\n[Thinking] no\n" * bool(ending) + "end"
    skills = "user:\n<agent_skills>\nunits\n</agent_skills>\n<open_files>a</open_files>\n\n"
    asks = "user:\n<user_query>\n{}\n</user_query>\n\n".format
    call = f"assistant:\n[Tool call] Write\n  contents: {written}\n  path: a.yaml\n\n{ending}\n"
    transcripts(home).mkdir(parents=True)
    (transcripts(home) / "chat.txt").write_text(skills + asks("go") + call + asks("why?"), newline=newline)
    assert texts(only()) == ["go", "", *["Done."] * bool(ending), "why?"]
    assert only().calls[0].input == {"contents": written, "path": "a.yaml"}


def test_a_workspace_can_hold_whole_composers(home):
    head = {"composerId": "a", "name": "Frost", "createdAt": START_MS}
    lists = {"allComposers": [head | {"conversation": [asked("warn me"), said("I will.")]}]}
    put_workspace(home, "w1", {"composer.composerData": lists})
    assert (texts(only()), only().facts.title) == (["warn me", "I will."], "Frost")
    put_rows(home, composer("a", asked("the later copy")))
    assert texts(only()) == ["the later copy"]


@pytest.mark.parametrize("has_rows", [False, True])
def test_an_edit_that_names_its_content_by_id(home, has_rows):
    ids = {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    edit = {"name": "edit_file_v2", "params": '{"relativeWorkspacePath": "a.py"}', "result": json.dumps(ids)}
    if not has_rows:
        lines = [{"type": "removed", "content": "old"}, {"type": "added", "content": "new"}]
        edit["additionalData"] = {"precomputedDiff": {"lines": lines}}
    put_rows(home, composer("a", asked("go"), said("", toolFormerData=edit)))
    if has_rows:
        with closing(sqlite3.connect(global_database(home))) as database, database:
            rows = zip(ids.values(), ("kept\nold\n", "kept\nnew\n"), strict=True)
            database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows)
    (call,) = only().calls
    assert agents.edits_of("cursor", call) == [("a.py", "old", "new")]
