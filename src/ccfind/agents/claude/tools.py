"""Claude Code's tools."""

from ccfind.reading.tools import Toolbox, edits, other, reads, runs

PULL_REQUEST = "pr-link"  # no tool: the client's note that the session belongs to a pull request
TOOLS = Toolbox({
    "Bash PowerShell Monitor": runs("command"),
    "Read NotebookRead LS": reads("file_path notebook_path path"),
    "Grep Glob": reads("path", about="pattern"),
    "Edit": edits("file_path", "old_string old_str", "new_string new_str"),
    "MultiEdit": edits("file_path", "old_string", "new_string", each="edits"),
    "Write": edits("file_path", added="content"),
    "NotebookEdit": edits("notebook_path", added="new_source"),
    f"WebFetch WebSearch Agent Task {PULL_REQUEST}": other("url query description"),
})  # fmt: skip
