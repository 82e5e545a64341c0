"""GitHub Copilot CLI: a folder per session, with a log of events and a YAML file that holds the title."""

import os
import re
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings, Lookup, Running
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.files import MIB, BadFile, read_text
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, command, failure, prompt, record_id, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs
from ccfind.reading.values import Json, content_text, obj, objects, read_json, text, unix_ms

STATE, HISTORY = "session-state", "history-session-state"
EVENTS, WORKSPACE = "events.jsonl", "workspace.yaml"
BULK = (b'{"type":"model.', b'{"type":"system.message"', b'{"type":"session.usage_')
UNTYPED_SOURCES = ("agent-", "skill-", "system")
SHELL_NOTE = r"\n?<(shellId: |exited with exit code )[^<>\n]*>\s*\Z"
TRUSTED_FOLDER = r"Folder (.+) has been added to trusted folders"
WRAPPERS = r"(?s)\A\s*<current_datetime>.*?</current_datetime>|<reminder>(?:(?!<reminder>).)*</reminder>\s*\Z"
FORKED_FROM = r"(?i)\b(?:from|fork of)\b.*?([0-9a-f]{8}-[0-9a-f-]{27})"
NOTE_LENGTH = 200
OPENING_LENGTH = 200
REQUEST_LIMIT = 64
REFUSAL = r"The user rejected this tool call\.(?: User feedback: (.*))?|Permission denied and could not"
# An event's type starts with one of these.
SUBJECTS = frozenset({
    "abort", "command", "elicitation", "exit_plan_mode", "external_tool", "hook", "mcp", "model",
    "permission", "session", "skill", "subagent", "system", "user_input",
})  # fmt: skip
# The events under those subjects that are read elsewhere, or hold nothing that was said.
NOTICES = frozenset({
    "abort", "hook.end", "hook.start", "permission.completed", "permission.requested",
    "session.auto_mode_resolved", "session.compaction_complete", "session.compaction_start",
    "session.context_changed", "session.error", "session.info", "session.mode_changed",
    "session.model_change", "session.permissions_changed", "session.plan_changed", "session.resume",
    "session.shutdown", "session.start", "session.task_complete", "session.title_changed",
    "session.truncation", "session.usage_checkpoint", "session.usage_record", "session.warning",
    "session.workspace_file_changed", "skill.invoked", "subagent.completed", "subagent.configured",
    "subagent.failed", "subagent.selected", "subagent.started", "system.message", "system.notification",
})  # fmt: skip
# Those that carry the conversation are known one by one.
SPEECH = frozenset({
    "assistant.intent", "assistant.message", "assistant.reasoning", "assistant.turn_end",
    "assistant.turn_start", "assistant.usage", "tool.execution_complete", "tool.execution_partial_result",
    "tool.execution_progress", "tool.execution_start", "tool.user_requested", "user.message",
})  # fmt: skip
TOOLS = Toolbox({
    "bash powershell": runs("command"),
    "view": reads("path"),
    "grep rg glob": reads("path paths", about="pattern"),
    "create edit insert str_replace str_replace_editor": edits("path", "old_str", "new_str file_text"),
    "apply_patch": patches("input patch"),
    "web_fetch web_search task": other("url query description"),
})  # fmt: skip


