"""Vibe 3.x: CURRENT names a snapshot, whose manifest names the chunks of history and a journal of changes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

from ccfind.agents.vibe.logs import META, facts_in, from_user
from ccfind.agents.vibe.tools import TOOLS
from ccfind.model import Message, Status, leaves
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import Member, families, if_readable, interleaved, orphan
from ccfind.reading.files import BadFile, is_inside, reason_for
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, reply
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, content_text, items, obj, objects, read_json, text, unix_ms

GENERATION = 3
CURRENT = "CURRENT"
ATTEMPTS = 3
ENTRIES = ("message", "effect", "reasoning", "notice", "checkpoint", "callback")
HISTORY_SIZE = 262_144  # a guess: most chunks are not history, and only the manifest knows which


def sources(scan: Scan, store: str) -> Iterator[Source]:
    members = filter(None, (_member(scan, folder) for folder in scan.folders(store)))
    for id, stamp, modified_ms, size, children, gone in families(members):
        path = os.path.join(store, id, CURRENT)
        source = Source(id, scan.root, path, stamp, modified_ms, size, children, GENERATION)
        yield orphan(source, gone) if gone else source


def read(source: Source, reading: Reading) -> Iterator[Event]:
    folder = os.path.dirname(source.path)
    history = _latest(folder, reading)
    yield facts_in(obj(reading.side_json(os.path.join(folder, META))))
    yield Facts(  # meta.json lags while the session is open
        title=text(history.session.get("title")).strip() or None,
        cwd=text(history.settings.get("cwd")) or None,
        created_ms=unix_ms(history.session.get("createdAt")),
        updated_ms=unix_ms(history.session.get("updatedAt")),
        yolo=history.settings.get("agent_name") == "auto-approve" or None,
        model=text(history.settings.get("active_model")) or None,
    )
    folders = (os.path.join(os.path.dirname(folder), id) for id in source.extra)
    children = (if_readable(child, reading, _child(child, reading)) for child in folders)
    yield from interleaved(history.messages(), children)


def _member(scan: Scan, folder: str) -> Member | None:
    id, current, meta = os.path.basename(folder), os.path.join(folder, CURRENT), os.path.join(folder, META)
    source = scan.source(id, current, meta, *scan.files(os.path.join(folder, "journal"), ".jsonl"))
    if source is None:
        return None
    parent = None
    if id.startswith("child-") or not os.path.exists(meta):
        parent = scan.remember(current, partial(_parent, folder))
        if id.startswith("child-") and not parent:
            return None
    return Member(id, parent, source.stamp, source.modified_ms, source.size + HISTORY_SIZE)


def _parent(folder: str) -> str | None:
    """The id of a subagent's parent. A fork has a parent too, but is a session of its own."""
    state = read_json(_inside(folder, "generations", _generation(folder), "runtime-state.json"))
    identity = obj(state, "identity")
    return text(identity.get("parent_session_id")) if identity.get("kind") == "subagent" else None


def _generation(folder: str) -> str:
    return text(obj(read_json(os.path.join(folder, CURRENT))).get("generation"))


def _inside(folder: str, *parts: str) -> str:
    path = os.path.join(folder, *parts)
    if not is_inside(path, folder):
        raise BadFile("names a file outside the session")
    return path


def _latest(folder: str, reading: Reading) -> "Generation":
    """Read the current generation. Old ones are deleted under a reader, so it must still be current after."""
    for _ in range(ATTEMPTS):
        generation = _generation(folder)
        try:
            history = Generation(folder, generation, reading)
        except (FileNotFoundError, NotADirectoryError):
            history = None
        if _generation(folder) == generation:
            if history is None:
                raise BadFile("the current generation is missing")
            return history
    raise OSError("the session is being rewritten")


def _child(folder: str, reading: Reading) -> Iterator[Message]:
    yield from _latest(folder, reading).messages()


