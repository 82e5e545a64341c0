"""Aider: one Markdown file in each project, to which every run appends. A run is a session."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from ccfind.agents import AIDER_HISTORY
from ccfind.agents.base import Agent
from ccfind.model import Edit, Message, ToolCall
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile, digest, open_regular, read_bytes
from ccfind.reading.lines import Reading
from ccfind.reading.messages import SLASH_COMMAND, command, prompt, reply
from ccfind.reading.patches import hunks, replacements
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, runs
from ccfind.reading.values import unix_ms

HEADER = rb"(?m)^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\r?$"
REASONING = r"(?s)<(thinking-content-\w+)>.*?(?:</\1>|\Z)"
# A file's name and then a fence, or the name as the fence's first line.
FENCED = r"(?m)^(?:(?P<name>[^\n`]+|`[^\n`]+`)\n)?(?P<fence>`{3,})[^\n`]*\n(?P<body>(?s:.*?))^(?P=fence)$"
HEADLESS = r" (-m|--msg|--message|--message-file|-f)[ =]"
HINT = "Aider cannot resume one session: this loads all the chats of this folder"
DEPTH = 4  # how deep to look for projects below a folder that the user has named
NOT_PROJECTS = ("node_modules", "site-packages", "venv", "Library", "AppData")
TOOLS = Toolbox({"run": runs("command"), "edit": edits("path", "old", "new", each="edits")})


class Aider(Agent):
    tools = TOOLS
    yolo_flags = ("--yes-always",)
    resumes_by_id = False

    def sources(self, scan: Scan) -> Iterator[Source]:
        for path in _histories_below(scan) if os.path.isdir(scan.root) else [scan.root]:
            if (status := scan.stat(path)) is None:
                continue
            found = scan.remember(path, partial(_runs, path)) or []
            for number, (id, stamp, started, start, end) in enumerate(found, 1):
                # No message has a time, and the file's tells only when its last run ended.
                modified_ms = status.st_mtime_ns // 1_000_000 if number == len(found) else _local_ms(started)
                yield Source(id, scan.root, path, stamp, modified_ms or 0, end - start, (started, start, end))

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        started, start, end = source.extra
        with open_regular(source.path) as file:
            file.seek(start)
            header, _, body = file.read(end - start).decode("utf-8", "replace").partition("\n")
        if header.endswith("\r"):
            body = body.replace("\r\n", "\n")
        if not re.search(r"(?m)^(?:>|####) .*  $", body):  # an editor has trimmed the ends of lines
            body = re.sub(r"(?m)^(?:>|####) .*", r"\g<0>  ", body)
        yield Facts(cwd=os.path.dirname(source.path), created_ms=_local_ms(started), hint=HINT)
        yield from _events(body.split("\n"), is_in_project=self.listed_cwd(source) is not None)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        argv = ["aider", "--restore-chat-history"]
        if os.path.basename(source.path) != AIDER_HISTORY:
            argv += ["--chat-history-file", source.path]
        return argv

    def listed_cwd(self, source: Source) -> str | None:
        folder = os.path.dirname(source.path)
        return folder if os.path.exists(os.path.join(folder, ".git")) else None


def _histories_below(scan: Scan) -> Iterator[str]:
    """Find Aider's histories below a folder. Every call does this, so it stops at a repository or DEPTH."""
    folders = [(scan.root, 0)]
    for folder, depth in folders:
        yield os.path.join(folder, AIDER_HISTORY)
        if depth == 0 or (depth < DEPTH and not os.path.exists(os.path.join(folder, ".git"))):
            below = (path for path in scan.folders(folder) if os.path.basename(path) not in NOT_PROJECTS)
            folders += [(path, depth + 1) for path in below if depth == 0 or not os.path.islink(path)]


def _runs(path: str) -> list[list[Any]]:
    """Return each run's id, stamp, time and span. A new run does not change the earlier stamps."""
    data = read_bytes(path)
    headers = list(re.finditer(HEADER, data))
    if not headers and data.strip():
        raise BadFile("no line says that a chat started")
    found = []
    seen: Counter[str] = Counter()
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        started, end = header[1].decode(), following.start() if following else len(data)
        id = re.sub("[-:]", "", started).replace(" ", "-")
        seen[id] += 1
        if seen[id] > 1:
            id = f"{id}-{seen[id]}"
        found.append([id, digest(data[header.start() : end].rstrip()), started, header.start(), end])
    return found


