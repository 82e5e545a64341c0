"""The task folders of Cline's extension and of its forks.

The conversation comes from the entries that were shown. Only the messages that were sent to the model have
the results of tools.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ccfind.model import Edit, Status, ToolCall
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import heads, if_readable, interleaved, with_parent
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.patches import BEGIN, hunks, patch_edits, replacements
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Tool, Toolbox, other, reads, runs
from ccfind.reading.values import Json, content_text, embedded, obj, objects, read_json, text, unix_ms

SHOWN, SENT, ITEM = "ui_messages.json", "api_conversation_history.json", "history_item.json"
INDEX = os.path.join("state", "taskHistory.json")
INDEXED_CWD = "cwdOnTaskInitialization"
EDITORS = {
    "Code": "code",
    "Code - Insiders": "code-insiders",
    "VSCodium": "codium",
    "Cursor": "cursor",
    "Windsurf": "windsurf",
}
HINT = 'pick "{title}" in the extension\'s task history'
FOLDER = r"# Current Work(?:ing|space) Directory \((.+)\) Files"
REPLIES = ("text", "completion_result", "plan_completion_result")
QUESTIONS = ("followup", "plan_mode_respond", "act_mode_respond")  # JSON around the text
CALLS = ("tool", "command", "use_mcp_server")
SILENT = frozenset({
    "api_req_deleted", "api_req_failed", "api_req_finished", "api_req_rate_limit_wait",
    "api_req_rate_limited", "api_req_retried", "api_req_retry_delayed", "api_req_started",
    "auto_approval_max_req_reached", "browser_action", "browser_action_launch", "browser_action_result",
    "browser_session_status", "checkpoint_created", "checkpoint_saved", "clineignore_error",
    "codebase_search_result", "command_output", "command_permission_denied", "compaction", "condense",
    "condense_context", "condense_context_error", "conditional_rules_applied", "deleted_api_reqs",
    "diff_error", "error", "error_retry", "hook_output_stream", "hook_status", "image", "info",
    "load_mcp_documentation", "mcp_notification", "mcp_server_request_started", "mcp_server_response",
    "mistake_limit_reached", "new_task", "reasoning", "report_bug", "resume_completed_task", "resume_task",
    "rooignore_error", "shell_integration_warning", "shell_integration_warning_with_suggestion",
    "sliding_window_truncation", "subagent", "subagent_usage", "subtask_result", "summarize_task",
    "task_progress", "use_subagents", "user_edit_todos", "user_feedback_diff",
})  # fmt: skip


def _edits(arguments: Json) -> list[Edit]:
    """Return the edits in a change, shown as SEARCH blocks, a patch, a unified diff or the whole new file."""
    path, change = text(arguments.get("path")), text(arguments.get("diff")) or text(arguments.get("content"))
    if change.startswith(BEGIN):
        return list(patch_edits(change))
    if not path:
        return []
    # Cline marks its blocks with dashes and pluses, and Roo puts a line number in them.
    blocks = re.sub(r"(?m)^-{3,} SEARCH", "<<<<<<< SEARCH", change)
    blocks = re.sub(r"(?m)^\+{3,} REPLACE", ">>>>>>> REPLACE", blocks)
    blocks = re.sub(r"(?m)^(?::(?:start|end)_line:.*\n)+-------\n", "", blocks)
    if found := replacements(path, blocks):
        return found
    if hunk := re.search(r"(?m)^@@ -\d", change):
        return hunks(path, change[hunk.start() :])
    return [Edit(path, "", change)]


TASK_TOOLS = {
    "execute_command": runs("command"),
    "readFile listFilesTopLevel listFilesRecursive listCodeDefinitionNames": reads("path batchFiles"),
    "searchFiles codebaseSearch": reads("path", about="regex query"),
    "editedExistingFile newFileCreated appliedDiff insertContent searchAndReplace fileDeleted": Tool(
        "edit", ["path"], parse=_edits
    ),
    "webFetch webSearch newTask use_mcp_server": other("path content toolName"),
}


class Task(NamedTuple):
    subtasks: list[str]
    cwd: str | None  # from Cline's index


def task_sources(scan: Scan) -> Iterator[Source]:
    logs = []
    for folder in scan.folders(scan.part("tasks")):
        shown, sent, item = (os.path.join(folder, name) for name in (SHOWN, SENT, ITEM))
        if source := scan.source(os.path.basename(folder), shown, sent, extra=[]):
            logs.append(with_parent(scan, source, item, scan.stamp(item), _parent))
    index = os.path.join(scan.root, INDEX)
    folders = scan.remember(index, partial(_indexed_folders, index)) if logs else None
    for source in heads(logs):
        cwd = (folders or {}).get(source.id)
        yield source._replace(stamp=f"{source.stamp} {cwd}", extra=Task(source.extra, cwd))


def read_task(source: Source, reading: Reading, tools: Toolbox) -> Iterator[Event]:
    children = (if_readable(path, reading, _events(path, reading, tools)) for path in source.extra.subtasks)
    yield from interleaved(_events(source.path, reading, tools), children)
    item = obj(reading.side_json(os.path.join(os.path.dirname(source.path), ITEM)))
    yield Facts(cwd=source.extra.cwd or text(item.get("workspace")) or None, hint=HINT)


def editor_argv(source: Source, facts: Facts) -> list[str]:
    """Return the command that opens the task's folder in the editor that stored the task."""
    owners = (EDITORS[name] for name in reversed(source.path.split(os.sep)) if name in EDITORS)
    program = next(owners, "code")
    return [program, facts.cwd] if facts.cwd and not facts.cwd.startswith("-") else [program]


