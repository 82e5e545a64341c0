"""Kimi Code: a folder per session, holding its state and a log of events for each agent in it."""

import os
import re
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import if_readable, interleaved, orphan
from ccfind.reading.files import mentions
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import command, failure, prompt, reply, summary, tagged
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, content_text, embedded, items, obj, text, unix_ms

WIRE = "wire.jsonl"
# Nine tenths of a short log. A line that starts any other way is decoded, and ignored then.
BULK = (b'{"type":"llm.tools', b'{"type":"profile.bind"', b'{"type":"turn.prompt"', b'{"type":"usage.record"')
UNDO = b'"context.undo"'
SHELL_CALL = "!"
REFUSAL = r'Tool "[^"]*" was not run because(?: the user rejected the approval request\. Reason: (.*))?'
# A record's type starts with one of these.
SUBJECTS = frozenset({
    "agent", "config", "cron", "forked", "full_compaction", "goal", "interaction", "llm", "mcp",
    "metadata", "micro_compaction", "permission", "plan_mode", "plugin", "profile", "prompt", "runtime",
    "skill", "subagent", "task", "token_counting", "tools", "turn", "usage",
})  # fmt: skip
# The records under those subjects that repeat the conversation, or hold nothing that was said.
NOTICES = frozenset({
    "agent.message.appended", "agent.switched", "agent.turn.ended", "agent.turn.started", "config.update",
    "full_compaction.begin", "full_compaction.complete", "llm.request", "llm.tools_snapshot",
    "mcp.tools_discovered", "metadata", "permission.record_approval_result", "permission.set_mode",
    "plugin.session_start", "profile.bind", "prompt.completed", "runtime.set_binding", "subagent.completed",
    "subagent.spawned", "subagent.started", "tools.set_active_tools", "tools.update_store", "turn.cancel",
    "turn.ended", "turn.prompt", "turn.steer", "usage.record",
})  # fmt: skip
UNDOING = ("context.clear", "context.undo", "context.undone")
STEPS = ("content.part", "step.begin", "step.end", "tool.call", "tool.result")
ORIGINS = frozenset({
    "background_task", "compaction_summary", "cron_job", "cron_missed", "hook_result", "injection",
    "plugin_command", "retry", "shell_command", "skill_activation", "system_trigger", "task", "user",
})  # fmt: skip
TOOLS = Toolbox({
    "Bash": runs("command", "cwd"),
    "Read ReadMediaFile": reads("path file_path"),
    "Grep Glob": reads("path", about="pattern"),
    "Edit": edits("path file_path", "old_string", "new_string"),
    "Write": edits("path file_path", added="content"),
    "FetchURL WebSearch Agent": other("url query description"),
})  # fmt: skip


class Kimi(Agent):
    tools = TOOLS
    fork_advice = "resume it and type /fork, or run `kimi fork ID` and resume the id that it prints"
    yolo_flags = ("--auto",)  # its `--yolo` still asks about risky actions
    appends = True
    profile = ("KIMI_CODE_HOME", ".kimi-code")

    def sources(self, scan: Scan) -> Iterator[Source]:
        for workspace in _workspaces(scan):
            for folder in scan.folders(workspace):
                id, main = os.path.basename(folder), os.path.join(folder, "agents", "main", WIRE)
                wires = (os.path.join(agent, WIRE) for agent in scan.folders(folder, "agents"))
                children, state = [wire for wire in wires if wire != main], os.path.join(folder, "state.json")
                if source := scan.source(id, main, state, *children, extra=(state, children)):
                    yield source
                elif children and (left := scan.source(id, *children, state, extra=(state, children[1:]))):
                    yield orphan(left, id)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        state_path, children = source.extra
        if reading.continued and reading.state.get("outdated"):
            raise StartOver
        state = obj(reading.side_json(state_path))
        folders = (state.get("cwd"), state.get("workDir"), obj(state, "custom").get("cwd"))
        yield Facts(
            title=_title(state) or "",
            cwd=next(filter(None, map(text, folders)), ""),
            created_ms=unix_ms(state.get("createdAt")),
            updated_ms=unix_ms(state.get("updatedAt")),
            parent=text(state.get("forkedFrom")) or None,
        )
        own = _events(source.path, reading, subagent=source.orphan)
        subagents = (if_readable(path, reading, _events(path, reading, subagent=True)) for path in children)
        yield from interleaved(own, () if reading.ends_only else subagents)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["kimi", "--session", source.id]

    def holdings(self, source: Source) -> Holdings:
        return Holdings([os.path.dirname(source.extra[0])])

    def environment(self, root: str) -> dict[str, str]:
        folder = os.path.dirname(root) if _is_workspace(root) else root
        return super().environment(folder.removesuffix(f"{os.sep}sessions"))


def _is_workspace(folder: str) -> bool:
    return os.path.basename(folder).startswith("wd_")


def _workspaces(scan: Scan) -> list[str]:
    folders = scan.folders(scan.root, "sessions") or [scan.root, *scan.folders(scan.root)]
    return list(filter(_is_workspace, folders))


def _title(state: Json) -> str | None:
    title = (text(state.get("customTitle")) or text(state.get("title"))).strip()
    if state.get("customTitle") or state.get("isCustomTitle") is True:
        return title or None
    # What is replaceable is a copy of the first prompt, unless it names the parent of a fork.
    copied = state.get("titleKind") == "replaceable" and not title.startswith("Fork: ")
    return None if copied or title in ("", "New Session") or title.startswith("Fork: session_") else title


