"""The conversation as Grok's model sees it, for a session that has no display log."""

from collections.abc import Iterator

from ccfind.agents.grok.tools import TOOLS
from ccfind.reading.events import Event, ToolOutput
from ccfind.reading.lines import Reading
from ccfind.reading.messages import after_blocks, prompt, reply, tagged
from ccfind.reading.values import content_text, text

CONTEXT = "user_info|git_status|rules|system[-_]reminder|agent_skills|mcp_servers"
SILENT = ("system", "user", "reasoning", "backend_tool_call")


def read(path: str, reading: Reading) -> Iterator[Event]:
    for record in reading.records(path):
        content = content_text(record.get("content"))
        match record.get("type") or record.get("role"):  # the first version has the role
            case "user" if record.get("synthetic_reason") in (None, "", "interjection"):
                typed = after_blocks(content, CONTEXT)
                yield prompt(tagged("user_query", typed) or typed.strip())
            case "assistant":
                yield reply(content, None, TOOLS.functions(record.get("tool_calls")))
            case "tool_result" | "tool":
                yield ToolOutput(text(record.get("tool_call_id")), content)
            case kind:
                yield from reading.unknown(path, kind, SILENT, record)
