"""A request records each tool call twice: as the editor showed it, and as the model made it."""

from collections import defaultdict

from ccfind.agents.vscode.tools import EDIT, TOOLS
from ccfind.model import FileTouch, ToolCall
from ccfind.reading.values import Json, embedded, items, obj, objects, text
from ccfind.reading.workbench import native_path

DENIED, SKIPPED = 0, 5
EDITS = ("textEditGroup", "notebookEditGroup")


def markdown(value: object) -> str:
    return text(value) or text(obj(value).get("value"))


def calls_by_position(parts: list[Json], metadata: Json) -> dict[int, list[ToolCall]]:
    """Group a response's calls, each once, by the index of the part where it belongs."""
    shown = {n: part for n, part in enumerate(parts) if _is_call(part)}
    made = _made_calls(metadata)
    changed = {native_path(file.path) for call in made for file in call.files if file.changed}
    twins, unshown = _pair(shown, made)
    placed = defaultdict(list)
    for position, part in enumerate(parts):
        if position in shown:
            placed[position].append(_shown_call(part, twins.get(position)))
        elif part.get("kind") in EDITS and (path := _path(part.get("uri"))) and path not in changed:
            placed[position].append(TOOLS.call(EDIT, {"path": path, "text": _inserted(part)}))
    placed[max(shown, default=len(parts) - 1)] += unshown
    return placed


def _is_call(part: Json) -> bool:
    """Return whether a part is a call of the model's, and not of an internal tool that another tool uses."""
    return part.get("kind") == "toolInvocationSerialized" and not text(part.get("toolId")).endswith(
        "_internal"
    )


def _made_calls(metadata: Json) -> list[ToolCall]:
    results = obj(metadata, "toolCallResults")
    calls = []
    for step in objects(metadata.get("toolCallRounds")):
        for call in objects(step.get("toolCalls")):
            id = text(call.get("id"))
            output = _rendered(results.get(id))
            calls.append(TOOLS.call(call.get("name"), embedded(call.get("arguments")), id, output))
    return calls


def _pair(shown: dict[int, Json], made: list[ToolCall]) -> tuple[dict[int, ToolCall], list[ToolCall]]:
    """Pair each shown call with the call that was made, and return the rest. Old builds' ids do not match."""
    positions = {text(part.get("toolCallId")).partition("__vscode")[0]: n for n, part in shown.items()}
    paired, unshown = {}, []
    for call in made:
        if call.id and (position := positions.pop(call.id.partition("__vscode")[0], None)) is not None:
            paired[position] = call
        else:
            unshown.append(call)
    if not paired and len(shown) == len(made):
        return dict(zip(shown, made, strict=True)), []
    return paired, unshown


def _shown_call(part: Json, twin: ToolCall | None) -> ToolCall:
    specific, details = obj(part, "toolSpecificData"), obj(part, "resultDetails")
    caption = part.get("pastTenseMessage") or part.get("invocationMessage")
    line = text(obj(specific, "commandLine").get("original")) or text(specific.get("command"))
    arguments = {"command": line} if line else embedded(specific.get("rawInput") or details.get("input"))
    call = twin or TOOLS.call(part.get("toolId"), arguments)
    named = filter(None, map(_path, obj(caption, "uris").values()))
    files = call.files or [FileTouch(path, False) for path in named]
    returned = [text(item.get("value")) for item in objects(details.get("output")) if item.get("isText")]
    printed = (
        [call.output]
        if call.output
        else [text(obj(specific, "terminalCommandOutput").get("text")), *returned]
    )
    output = "\n".join(filter(None, [markdown(caption), *printed])) or None
    is_refused = part.get("isConfirmed") is False or obj(part, "isConfirmed").get("type") in (DENIED, SKIPPED)
    return call._replace(output=output, status="refused" if is_refused else "done", files=files)


def _rendered(result: object) -> str | None:
    """The text of a result, which is kept as the tree of prompt elements that it was rendered from."""
    pieces: list[str] = []
    stack = [result]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack.extend(reversed(node))
        elif isinstance(node, dict):
            if piece := text(node.get("text")) or text(node.get("value")):
                if pieces and node.get("lineBreakBefore", True) and not pieces[-1].endswith("\n"):
                    pieces.append("\n")
                pieces.append(piece)
            stack.extend(node.get(key) for key in ("children", "node", "value", "content"))
    return "".join(pieces) or None


def _inserted(group: Json) -> str:
    edits = (edit for batch in items(group.get("edits")) for edit in objects(items(batch) or [batch]))
    return "\n".join(filter(None, (text(edit.get("text")) for edit in edits)))


def _path(uri: object) -> str:
    return native_path(text(obj(uri).get("path")))