def _events(path: str, reading: Reading, subagent: bool = False) -> Iterator[Event]:
    """The events of one log, from its `context.*` records, which the other records repeat."""
    for record in _standing(path, reading):
        time = unix_ms(record.get("time"))
        match record.get("type"):
            case "context.append_message":
                message = obj(record, "message")
                origin = obj(message, "origin").get("kind")
                yield from reading.unknown(path, origin, ORIGINS, message.get("content"), "message")
                yield from _from_user(message, time, subagent)
            case "context.append_loop_event":
                event = obj(record, "event")
                yield from reading.unknown(path, event.get("type"), STEPS, event, "event")
                yield from _from_model(event, time)
            case "llm.request" if record.get("kind") == "loop":
                yield Facts(model=text(record.get("model")) or None)
            case "context.apply_compaction":
                yield summary(text(record.get("summary")))
            case "permission.set_mode" if not subagent:
                yield Facts(yolo=record.get("mode") == "auto")
            case str(kind) if kind.partition(".")[0] not in SUBJECTS:
                yield from reading.unknown(path, kind, UNDOING, record)
            case kind:
                yield from reading.unknown_text(path, kind, NOTICES, record)


def _standing(path: str, reading: Reading) -> Iterator[Json]:
    """The new records, without the messages that a later undo takes back."""
    undone, undos = (set(), 0) if reading.continued or reading.ends_only else _look_ahead(path)
    turn, skipping = 0, False
    for record in reading.follow(path, BULK):
        kind = text(record.get("type"))
        if kind == "context.undo":
            undos, skipping = undos - 1, False
            if undos < 0 and reading.continued:
                raise StartOver
            if undos < 0:  # written after the look ahead, so the next pass has to put it right
                reading.state["outdated"] = True
        elif kind == "context.append_message" and _opens_turn(obj(record, "message")):
            turn += 1
            skipping = turn in undone
        if not (skipping and kind.startswith("context.")):
            yield record


def _look_ahead(path: str) -> tuple[set[int], int]:
    """The numbers of the turns that were undone, and how many records undid them."""
    standing: list[int] = []
    undone: set[int] = set()
    turn = undos = 0
    for record in Reading().records(path, BULK) if mentions(path, UNDO) else ():
        match record.get("type"):
            case "context.append_message" if _opens_turn(obj(record, "message")):
                turn += 1
                standing.append(turn)
            case "context.clear" | "context.apply_compaction":
                standing.clear()  # the model forgets them, but they were said and no undo reaches them
            case "context.undo":
                undos += 1
                count = record.get("count", 1)
                if isinstance(count, int) and count > 0:
                    undone.update(standing[-count:])
                    del standing[-count:]
    return undone, undos


def _is_typed(message: Json) -> bool:
    origin = obj(message, "origin")
    return origin.get("kind") == "user" or origin.get("trigger") == "user-slash"


def _opens_turn(message: Json) -> bool:
    """Return whether a message starts a turn. What is typed while a turn runs belongs to that turn."""
    return _is_typed(message) and not obj(message, "origin").get("inTurn")


def _from_user(message: Json, time: int | None, subagent: bool) -> Iterator[Event]:
    origin, content = obj(message, "origin"), content_text(message.get("content")).strip()
    match origin.get("kind"):
        case "user" if skills := items(origin.get("skillActivations")):  # their texts come first
            yield prompt(content_text(items(message.get("content"))[len(skills) :]).strip(), time)
        case "user":
            yield prompt(content, time)
        case "system_trigger" if subagent:
            yield prompt(re.sub(r"(?s)\A<git-context>.*?</git-context>\s*", "", content), time)
        case "shell_command" if origin.get("phase") == "input":
            yield command(f"!{tagged('bash-input', content)}", time, id=SHELL_CALL)
        case "shell_command":
            printed = (tagged("bash-stdout", content), tagged("bash-stderr", content))
            is_tagged = content.startswith("<bash-std")
            yield ToolOutput(SHELL_CALL, "\n".join(filter(None, printed)) if is_tagged else content)
        case "skill_activation" if _is_typed(message):
            yield _slash("skill", origin.get("skillName"), origin.get("skillArgs"), time)
        case "plugin_command" if _is_typed(message):
            yield _slash(origin.get("pluginId"), origin.get("commandName"), origin.get("commandArgs"), time)


def _slash(owner: object, name: object, arguments: object, time: int | None) -> Event:
    return command(f"/{text(owner)}:{text(name)} {text(arguments)}".strip(), time)


def _from_model(event: Json, time: int | None) -> Iterator[Event]:
    match event.get("type"):
        case "content.part" if said := content_text([obj(event, "part")]):
            yield reply(said, time)
        case "tool.call":
            call = TOOLS.call(event.get("name"), embedded(event.get("args")), event.get("toolCallId"))
            yield reply("", time, [call])
        case "tool.result":
            result = obj(event, "result")
            output = content_text(result.get("output"))
            output, status, typed = (
                failure(output, REFUSAL) if result.get("isError") else (output, "done", "")
            )
            yield ToolOutput(text(event.get("toolCallId")), output, status)
            yield prompt(typed, time)


AGENT = Kimi()
