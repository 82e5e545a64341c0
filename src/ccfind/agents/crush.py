"""Crush: a SQLite file in each project, and one index that says where they are."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ccfind.agents.base import Agent
from ccfind.model import is_within
from ccfind.reading.cells import Cells
from ccfind.reading.database import columns, database_stamp, read_only
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import Family, Member, families, interleaved, orphan
from ccfind.reading.files import digest
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, failure, prompt, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, embedded, obj, objects, read_json, text, unix_ms

DATA_FOLDER = ".crush"
DATABASE = "crush.db"
PLACEHOLDERS = ("New Session", "Untitled Session", "New Agent Session", "Generate a title")
UNTYPED = (
    "Analyze this codebase and create/update",
    "The previous session was interrupted because it got too long",
)
PARTS = ("text", "tool_call", "tool_result", "shell_command", "reasoning", "finish", "binary", "image_url")
REFUSAL = r"(?:User denied permission|permission denied)\Z"
TOOLS = Toolbox({
    "bash": runs("command", "working_dir"),
    "view ls": reads("file_path path"),
    "grep glob": reads("path", about="pattern"),
    "edit multiedit": edits("file_path", "old_string", "new_string", each="edits"),
    "write download": edits("file_path", added="content"),
    "fetch sourcegraph": other("url query"),
})  # fmt: skip

# Times are whole seconds, so a reply that is streaming shows its growth by its length alone.
SESSIONS = """
    SELECT s.id, s.parent_session_id, s.updated_at,
           total(CASE m.role WHEN 'assistant' THEN length(m.parts) ELSE 4096 END),
           s.title, count(m.rowid), total(m.updated_at)
    FROM sessions s LEFT JOIN messages m ON m.session_id = s.id GROUP BY s.id
"""


class Crush(Agent):
    tools = TOOLS
    yolo_flags = ("--yolo",)

    def sources(self, scan: Scan) -> Iterator[Source]:
        for folder, cwd in _data_folders(scan).items():
            path = os.path.join(folder, DATABASE)
            if scan.stat(path) is None:  # entries outlive their projects
                if not is_within(folder, [scan.root]) and not os.path.lexists(path):
                    scan.absent.append(path)
                continue
            sessions = scan.remember(path, partial(_sessions, path), database_stamp(scan, path))
            for id, stamp, modified_ms, size, children, gone in sessions or ():
                source = Source(id, scan.root, path, f"{stamp} {cwd}", modified_ms, size, (cwd, id, children))
                yield orphan(source, gone) if gone else source

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        cwd, id, children = source.extra
        with read_only(source.path) as database:
            query = "SELECT title, created_at, updated_at FROM sessions WHERE id = ?"
            for title, created, updated in database.execute(query, (id,)):
                title = "" if title in PLACEHOLDERS else text(title).strip()
                yield Facts(title=title, cwd=cwd, created_ms=unix_ms(created), updated_ms=unix_ms(updated))
            events = partial(_events, Cells(database, source.path, reading))
            yield from interleaved(events(id), map(events, children))

    def resume(self, source: Source, facts: Facts) -> list[str]:
        folder, argv = os.path.dirname(source.path), ["crush", "--session", source.id]
        return argv if _is_default(folder, source.extra[0]) else [*argv, "--data-dir", folder]

    def listed_cwd(self, source: Source) -> str | None:
        return text(source.extra[0])


def _data_folders(scan: Scan) -> dict[str, str | None]:
    """List the folders that may hold a database, each with the project that it serves."""
    index = os.path.join(scan.root, "projects.json")
    if scan.stat(index) and (listed := scan.remember(index, partial(_listed_folders, index))):
        return listed
    # The user named a project, or its data folder.
    parent, name = os.path.split(scan.root)
    return {
        os.path.join(scan.root, DATA_FOLDER): scan.root,
        scan.root: parent if name == DATA_FOLDER else None,
    }


def _listed_folders(index: str) -> dict[str, str | None]:
    """List the known data folders, each with the project that holds it, or else the last that used it."""
    candidates = []
    for project in objects(obj(read_json(index)).get("projects")):
        cwd = text(project.get("path"))
        folder = os.path.normpath(os.path.join(cwd, text(project.get("data_dir")) or DATA_FOLDER))
        if os.path.isabs(folder) and "\0" not in folder + cwd:
            used = unix_ms(project.get("last_accessed")) or 0
            candidates.append((_is_default(folder, cwd), used, folder, cwd))
    return {folder: cwd or None for _, _, folder, cwd in sorted(candidates)}


def _is_default(folder: str, cwd: str | None) -> bool:
    return bool(cwd and os.path.normpath(folder) == os.path.normpath(os.path.join(cwd, DATA_FOLDER)))


def _sessions(path: str) -> list[Family]:
    with read_only(path) as database:
        members = [
            Member(id, text(parent), digest(id, updated, size, rest), unix_ms(updated) or 0, int(size))
            for id, parent, updated, size, *rest in database.execute(SESSIONS)
            if text(id) and not id.startswith("title-")  # the exchange that names a session
        ]
    return list(families(members))


def _events(cells: Cells, session: str) -> Iterator[Event]:
    marks = ["0"]
    if "is_summary_message" in columns(cells.database, "messages"):
        marks.append("is_summary_message IS 1")
    if "summary_message_id" in columns(cells.database, "sessions"):
        marks.append("id IS (SELECT summary_message_id FROM sessions WHERE id = ?1)")
    model_column = "model" if "model" in columns(cells.database, "messages") else "NULL"
    wanted = f"rowid, role, created_at, {model_column}, {' OR '.join(marks)}"
    query = f"SELECT {wanted} FROM messages WHERE session_id = ?1"
    rows = cells.database.execute(f"{query} ORDER BY created_at, rowid", (session,))
    for rowid, role, created, model, is_summary in rows:
        parts = objects(cells.json("messages", "parts", rowid))
        for part in parts:
            yield from cells.reading.unknown(cells.path, part.get("type"), PARTS, part, "part")
        if role == "assistant" and not is_summary and text(model):
            yield Facts(model=model)
        yield from _message("summary" if is_summary else role, parts, unix_ms(created))


def _message(role: object, parts: list[Json], time: int | None) -> Iterator[Event]:
    def of_type(kind: str) -> list[Json]:
        return [obj(part, "data") for part in parts if part.get("type") == kind]

    said = "\n".join(text(data.get("text")) for data in of_type("text")).strip()
    if role == "summary":
        yield summary(said)
    elif role == "assistant":
        calls = [
            TOOLS.call(data.get("name"), embedded(data.get("input")), data.get("id"))
            for data in of_type("tool_call")
        ]
        yield reply(said, time, calls)
    elif role == "user" and said and not said.startswith(UNTYPED):
        yield prompt(said, time)
    for data in of_type("shell_command"):
        yield command(f"!{text(data.get('command'))}", time, _without_cwd(text(data.get("output"))))
    for data in of_type("tool_result"):
        output = _without_cwd(text(data.get("content")))
        yield ToolOutput(
            text(data.get("tool_call_id")),
            output,
            failure(output, REFUSAL)[1] if data.get("is_error") else "done",
        )


def _without_cwd(output: str) -> str:
    printed, tag, rest = output.rpartition("<cwd>")
    return printed.rstrip("\n") if tag and re.fullmatch(r".*</cwd>\s*", rest) else output


AGENT = Crush()
