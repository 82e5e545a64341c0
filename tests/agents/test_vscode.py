import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stores
from ccfind import agents
from ccfind.reading.workbench import folder_window
from readers import changes, find_sources, paths, read_all
from stores import CWD, START_MS, iso, write_json, write_jsonl
from stores.vscode import document, file_uri, invocation, put, request, result, user_folder, workspace

INDEX = "chat.ChatSessionStore.index"


def save(storage, *requests, id="chat", **fields):
    return write_json(storage / "chatSessions" / f"{id}.json", document(*requests, **fields))


def log(storage, *changes):
    return write_jsonl(storage / "chatSessions" / "chat.jsonl", [{"kind": 0, "v": document()}, *changes])


def push(path, *values, **fields):
    return {"kind": 2, "k": path, "v": list(values), **fields}


def only():
    (read,) = read_all("vscode").values()
    return read


def test_the_log_takes_back_edited_prompts_and_streamed_text(home):
    log(
        workspace(home),
        push(["requests"], request("first", "hal")),
        push(["requests", 0, "response"], {"value": "whole"}, i=0),
        push(["requests"], request("withdrawn"), request("also withdrawn")),
        {"kind": 2, "k": ["requests"], "i": 1},
        push(["requests"], {"message": {"text": "second"}}),
        push(["requests", 1, "response"], {"value": "into a missing array"}),
    )
    assert [m.text for m in only().messages] == ["first", "whole", "second", "into a missing array"]


@pytest.mark.parametrize("kind", [1, 3])
def test_the_log_unsets_values(home, kind):
    titled = {"kind": 1, "k": ["customTitle"], "v": "Gone"}
    log(workspace(home), push(["requests"], request("hi")), titled, {"kind": kind, "k": ["customTitle"]})
    assert only().facts.title is None


def test_a_damaged_line_costs_only_itself(home):
    path = log(
        workspace(home),
        push(["requests"], request("LOST")),
        push(["requests", 0, "response"], {"value": "one"}),
        push(["requests", 10**12, "response"], {"value": "nowhere"}),
        push(["requests"], request("kept")),
        push(["requests", 1, "response"], {"value": "two"}),
    )
    path.write_text(path.read_text().replace('"LOST"', '"') + '{"kind":2,"k":["requ')
    read = only()
    assert [m.text for m in read.messages] == ["one", "kept", "two"]
    assert sum(read.skipped[str(path)].values()) == 3


def test_the_log_is_preferred_and_the_later_copy_leads(home):
    storage = workspace(home)
    os.utime(log(storage, push(["requests"], request("old log"))), (1, 1))
    os.utime(log(workspace(home, "w2"), push(["requests"], request("new log"))), (2, 2))
    save(storage, request("document"))
    assert only().texts("prompt") == ["new log", "old log"]


def test_drafts_are_not_sessions(home):
    save(workspace(home), inputState={"inputText": "draft"}, pendingRequests=[request("queued")])
    assert read_all("vscode") == {}


@pytest.mark.parametrize("mark", ["isSystemInitiated", "hiddenFromTranscript", "confirmation"])
def test_an_untyped_request_keeps_its_reply(home, mark):
    save(workspace(home), request("typed"), request("Continue", "went on", **{mark: "yes"}))
    assert [m.text for m in only().messages] == ["typed", "went on"]


def test_slash_commands_are_told_from_paths(home):
    fix = {"message": {"text": "/fix this", "parts": [{"kind": "subcommand"}, {"kind": "text"}]}}
    save(workspace(home), fix, request("/etc/hosts is empty"))
    assert [m.kind for m in only().messages] == ["command", "prompt"]


def test_the_oldest_documents(home):
    response = ["bare ", {"kind": "markdownVuln", "content": {"value": "flagged"}}]
    save(workspace(home), {"message": " plain ", "response": response}, lastMessageDate=START_MS + 5)
    read = only()
    assert [m.text for m in read.messages] == ["plain", "bare flagged"]
    assert (read.facts.created_ms, read.facts.updated_ms) == (START_MS, START_MS + 5)


