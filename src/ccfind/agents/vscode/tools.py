"""Copilot Chat's tools, as the model calls them and as the editor does."""

from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs

EDIT = "edit"  # no tool: a change that the editor showed, and no call accounts for
TOOLS = Toolbox({
    "run_in_terminal copilot_runInTerminal": runs("command"),
    "read_file list_dir copilot_readFile copilot_listDirectory": reads("filePath path"),
    "replace_string_in_file copilot_replaceString": edits("filePath", "oldString", "newString"),
    "multi_replace_string_in_file copilot_multiReplaceString": edits(
        "filePath", "oldString", "newString", each="replacements"
    ),
    "create_file copilot_createFile": edits("filePath", added="content"),
    "insert_edit_into_file copilot_insertEdit": edits("filePath", added="code"),
    "edit_notebook_file copilot_editNotebook": edits("filePath", added="newCode"),
    "apply_patch copilot_applyPatch": patches("input"),
    EDIT: edits("path", added="text"),
    "grep_search file_search semantic_search runSubagent": other("query description"),
})  # fmt: skip
