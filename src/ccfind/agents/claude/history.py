"""Prompts that outlive their transcript in Claude Code's input-box history."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ccfind.agents.files import LINE_LIMIT, BadFile, open_regular, split_lines
from ccfind.agents.messages import command, prompt
from ccfind.agents.reading import Reading
from ccfind.agents.scan import Scan, Source
from ccfind.agents.values import Json, embedded, loads, obj, text, unix_ms
from ccfind.model import DAY_MS, Message

PASTE = r"\[Pasted text #(\d+)[^\]]*\]"
COMMAND = r"!|/[\w:.-]+(\s|$)"


def lost_sources(scan: Scan, found: list[Source]) -> Iterator[Source]:
    path = os.path.join(scan.root, "history.jsonl")
    if scan.stat(path) is None:
        return
    surviving = {source.id for source in found}
    for id, (last_ms, offsets) in (scan.remember(path, partial(_lines_by_session, path)) or {}).items():
        if id not in surviving:
            stamp = f"lost {last_ms} {offsets[0]} {len(offsets)}"
            yield Source(id, scan.root, path, stamp, last_ms, 200 * len(offsets), offsets, rank=-1)


def _lines_by_session(path: str) -> dict[str, list[Any]]:
    """For each session, the time of its last line and where its lines start."""
    sessions: dict[str, list[Any]] = {}
    with open_regular(path) as file:
        for line in split_lines(file):
            try:
                entry = obj(loads(line or b""))
            except BadFile:
                continue
            if line and (time := unix_ms(entry.get("timestamp"))):
                session = sessions.setdefault(
                    text(entry.get("sessionId")) or _stand_in_id(entry, time), [0, []]
                )
                session[0] = time
                session[1].append(file.tell() - len(line))
    return sessions


def _stand_in_id(entry: Json, time: int) -> str:
    """Early clients noted no session, so a day's prompts in one project stand for one."""
    return f"history-{time // DAY_MS}{re.sub('[^A-Za-z0-9]', '-', text(entry.get('project')))}"


def read_lost(source: Source, reading: Reading) -> Iterator[Message]:
    reading.lost = True
    with open_regular(source.path) as file:
        for offset in source.extra:
            file.seek(offset)
            entry = obj(embedded(file.readline(LINE_LIMIT)))
            reading.cwd = reading.cwd or text(entry.get("project"))
            shown = text(entry.get("display"))
            typed = re.sub(PASTE, partial(_pasted, entry), shown).strip()
            build = command if re.match(COMMAND, shown) else prompt
            yield build(typed, unix_ms(entry.get("timestamp")))


def _pasted(entry: Json, placeholder: re.Match[str]) -> str:
    return text(obj(entry, "pastedContents", placeholder[1]).get("content")) or placeholder[0]
