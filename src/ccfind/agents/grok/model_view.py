"""The conversation as Grok's model sees it, for a session that has no display log."""

from collections.abc import Iterator

from ccfind.model import Event, ToolOutput
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply, tool_call
from ccfind.reading.values import content_text, embedded, objects, text


def read(path: str, reading: Reading) -> Iterator[Event]:
    for record in reading.records(path):
        content = content_text(record.get("content"))
        match record.get("type"):
            case "user":
                if typed := content.partition("<user_query>")[2].rpartition("</user_query>")[0].strip():
                    yield prompt(typed)
            case "assistant":
                calls = [
                    tool_call(call.get("name"), embedded(call.get("arguments")), id=call.get("id"))
                    for call in objects(record.get("tool_calls"))
                ]
                yield reply(content, None, calls)
            case "tool_result":
                yield ToolOutput(text(record.get("tool_call_id")), content)