def _local_ms(started: str) -> int | None:
    try:
        return unix_ms(datetime.fromisoformat(started).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def _with_authors(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Pair lines with who wrote them. A reply may have headings too, but only Aider's end in two spaces.

    A notice of several lines has the mark on its first and the spaces on its last. It is told from a
    quote by having no blank line before it, unless it is the command line, which opens the run.
    """
    follows_notice, is_in_notice, has_begun = True, False, False
    for line in lines:
        is_closed = line.endswith("  ")
        if is_closed and line.startswith("#### "):
            author = "person"
        elif is_in_notice or (line.startswith("> ") and (is_closed or follows_notice)):
            author = "aider"
        else:
            author = "model"
        has_begun = has_begun or bool(line)
        follows_notice = author != "model" or not has_begun
        is_in_notice = author == "aider" and not is_closed
        yield author, line


def _events(lines: list[str], is_in_project: bool) -> Iterator[Event]:
    said, notices = "", []  # a reply waits for the notices after it, which tell what became of its edits
    is_first = True
    for author, pairs in groupby(_with_authors(lines), itemgetter(0)):
        group = [line for _, line in pairs]
        if author == "aider":
            fresh = [line.removeprefix("> ").strip() for line in group]
            if is_first:  # the command line
                yield Facts(automated=bool(re.search(HEADLESS, fresh[0])), yolo=" --yes" in fresh[0])
            is_first = False
            yield from _facts(fresh, is_in_project)
            notices += fresh
            continue
        if author == "person":
            written = "\n".join(line[5:-2] for line in group).strip()
        else:
            written = re.sub(REASONING, "", "\n".join(group)).strip()
        if not written:
            continue
        yield _reply(said, notices)
        said, notices = "", []
        if author == "model":
            said = written
        elif re.match(SLASH_COMMAND, written) or written.startswith("!"):
            yield command(written)
        elif written != "<blank>":
            yield prompt(written)
    yield _reply(said, notices)


def _facts(notices: list[str], is_in_project: bool) -> Iterator[Facts]:
    for notice in notices:
        if model := re.match(r"(?:Main model|Model): (\S+) with ", notice):
            yield Facts(model=model[1])
        elif notice.startswith("Git working dir: ") and not is_in_project:
            yield Facts(cwd=notice.removeprefix("Git working dir: "))


def _reply(said: str, notices: list[str]) -> Message:
    """Build a reply, in which the applied edits and the commands that were run become tool calls."""
    calls: list[ToolCall] = []
    commits = [notice for notice in notices if re.match(r"Commit [0-9a-f]{7,} ", notice)]
    for notice in notices:
        if notice.startswith("Applied edit to "):
            path = notice.removeprefix("Applied edit to ")
            said, changes = _without_edits(said, path)
            arguments = {
                "path": path,
                "edits": [{"old": edit.removed, "new": edit.added} for edit in changes],
            }
            calls.append(TOOLS.call("edit", arguments, output="\n".join([notice, *commits])))
        elif notice.startswith("Running ") and said:
            calls.append(TOOLS.call("run", {"command": notice.removeprefix("Running ")}))
    return reply(said.strip(), None, calls)


def _without_edits(said: str, path: str) -> tuple[str, list[Edit]]:
    """Take out the blocks for one file: SEARCH and REPLACE, a unified diff, or the whole of it."""
    changes: list[Edit] = []

    def taken(block: re.Match[str]) -> str:
        body = block["body"]
        first_line = body.partition("\n")[0].strip()
        is_named_above = (block["name"] or "").strip(" *`#:") == path
        if is_named_above or first_line == path:
            found = replacements(path, body)
            changes.extend(found or [Edit(path, "", body)])
        elif first_line in (f"--- {path}", f"--- a/{path}") and "\n@@" in body:
            changes.extend(hunks(path, body[body.index("\n@@") :]))
        else:
            return block[0]
        return "" if is_named_above else block["name"] or ""

    return re.sub(FENCED, taken, said), changes


AGENT = Aider()
