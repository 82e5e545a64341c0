"""Grok's tools. Its display log also says of each call what kind it is."""

from ccfind.model import Action
from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs

ACTIONS: dict[str, Action] = {
    "read": "read", "execute": "run", "edit": "edit", "write": "edit", "delete": "edit", "move": "edit",
}  # fmt: skip
FILE = "file_path target_file path"
TOOLS = Toolbox({
    "run_terminal_cmd run_terminal_command bash": runs("command"),
    "read_file list_dir": reads(f"{FILE} target_directory"),
    "grep": reads("path", about="pattern"),
    "search_replace edit": edits(FILE, "old_string oldText", "new_string newText"),
    "write write_file": edits(FILE, added="content contents"),
    "apply_patch": patches("patch input"),
    "web_search web_fetch": other("query url description"),
})  # fmt: skip