class Generation:
    """One generation with its journal applied. The chunks stay on disk until their turn comes."""

    def __init__(self, folder: str, generation: str, reading: Reading) -> None:
        self.folder, self.generation, self.reading = folder, generation, reading
        file = partial(_inside, folder, "generations", generation)
        manifest = obj(read_json(file("manifest.json")))
        self.chunks: list[object] = []
        self.tail: dict[object, Json] = {}  # the entries after the chunks, by id
        self.changed: dict[str, Json] = {}  # what became of entries in the chunks; empty if removed
        self.session: Json = {}
        self.settings = obj(reading.side_json(file("runtime-state.json")), "session_metadata")
        self._restart(obj(read_json(file("projection-state.json")), "snapshot"))
        if chunks := items(obj(manifest, "projection_state").get("chunks")):
            self.chunks, self.tail = chunks, {}
        if journal := text(obj(manifest, "recovery_journal_segment").get("path")):
            try:
                with suppress(FileNotFoundError, NotADirectoryError):
                    for record in reading.records(_inside(folder, journal)):
                        self._replay(record.get("type"), obj(record, "payload"))
            except BadFile as error:
                reading.skip(file("manifest.json"), f"journal: {error}")

    def messages(self) -> Iterator[Message]:
        stored = (entry for name in self.chunks for entry in self._chunk(text(name)))
        for entry in chain((self.changed.get(text(e.get("id")), e) for e in stored), self.tail.values()):
            yield from self.reading.unknown(self.folder, entry.get("type"), ENTRIES, entry)
            yield from _messages(entry)

    def _chunk(self, name: str) -> list[Json]:
        try:
            return objects(read_json(_inside(self.folder, "chunks", f"{name}.json")))
        except (BadFile, FileNotFoundError, NotADirectoryError) as error:
            if _generation(self.folder) != self.generation:
                raise OSError("the session is being rewritten") from error
            self.reading.skip(os.path.join(self.folder, "chunks"), reason_for(error))
            return []

    def _replay(self, kind: object, payload: Json) -> None:
        if kind == "projection_advanced":
            self._restart(obj(payload, "snapshot"))
        elif kind in ("projection_delta", "session_relocated"):
            self.settings = obj(payload, "metadata") or self.settings
            for change in objects(payload.get("delta")):
                self._apply(change)

    def _apply(self, change: Json) -> None:
        id, entry = text(change.get("id")), obj(change, "entry")
        match change.get("op"):
            case "append_entry":
                self._append(entry)
            case "replace_entry" if id in self.tail:
                self.tail[id] = entry
            case "remove_entry" if id in self.tail:
                del self.tail[id]
            case "replace_entry" | "remove_entry" if id:
                self.changed[id] = entry
            case "set_history_entries":
                self._set_entries(change.get("entries"))
            case "set_envelope":
                self.session = obj(change, "state", "session") or self.session

    def _restart(self, snapshot: Json) -> None:
        self.session = obj(snapshot, "session") or self.session
        self._set_entries(obj(snapshot, "history").get("entries"))

    def _set_entries(self, entries: object) -> None:
        self.chunks, self.tail = [], {}
        for entry in objects(entries):
            self._append(entry)

    def _append(self, entry: Json) -> None:
        self.tail[text(entry.get("id")) or object()] = entry


def _messages(entry: Json) -> Iterator[Message]:
    time, content = unix_ms(entry.get("createdAt")), content_text(entry.get("content"))
    match entry.get("type"), entry.get("role"):
        case "message", "assistant":
            yield reply(content, time)
        case "message", "user":
            copied = text(entry.get("id")).startswith("imported-")  # from the parent of a fork
            if copied or entry.get("source") in ("turn_start", "turn_steer"):
                yield from from_user(content, time)
        case "effect", _:
            detail, output = obj(entry, "detail"), _output(obj(entry, "state"))
            if detail.get("toolName") == "shell":  # the model's own is `file_system.bash`
                yield command(f"!{text(obj(detail, 'input').get('command'))}", time, output)
            else:
                status: Status = "failed" if obj(entry, "state", "error") else "done"
                yield reply(
                    "", time, [TOOLS.call(detail.get("toolName"), detail.get("input"), None, output, status)]
                )


def _output(state: Json) -> str | None:
    output = state.get("output")
    printed = text(state.get("outputText")) or content_text(obj(output).get("content")) or _result(output)
    error = text(obj(state, "error").get("message"))
    return "\n".join(filter(None, (printed, error))) or None


def _result(output: object) -> str:
    result = obj(output).get("structured_content", output)
    if not isinstance(result, dict):
        return leaves(result)
    if "stdout" in result:
        return "\n".join(filter(None, (text(result["stdout"]), text(result.get("stderr")))))
    wrapping = ("type", "_meta", "content") if result is output else ("type",)
    return leaves([value for key, value in result.items() if key not in wrapping])