class Copilot(Agent):
    tools = TOOLS
    fork_advice = "resume it and type /fork"
    yolo_flags = ("--yolo",)
    resumes_anywhere = True
    folder_flag = "-C"
    appends = True
    profile = ("COPILOT_HOME", ".copilot")

    def sources(self, scan: Scan) -> Iterator[Source]:
        return filter(None, _candidates(scan))

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        if source.path.endswith(".json"):
            yield from _read_history(obj(read_json(source.path)))
            return
        for event in reading.follow(source.path, BULK):
            data = obj(event.get("data"))
            of_subagent = bool(event.get("agentId") or data.get("parentToolCallId"))
            kind, time = event.get("type"), unix_ms(event.get("timestamp"))
            if kind == "user.message":
                reading.state.setdefault("first record", record_id(event.get("id"), time))
                yield from _user(data, time, of_subagent, reading.state)
            elif of_subagent:
                yield from as_subagent(_work(kind, data, time, reading.state))
            else:
                yield from _work(kind, data, time, reading.state)
                _note_fact(kind, data, reading.state)
            subject = text(kind).partition(".")[0]
            if subject not in SUBJECTS:
                yield from reading.unknown(source.path, kind, SPEECH, data)
            elif subject != "model":  # these repeat the whole conversation
                yield from reading.unknown_text(source.path, kind, NOTICES, data)
        yield _facts(_workspace(source.extra, reading) if source.extra else {}, reading.state)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["copilot", f"--resume={source.id}"]  # the value is optional, so it needs the "="

    def holdings(self, source: Source) -> Holdings:
        return Holdings([os.path.dirname(source.path) if source.extra else source.path])

    def environment(self, root: str) -> dict[str, str]:
        parent, name = os.path.split(root)
        return super().environment(parent if name in (STATE, HISTORY) else root)

    def running(self, root: str) -> Lookup:
        from ccfind.reading.processes import is_alive

        scan = Scan(root)

        def lookup(id: str) -> Running | None:
            for entry in scan.entries(scan.part(STATE), id):
                lock = re.fullmatch(r"inuse\.([0-9]{1,10})\.lock", entry.name)
                if lock and is_alive(int(lock[1]), entry.path):
                    return Running(int(lock[1]))
            return None

        return lookup


def _candidates(scan: Scan) -> Iterator[Source | None]:
    """The sessions in all layouts, ranked, since resuming converts one and may leave the old file."""
    for entry in scan.entries(scan.part(STATE)):
        if entry.name.startswith("."):
            continue
        if entry.name.endswith(".jsonl"):
            yield scan.source(entry.name.removesuffix(".jsonl"), entry.path, rank=1)
        else:
            workspace = f"{entry.path}{os.sep}{WORKSPACE}"
            yield scan.source(entry.name, f"{entry.path}{os.sep}{EVENTS}", workspace, extra=workspace, rank=2)
    for path in scan.files(scan.part(HISTORY), ".json"):
        if named := re.fullmatch(r"session_(.+?)(_\d+)?\.json", os.path.basename(path)):
            yield scan.source(named[1], path)


def _user(data: Json, time: int | None, of_subagent: bool, state: Json) -> Iterator[Event]:
    typed = text(data.get("content")).strip()
    if typed.startswith("<skill-context"):
        return
    if of_subagent:
        yield from as_subagent([prompt(typed, time)])
    elif data.get("isAutopilotContinuation") or text(data.get("source")).startswith(UNTYPED_SOURCES):
        return
    elif typed:
        state.setdefault("opening", _opening(typed))
        yield prompt(typed, time)


def _work(kind: object, data: Json, time: int | None, state: Json) -> Iterator[Event]:
    id = text(data.get("toolCallId"))
    requested: list[str | None] = state.setdefault("requested", [])
    match kind:
        case "assistant.message":
            calls = [
                TOOLS.call(request.get("name"), request.get("arguments"), request.get("toolCallId"))
                for request in objects(data.get("toolRequests"))
            ]
            requested[:] = [*requested[-REQUEST_LIMIT:], *(call.id for call in calls)]
            yield reply(text(data.get("content")), time, calls)
        case "session.compaction_complete":
            yield summary(text(data.get("summaryContent")))
        case "tool.user_requested":
            requested[:] = [*requested[-REQUEST_LIMIT:], id]
            yield command(f"!{text(obj(data, 'arguments').get('command'))}", time, id=id)
        case "tool.execution_start" if id in requested:
            requested.remove(id)
        case "tool.execution_start":
            yield reply("", time, [TOOLS.call(data.get("toolName"), data.get("arguments"), id)])
        case "tool.execution_complete":
            output = text(obj(data, "result").get("content")) or text(obj(data, "error").get("message"))
            output, status, typed = (
                failure(output, REFUSAL) if data.get("success") is False else (output, "done", "")
            )
            yield ToolOutput(id, _without_shell_note(output), status)
            yield prompt(typed, time)


