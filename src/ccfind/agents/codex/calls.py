"""Tool calls, joined with the events that say what they printed and which files they touched.

A call leaves up to three records: the request, the answer that the model gets, and an event when it ends.
The last two come in either order, and either may have its middle cut out.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ccfind.agents.codex.polls import Polls
from ccfind.agents.codex.tools import FILE_CHANGE, SCRIPT, TOOLS
from ccfind.model import FileTouch, Status, ToolCall
from ccfind.reading.events import Event, ToolOutput
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import reply
from ccfind.reading.tools import located
from ccfind.reading.values import Json, content_text, embedded, obj, objects, text, uri_path

HEADER = re.compile(
    r"(?:(?:Chunk ID|Command|Wall time|Exit code|Process|Original token|Total output).*\n)+Output:\n"
)
REFUSED = ("exec command rejected", "patch rejected")
FAILED = "apply_patch verification failed"
MOST_OPEN = 64
SHORTEST_REPEAT = 8  # less than this may be in a script's output by chance


@dataclass(slots=True)
class CallResult:
    """What is known so far of how a call ended."""

    answer: str | None = None
    copy: str | None = None  # the event's
    status: Status = "done"
    files: Sequence[FileTouch] = ()
    inner: list[str] = field(default_factory=list)  # what a script's commands printed

    def output(self) -> str:
        answer, copy = self.answer or "", self.copy or ""
        if self.inner:
            return _without(answer, self.inner)
        return copy if len(copy) >= _length(answer) and copy else answer


class OpenCalls:
    def __init__(self, reading: Reading, path: str) -> None:
        self.saved, self.path = reading.state.setdefault("calls", {}), path
        awaited, shown, cut_short, script = self.saved.get(path) or ([], {}, [], None)
        self.script: str | None = script  # the call that is running others
        self.open = {id: CallResult() for id in awaited}
        self.shown: dict[str, int] = shown  # the length of the latest outputs
        self.cut_short: list[str] = cut_short  # shown because a pass ended, though more could follow
        self.polls = Polls(reading.state.setdefault("polls", {}).setdefault(path, {}))

    def response_item(self, item: Json, time: int | None) -> Iterator[Event]:
        id = text(item.get("call_id"))
        match item.get("type"):
            case "function_call":
                yield from self._request(item.get("name"), embedded(item.get("arguments")), id, time)
            case "custom_tool_call":
                yield from self._request(item.get("name"), item.get("input"), id, time)
            case "local_shell_call":
                yield from self._request("shell", item.get("action"), id, time)
            case "web_search_call":
                yield reply("", time, [TOOLS.call("web_search", item.get("action"))])
            case "function_call_output" | "custom_tool_call_output":
                self._answered(id, _output(item.get("output")))

    def command_ended(self, event: Json, time: int | None) -> Iterator[Event]:
        if event.get("source") == "user_shell":
            return  # a message records it too, in every generation
        cwd = text(event.get("cwd"))
        folder = uri_path(cwd) if cwd.startswith("file://") else cwd
        reads = [step for step in objects(event.get("parsed_cmd")) if step.get("type") == "read"]
        paths = [text(step.get("path")) or text(step.get("name")) for step in reads]
        status: Status = "refused" if event.get("status") == "declined" else "done"
        files = [FileTouch(located(path, folder), False) for path in paths if path]
        call = ToolCall(
            "shell", event.get("command"), text(event.get("aggregated_output")), status, "run", files=files
        )
        yield from self._ended(event, call, time)

    def patch_ended(self, event: Json, time: int | None) -> Iterator[Event]:
        changes = obj(event, "changes") or {text(c.get("path")): c for c in objects(event.get("changes"))}
        applied = event.get("status") not in ("failed", "declined") and event.get("success") is not False
        moved = [text(obj(change).get("move_path")) for change in changes.values()]
        files = [FileTouch(path, True) for path in (*changes, *moved) if path]
        call = ToolCall(FILE_CHANGE, changes, "", "done" if applied else "failed", "edit", files=files)
        yield from self._ended(event, call, time)

    def settle(self, new_turn: bool = False) -> Iterator[Event]:
        """Yield the outputs of the calls that have an answer, since the conversation has moved on.

        A new turn also ends a call that was interrupted after it had printed something.
        """
        if self.cut_short:
            self.cut_short = [id for id in self.cut_short if id in self.open and not new_turn]
        for id, ending in list(self.open.items()):
            if ending.answer is not None or (new_turn and ending.copy):
                yield self._output_of(id)
        if new_turn or self.script not in self.open:
            self.script = None

    def close(self) -> Iterator[Event]:
        """Yield the outputs that are still held, and save the state for the next pass."""
        for id, ending in list(self.open.items()):
            if ending != CallResult():
                self.cut_short.append(id)
                if ending.answer is not None or ending.copy is not None:
                    yield self._output_of(id)
                if ending.answer is None:
                    self.open[id] = CallResult()
        self.saved[self.path] = [list(self.open), self.shown, self.cut_short, self.script]

    def _request(self, name: object, arguments: object, id: str, time: int | None) -> Iterator[Event]:
        yield from self.settle()
        if len(self.open) >= MOST_OPEN:
            yield self._output_of(next(iter(self.open)))
        self.open[id] = CallResult()
        self.polls.requested(id, name, arguments)
        if name == SCRIPT:
            self.script = id
        yield reply("", time, [TOOLS.call(name, arguments, id)])

    def _answered(self, id: str, answer: str) -> None:
        if header := HEADER.match(answer):
            answer = header[0] + self.polls.unseen_in_answer(id, header[0], answer[header.end() :])
        if id in self.cut_short:
            if id == self.script or _length(answer) > self.shown.get(id, 0) or not self.shown.get(id):
                raise StartOver
            self.open.pop(id, None)
            return
        ending = self.open.get(id) or self.open.setdefault(id, CallResult())
        ending.answer = answer
        if answer.startswith((FAILED, *REFUSED)):
            ending.status = "failed" if answer.startswith(FAILED) else "refused"

    def _ended(self, event: Json, call: ToolCall, time: int | None) -> Iterator[Event]:
        id, printed = text(event.get("call_id") or event.get("id")), call.output or ""
        if id in self.cut_short or self.script in self.cut_short:
            raise StartOver
        unpolled = self.polls.unseen_in_event(str(event.get("process_id")), printed)
        if ending := self.open.get(id):
            ending.copy, ending.files = printed, call.files
            ending.status = call.status if ending.status == "done" else ending.status
        elif unpolled is not None:
            if unpolled:
                yield reply("", time, [call._replace(output=unpolled)])
        elif id not in self.shown or len(printed) > self.shown[id]:  # a script's, or it outlived its answer
            if self.script in self.open:
                self.open[self.script].inner.append(printed)
            yield reply("", time, [call])

    def _output_of(self, id: str) -> ToolOutput:
        ending = self.open.pop(id)
        output = ending.output()
        self.shown[id] = _length(output)
        if len(self.shown) > MOST_OPEN:
            del self.shown[next(iter(self.shown))]
        return ToolOutput(id, output, ending.status, ending.files)


def _output(output: object) -> str:
    if isinstance(output, str) and output.startswith('{"output":'):
        wrapped = obj(embedded(output))
        return text(wrapped.get("output")) if "metadata" in wrapped else output
    return content_text(obj(output).get("content", output), "input_text", "output_text", "text")


def _length(answer: str) -> int:
    """The length of an answer, without the lines that tell the model how the command went."""
    header = HEADER.match(answer)
    return len(answer) - (header.end() if header else 0)


def _without(output: str, repeated: list[str]) -> str:
    """Remove from a script's output what its commands printed: whole, in part, or as a JSON string."""
    import json

    for printed in filter(lambda printed: len(printed) >= SHORTEST_REPEAT, map(str.strip, repeated)):
        forms = (printed, json.dumps(printed, ensure_ascii=False)[1:-1])
        output = output.replace(next((form for form in forms if form in output), printed), "", 1)
    lines = {line.strip() for printed in repeated for line in printed.split("\n")}
    return "\n".join(line for line in output.split("\n") if line.strip() not in lines).strip()