@pytest.mark.parametrize(
    "reference",
    [
        {"name": "a.py", "inlineReference": {"path": "/x/other"}},
        {"inlineReference": {"name": "a.py"}},
        {"inlineReference": {"path": "/x/a.py"}},
        {"inlineReference": {"uri": {"path": "/x/a.py"}}},
    ],
)
def test_references_sit_in_the_sentence(home, reference):
    thinking = {"kind": "thinking", "value": "hmm"}
    save(workspace(home), request("where?", thinking, "In ", {"kind": "inlineReference", **reference}, "."))
    assert only().texts("reply") == ["In a.py."]


def test_an_edit_with_no_call_becomes_one_and_its_fences_go(home):
    edit = {"kind": "textEditGroup", "uri": {"path": "/c:/src/a.py"}, "edits": [[{"text": "x = 1"}], []]}
    save(workspace(home), request("edit", "Editing.", "\n```\n", edit, "\n```\n", "Done."))
    read = only()
    assert read.texts("reply") == ["Editing.", "Done."]
    (call,) = read.calls
    assert (call.input["text"], paths(call), changes(call)) == ("x = 1", ["C:\\src\\a.py"], True)


def test_calls_are_paired_in_order_when_their_ids_are_unrelated(home):
    shown = [
        invocation("a", invocationMessage="Reading"),
        invocation("vscode_editFile_internal"),
        invocation("b"),
    ]
    made = result(("1", "read", {"n": 1}, "one"), ("2", "grep", {"n": 2}, "two"))
    save(workspace(home), request("go", *shown, result=made))
    calls = [(call.name, call.input, call.output) for call in only().calls]
    assert calls == [("read", {"n": 1}, "Reading\none"), ("grep", {"n": 2}, "two")]


def test_calls_are_paired_by_id_and_none_is_lost(home):
    terminal = {"commandLine": {"original": "ls"}, "terminalCommandOutput": {"text": "a.py"}}
    shown = [invocation("run", toolSpecificData=terminal), invocation("b", toolCallId="2")]
    made = result(("1__vscode-7", "unshown", {}, "one"), ("2__vscode-8", "grep", {}, "two"))
    save(workspace(home), request("go", *shown, result=made))
    calls = [(call.name, call.input, call.output) for call in only().calls]
    assert calls == [("run", {"command": "ls"}, "a.py"), ("grep", {}, "two"), ("unshown", {}, "one")]


def test_a_result_keeps_words_that_span_its_leaves(home):
    made = result(("1", "read", {}, ""))
    leaves = [{"text": "ECONN"}, {"text": "RESET", "lineBreakBefore": False}]
    content = [{"value": {"node": {"children": leaves}}}, {"value": "plain"}, {"value": {"data": "QUJD"}}]
    made["metadata"]["toolCallResults"]["1"] = {"content": content}
    save(workspace(home), request("go", result=made))
    assert only().calls[0].output == "ECONNRESET\nplain"


@pytest.mark.parametrize(("listed", "title"), [("Renamed", "Renamed"), ("New Chat", None), ("why is", None)])
def test_a_rename_that_reached_only_the_index(home, listed, title):
    storage = workspace(home)
    save(storage, request("why is it slow?"))
    save(storage, request("other"), id="other")
    before = find_sources("vscode")
    put(
        storage / "state.vscdb",
        "ItemTable",
        {INDEX: {"entries": {"chat": {"title": listed}, "external": {}}}},
    )
    after = find_sources("vscode")
    assert {id for id in after if after[id].stamp != before[id].stamp} == {"chat"}
    assert read_all("vscode")["chat"].facts.title == title


@pytest.mark.parametrize(
    ("product", "program"), [("Code - Insiders", "code-insiders"), ("VSCodium", "codium")]
)
def test_each_product_opens_its_own_chats(home, product, program):
    save(workspace(home, product=product), request("hi"))
    read = only()
    assert read.resume == [program, CWD]
    assert "{title}" in read.facts.hint


@pytest.mark.parametrize(
    "folder", ["globalStorage/emptyWindowChatSessions", "workspaceStorage/no-workspace/chatSessions"]
)
def test_a_window_with_no_folder(home, folder):
    write_json(user_folder(home) / folder / "chat.json", document(request("hi")))
    assert (only().facts.cwd, only().resume) == (None, ["code"])


