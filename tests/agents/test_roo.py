import pytest

from ccfind.agents import edits_of
from readers import read_all
from stores import CWD
from stores.roo import Task


def test_a_subtask_is_under_its_task(home):
    Task(home, "parent", workspace=CWD).show("text", "go").show("followup", {"question": "Which?"}, "ask")
    Task(home, "child", parentTaskId="parent").show("text", "look")
    (read,) = read_all("roo").values()
    assert (read.source.id, read.texts("reply"), read.texts("subagent")) == ("parent", ["Which?"], ["look"])


@pytest.mark.parametrize(
    ("result", "expected"), [("Done.", [("f", "a", "b")]), ("The user denied this operation.", [])]
)
def test_only_an_approved_diff_is_an_edit(home, result, expected):
    diff = "<<<<<<< SEARCH\n:start_line:3\n-------\na\n=======\nb\n>>>>>>> REPLACE"
    task = (
        Task(home).show("text", "go").show("tool", {"tool": "appliedDiff", "path": "f", "diff": diff}, "ask")
    )
    task.send("user", {"type": "tool_result", "content": result})
    assert edits_of("roo", read_all("roo")[task.id].calls[0]) == expected
