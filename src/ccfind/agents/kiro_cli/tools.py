"""Kiro CLI's tools, and their results, which both engines record in nearly the same way."""

from ccfind.model import Status, leaves
from ccfind.reading.tools import Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, obj, text

TOOLS = Toolbox({
    "execute_bash execute_cmd shell": runs("command", "working_dir"),
    "fs_read read": reads("operations path"),  # each operation names a path
    "grep glob": reads("path", about="pattern"),
    "fs_write write": edits("path", "old_str oldStr", "new_str newStr file_text content"),
    "web_search web_fetch": other("query url"),
})  # fmt: skip


def status_of(result: Json) -> Status:
    return "failed" if text(result.get("status")).lower() == "error" else "done"


def printed(result: object) -> str:
    """A result's text, or what a command wrote, or else all that a structured result holds."""
    streams = obj(result)
    if "stdout" in streams or "stderr" in streams:
        return "\n".join(filter(None, (text(streams.get("stdout")), text(streams.get("stderr")))))
    return leaves(result)