def task_files(source: Source) -> tuple[list[str], dict[str, str]]:
    """Return a task's own files, without its checkpoints, and its excerpt of the index."""
    import json

    folders = map(os.path.dirname, (source.path, *source.extra.subtasks))
    own = [
        os.path.join(folder, name) for folder in folders for name in (SHOWN, SENT, ITEM, "task_metadata.json")
    ]
    if not source.extra.cwd:
        return own, {}
    return own, {
        os.path.join(source.root, INDEX): json.dumps([{"id": source.id, INDEXED_CWD: source.extra.cwd}])
    }


def _parent(path: str) -> str | None:
    return text(obj(read_json(path)).get("parentTaskId")) or None


def _indexed_folders(path: str) -> dict[str, str]:
    return {text(task.get("id")): text(task.get(INDEXED_CWD)) for task in objects(read_json(path))}


class SentMessages:
    """The requests to the model: the results of tools, and what they say about the environment."""

    def __init__(self, messages: list[Json]) -> None:
        self.facts = Facts()
        self._positions: list[int] = []
        self._times: list[int] = []
        self._results: list[list[str]] = []
        for position, message in enumerate(messages):
            if message.get("role") == "user":
                self._add(position, message)

    def result_of(self, entry: Json) -> str | None:
        """Take the next result from the request after the entry, found by its position or its time."""
        position, time = entry.get("conversationHistoryIndex"), unix_ms(entry.get("ts"))
        if isinstance(position, int):
            following = bisect_right(self._positions, position)
        else:
            following = bisect_right(self._times, time) if time else len(self._results)
        results = self._results[following] if following < len(self._results) else []
        return results.pop(0) if results else None

    def _add(self, position: int, message: Json) -> None:
        said, _, environment = content_text(message.get("content")).partition("<environment_details>")
        blocks = [block for block in objects(message.get("content")) if block.get("type") == "tool_result"]
        results = [content_text(block.get("content")) for block in blocks]
        self._results.append(results or re.split(r"(?m)^\[.*\] Result:", said)[1:])
        self._positions.append(position)
        self._times.append(unix_ms(message.get("ts")) or 0)
        if folder := re.search(FOLDER, environment):
            self.facts = self.facts._replace(cwd=folder[1])
        if model := re.search(r"<model>(.+?)</model>", environment):
            self.facts = self.facts._replace(model=model[1])


def _events(path: str, reading: Reading, tools: Toolbox) -> Iterator[Event]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise BadFile("not a list of messages")
    sent = SentMessages(objects(reading.side_json(os.path.join(os.path.dirname(path), SENT))))
    yield sent.facts
    waiting = ""  # a call whose result was never sent
    printed: list[str] = []  # what that call showed meanwhile
    for number, entry in enumerate(objects(entries)):
        kind = text(entry.get("say")) or text(entry.get("ask"))
        said, time = text(entry.get("text")), unix_ms(entry.get("ts"))
        if model := text(obj(entry, "modelInfo").get("modelId")):
            yield Facts(model=model)
        if entry.get("partial"):
            continue
        if kind in ("task", "user_feedback") or (kind == "text" and number == 0):
            yield prompt(said.strip(), time)
        elif kind in REPLIES:
            yield reply(said.removesuffix("HAS_CHANGES"), time)
        elif kind in QUESTIONS:
            asked = embedded(said)
            yield reply(
                text(asked.get("question") or asked.get("response")) if isinstance(asked, dict) else said,
                time,
            )
        elif kind in CALLS:
            if waiting and printed:
                yield ToolOutput(waiting, "\n".join(printed))
            call = _call(tools, kind, said, sent.result_of(entry))
            waiting, printed = f"{path}#{number}" if call.output is None else "", []
            yield reply("", time, [call._replace(id=waiting or None)])
        elif kind in ("command_output", "mcp_server_response") and said:
            printed.append(said)
        else:
            yield from reading.unknown(path, kind, SILENT, entry)
    if waiting and printed:
        yield ToolOutput(waiting, "\n".join(printed))


def _call(tools: Toolbox, kind: str, said: str, result: str | None) -> ToolCall:
    output = result.strip() if result else None
    status: Status = "done"
    if "The user denied this operation" in (output or "")[:400]:
        status = "refused"
    elif re.search("The tool execution failed|Unable to apply diff", (output or "")[:400]):
        status = "failed"
    if kind == "command":
        return tools.call("execute_command", {"command": said.removesuffix("REQ_APP")}, None, output, status)
    arguments = obj(embedded(said))
    return tools.call(arguments.get("tool") or kind, arguments, None, output, status)
