import pytest

from ccfind.agents import load
from growing import Follower
from readers import find_sources, read_all
from stores import CWD, START_MS, write_json, write_jsonl
from stores.pi import Chat


def only():
    (read,) = read_all("pi").values()
    return read


@pytest.mark.parametrize("version", [1, 2, 3])
def test_content_of_every_shape_and_no_injected_text(home, version):
    chat = Chat(home, version=version).message("user", content="a\u2028b")
    chat.message("assistant", content=[], stopReason="error").message("user")
    chat.message("hookMessage", content="x").message("custom", content="x").entry("compaction", summary="x")
    chat.message("user", content=[{"type": "image", "data": "x"}, {"type": "text", "text": "c"}]).reply("d")
    assert [message.text for message in only().messages] == ["a\u2028b", "c", "d"]


def test_expansions_are_folded_back(home):
    chat = Chat(home).user('<skill name="pdf" location="/s/SKILL.md">\nlong\n</skill>\n\nread it')
    chat.user('<file name="/a.py">\ncode\n</file>\n<file name="/b.png"></file>\nexplain')
    chat.message("bashExecution", command="ls", output="a.py")
    read = only()
    assert read.texts("command") == ["/skill:pdf read it", "!ls"]
    assert (read.texts("prompt"), read.calls[0].output) == (["@/a.py @/b.png explain"], "a.py")


def test_only_the_live_branch_is_shown_and_the_last_name_wins(home):
    chat = Chat(home).user("root").entry("session_info", name="first")
    fork = chat.leaf
    left = chat.user("left").entry("session_info", name="second").leaf
    chat.leaf = fork
    chat.entry("branch_summary", summary="x").user("right")
    assert (only().texts("prompt"), only().facts.title) == (["root", "right"], "second")
    chat.leaf = left
    chat.user("back")
    assert only().texts("prompt") == ["root", "left", "back"]


def test_a_damaged_line_does_not_cut_the_chain(home):
    chat = Chat(home).user("a").user("damaged").user("b")
    chat.path.write_bytes(chat.path.read_bytes().replace(b'damaged"}]}}', b"dam"))
    assert only().texts("prompt") == ["a", "b"]


def test_a_fork_is_a_session_of_its_own(home):
    parent = Chat(home).user("a")
    fork = Chat(home, parentSession=str(parent.path)).user("a")
    assert set(read_all("pi")) == {parent.id, fork.id}
    assert load("pi").fork(read_all("pi")[fork.id].resume, None) == ["pi", "--fork", fork.id]


def test_a_chosen_id_can_occur_in_two_projects(home):
    Chat(home, "my_task").user("a")
    later = Chat(home, "my_task", "/other", START_MS + 5000).user("b")
    resumes = {id: read.resume[2] for id, read in read_all("pi").items()}
    assert resumes == {"my_task": "my_task", later.path.stem: str(later.path)}


@pytest.mark.parametrize("by", ["variable", "setting"])
def test_a_moved_folder_is_searched_at_any_depth_and_resumed_by_path(home, monkeypatch, by):
    chat = Chat(home, folder=home / "moved/a/b").user("a")
    path = chat.path.rename(chat.path.with_name("renamed.jsonl"))
    write_jsonl(home / "moved/other.jsonl", [{"type": "user", "id": "x"}])
    (home / "moved/loop").symlink_to(home / "moved")
    assert not find_sources("pi", home / "moved")
    if by == "variable":
        monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "moved"))
    else:
        write_json(home / ".pi/agent/settings.json", {"sessionDir": "~/moved"})
    assert list(find_sources("pi")) == [chat.id]
    assert only().resume == ["pi", "--session", str(path)]
    assert load("pi").environment(str(home / "moved")) == {}


@pytest.mark.parametrize("levels", range(3))
def test_any_folder_of_the_store_can_be_named(home, levels):
    chat = Chat(home).user("a")
    assert list(read_all("pi", chat.path.parents[levels])) == [chat.id]


@pytest.mark.parametrize(("folder", "may"), [(CWD, True), ("/home", True), ("/", True), (CWD[:-1], False)])
def test_the_layout_tells_the_workspace(home, folder, may):
    Chat(home).user("a")
    assert load("pi").may_be_in(only().source, folder) is may


def test_continuing_equals_a_fresh_read_until_a_branch(home):
    chat = Chat(home).user("a").tool("read", {"path": "a.py"}, "out")
    fork = chat.leaf
    follower = Follower("pi", chat.id)
    assert (follower.replay(chat.reply("b").path), follower.fresh_starts) == (["a", "b"], 1)
    chat.leaf = fork
    chat.reply("c")
    assert (follower.catch_up(), follower.fresh_starts) == (["a", "c"], 2)


def test_a_run_is_no_session_in_a_moved_folder_either_and_is_followed(home, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "moved"))
    chat = Chat(home, folder=home / "moved/deep").user("go")
    follower = Follower("pi", chat.id)
    follower.catch_up()
    run = Chat(home, start_ms=chat.clock, folder=chat.path.with_suffix("") / "a/run-0")
    run.path = run.path.rename(run.path.with_name("session.jsonl"))
    run.user("look")
    follower.catch_up()
    run.reply("Seen.")
    assert (follower.catch_up(), follower.fresh_starts) == (["go", "look", "Seen."], 1)
    assert list(find_sources("pi")) == [chat.id]
