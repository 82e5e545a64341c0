"""Prompts that outlive their transcript in Claude Code's input-box history."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ccfind.model import DAY_MS, Message
from ccfind.reading.files import LINE_LIMIT, checksum, open_regular, split_lines
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, prompt
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, embedded, obj, text, unix_ms

PASTE = r"\[Pasted text #(\d+)[^\]]*\]"
COMMAND = r"!|/[\w:.-]+(\s|$)"


def lost_sources(scan: Scan, found: list[Source]) -> Iterator[Source]:
    path = os.path.join(scan.root, "history.jsonl")
    if scan.stat(path) is None:
        return
    surviving = {source.id for source in found}
    known = scan.remember(path, lambda: _lines_by_session(path, scan.recalled(path))) or {"sessions": {}}
    for id, (last_ms, offsets) in known["sessions"].items():
        if id not in surviving:
            stamp = f"lost {last_ms} {offsets[0]} {len(offsets)}"
            yield Source(id, scan.root, path, stamp, last_ms, 200 * len(offsets), offsets, rank=-1)


def _lines_by_session(path: str, earlier: Json | None) -> Json:
    """For each session, the time of its last line and where its lines start. Every prompt adds a line."""
    with open_regular(path) as file:
        has_grown = earlier and earlier["end"] < os.fstat(file.fileno()).st_size
        if not (earlier and has_grown and earlier["checksum"] == checksum(file, earlier["end"])):
            earlier = {"end": 0, "sessions": {}}
        sessions, end = earlier["sessions"], file.seek(earlier["end"])
        for line in split_lines(file):
            entry = obj(embedded(line))
            if line and (time := unix_ms(entry.get("timestamp"))):
                id = text(entry.get("sessionId")) or _stand_in_id(entry, time)
                end = file.tell()
                sessions.setdefault(id, [0, []])[0] = time
                sessions[id][1].append(end - len(line))
        return {"end": end, "checksum": checksum(file, end), "sessions": sessions}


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
