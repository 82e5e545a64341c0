"""Cursor's tools, as its transcripts, its databases and its CLI name them."""

from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs

FILE = "path file_path target_file relativeWorkspacePath targetFile target_notebook"
WRITTEN = "contents content code_edit streamingContent new_string"
TOOLS = Toolbox({
    "Shell Bash run_terminal_cmd run_terminal_command_v2": runs("command", "working_directory cwd"),
    "Read ReadFile LS read_file read_file_v2 list_dir list_dir_v2": reads(FILE),
    "Grep Glob grep grep_search ripgrep_raw_search": reads("path", about="pattern query glob_pattern"),
    "Write write edit_file edit_file_v2": edits(FILE, "old_string", WRITTEN),
    "StrReplace Edit EditNotebook search_replace edit_notebook": edits(FILE, "old_string", "new_string"),
    "MultiStrReplace MultiEdit": edits(FILE, "old_string", "new_string", each="edits"),
    "Delete delete_file": edits(FILE),
    "ApplyPatch apply_patch": patches("patch input"),
    "WebFetch WebSearch Task": other("url search_term description"),
})  # fmt: skip
