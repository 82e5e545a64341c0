"""OpenCode's tools."""

from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs

TOOLS = Toolbox({
    "bash shell": runs("command", "workdir"),
    "read list": reads("filePath path"),
    "grep glob": reads("path", about="pattern"),
    "edit multiedit": edits("filePath path", "oldString", "newString", each="edits"),
    "write": edits("filePath path", added="content"),
    "patch apply_patch": patches("patchText"),
    "webfetch websearch task subagent": other("url query description"),
})  # fmt: skip
