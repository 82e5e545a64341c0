"""Listing the secrets that went through sessions, so that people know what to rotate."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.local import Local
from ccfind.model import Message, Session
from ccfind.reading.files import BadFile, decode, open_regular, read_bytes, split_lines, unpacked_lines
from ccfind.render.rows import RowType
from ccfind.search.filters import Filters, Selection
from ccfind.secrets.mask import Masker, mask, masked_title
from ccfind.secrets.values import Finding

LONGEST_HINT = 60
LONGEST_NAMED = 400  # a longer text is the same whatever its field is called
# What agents store in these fields is the model's own, and looks random.
OPAQUE_FIELDS = {"signature", "thoughtSignature", "encrypted_content", "reasoningOpaque", "base64"}
# These only link or count records, and are most of a store's fields.
BOOKKEEPING_FIELDS = {
    "uuid", "parentUuid", "sessionId", "requestId", "promptId", "tool_use_id", "toolUseID", "parentToolUseID",
    "sourceToolAssistantUUID", "call_id", "timestamp", "usage", "total_token_usage", "last_token_usage",
}  # fmt: skip
SKIPPED_FIELDS = OPAQUE_FIELDS | BOOKKEEPING_FIELDS
TEXT_FILES = (".txt", ".md", ".log")


class Secret(NamedTuple):
    """A secret that a session holds. Its value is nowhere in this."""

    session: Session  # without its first prompt
    index: int | None  # type: ignore[assignment]  # None if it is only on disk, as in a rewound turn
    kind: str  # token, private_key, password or secret
    hint: str  # its name, or its vendor's prefix


_COLUMNS = ("key", "index", "updated", "project", "kind", "hint")
_JSON = (*_COLUMNS, "updated_ms", "agent", "id", "cwd", "branch", "path")
SECRETS = RowType(_COLUMNS, _JSON, (*_JSON, "title", "created", "created_ms", "lost", "kept", "host"))


class _Collector(Masker):
    """Notes where each value is first seen. A store repeats most texts, and a clean one is read once."""

    def __init__(self) -> None:
        super().__init__(self._note)
        self.index: int | None = None
        self.found: dict[str, tuple[int | None, Finding]] = {}
        self._clean: set[int] = set()

    def text(self, text: str, names: Sequence[str] = ()) -> str:
        identity = hash((text, *names) if len(text) < LONGEST_NAMED else text)
        if identity in self._clean:
            return text
        copy = super().text(text, names)
        if copy == text:
            self._clean.add(identity)
        return copy

    def _note(self, finding: Finding, value: str) -> None:
        # A private key is the same one with other line numbers or escapes around it.
        if finding.kind == "private_key":
            value = "".join(filter(str.isalpha, value.replace("\\n", "")))
        self.found.setdefault(value, (self.index, finding))


def secrets(local: Local, filters: Filters) -> list[Secret]:
    """Return the secrets of the sessions that pass the filters."""
    sessions = local.ask(Selection.sessions, filters._replace(last=None))
    found: list[Secret] = []
    for done, session in enumerate(sessions):
        if filters.last is not None and len(found) >= filters.last:
            break
        local.progress("Looking for secrets", done, len(sessions))
        paths = _kept_paths(local, session) if session.kept else _own_paths(local, session)
        found += _secrets_of(session, local.index.messages(session), paths, local.note)
    return found[: filters.last]


def _kept_paths(local: Local, session: Session) -> Iterator[str]:
    for extension in local.extensions:
        yield from extension.files_of_copy(session)


def _own_paths(local: Local, session: Session) -> Iterable[str]:
    """Return the files that only this session has. A lost session's path, or a database's, is shared."""
    source = None if session.lost else local.index.source(session)
    holdings = agents.load(session.agent).holdings(source) if source else None
    return holdings.own if holdings else ()


def _secrets_of(
    session: Session,
    messages: Iterable[tuple[int, Message]],
    paths: Iterable[str],
    note: Callable[[str], object],
) -> list[Secret]:
    """Return each distinct secret in the messages, and then in the session's files and folders."""
    collector = _Collector()
    for collector.index, message in messages:
        collector.value(message)
    collector.index = None
    if not (session.first_prompt or "").startswith(session.title[:20]):  # a name that the user gave it
        collector.text(session.title)
    for path in chain.from_iterable(map(_files, paths)):
        try:
            for record in _records(path):
                collector.value(record)
        except (OSError, BadFile) as error:
            note(f"cannot look for secrets in {path}: {error}")
    values = list(collector.found)
    title = masked_title(session)
    for value in values:
        title = title.replace(value, "[masked]")
    shown = session._replace(title=title, first_prompt=None, resume=None)
    return [
        Secret(shown, index, finding.kind, _hint(finding, values))
        for index, finding in collector.found.values()
    ]


def _hint(finding: Finding, values: Iterable[str]) -> str:
    """Return the hint to show for a secret. A name may itself hold one, as db_password=password does."""
    hint = mask(finding.hint)
    return finding.kind if any(value in hint for value in values) else hint[-LONGEST_HINT:]


def _files(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for folder, _, names in os.walk(path):
        paths = (os.path.join(folder, name) for name in sorted(names))
        yield from (path for path in paths if not os.path.islink(path))


def _records(path: str) -> Iterator[object]:
    if path.endswith(".jsonl"):
        with open_regular(path) as file:
            yield from map(_parsed, filter(None, split_lines(file)))
    elif path.endswith(".jsonl.zst"):
        yield from map(_parsed, filter(None, unpacked_lines(path)))
    elif path.endswith(".json"):
        yield _parsed(read_bytes(path))
    elif path.endswith(TEXT_FILES):
        yield decode(read_bytes(path))


def _parsed(data: bytes) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(data, object_hook=_readable_fields)
    return decode(data)


def _readable_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Drop what is opaque, and unpack tool input that is stored as a string of JSON."""
    for name in fields.keys() & SKIPPED_FIELDS:
        del fields[name]
    if fields.get("type") in ("base64", "redacted_thinking", "image"):
        return {}
    for name in ("arguments", "output"):
        text = fields.get(name)
        if isinstance(text, str) and text.startswith("{"):
            fields[name] = _parsed(text.encode(errors="replace"))
    return fields
