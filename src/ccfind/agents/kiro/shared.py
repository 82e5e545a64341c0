"""Finding the sessions of Kiro 1.x and Kiro CLI v3: a folder each, in a folder per workspace."""

import os
import re
from collections.abc import Iterator

from ccfind.reading.family import Log, heads, with_parent
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import obj, read_json, text

LOG = "messages.jsonl"
FACTS = "session.json"
BUCKET = "[0-9a-f]{16}|_global"
OVER_0X = 1  # migrating copies a session under the same id, and only the copy goes on


def sources(scan: Scan) -> Iterator[Source]:
    nested = os.path.join(scan.root, "sessions")
    top = nested if os.path.isdir(nested) else scan.root
    if re.fullmatch(BUCKET, os.path.basename(top)):
        return heads(_members(scan, top))
    buckets = [path for path in scan.folders(top) if os.path.basename(path) != "cli"]
    return heads(member for bucket in buckets for member in _members(scan, bucket))


def _members(scan: Scan, bucket: str) -> Iterator[Log]:
    is_kiros = re.fullmatch(BUCKET, os.path.basename(bucket))
    for folder in scan.folders(bucket):
        facts = os.path.join(folder, FACTS)
        stamp = scan.stamp(facts)
        if stamp == "-" and not is_kiros:
            continue
        subs = scan.files(os.path.join(folder, "sub-executions"), ".jsonl")
        id, log = os.path.basename(folder), os.path.join(folder, LOG)
        source = scan.source(id, log, *subs, extra=subs, rank=OVER_0X)
        if source and source.size:
            yield with_parent(scan, source, facts, stamp, _parent_id)


def _parent_id(path: str) -> str | None:
    """The id of a subagent's parent. Rewinds and tangents name one too, but the person goes on in those."""
    facts = obj(read_json(path))
    return text(facts.get("parentSessionId")) if facts.get("createdReason") == "subagent" else None
