"""Gemini CLI's tools."""

from ccfind.reading.tools import Toolbox, edits, other, reads, runs

TOOLS = Toolbox({
    "run_shell_command": runs("command", "dir_path directory"),
    "read_file read_many_files list_directory": reads("file_path absolute_path path paths dir_path"),
    "glob grep_search search_file_content": reads("path dir_path", about="pattern"),
    "replace": edits("file_path", "old_string", "new_string"),
    "write_file": edits("file_path", added="content"),
    "google_web_search web_fetch": other("query url"),
})  # fmt: skip
