"""Kiro's tools: the actions of 0.x, and both spellings of the later names."""

from ccfind.reading.tools import Toolbox, edits, other, reads, runs

FILE = "path file targetFile paths files"
TOOLS = Toolbox({
    "runCommand executeBash executePwsh execute_bash execute_pwsh": runs("command", "cwd path"),
    "readFile readFiles readMultipleFiles readCode read_file read_files read_code": reads(FILE),
    "create replace append write delete": edits(FILE, "originalContent", "modifiedContent"),
    "fsWrite fsAppend writeFile fs_write fs_append": edits(FILE, added="text content"),
    "strReplace editCode str_replace": edits(FILE, "oldStr old_str", "newStr new_str"),
    "deleteFile delete_file": edits(FILE),
    "search grepSearch grep_search": other("query"),
})  # fmt: skip
