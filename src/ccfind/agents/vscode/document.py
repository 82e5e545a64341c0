"""The requests of a chat's document, as messages."""

import re
from collections.abc import Iterator

from ccfind.agents.vscode.calls import calls_by_position, markdown
from ccfind.model import Message, ToolCall
from ccfind.reading.events import Event, Facts
from ccfind.reading.messages import command, prompt, reply
from ccfind.reading.values import Json, items, obj, objects, text, unix_ms

UNTYPED = ("isSystemInitiated", "hiddenFromTranscript", "confirmation")
SLASH_PARTS = ("slash", "subcommand", "prompt")
KINDS = frozenset({
    "codeblockUri", "command", "confirmation", "elicitation", "elicitationSerialized", "hook",
    "inlineReference", "markdownContent", "markdownVuln", "mcpServersStarting", "notebookEditGroup",
    "prepareToolInvocation", "progressMessage", "progressTask", "progressTaskSerialized", "questionCarousel",
    "textEditGroup", "thinking", "toolInvocationSerialized", "treeData", "undoStop", "warning",
    "workspaceEdit",
})  # fmt: skip
BARE_FENCE = re.compile(r"\s*`{3,}\w*\s*")


def read(chat: Json, listed_title: str) -> Iterator[Event]:
    requests = objects(chat.get("requests"))
    # The history list shows a chat that has no title by the start of its first message.
    if listed_title == "New Chat" or (requests and _sent(requests[0]).startswith(listed_title)):
        listed_title = ""
    yield Facts(
        title=listed_title or text(chat.get("customTitle")).strip(),
        created_ms=unix_ms(chat.get("creationDate")),
        updated_ms=unix_ms(chat.get("lastMessageDate")),
    )
    for request in requests:
        time = unix_ms(request.get("timestamp"))
        if (typed := _sent(request)) and not any(map(request.get, UNTYPED)):
            parts = objects(obj(request, "message").get("parts"))
            is_command = typed.startswith("/") and any(part.get("kind") in SLASH_PARTS for part in parts)
            yield (command if is_command else prompt)(typed, time)
        if request.get("response"):
            yield Facts(model=text(request.get("modelId")).removeprefix("copilot/") or None)
        yield from _replies(request, unix_ms(obj(request, "modelState").get("completedAt")) or time)


def response_parts(chat: Json) -> Iterator[Json]:
    return (part for request in objects(chat.get("requests")) for part in objects(request.get("response")))


def _sent(request: Json) -> str:
    message = request.get("message")
    return (text(message) or text(obj(message).get("text"))).strip()


def _replies(request: Json, time: int | None) -> Iterator[Message]:
    """A message for each stretch of text, with the calls that follow it."""
    response = request.get("response")
    parts = [obj(part) or {"value": part} for part in items(response) or [response]]
    placed = calls_by_position(parts, obj(request, "result", "metadata"))
    said: list[str] = []
    calls: list[ToolCall] = []
    for position, part in enumerate(parts):
        piece = _said(part)
        if calls and piece.strip():
            yield reply("".join(said).strip(), time, calls)
            said, calls = [], []
        said.append(piece)
        calls += placed.get(position, ())
    if any(said) or calls:
        yield reply("".join(said).strip(), time, calls)


def _said(part: Json) -> str:
    match part.get("kind"):
        case None:
            value = text(part.get("value"))
            return "\n" if BARE_FENCE.fullmatch(value) else value  # the frame around an edit
        case "markdownContent" | "markdownVuln":
            return markdown(part.get("content"))
        case "inlineReference":
            target = obj(part, "inlineReference")
            path = text(target.get("path")) or text(obj(target, "uri").get("path"))
            return text(part.get("name")) or text(target.get("name")) or path.rstrip("/").rpartition("/")[2]
    return ""
