"""Replaying Gemini CLI's change log, to get what was said rather than what the model still remembers.

So the person's rewind takes messages back. The client's own changes do not: compression, the masking of old
output, and the rollback of a turn that was cancelled or failed.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ccfind.model import leaves
from ccfind.reading.files import LINE_LIMIT, MIB, BadFile, open_regular, reason_for, split_lines
from ccfind.reading.lines import Reading
from ccfind.reading.values import Json, embedded, items, loads, obj, objects, read_json, text, unix_ms

CANNED = (
    "Got it. Thanks for the additional context!",
    "[The previous response was interrupted before it completed.]",
)
TYPES = ("user", "gemini", "info", "warning", "error")
MASK = "<tool_output_masked>"


class LinePosition(NamedTuple):
    """The place where a message was last written. Reading it again in its turn keeps memory flat."""

    path: str
    offset: int


def texts(content: object) -> list[str]:
    """The texts in content that is a string, a part or a list of them, without reasoning."""
    parts = content if isinstance(content, list) else [content]
    found = (text(part) or text(obj(part).get("text")) for part in parts if not obj(part).get("thought"))
    return list(filter(None, found))


def is_snapshot(message: Json) -> bool:
    """Return whether a message is the summary that starts a compression.

    The model may think aloud before it.
    """
    said = "".join(texts(message.get("content"))).lstrip() if message.get("type") == "user" else ""
    return said.startswith(("<state_snapshot>", "<scratchpad>")) and "<state_snapshot>" in said


def _is_final_reply(message: Json) -> bool:
    said = "".join(texts(message.get("content"))).strip()
    return message.get("type") == "gemini" and said not in ("", *CANNED) and not message.get("toolCalls")


class Log:
    """The messages of all the files of one session, merged by id."""

    def __init__(self, paths: list[str], reading: Reading) -> None:
        self.header: Json = {}
        self.started_ms: int | None = None
        self.snapshot = ""
        self.messages: dict[object, Json | LinePosition] = {}
        self.patches: dict[object, Json] = {}
        for path in paths:
            try:
                self._merge(Replay(path, reading))
            except (BadFile, FileNotFoundError) as error:
                if len(paths) == 1:
                    raise
                reading.skip(path, reason_for(error))

    def records(self) -> Iterator[Json]:
        for id, place in self.messages.items():
            message = _fetch(place) if isinstance(place, LinePosition) else place
            # What the person typed stands, whatever the client merges into it later.
            yield _patched(message, self.patches.get(id, {})) if message.get("type") == "gemini" else message

    def _merge(self, file: "Replay") -> None:
        self.header |= {key: value for key, value in file.header.items() if value}
        self.started_ms = self.started_ms or unix_ms(file.header.get("startTime"))
        self.snapshot = file.snapshot or self.snapshot
        for id in file.seen.difference(file.messages):
            self.messages.pop(id, None)
        self.messages |= {id: place for id, place in file.messages.items() if id not in file.copies}
        self.patches |= file.patches


class Replay:
    """The messages that one file ends up with."""

    def __init__(self, path: str, reading: Reading) -> None:
        self.path, self.reading = path, reading
        self.header: Json = {}
        self.messages: dict[object, Json | LinePosition] = {}
        self.patches: dict[object, Json] = {}
        self.final_replies: set[object] = set()
        self.seen: set[object] = set()
        self.copies: set[object] = set()  # made by compression or masking; a rewind may still name one
        self.suspects: list[object] | None = None  # the messages since a snapshot, until its patch
        self.snapshot = ""  # the text of the last
        self.snapshot_time: object = None
        if path.endswith(".jsonl"):
            for line, record in _lines(path, reading):
                self._apply(line, record)
        else:
            self._set(obj(read_json(path)))

    def _apply(self, line: LinePosition, record: Json) -> None:
        if "$rewindTo" in record:
            self._rewind(text(record["$rewindTo"]))
        elif "$patch" in record:
            self._patch(obj(record, "$patch"))
        elif "$set" in record or ("sessionId" in record and "id" not in record):
            self._set(obj(record.get("$set", record)))
        else:
            id = self._add(record, line)
            if is_snapshot(record):
                self.suspects, self.snapshot_time = [], record.get("timestamp")
            elif self.suspects is not None and id not in self.seen:
                self.suspects.append(id)
                # Should the client die before the patch, the time still gives a copy away.
                if record.get("timestamp") == self.snapshot_time:
                    self.copies.add(id)
            self.seen.add(id)

    def _rewind(self, target: str) -> None:
        """Take back the messages from `target` on, unless the client itself dropped an unfinished turn."""
        ids = list(self.messages)
        taken = ids[ids.index(target) :] if target in self.messages else ids
        if not self.final_replies.isdisjoint(taken):
            for id in taken:
                del self.messages[id]

    def _add(self, message: Json, place: Json | LinePosition) -> object:
        self.reading.expect(self.path, message.get("type") or next(iter(message), None), TYPES)
        if is_snapshot(message):
            self.snapshot = "".join("".join(texts(message.get("content"))).partition("<state_snapshot>")[1:])
        id = text(message.get("id")) or object()
        (self.final_replies.add if _is_final_reply(message) else self.final_replies.discard)(id)
        self.messages[id] = place
        self.patches.pop(id, None)
        return id

    def _set(self, fields: Json) -> None:
        messages = fields.pop("messages", None)
        self.header |= fields
        if "sessionId" in fields:  # the client has started afresh
            self.suspects = None
        if not isinstance(messages, list):
            return
        listed = objects(messages)
        masked = bool(self.messages) and MASK in leaves(listed)
        keeps_originals = masked or (bool(self.messages) and any(map(is_snapshot, listed)))
        if masked and not any(message.get("toolCalls") for message in listed):
            # A copy of every turn has just been appended, and the list is those copies.
            pairs = zip(reversed(self.messages), reversed(listed), strict=False)
            self.copies.update(id for id, _ in takewhile(lambda pair: pair[0] == pair[1].get("id"), pairs))
        if not keeps_originals:
            self.messages.clear()
        for message in listed:
            if keeps_originals and text(message.get("id")) in self.messages:
                continue
            id = self._add(message, message)
            self.seen.add(id)
            if keeps_originals:
                self.copies.add(id)

    def _patch(self, patch: Json) -> None:
        if self.suspects is not None and items(patch.get("removeIds")):
            self.copies.update(self.suspects)
            self.suspects = None
        for update in [*objects(patch.get("updates")), patch]:
            if id := text(update.get("id")):
                known = self.patches.setdefault(id, {})
                if said := texts(update.get("content")):
                    known["content"] = said
                if calls := objects(update.get("toolCalls")):
                    known["toolCalls"] = calls


def _lines(path: str, reading: Reading) -> Iterator[tuple[LinePosition, Json]]:
    with open_regular(path) as file:
        for line in split_lines(file):
            if line is None:
                reading.skip(path, f"line is over the limit of {LINE_LIMIT // MIB} MiB")
            elif line.strip(b"\0 \t\r\n"):
                try:
                    yield LinePosition(path, file.tell() - len(line)), obj(loads(line))
                except BadFile as error:
                    if line.endswith(b"\n"):  # otherwise it is still being written
                        reading.skip(path, f"line is {error}")


def _fetch(line: LinePosition) -> Json:
    # Opened each time, because hundreds of subagents may be read side by side.
    with open_regular(line.path) as file:
        file.seek(line.offset)
        return obj(embedded(file.readline(LINE_LIMIT)))


def _patched(message: Json, patch: Json) -> Json:
    """Apply a patch to a message. A result is never replaced, since the client shortens old ones."""
    results = {text(call.get("id")): call.get("result") for call in patch.get("toolCalls", ())}
    for call in objects(message.get("toolCalls")):
        call["result"] = call.get("result") or results.get(text(call.get("id")))
    return {**message, "content": patch["content"]} if "content" in patch else message