def _without_shell_note(output: str) -> str:
    return output[:-NOTE_LENGTH] + re.sub(SHELL_NOTE, "", output[-NOTE_LENGTH:])


def _note_fact(kind: object, data: Json, seen: Json) -> None:
    match kind:
        case "session.start" | "session.resume" | "session.context_changed":
            context = obj(data, "context") or data
            seen["started"] = unix_ms(data.get("startTime")) or seen.get("started")
            if cwd := text(context.get("cwd")):
                seen["place"] = [cwd, text(context.get("branch"))]
            if repository := text(context.get("repository")):
                seen["repository"] = (
                    f"https://{text(context.get('repositoryHost')) or 'github.com'}/{repository}"
                )
            seen["selected model"] = text(data.get("selectedModel")) or seen.get("selected model")
        case "session.model_change":
            seen["selected model"] = text(data.get("newModel"))
        case "assistant.message":
            seen["model"] = text(data.get("model")) or seen.get("selected model")
        case "session.info" if data.get("infoType") == "fork":
            if forked := re.search(FORKED_FROM, text(data.get("message"))):
                seen["parent"] = forked[1]
        case "session.info" if data.get("infoType") == "folder_trust":
            if trusted := re.match(TRUSTED_FOLDER, text(data.get("message"))):
                seen.setdefault("place", [trusted[1], ""])
        case "session.permissions_changed":
            seen["yolo"] = data.get("allowAllPermissions") is True


def _facts(workspace: Json, seen: Json) -> Facts:
    """A session's facts. The workspace file is kept up to date, so it overrules the events."""
    last_cwd, branch = seen.get("place", ("", ""))
    cwd = text(workspace.get("cwd")) or last_cwd
    name = text(workspace.get("name") or workspace.get("summary")).strip()
    repeats_prompt = seen.get("opening", "").startswith(_opening(name.removesuffix(" (fork)")))
    return Facts(
        title=name if workspace.get("user_named") == "true" or not repeats_prompt else "",
        cwd=cwd,
        branch=text(workspace.get("branch")) or (branch if cwd == last_cwd else ""),
        created_ms=unix_ms(workspace.get("created_at")) or seen.get("started"),
        yolo=seen.get("yolo"),
        model=seen.get("model"),
        parent=seen.get("parent"),
        repository=seen.get("repository"),
        first_record=seen.get("first record"),
    )


def _opening(typed: str) -> str:
    return " ".join(typed.split())[:OPENING_LENGTH].rstrip(".…")


def _workspace(path: str, reading: Reading) -> Json:
    import yaml

    try:
        # This loader leaves every value a string: a session may be named `no` or `1.10`.
        return obj(yaml.load(read_text(path, MIB), yaml.BaseLoader))
    except FileNotFoundError:
        pass
    except BadFile as error:
        reading.skip(path, str(error))
    except (yaml.YAMLError, RecursionError, ValueError):
        reading.skip(path, "not valid YAML")
    return {}


def _read_history(session: Json) -> Iterator[Event]:
    """The events of a session before 0.0.342: one document of the model's messages, with no folder."""
    yield Facts(created_ms=unix_ms(session.get("startTime")))
    for message in objects(session.get("chatMessages")):
        content = content_text(message.get("content"))
        match message.get("role"):
            case "user":
                yield prompt(re.sub(WRAPPERS, "", content).strip())
            case "assistant":
                yield reply(content, None, TOOLS.functions(message.get("tool_calls")))
            case "tool":
                yield ToolOutput(text(message.get("tool_call_id")), _without_shell_note(content))


AGENT = Copilot()
