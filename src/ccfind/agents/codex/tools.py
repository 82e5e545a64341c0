"""Tool calls, joined with the events that say what they printed and which files they touched."""

import posixpath
import re
from collections.abc import Iterator

from ccfind.model import Event, ToolCall, ToolOutput
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import reply, tool_call
from ccfind.reading.values import Json, content_text, embedded, obj, objects, text

ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:")
OPEN_LIMIT = 64


class Tools:
    """A call is recorded in up to three steps: the request, an event when it ends, and the model's answer."""

    def __init__(self, reading: Reading, path: str) -> None:
        self.reading, self.path = reading, path
        # The calls with no answer yet, and whether their event has supplied the output.
        self.open: dict[str, bool] = dict(reading.state.get("calls", {}).get(path, {}))
        self.from_earlier_pass = set(self.open)
        self.running: dict[str, ToolCall] = {}  # not yet handed on, so their files can still be set

    def save(self) -> None:
        calls = self.reading.state.setdefault("calls", {})
        calls[self.path] = self.open
        if not self.open:
            del calls[self.path]

    def response_item(self, item: Json, time: int | None) -> Iterator[Event]:
        id = text(item.get("call_id"))
        match item.get("type"):
            case "function_call":
                yield self._request(item.get("name"), embedded(item.get("arguments")), id, time)
            case "custom_tool_call":
                yield self._request(item.get("name"), item.get("input"), id, time)
            case "local_shell_call":
                yield self._request("shell", item.get("action"), id, time)
            case "web_search_call":
                yield reply("", time, [ToolCall("web_search", item.get("action"))])
            case "function_call_output" | "custom_tool_call_output":
                self.running.pop(id, None)
                if not self.open.pop(id, False):
                    yield ToolOutput(id, _output(item.get("output")))

    def command_ended(self, event: Json, time: int | None) -> Iterator[Event]:
        if event.get("source") == "user_shell":
            return  # a message records it too, in every generation
        folder = _folder(text(event.get("cwd")))
        reads = [step for step in objects(event.get("parsed_cmd")) if step.get("type") == "read"]
        paths = [text(step.get("path")) or text(step.get("name")) for step in reads]
        files = [_located(path, folder) for path in paths if path]
        output = text(event.get("aggregated_output"))  # cut far later than the model's copy
        yield from self._ended(event, ToolCall("shell", event.get("command"), output, files=files), time)

    def patch_ended(self, event: Json, time: int | None) -> Iterator[Event]:
        changes = obj(event, "changes") or {text(c.get("path")): c for c in objects(event.get("changes"))}
        moved = [text(obj(change).get("move_path")) for change in changes.values()]
        files = [path for path in (*changes, *moved) if path]
        applied = event.get("status") not in ("failed", "declined") and event.get("success") is not False
        yield from self._ended(event, ToolCall("apply_patch", changes, None, None, files, applied), time)

    def _request(self, name: object, arguments: object, id: str, time: int | None) -> Event:
        call = tool_call(name, arguments, id=id)
        call.files = [_located(path, text(obj(arguments).get("workdir"))) for path in call.files]
        self.open[id], self.running[id] = False, call
        if len(self.open) > OPEN_LIMIT:
            del self.open[next(iter(self.open))]
        return reply("", time, [call])

    def _ended(self, event: Json, ended: ToolCall, time: int | None) -> Iterator[Event]:
        id = text(event.get("call_id") or event.get("id"))
        if id not in self.open:  # started by a script, or it outlived its answer
            yield reply("", time, [ended])
            return
        if ended.files and id in self.from_earlier_pass:
            raise StartOver
        if ended.files and (call := self.running.get(id)):
            call.files, call.changes_files = ended.files, ended.changes_files
        if ended.output:
            self.open[id] = True
            yield ToolOutput(id, ended.output)


def _output(output: object) -> str:
    if isinstance(output, str) and output.startswith('{"output":'):
        wrapped = obj(embedded(output))
        return text(wrapped.get("output")) if "metadata" in wrapped else output
    return content_text(obj(output).get("content", output), "input_text", "output_text", "text")


def _folder(cwd: str) -> str:
    if not cwd.startswith("file://"):
        return cwd
    from urllib.parse import unquote

    return re.sub("^/(?=[A-Za-z]:)", "", unquote(cwd.removeprefix("file://")))


def _located(path: str, folder: str) -> str:
    """A command can run in another folder than the session's."""
    return posixpath.normpath(f"{folder}/{path}") if folder and not ABSOLUTE.match(path) else path
