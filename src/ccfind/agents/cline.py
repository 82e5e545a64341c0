"""Cline: the CLI has a folder of JSON files for each session, and the extension one for each task."""

import os
import re
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.model import Message, ToolCall
from ccfind.reading.cline_tasks import TASK_TOOLS, Task, editor_argv, read_task, task_files, task_sources
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import if_readable, interleaved, orphan
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import after_blocks, command, prompt, record_id, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs
from ccfind.reading.values import Json, content_text, embedded, items, obj, objects, read_json, text, unix_ms

MESSAGES = ".messages.json"
WRAPPER = r"(?s)<(user_input|user_command)\b([^>]*)>(.*)</\1>"
BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use", "tool_result", "image", "file")
REFUSAL = r"(?i)(denied|rejected) by (the )?user|user (denied|rejected)|was not approved"
UNLISTED = "Cline's own list may no longer name it"
TOOLS = Toolbox({
    "run_commands": runs("command"),
    "read_files": reads("files file_paths paths path"),
    "editor": edits("path", "old_text", "new_text"),
    "apply_patch": patches("input"),
    "search_codebase fetch_web_content spawn_agent": other("queries requests task"),
    **TASK_TOOLS,
})  # fmt: skip


class Cline(Agent):
    tools = TOOLS

    def sources(self, scan: Scan) -> Iterator[Source]:
        yield from task_sources(scan)
        sessions = scan.part("sessions")
        is_moved = scan.root == os.environ.get("CLINE_SESSION_DATA_DIR")
        for folder in scan.folders(scan.root if is_moved else sessions):
            id = os.path.basename(folder)
            path, manifest = os.path.join(folder, id + MESSAGES), os.path.join(folder, f"{id}.json")
            children = [other for other in scan.files(folder, MESSAGES) if other != path]
            # A task that was carried over from the extension goes on here, so this outranks it.
            if source := scan.source(id, path, manifest, *children, extra=children, rank=1):
                yield source
            elif children and (left := scan.source(id, *children, extra=children[1:])):
                yield orphan(left, id)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        if isinstance(source.extra, Task):
            yield from read_task(source, reading, TOOLS)
            return
        children = (if_readable(path, reading, _events(path, reading)) for path in source.extra)
        prompts = []
        for event in interleaved(_events(source.path, reading), children):
            if isinstance(event, Message) and event.kind == "prompt" and event.text:
                prompts.append(event.text)
            yield event
        manifest = os.path.join(os.path.dirname(source.path), f"{source.id}.json")
        yield _facts(obj(reading.side_json(manifest)), prompts)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return editor_argv(source, facts) if isinstance(source.extra, Task) else ["cline", "--id", source.id]

    def holdings(self, source: Source) -> Holdings:
        if isinstance(source.extra, Task):
            own, excerpts = task_files(source)
            return Holdings(own, excerpts=excerpts, caveat=UNLISTED)
        return Holdings([os.path.dirname(source.path)], caveat=UNLISTED)

    def store_for(self, folder: str) -> str:
        below = os.path.join(folder, "data")
        return (
            below
            if any(os.path.isdir(os.path.join(below, name)) for name in ("sessions", "tasks"))
            else folder
        )

    def environment(self, root: str) -> dict[str, str]:
        usual = os.path.realpath(os.path.expanduser("~/.cline/data/sessions"))
        sessions = Scan(root).part("sessions")
        if os.path.realpath(sessions) == usual or not os.path.isdir(sessions):
            return {}
        return {"CLINE_DATA_DIR": os.path.dirname(sessions)}


def _facts(manifest: Json, prompts: list[str]) -> Facts:
    metadata, git = obj(manifest, "metadata"), obj(manifest, "metadata", "git")
    title = text(metadata.get("title")).strip()
    is_copied = bool(prompts) and title.split() == prompts[0].split()
    return Facts(
        title="" if is_copied else title,
        cwd=text(manifest.get("cwd")),
        branch=text(git.get("branch")),
        repository=text(git.get("url")) or None,
        created_ms=unix_ms(manifest.get("started_at")),
        # The mark of a headless start survives a resume, which shows only as a further prompt.
        automated=manifest.get("interactive") is False and len(prompts) < 2,
        parent=text(obj(metadata, "fork").get("forkedFromSessionId")) or None,
    )


def _events(path: str, reading: Reading) -> Iterator[Event]:
    messages = obj(read_json(path)).get("messages")
    if not isinstance(messages, list):
        raise BadFile("no list of messages")
    call_ids: dict[str, list[str]] = {}
    for number, message in enumerate(objects(messages)):
        content, time = message.get("content"), unix_ms(message.get("ts"))
        blocks = objects(content)
        if number == 0:
            yield Facts(first_record=record_id(message.get("id"), time))
        for block in blocks:
            yield from reading.unknown(path, block.get("type"), BLOCKS, block, "block")
        if obj(message, "metadata").get("kind") == "compaction_summary":
            yield summary(content_text(content))
        elif message.get("role") == "assistant":
            calls = []
            for block in blocks:
                if block.get("type") == "tool_use":
                    made = _calls(block)
                    call_ids[text(block.get("id"))] = [call.id or "" for call in made]
                    calls += made
            yield reply(content_text(content), time, calls)
            yield Facts(model=text(obj(message, "modelInfo").get("id")) or None)
        elif message.get("role") == "user":
            for block in blocks:
                if block.get("type") == "tool_result":
                    yield from _outputs(block, call_ids.pop(text(block.get("tool_use_id")), []))
            yield _typed(content_text(content).strip(), time)
        else:
            yield from reading.unknown(path, message.get("role"), ("system",), message, "message")


def _typed(stored: str, time: int | None) -> Message:
    wrapped = re.match(WRAPPER, after_blocks(stored, "mode_notice").lstrip())
    if not wrapped:
        return prompt("" if stored.startswith("[SYSTEM]") else stored, time)
    typed = re.sub(r"(?s)<mode_notice>.*?</mode_notice>", "", wrapped[3]).strip()
    if slash := re.search(r'slash="([^"]+)"', wrapped[2]):
        return command(f"/{slash[1]} {typed}".strip(), time)
    return prompt(typed, time)


def _calls(block: Json) -> list[ToolCall]:
    """Split a tool use into calls: one use of `run_commands` holds several commands."""
    name, arguments, id = block.get("name"), block.get("input"), text(block.get("id"))
    given = arguments.get("commands") if isinstance(arguments, dict) else arguments
    if name != "run_commands" or not given:
        return [TOOLS.call(name, arguments, id)]
    lines = [
        [text(line.get("command")), *items(line.get("args"))] if isinstance(line, dict) else line
        for line in items(given) or [given]
    ]
    return [TOOLS.call(name, {"command": line}, f"{id}#{number}") for number, line in enumerate(lines)]


def _outputs(block: Json, call_ids: list[str]) -> Iterator[ToolOutput]:
    content = embedded(block.get("content"))
    results = [content] if isinstance(content, dict) else objects(content)
    groups = [[result] for result in results] if len(results) == len(call_ids) else [results]
    for call_id, group in zip(call_ids, groups, strict=False):
        parts = (content_text(result.get(key)) for result in group for key in ("result", "text", "error"))
        output = "\n".join(filter(None, parts))
        if not output and not any("result" in result for result in group):
            output = text(block.get("content"))
        if block.get("is_error") or any(result.get("success") is False for result in group):
            yield ToolOutput(call_id, output, "refused" if re.search(REFUSAL, output[:200]) else "failed")
        else:
            yield ToolOutput(call_id, output)


AGENT = Cline()
