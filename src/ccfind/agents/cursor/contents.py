"""What an edit changed, where its call names only the rows that hold the file before and after."""

import sqlite3
from collections import Counter
from contextlib import suppress

from ccfind.agents.cursor.composer_rows import TABLE
from ccfind.reading.files import BadFile, decode
from ccfind.reading.values import Json, embedded, obj, objects, text
from ccfind.reading.workbench import stored_bytes

CONTENT = "composer.content."
IDS = ("beforeContentId", "afterContentId")


def change_of(database: sqlite3.Connection, tool: Json) -> dict[str, str]:
    """The lines that a call removed and added, as `old_string` and `new_string`; empty if unknown."""
    result = obj(embedded(tool.get("result")))
    before, after = (_lines(database, text(result.get(key))) for key in IDS)
    diff = objects(obj(embedded(tool.get("additionalData")), "precomputedDiff").get("lines"))
    if after is not None and (before is not None or not diff):
        removed, added = _missing_from(after, before or []), _missing_from(before or [], after)
    else:
        removed = [text(line.get("content")) for line in diff if line.get("type") in ("removed", "deleted")]
        added = [text(line.get("content")) for line in diff if line.get("type") == "added"]
    return {"old_string": "\n".join(removed), "new_string": "\n".join(added)} if removed or added else {}


def _lines(database: sqlite3.Connection, key: str) -> list[str] | None:
    with suppress(BadFile):
        # The table also holds login tokens, so a stored name may lead only to a file's content.
        data = stored_bytes(database, TABLE, key) if key.startswith(CONTENT) else None
        return None if data is None else decode(data).splitlines()
    return None


def _missing_from(old: list[str], new: list[str]) -> list[str]:
    """The lines of `new` that `old` lacks, in order. A real diff takes quadratic time on a large file."""
    left, missing = Counter(old), []
    for line in new:
        left[line] -= 1
        if left[line] < 0:
            missing.append(line)
    return missing
