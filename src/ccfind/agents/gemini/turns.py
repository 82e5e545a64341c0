"""Gemini CLI's messages, told apart from the many that the client writes in the person's name."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from ccfind.agents.gemini.log import CANNED, TYPES, Log, is_snapshot, texts
from ccfind.agents.gemini.tools import TOOLS
from ccfind.model import Message, ToolCall, leaves
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.lines import Reading
from ccfind.reading.messages import SLASH_COMMAND, command, failure, prompt, reply, untyped
from ccfind.reading.values import Json, obj, objects, prose, text, unix_ms

INJECTED = ("<session_context>", "<hook_context>")
ATTACHED = "--- Content from referenced files ---"
SHELL_NOTICE = "I ran the following shell command:"
SHELL = re.compile(r"\s*```sh\n(.*?)\n```\s+This produced the following result:\s+```\n(.*)\n```", re.DOTALL)
NUDGES = ("System: Please continue.", "System: Potential loop detected.", "[System: You ")
REFUSAL = r"Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at: .*)?\Z|\[Operation Cancelled\]"


def events(messages: Iterable[Json]) -> Iterator[Event]:
    unanswered: set[str | None] = set()
    for message in messages:
        time = unix_ms(message.get("timestamp"))
        if message.get("type") == "gemini":
            said = "".join(texts(message.get("content")))
            made = list(map(_call, objects(message.get("toolCalls"))))
            calls = [call for call, _ in made]
            unanswered = {call.id for call in calls if call.output is None}
            yield reply("" if said.strip() in CANNED else said, time, calls)
            yield Facts(model=text(message.get("model")) or None)
            yield from (prompt(typed, time) for _, typed in made if typed)
        elif message.get("type") == "user" and not is_snapshot(message):
            for part in objects(message.get("content")):
                # Most of these repeat a result that the call already has.
                id = text(obj(part, "functionResponse").get("id"))
                if id in unanswered:
                    yield ToolOutput(id, _output([part]))
            yield from _from_user(message, time)
        elif message.get("type") not in TYPES:
            yield untyped(prose(message))


def as_headless(chat: Iterable[Event]) -> Iterator[Event]:
    """Mark a chat that the input history lacks, unless a second prompt shows a person in an editor."""
    prompts = 0
    for event in chat:
        if isinstance(event, Message) and event.kind == "prompt" and event.text:
            prompts += 1
        yield event
    yield Facts(automated=prompts <= 1)


def subagent_events(path: str, reading: Reading) -> Iterator[Event]:
    yield from events(Log([path], reading).records())


def with_commands(chat: Iterable[Event], logged: Iterable[tuple[int, str]]) -> Iterator[Event]:
    """Add the slash commands of the input history to a chat, but not one that the chat holds as well."""
    waiting = deque(logged)
    for event in chat:
        while isinstance(event, Message) and waiting and waiting[0][0] <= (event.timestamp_ms or 0):
            time, typed = waiting.popleft()
            if typed != event.text:
                yield command(typed, time)
        yield event
    yield from (command(typed, time) for time, typed in waiting)


def _from_user(message: Json, time: int | None) -> Iterator[Message]:
    content = texts(message.get("content"))
    sent, shown = "".join(content).strip(), "".join(texts(message.get("displayContent"))).strip()
    # The client's nudges carry the last prompt as what to display.
    if sent != shown and (sent.startswith(NUDGES) or (shown and sent == "Please continue.")):
        return
    if shown:
        expanded = re.match(SLASH_COMMAND, shown) and not sent.startswith(shown)
        yield (command if expanded else prompt)(shown, time)
        return
    if any("functionResponse" in part for part in objects(message.get("content"))):
        return  # any text beside a result is the tool's
    typed = []
    for part in content:
        if not part.startswith((SHELL_NOTICE, *INJECTED)):
            typed.append(part)
        elif part.startswith(SHELL_NOTICE) and (run := SHELL.match(part, len(SHELL_NOTICE))):
            yield command(f"!{run[1]}", time, run[2])
    yield prompt("\n".join(typed).partition(ATTACHED)[0].strip(), time)


def _call(call: Json) -> tuple[ToolCall, str]:
    """A tool call, and what the person typed instead of approving it."""
    # `resultDisplay` is of use only as a string: otherwise it is a grid of styled terminal cells.
    output = _output(call.get("result")) or text(call.get("resultDisplay"))
    made = TOOLS.call(call.get("name"), call.get("args"), call.get("id"))
    cut, status, typed = failure(output, REFUSAL)
    if status == "refused" and not (typed and made.action):  # a file or a command can print those words too
        return made._replace(output=cut, status=status), typed
    status = "failed" if call.get("status") == "error" else "done"
    return made._replace(output=output or None, status=status), ""


def _output(result: object) -> str:
    parts = objects(result if isinstance(result, list) else [result])
    responses = (leaves(obj(part, "functionResponse").get("response")) for part in parts)
    return "\n".join(filter(None, [*map(_unwrapped, responses), *texts(result)]))


def _unwrapped(output: str) -> str:
    return output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
