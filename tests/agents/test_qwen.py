import pytest

from ccfind.agents import load
from growing import Follower
from readers import find_sources, read_all
from stores import CWD, write_json, write_jsonl
from stores.qwen import Chat


def only():
    (read,) = read_all("qwen").values()
    return read


def test_only_typed_text_is_a_prompt(home):
    chat = Chat(home).user("see @a.py", "\n--- Content from referenced files ---", "the file")
    chat.user("<task-notification>", provenance="system", subtype="notification")
    chat.user("meanwhile", subtype="mid_turn_user_message")
    chat.user("older client", provenance=None).user("older note", provenance=None, subtype="notification")
    chat.system("chat_compression", compressedHistory=[{"parts": [{"text": "summary"}]}]).reply("done")
    assert [message.text for message in only().messages] == ["see @a.py", "meanwhile", "older client", "done"]


def test_commands_count_once_and_the_last_title_wins(home):
    chat = Chat(home).user("a").system("custom_title", customTitle="first")
    for phase in ("invocation", "result"):
        chat.system("slash_command", phase=phase, rawCommand="/rename second")
    chat.system("custom_title", customTitle="second")
    assert (only().texts("command"), only().facts.title) == (["/rename second"], "second")


def test_errors_and_large_output(home):
    def cut(path):
        return {"output": f"Tool output was too large.\nThe full output has been saved to: {path}\nstart"}

    chat = Chat(home).tool("shell", {}, {"error": "denied"})
    chat.tool("shell", {}, cut("/old/home/.qwen/tmp/abc/run_1.output"))
    chat.tool(
        "shell", {}, cut("/x/abc/gone.output"), toolCallResult={"resultDisplay": {"output": "shown " * 50}}
    )
    chat.tool("shell", {}, cut("/x/abc/link.output"))
    whole = write_json(home / ".qwen/tmp/abc/run_1.output", "whole")
    whole.with_name("link.output").symlink_to(write_json(home / "secret", "secret"))
    outputs = [call.output for call in only().calls]
    assert outputs == ["denied", '"whole"', "shown " * 50, cut("/x/abc/link.output")["output"]]


def test_an_archived_chat_keeps_its_subagents_and_side_files_are_no_sessions(home):
    chat = Chat(home).user("delegate")
    chat.child().user("survey").reply("found")
    write_json(chat.path.with_suffix(".runtime.json"), {"pid": 1})
    (chat.path.parent / "archive").mkdir()
    chat.path.rename(chat.path.parent / "archive" / chat.path.name)
    assert list(find_sources("qwen")) == [chat.id]
    assert (only().texts("prompt"), only().texts("subagent")) == (["delegate"], ["survey", "found"])


def test_a_setting_moves_the_store(home):
    chat = Chat(home, runtime="elsewhere").user("a")
    write_json(home / ".qwen/settings.json", {"advanced": {"runtimeOutputDir": "~/elsewhere"}})
    assert only().source.id == chat.id


@pytest.mark.parametrize("levels", range(4))
def test_any_folder_of_the_store_can_be_named(home, levels):
    chat = Chat(home, runtime="backup").user("a")
    write_jsonl(chat.path.with_name("session-2026-03-01T10-00-abc.jsonl"), [{"type": "user"}])
    root = chat.path.parents[levels]
    assert list(find_sources("qwen", root)) == [chat.id]
    assert load("qwen").environment(str(root)) == {"QWEN_RUNTIME_DIR": str(home / "backup")}


@pytest.mark.parametrize(("folder", "may"), [(CWD, True), ("/home", True), ("/", True), (CWD[:-1], False)])
def test_the_layout_tells_the_workspace(home, folder, may):
    Chat(home).user("a")
    assert load("qwen").may_be_in(only().source, folder) is may


def test_continuing_equals_a_fresh_read(home):
    chat = Chat(home).user("a").tool("shell", {}, {"output": "out"}).system("custom_title", customTitle="t")
    follower = Follower("qwen", chat.id)
    follower.replay(chat.path)
    chat.clock = chat.child().reply("child").clock
    chat.reply("b")
    assert (follower.catch_up(), follower.fresh_starts) == (["a", "child", "b"], 1)


def test_the_folder_is_the_one_that_the_chat_is_filed_under(home):
    chat = Chat(home, cwd="/new").user("go", cwd="/old", gitBranch="stale")
    write_json(chat.path.with_suffix(".runtime.json"), {"work_dir": "/new"})
    assert (only().facts.cwd, only().facts.branch) == ("/new", None)
    chat.user("on").user("in an editor", cwd="/elsewhere")
    assert (only().facts.cwd, only().facts.branch) == ("/new", "main")
