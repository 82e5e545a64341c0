"""The tools of Cursor's CLI."""

from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs

FILE = "path file_path target_notebook"
TOOLS = Toolbox({
    "Shell Bash": runs("command", "working_directory"),
    "Read ReadFile LS": reads(FILE),
    "Grep Glob": reads("path", about="pattern glob_pattern"),
    "Write": edits(FILE, added="contents content"),
    "StrReplace Edit EditNotebook": edits(FILE, "old_string", "new_string"),
    "MultiStrReplace": edits(FILE, "old_string", "new_string", each="edits"),
    "Delete": edits(FILE),
    "ApplyPatch": patches("patch input"),
    "WebFetch WebSearch Task": other("url search_term description"),
})  # fmt: skip
