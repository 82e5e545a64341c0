"""Vibe's tools. Since 3.0 their names have a prefix."""

from ccfind.model import Edit
from ccfind.reading.patches import replacements
from ccfind.reading.tools import Tool, Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, objects, text


def _replaced(arguments: Json) -> list[Edit]:
    path, content = text(arguments.get("file_path") or arguments.get("path")), arguments.get("content")
    steps = [Edit(path, text(step.get("old_str")), text(step.get("new_str"))) for step in objects(content)]
    return (steps or replacements(path, text(content)) or [Edit(path, "", "")]) if path else []


FILE = "path file_path"
TOOLS = Toolbox({
    "bash powershell git_bash file_system.bash": runs("command"),
    "read read_file file_system.read_file": reads(FILE),
    "grep file_system.grep": reads("path", about="pattern"),
    "write_file file_system.write_file": edits(FILE, added="content"),
    "edit file_system.edit": edits(FILE, "old_string", "new_string"),
    "search_replace file_system.search_replace": Tool("edit", FILE.split(), parse=_replaced),
    "web_search web_fetch": other("query url"),
})  # fmt: skip
