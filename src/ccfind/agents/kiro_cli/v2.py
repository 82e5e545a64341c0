"""The second engine: a log and a document of facts per session, all in one folder."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from ccfind.agents.kiro_cli.tools import TOOLS, printed, status_of
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import Log, heads, read_logs, with_parent
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import prompt, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, obj, objects, read_json, text, unix_ms

KINDS = ("Prompt", "ToolResults", "Compaction", "Clear", "ResetTo", "CancelledPrompt")


def id_of(log: str) -> str:
    return os.path.basename(log).removesuffix(".jsonl")


def sources(scan: Scan, folder: str) -> Iterator[Source]:
    found = list(heads(_members(scan, folder)))
    imports = _imports(scan, folder) if found else {}
    for source in found:
        copy = imports.get(source.id)
        # Under its copy's id it gives way to the copy, and is still listed if `kiro` is turned off.
        if copy and copy.modified_ms >= source.modified_ms:
            source = source._replace(id=copy.id, rank=-1)
        yield source


def _members(scan: Scan, folder: str) -> Iterator[Log]:
    is_kiros = os.path.basename(folder) == "cli"
    for log in scan.files(folder, ".jsonl"):
        facts = log.removesuffix("l")
        stamp = scan.stamp(facts)
        if (stamp != "-" or is_kiros) and (source := scan.source(id_of(log), log, extra=[])) and source.size:
            yield with_parent(scan, source, facts, stamp, _parent_id)


def _parent_id(path: str) -> str | None:
    """The id of a subagent's parent. Neither the reason "subagent" nor a parent alone marks a subagent."""
    facts = obj(read_json(path))
    is_child = facts.get("session_created_reason") == "subagent"
    return (text(facts.get("parent_session_id")) or None) if is_child else None


def _imports(scan: Scan, folder: str) -> dict[str, Source]:
    """The copies that v3 has made, as `cli_<id>_<suffix>`, by the id of the original."""
    if not folder.endswith(os.path.join("sessions", "cli")):
        return {}
    buckets = [bucket for bucket in scan.folders(os.path.dirname(folder)) if bucket != folder]
    entries = [entry for bucket in buckets for entry in scan.entries(bucket) if entry.name.startswith("cli_")]
    copies = (scan.source(entry.name, os.path.join(entry.path, "messages.jsonl")) for entry in entries)
    return {copy.id.split("_")[1]: copy for copy in copies if copy and copy.size}


def read(source: Source, reading: Reading) -> Iterator[Event]:
    if reading.continued and source.extra:
        raise StartOver  # replies have no time, so new lines may belong before a child's earlier ones
    facts = obj(reading.side_json(source.path.removesuffix("l")))
    yield Facts(
        title=text(facts.get("title")).strip(),
        cwd=text(facts.get("cwd")),
        created_ms=unix_ms(facts.get("created_at")),
        updated_ms=unix_ms(facts.get("updated_at")),
        model=text(obj(facts, "session_state", "rts_model_state", "model_info").get("model_id")) or None,
        parent=text(facts.get("parent_session_id")) or None,
    )
    yield from read_logs(source.path, source.extra, reading, partial(_events, reading))


def _events(reading: Reading, path: str) -> Iterator[Event]:
    for record in reading.follow(path):
        data = obj(record.get("data"))
        time = unix_ms(obj(data, "meta").get("timestamp"))
        for result in map(obj, _blocks(data, "toolResult")):
            parts = map(printed, _blocks(result, "text", "json"))
            yield ToolOutput(text(result.get("toolUseId")), "\n".join(filter(None, parts)), status_of(result))
        said = "\n".join(filter(None, map(text, _blocks(data, "text"))))
        if record.get("kind") == "Prompt" and said.strip():
            yield prompt(said.strip(), time)
        elif record.get("kind") == "AssistantMessage":
            uses = map(obj, _blocks(data, "toolUse"))
            calls = [TOOLS.call(use.get("name"), use.get("input"), use.get("toolUseId")) for use in uses]
            yield reply(said, time, calls)
        elif record.get("kind") == "Compaction":
            yield summary(text(data.get("summary")))
        else:
            yield from reading.unknown(path, record.get("kind"), KINDS, said or data)


def _blocks(holder: Json, *kinds: str) -> list[Any]:
    return [block.get("data") for block in objects(holder.get("content")) if block.get("kind") in kinds]
