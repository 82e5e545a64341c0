from ccfind.agents import command_of, edits_of
from readers import read_all
from stores import CWD, write_json
from stores.cline import Chat, say
from stores.roo import Task


def test_each_command_of_one_call_has_its_own_output(home):
    results = [{"result": "a b", "success": True}, {"result": "", "error": "exit 1", "success": False}]
    Chat(home).user("go").tool("run_commands", {"commands": ["ls -l", "make test"]}, results)
    (read,) = read_all("cline").values()
    assert [(command_of("cline", call), call.output, call.status) for call in read.calls] == [
        ("ls -l", "a b", "done"),
        ("make test", "exit 1", "failed"),
    ]


def test_a_headless_start_is_automated_until_it_is_resumed(home):
    chat = Chat(home, interactive=False, metadata={"title": "go"}).user("go").reply("Gone.")
    facts = read_all("cline")[chat.id].facts
    assert (facts.automated, facts.model, facts.title) == (True, "m-1", None)
    chat.user("more")
    assert read_all("cline")[chat.id].facts.automated is False


def test_a_subagent_is_under_its_session(home):
    chat = Chat(home).user("go")
    Chat(home, chat.id, "agent_1").message("user", say("look")).reply("hoatzin")
    (read,) = read_all("cline").values()
    assert (read.texts("prompt"), read.texts("subagent")) == (["go"], ["look", "hoatzin"])


def test_a_task_of_the_extension(home):
    task = Task(home, extension="saoudrizwan.claude-dev").show("task", "go")
    write_json(
        task.folder.parents[1] / "state/taskHistory.json", [{"id": task.id, "cwdOnTaskInitialization": CWD}]
    )
    change = "------- SEARCH\na\n=======\nb\n+++++++ REPLACE"
    task.send("user", say("<task>go</task>")).send("assistant", say("<replace_in_file>"))
    task.show(
        "tool", {"tool": "editedExistingFile", "path": "f", "content": change}, conversationHistoryIndex=0
    )
    task.send("user", say("[replace_in_file for 'f'] Result:"), say("Saved."))
    task.show("command", "makeREQ_APP", "ask").show("command_output", "built").show("novel", "")
    (read,) = read_all("cline").values()
    edit, run = read.calls
    assert (read.resume, edits_of("cline", edit), edit.output) == (["code", CWD], [("f", "a", "b")], "Saved.")
    assert (command_of("cline", run), run.output) == ("make", "built")
    assert list(read.skipped.values()) == [{"unknown record type 'novel'": 1}]
