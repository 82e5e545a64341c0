"""Antigravity's tools."""

from ccfind.reading.tools import Toolbox, edits, other, reads, runs

TOOLS = Toolbox({
    "run_command": runs("CommandLine", "Cwd"),
    "view_file view_file_outline view_code_item": reads("AbsolutePath File"),
    "write_to_file": edits("TargetFile", added="CodeContent"),
    "replace_file_content multi_replace_file_content": edits(
        "TargetFile", "TargetContent", "ReplacementContent", each="ReplacementChunks"
    ),
    "grep_search search_web read_url_content": other("Query query Url"),
})  # fmt: skip
