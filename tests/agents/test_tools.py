"""What each agent's tools ran and changed, from calls as the index hands them back."""

import pytest

import stores
from ccfind import History
from ccfind.agents import TABLE, command_of, edits_of, load
from running import ccfind
from stores.claude import Chat
from stores.codex import Rollout

PATCH = "*** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n*** End Patch"
STRINGS = {"old_string": "a", "new_string": "b"}
CAMEL = {"oldString": "a", "newString": "b"}
RUNS = {
    "aider": ("run", "command"),
    "cline": ("run_commands", "command"),
    "continue": ("Bash", "command"),
    "droid": ("Execute", "command"),
    "goose": ("developer__shell", "command"),
    "hermes": ("terminal", "command"),
    "kilo": ("bash", "command"),
    "omp": ("bash", "command"),
    "openclaw": ("exec", "command"),
    "roo": ("execute_command", "command"),
    "antigravity": ("run_command", "CommandLine"),
    "claude": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "copilot": ("bash", "command"),
    "crush": ("bash", "command"),
    "cursor": ("run_terminal_cmd", "command"),
    "cursor-cli": ("Shell", "command"),
    "gemini": ("run_shell_command", "command"),
    "grok": ("run_terminal_cmd", "command"),
    "kimi": ("Bash", "command"),
    "kiro": ("runCommand", "command"),
    "kiro-cli": ("shell", "command"),
    "opencode": ("bash", "command"),
    "pi": ("bash", "command"),
    "qwen": ("run_shell_command", "command"),
    "vibe": ("file_system.bash", "command"),
    "vscode": ("run_in_terminal", "command"),
}
REPLACES = [
    ("cline", "editor", {"path": "f", "old_text": "a", "new_text": "b"}),
    ("continue", "MultiEdit", {"file_path": "f", "edits": [STRINGS]}),
    ("droid", "Edit", {"file_path": "f", "old_str": "a", "new_str": "b"}),
    ("goose", "edit", {"path": "f", "before": "a", "after": "b"}),
    ("hermes", "patch", {"path": "f", **STRINGS}),
    ("hermes", "patch", {"mode": "patch", "patch": PATCH}),
    ("omp", "edit", {"path": "f", "edits": [{"old_text": "a", "new_text": "b"}]}),
    ("openclaw", "edit", {"path": "f", "oldText": "a", "newText": "b"}),
    (
        "antigravity",
        "replace_file_content",
        {"TargetFile": "f", "TargetContent": "a", "ReplacementContent": "b"},
    ),
    ("claude", "Edit", {"file_path": "f", **STRINGS}),
    ("claude", "MultiEdit", {"file_path": "f", "edits": [STRINGS]}),
    ("codex", "apply_patch", PATCH),
    ("codex", "apply_patch", {"input": PATCH}),
    ("codex", "shell", {"command": ["apply_patch", PATCH]}),
    ("codex", "shell", {"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"]}),
    (
        "codex",
        "file_change",
        {"f": {"type": "update", "unified_diff": "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+b\n"}},
    ),
    ("claude", "Bash", {"command": "git apply <<'EOF'\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\nEOF"}),
    ("copilot", "edit", {"path": "f", "old_str": "a", "new_str": "b"}),
    ("crush", "multiedit", {"file_path": "f", "edits": [STRINGS]}),
    ("cursor", "search_replace", {"file_path": "f", **STRINGS}),
    ("cursor-cli", "StrReplace", {"path": "f", **STRINGS}),
    ("gemini", "replace", {"file_path": "f", **STRINGS}),
    ("grok", "search_replace", {"file_path": "f", **STRINGS}),
    ("kimi", "Edit", {"path": "f", **STRINGS}),
    ("kiro", "replace", {"file": "f", "originalContent": "a", "modifiedContent": "b"}),
    ("kiro-cli", "fs_write", {"command": "str_replace", "path": "f", "old_str": "a", "new_str": "b"}),
    ("opencode", "edit", {"filePath": "f", **CAMEL}),
    ("opencode", "apply_patch", {"patchText": PATCH}),
    ("pi", "edit", {"path": "f", "edits": [{"oldText": "a", "newText": "b"}]}),
    ("qwen", "edit", {"file_path": "f", **STRINGS}),
    (
        "vibe",
        "search_replace",
        {"file_path": "f", "content": "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE"},
    ),
    ("vscode", "multi_replace_string_in_file", {"replacements": [{"filePath": "f", **CAMEL}]}),
]


def call(agent, name, arguments):
    return load(agent).tools.call(name, arguments)


