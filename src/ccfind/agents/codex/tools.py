"""Codex's tools."""

from collections.abc import Iterator

from ccfind.model import Edit
from ccfind.reading.patches import hunks
from ccfind.reading.tools import Tool, Toolbox, other, patches, reads, runs
from ccfind.reading.values import Json, obj, text

SCRIPT = "exec"  # runs other tools, and prints what they print
FILE_CHANGE = "file_change"  # no tool: the client's record of a patch that a script applied


def _changed(changes: Json) -> Iterator[Edit]:
    for path, change in changes.items():
        change = obj(change)
        if "content" in change:
            content = text(change["content"])
            yield Edit(path, content, "") if change.get("type") == "delete" else Edit(path, "", content)
            continue
        if moved := text(change.get("move_path")):
            yield Edit(path, "", "")
        diff = text(change.get("unified_diff") or change.get("diff"))
        yield from hunks(moved or path, diff[max(diff.find("@@"), 0) :])


TOOLS = Toolbox({
    "exec_command shell shell_command container.exec": runs("cmd command", "workdir working_directory"),
    "apply_patch": patches("input patch"),
    FILE_CHANGE: Tool("edit", (), parse=_changed),
    "read_file view_image list_dir": reads("file_path path dir_path"),
    "grep_files": reads("path", about="pattern"),
    "write_stdin": other("chars session_id"),
    "web_search": other("query url"),
})  # fmt: skip