@pytest.mark.parametrize(
    ("uri", "cwd"),
    [
        ("vscode-remote://ssh-remote%2Bbox/srv/my%20app", "/srv/my app"),
        ("vscode-remote://dev-container%2B7b7d/workspaces/x", "/workspaces/x"),
        ("file:///c%3A/src/app", "C:\\src\\app"),
        ("file://server/share/app", "\\\\server\\share\\app"),
    ],
)
def test_a_folder_on_another_machine(home, uri, cwd):
    save(workspace(home, folder=uri), request("hi"))
    read = only()
    assert (read.facts.cwd, read.facts.remote, read.resume) == (cwd, True, ["code", "--folder-uri", uri])


@pytest.mark.parametrize("uri", ["--disable-extensions", "file:///a%00b", "file://", "relative/path", 7])
def test_what_is_no_uri_never_reaches_the_command(home, uri):
    save(workspace(home, workspace=uri), request("hi"))
    assert only().resume == ["code"]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="/\0:"), min_size=1), min_size=1))
def test_any_folder_survives_its_uri(names):
    path = "/" + "/".join(names)
    assert folder_window(file_uri(path)).cwd == folder_window({"path": path}).cwd == path


def test_a_workspace_file_gives_its_first_folder(home):
    file = home / "all" / "shop.code-workspace"
    save(workspace(home, workspace=file_uri(file)), request("hi"))
    assert (only().facts.cwd, only().resume) == (str(file.parent), ["code", str(file)])
    before = only().source.stamp
    file.parent.mkdir()
    file.write_text(
        '{ // roots\n"folders": [/* "a" */ {"name": "http://x,]", "path": "../web",}, {"path": "b"},],}'
    )
    assert (only().facts.cwd, only().resume) == (str(home / "web"), ["code", str(file)])
    assert only().source.stamp != before


def test_a_remote_workspace_file_is_not_looked_for_here(home):
    file = write_json(home / "shop.code-workspace", {"folders": [{"path": "web"}]})
    uri = f"vscode-remote://ssh-remote%2Bbox{file}"
    save(workspace(home, workspace=uri), request("hi"))
    assert (only().facts.cwd, only().resume) == (str(home), ["code", "--file-uri", uri])


def extension_copy(storage):
    call = {"name": "read_file", "arguments": '{"filePath": "a.py"}'}
    events = [
        {"type": "session.start", "timestamp": iso(START_MS), "data": {"context": {"cwd": "/srv/app"}}},
        {"type": "user.message", "data": {"content": "from the copy"}},
        {"type": "assistant.message", "data": {"content": "yes", "toolRequests": [call]}},
    ]
    write_jsonl(storage / "GitHub.copilot-chat" / "transcripts" / "chat.jsonl", events)


def test_the_extensions_copy_serves_only_where_it_is_the_only_trace(home):
    extension_copy(home / ".vscode-server" / "data" / "User" / "workspaceStorage" / "w1")
    read = only()
    assert (read.texts("prompt"), read.facts.cwd, paths(read.calls[0])) == (
        ["from the copy"],
        "/srv/app",
        ["a.py"],
    )
    save(workspace(home), request("from the editor"))
    assert only().texts("prompt") == ["from the editor"]


def test_the_extensions_copy_does_not_bring_back_a_deleted_chat(home):
    extension_copy(workspace(home))
    save(workspace(home), request("hi")).unlink()
    assert read_all("vscode") == {}


@pytest.mark.parametrize(
    "below",
    [
        "",
        "User",
        "User/workspaceStorage",
        "User/workspaceStorage/w1",
        "User/workspaceStorage/w1/chatSessions",
    ],
)
def test_any_natural_folder_is_a_root(home, below):
    expected = stores.build("vscode", home)
    assert list(read_all("vscode", user_folder(home).parent / below)) == [expected.id]
    assert find_sources("vscode", home) == find_sources("cursor", user_folder(home)) == {}


def test_the_layout_tells_the_workspace(home):
    stores.build("vscode", home)
    folders = [CWD, "/home/dev", "/", CWD[:-1], f"{CWD}/src"]
    answers = [agents.load("vscode").may_be_in(only().source, folder) for folder in folders]
    assert answers == [True, True, True, False, False]