def indexed_calls():
    ccfind("index")
    with History() as history:
        (session,) = history.sessions()
        return [call for message in history.messages(session) for call in message.tool_calls]


@pytest.mark.parametrize("agent", TABLE)
def test_every_agent_has_a_tool_that_runs(agent):
    name, key = RUNS[agent]
    ran = call(agent, name, {"why": "to see", key: "ls  -l\n"})
    assert (ran.action, ran.about, command_of(agent, ran), edits_of(agent, ran)) == (
        "run",
        key,
        "ls  -l\n",
        [],
    )


@pytest.mark.parametrize(("agent", "name", "arguments"), REPLACES)
def test_a_replacement(agent, name, arguments):
    edit = call(agent, name, arguments)
    assert (edits_of(agent, edit), edit.files) == ([("f", "a", "b")], [("f", True)])


def test_writes_and_notebooks_only_add():
    write = call("claude", "Write", {"file_path": "f", "content": "all"})
    cell = call("claude", "NotebookEdit", {"notebook_path": "n", "new_source": "1 + 1"})
    assert edits_of("claude", write) + edits_of("claude", cell) == [("f", "", "all"), ("n", "", "1 + 1")]


@pytest.mark.parametrize(
    ("argv", "line"),
    [
        (["/bin/zsh", "-lc", "make  test"], "make  test"),
        (["bash", "-l", "-c", "ls"], "ls"),
        (["C:\\bin\\powershell.exe", "-NoProfile", "-Command", "dir"], "dir"),
        (["grep", "-c", "two words"], "grep -c 'two words'"),
    ],
)
def test_an_argv_gives_its_script_or_is_quoted(argv, line):
    assert command_of("codex", call("codex", "shell", {"command": argv})) == line


def test_a_patch_in_a_shell_starts_from_that_shells_folder():
    edit = call(
        "codex", "exec_command", {"cmd": f"cd lib && apply_patch <<EOF\n{PATCH}\nEOF", "workdir": "/app"}
    )
    assert (edit.action, command_of("codex", edit)) == ("edit", None)
    assert edits_of("codex", edit) == [("/app/lib/f", "a", "b")]


def test_nothing_is_guessed_from_a_name_or_a_look():
    plug_in = call("claude", "mcp__notes__delete_draft", {"path": "f", "command": "rm"})
    assert (plug_in.action, plug_in.files, command_of("claude", plug_in)) == (None, [("f", False)], None)
    assert call("copilot", "str_replace_editor", {"command": "view", "path": "f"}).action == "read"
    assert call("claude", "Bash", {"command": f"cat > note <<EOF\n{PATCH}\nEOF"}).files == ()


@pytest.mark.parametrize("agent", TABLE)
def test_the_action_comes_back_from_the_index(home, agent):
    stores.build(agent, home)
    ccfind("config", "--auto")
    (edit,) = indexed_calls()
    assert [path.removeprefix(f"{stores.CWD}/") for path, _, _ in edits_of(agent, edit)] == [stores.FILE]


def test_what_did_not_happen_is_no_command_and_no_edit(home):
    def failing(name, arguments, output):
        result = {"type": "tool_result", "tool_use_id": output, "content": output, "is_error": True}
        chat.call(name, arguments, output).user([result])

    chat = Chat(home).user("go").user("<bash-input>mine</bash-input>")
    failing("Bash", {"command": "make"}, "Exit code 2")
    failing("Bash", {"command": "rm -r ."}, "The user doesn't want to proceed with this tool use.")
    failing("Edit", {"file_path": "missed.py", **STRINGS}, "String to replace not found")
    chat.tool("Edit", {"file_path": "hit.py", **STRINGS}, "ok")
    calls = indexed_calls()
    assert [command_of("claude", call) for call in calls] == [None, "make", None, None, None]
    assert [edit.path for call in calls for edit in edits_of("claude", call)] == ["hit.py"]
    (changed,) = [line for line in ccfind("show", chat.id).out.split("\n") if line.startswith("changed")]
    assert changed.split() == ["changed", "hit.py"]


def test_a_script_that_runs_and_patches(home):
    rollout = Rollout(home).user("go").item("custom_tool_call", name="exec", input="await x()", call_id="s")
    rollout.completed("CommandExecution", id="1", command=["sh", "-c", "make"], aggregated_output="")
    rollout.completed("FileChange", id="2", changes={"/f": {"type": "add", "content": "new"}})
    calls = indexed_calls()
    assert [command_of("codex", call) for call in calls] == [None, "make", None]
    assert edits_of("codex", calls[2]) == [("/f", "", "new")]
