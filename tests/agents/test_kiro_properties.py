"""What holds for any Kiro store, whatever its names and contents."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from hypothesis import assume, example, given
from hypothesis import strategies as st

from ccfind.agents.kiro.names import may_name, workspace_of
from readers import read_all
from stores import iso, write_json
from stores.kiro import Chat, Workspace, answers, asks, editor_root, h32, key_of, says

SECRET = "outside the store"
SIGNS = ["-__", "___", "+_="]  # what builds are said to write for + / =

letters = st.characters(codec="utf-8", exclude_characters="\0")
texts = st.text(letters, min_size=1, max_size=30).filter(str.strip)
names = st.text(letters.filter(lambda letter: letter != "/"), min_size=1, max_size=6)
posix_paths = st.lists(names, min_size=1, max_size=4).map(lambda parts: "/" + "/".join(parts))
paths = posix_paths | posix_paths.map(lambda path: "c:" + path.replace("/", "\\"))
ids = st.uuids().map(str)
times = st.integers(10**12, 4 * 10**12)
turns = st.lists(st.tuples(st.sampled_from(["user", "assistant"]), texts), min_size=1, max_size=8)


def fresh(home):
    return Path(tempfile.mkdtemp(dir=home))


def spoken(root):
    (read,) = read_all("kiro", root).values()
    return [(message.role, message.text) for message in read.messages]


def as_shown(conversation):
    return [(role, text.strip() if role == "user" else text) for role, text in conversation]


@given(paths)
@example("/home/zoë/修复>~?x")
def test_a_workspace_name_decodes_to_its_path(path):
    assert workspace_of(key_of(path, "+/=")) == path
    # A final `_` may be a digit or padding, and only a path that ends in `?` is valid text both ways.
    assume(not path.endswith("?"))
    assert workspace_of(key_of(path, "-__")) == path


@given(paths)
def test_a_lossy_name_decodes_to_a_path_with_that_name(path):
    key = key_of(path, "___")
    assert key_of(workspace_of(key), "___") == key


@given(st.text(letters, max_size=40))
def test_any_name_decodes_to_an_absolute_path_or_to_nothing(key):
    path = workspace_of(key)
    assert path is None or path[0] in "/\\" or path[1] == ":"


@given(posix_paths, st.just("") | posix_paths, st.sampled_from(SIGNS))
def test_a_name_never_hides_a_workspace_from_a_folder_above_it(folder, below, signs):
    assert may_name(key_of(folder + below, signs), folder)
    assert may_name(key_of(folder + below, signs), "/")


@given(st.text("abc/", max_size=8), st.just("") | posix_paths)
def test_a_name_rules_out_a_folder_that_only_starts_alike(middle, below):
    assert not may_name(key_of(f"/{middle}api-v2{below}"), f"/{middle}api")


@given(st.dictionaries(ids, st.tuples(texts, times), min_size=1, max_size=4), paths, st.booleans())
def test_the_index_gives_id_title_creation_date_and_workspace(home, sessions, cwd, is_reference):
    root = fresh(home)
    workspace = Workspace(root, cwd)
    for id, (title, time) in sessions.items():
        workspace.session(id, [asks("go")], title=title, dateCreated=iso(time) if is_reference else str(time))
    if is_reference:
        write_json(workspace.folder / "sessions.json", {"sessions": workspace.index})
    found = {id: (r.facts.title, r.facts.created_ms, r.facts.cwd) for id, r in read_all("kiro", root).items()}
    assert found == {id: (title.strip(), time, cwd) for id, (title, time) in sessions.items()}


@given(ids, texts, times, paths)
def test_the_shared_store_gives_the_same_fields(home, id, title, time, cwd):
    root = fresh(home)
    Chat(root, id, cwd, time, title=title).user("go")
    facts = read_all("kiro", root / ".kiro")[id].facts
    assert (facts.title, facts.created_ms, facts.cwd) == (title.strip(), time, cwd)


@given(turns, st.data())
def test_order_and_roles_survive_wherever_0x_keeps_each_reply(home, conversation, data):
    root, history = fresh(home), []
    workspace = Workspace(root)
    for number, (role, text) in enumerate(conversation):
        id, start_ms = f"e{number}", data.draw(times)
        match role, data.draw(st.sampled_from(["execution", "snapshot", "inline", "log", "reference"])):
            case _, "reference":
                history.append({"role": role, "content": text})
            case "user", _:
                history.append(asks(text))
            case _, "execution":
                workspace.execution(id, says(text), start_ms=start_ms)
                history.append(answers(id))
            case _, "snapshot":
                workspace.snapshot(id, id, ("human", "go"), ("bot", text), start_ms=start_ms)
                history.append(answers(id))
            case _, "inline":
                history.append(answers(id, text))
            case _, "log":
                history.append(answers(id, completion=text))
    workspace.session("s", history)
    assert spoken(root) == as_shown(conversation)


@given(turns, st.data())
def test_order_and_roles_follow_the_1x_file_and_not_its_clock(home, conversation, data):
    root = fresh(home)
    chat = Chat(root, "s")
    for role, text in conversation:
        chat.clock = data.draw(times)
        chat.add(data.draw(st.sampled_from(["turn_start", "session_start", "agent_note"])), content="noise")
        chat.add(role, content=text)
    assert spoken(root / ".kiro") == as_shown(conversation)


@given(st.lists(st.tuples(st.sampled_from(["text", "imageUrl", "mention", "tool_use"]), texts), max_size=6))
def test_content_is_its_text_blocks_in_order(home, parts):
    root = fresh(home)
    parts = [("text", "go"), *parts]
    blocks = [{"type": type, "text": text, "name": "tool", "input": {"q": text}} for type, text in parts]
    Workspace(root).session("s", [asks(blocks), answers(content=blocks)])
    flat = "\n".join(text for type, text in parts if type == "text")
    assert spoken(root) == as_shown([("user", flat), ("assistant", flat)])
    inputs = [call.input for call in read_all("kiro", root)["s"].calls]
    assert inputs == [{"q": text} for type, text in parts if type == "tool_use"]


def plant_bait(folder):
    """Valid files of every kind, beside the store."""
    bait = Workspace(folder)
    bait.execution("bait", says(SECRET))
    bait.snapshot("bait", "bait", ("human", "go"), ("bot", SECRET))
    write_json(folder / "bait.json", {"history": [asks(SECRET)]})
    line = {"payload": {"type": "assistant", "content": SECRET}}
    for name in ("bait.jsonl", "bait/messages.jsonl"):
        write_json(folder / name, line)
    bait.execution("bait", says(SECRET), path=folder / "bait/execution")
    return bait


def read_confined(root):
    with patch("os.open", wraps=os.open) as opened, patch("os.scandir", wraps=os.scandir) as listed:
        reads = read_all("kiro", root)
    touched = [Path(call.args[0]).resolve() for call in opened.call_args_list + listed.call_args_list]
    assert opened.called
    assert [path for path in touched if not path.is_relative_to(root)] == []
    assert SECRET not in repr([read.messages for read in reads.values()])
    return reads


ways_out = st.builds(
    str.__add__,
    st.sampled_from(["{outside}/", "file://{outside}/", "", "..\\", *("../" * n for n in range(1, 6))]),
    st.sampled_from(["", "bait", "bait.json", "bait.jsonl", "bait/execution", "bait\0"]),
)


@given(st.lists(ways_out | texts, min_size=3, max_size=3))
def test_nothing_written_in_a_session_leads_out_of_the_store(home, written):
    outside = fresh(home)
    plant_bait(outside)
    id, execution, path = (text.replace("{outside}", str(outside)) for text in written)

    old = Workspace(outside / "kiro.kiroagent")
    history = [asks("go"), answers(execution), answers("bait")]
    old.session("s", history, workspaceDirectory=path)
    old.session("t", history, sessionId=id)
    write_json(old.folder / "t.json", {"sessionId": id, "workspacePath": path, "history": history})
    assert read_confined(outside / "kiro.kiroagent").keys() == {"s", "t"}

    chat = Chat(outside, "s").user("go").tool("read_file", {"path": path}, path)
    chat.add("sub_agent_start", subSessionId=id).add("sub_agent_complete", subSessionId=id)
    chat.describe(id=id, parentSessionId=execution, workspacePaths=[path])
    assert read_confined(outside / ".kiro/sessions").keys() == {"s"}


@given(st.sampled_from(["execution", "snapshot", "saves", "workspace", "other workspace"]))
def test_an_execution_id_is_not_followed_through_a_link(home, linked):
    outside = fresh(home)
    bait, root = plant_bait(outside), editor_root(outside)
    old = Workspace(root)
    old.session("s", [asks("go"), answers("bait")])
    link, target = {
        "execution": (old.saves / h32("bait"), bait.saves / h32("bait")),
        "snapshot": (old.turns / "a.chat", bait.turns / "bait.chat"),
        "saves": (old.saves, bait.saves),
        "workspace": (old.turns, bait.turns),
        "other workspace": (root / h32("/other"), bait.turns),
    }[linked]
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
    with patch("os.open", wraps=os.open) as opened:
        assert spoken(root) == [("user", "go")]
    assert all(Path(call.args[0]).resolve().is_relative_to(root) for call in opened.call_args_list)
