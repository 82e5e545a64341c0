"""What outlives a transcript: its prompts in the history of the input box, and its subagents."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ccfind.model import DAY_MS
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import LINE_LIMIT, checksum, open_regular, split_lines
from ccfind.reading.lines import Reading
from ccfind.reading.messages import SLASH_COMMAND, command, prompt
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, embedded, obj, text, unix_ms

PASTE = r"\[Pasted text #(\d+)[^\]]*\]"


class LostSession(NamedTuple):
    offsets: list[int]  # where the session's lines start in the history
    subagents: Sequence[str] = ()
    side_folder: str = ""


def with_lost(scan: Scan, found: list[Source]) -> list[Source]:
    """The sessions found, and the lost ones. A found source with a rank below 0 has only subagents left."""
    found = _pooling_subagents(found)
    sources = [source for source in found if source.rank >= 0]
    orphans = {source.id: source for source in found if source.rank < 0}
    path = os.path.join(scan.root, "history.jsonl")
    known = scan.stat(path) and scan.remember(path, lambda: _lines_by_session(path, scan.recalled(path)))
    if not (known or orphans):
        return sources
    surviving = {source.id for source in sources}
    for id, (last_ms, offsets) in known["sessions"].items() if known else ():
        if id not in surviving:
            stamp, size = f"lost {last_ms} {offsets[0]} {len(offsets)}", 200 * len(offsets)
            remains = LostSession(offsets)
            if id in orphans:
                left = orphans.pop(id)
                stamp, size = f"{stamp} {left.stamp}", size + left.size
                remains = left.extra._replace(offsets=offsets)
            sources.append(Source(id, scan.root, path, stamp, last_ms, size, remains, rank=-1))
    return sources + [source._replace(orphan=True) for id, source in orphans.items() if id not in surviving]


def _pooling_subagents(found: list[Source]) -> list[Source]:
    """Give each session the subagents that it left behind when it was moved to another project."""
    holders = defaultdict(list)
    for source in found:
        if source.extra:
            holders[source.id].append(source)

    def pooled(source: Source) -> Source:
        for other in holders[source.id]:
            if other.path != source.path:
                source = _with_subagents_of(other, source)
        return source

    return [pooled(source) if source.id in holders else source for source in found] if holders else found


def _with_subagents_of(other: Source, source: Source) -> Source:
    own, theirs = (each.extra.subagents if each.rank < 0 else each.extra for each in (source, other))
    names = set(map(os.path.basename, own))
    more = [path for path in theirs if path.endswith(".jsonl") and os.path.basename(path) not in names]
    extra = source.extra._replace(subagents=[*own, *more]) if source.rank < 0 else [*own, *more]
    return source._replace(stamp=f"{source.stamp} {other.stamp}", extra=extra) if more else source


def _lines_by_session(path: str, earlier: Json | None) -> Json:
    """Map each session to the time of its last prompt and the offsets of its lines in the history."""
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
    """An id for a history entry that names no session: a day's prompts in one project stand for one."""
    return f"history-{time // DAY_MS}{re.sub('[^A-Za-z0-9]', '-', text(entry.get('project')))}"


def read_lost(source: Source, reading: Reading) -> Iterator[Event]:
    from ccfind.agents.claude.transcript import ClaudeTranscript
    from ccfind.reading.family import if_readable, interleaved

    yield Facts(lost=True)
    offsets, paths, side_folder = source.extra
    subagents = [ClaudeTranscript(path, side_folder, reading, subagent=True) for path in paths]
    streams = [if_readable(each.path, reading, (event for _, event in each.events())) for each in subagents]
    yield from interleaved(_prompts(source.path, offsets) if offsets else (), streams)
    yield from (
        each.facts()._replace(title=None, opening=None, automated=None, first_record=None)
        for each in subagents[:1]
    )
    reading.marks.clear()  # the history is not followed, so no pass can go on from this one


def _prompts(path: str, offsets: list[int]) -> Iterator[Event]:
    cwd = ""
    with open_regular(path) as file:
        for offset in offsets:
            file.seek(offset)
            entry = obj(embedded(file.readline(LINE_LIMIT)))
            cwd = cwd or text(entry.get("project"))
            shown = text(entry.get("display"))
            typed = re.sub(PASTE, partial(_pasted, entry), shown).strip()
            build = command if re.match(f"!|{SLASH_COMMAND}", shown) else prompt
            yield build(typed, unix_ms(entry.get("timestamp")))
    yield Facts(cwd=cwd)


def _pasted(entry: Json, placeholder: re.Match[str]) -> str:
    return text(obj(entry, "pastedContents", placeholder[1]).get("content")) or placeholder[0]
