"""Finding, in a session's tool text, the calls that may have written the target."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.blame.lines import Change
from ccfind.blame.target import Target
from ccfind.calls.commits import COMMITS
from ccfind.calls.edits import edits_by
from ccfind.index import Block, Lane
from ccfind.index.terms import decode, encode
from ccfind.model import Edit, Session, ToolCall, composed
from ccfind.search.filters import absolute

SHORT_HASH = 7
FEW_MARKS = 8
WHOLE, PART = 1.0, 0.7


class Trace(NamedTuple):
    """Whether the call took effect, and when, is for its whole message to say."""

    message: int
    input: object
    lines: dict[int, float]  # by their place in the target: how surely it wrote each


class Tracer:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.places: dict[str, list[int]] = {}  # of each file's lines
        for place, line in enumerate(target.lines):
            for path in line.paths:
                self.places.setdefault(path, []).append(place)
        self.paths: dict[str, list[str]] = {}  # by the file's name in lower case
        for path in self.places:
            self.paths.setdefault(posixpath.basename(path).lower(), []).append(path)
        # Only ASCII can be sought in bytes whatever its case and composition.
        self._names = {max(_ascii_runs(name), key=len) for name in self.paths}
        self._marks = {
            encode(mark) for c in target.commits for mark in (c.hash[:SHORT_HASH], c.subject) if mark
        }
        self._pull = b"/%d" % target.pull_request.number if target.pull_request else None

    def may_hold(self, blocks: Iterator[Block]) -> bool:
        """The probe for sessions that are not indexed."""
        for block in (block for block in blocks if block.lane == Lane.TOOLS):
            if any(True for _ in self._mentions(block)):
                return True
            if self._names_a_file(block.text):
                for entry, text in zip(block.entries, block.texts(), strict=True):
                    if entry[2] == "input" and entry[5] in ("edit", "run") and self._names_a_file(text):
                        return True
        return False

    def traces(self, session: Session, blocks: Iterable[Block]) -> Iterator[Trace]:
        """One with no lines stands for a message that mentions the commit or pull request."""
        reading: dict[int, str] = {}  # the file that a message reads
        seen: dict[str, bytes] = {}
        for block in blocks:
            yield from (Trace(message, None, {}) for message in self._mentions(block))
            for (_, message, part, *details), text in zip(block.entries, block.texts(), strict=True):
                if part == "output" and message in reading:
                    seen[reading[message]] = text
                if part != "input" or not details[2] or not self._names_a_file(text):
                    continue
                call = ToolCall(details[0], details[1], None, "done", *details[2:4])
                if call.action == "read":
                    named = call.input.get(call.about) if isinstance(call.input, dict) else None
                    reading[message] = absolute(str(named), session)
                elif lines := self._written(session, edits_by(session.agent, call), seen):
                    yield Trace(message, call.input, lines)

    def _mentions(self, block: Block) -> Iterator[int]:
        """The messages that name the pull request, or name one of the commits and may have made it."""
        marks = [*self._marks, *filter(None, [self._pull])]
        if len(marks) <= FEW_MARKS and not any(mark in block.text for mark in marks):
            return  # without decoding its entries
        innocent: dict[int, bool] = {}  # an output's call may be in the block before
        for entry, text in zip(block.entries, block.texts(), strict=True):
            message, part = entry[1:3]
            if part == "input":
                commits = entry[5] == "run" and b"git" in text and re.search(COMMITS, decode(text))
                innocent[message] = innocent.get(message, True) and not commits
            is_suspect = part != "message" and not innocent.get(message)
            if (self._pull and self._pull in text) or (is_suspect and any(m in text for m in self._marks)):
                yield message

    def _written(self, session: Session, edits: Sequence[Edit], seen: dict[str, bytes]) -> dict[int, float]:
        found: dict[int, float] = {}
        for edit in edits:
            if not (path := self._path_of(edit.path, session)):
                continue
            # To write a whole file again is not to write the lines that it was seen to have.
            known = seen.get(absolute(edit.path, session), b"")
            is_rewrite = not edit.removed and 3 * len(edit.added) > len(known)
            change = Change(decode(known) if is_rewrite else edit.removed, edit.added)
            undoing = change.reversed()
            for place in self.places[path]:
                line = self.target.lines[place]
                if (undoing if line.is_removed else change).adds(line.shape):
                    found[place] = WHOLE
                elif not (line.is_removed or is_rewrite) and change.adds_part_of(line.shape):
                    found.setdefault(place, PART)
        return found

    def _path_of(self, written: str, session: Session) -> str | None:
        """Which of the target's files it is, in whatever clone or worktree, on whatever system."""
        whole = composed(absolute(written, session))
        fold = str.lower if whole[1:2] == ":" else str
        alike = self.paths.get(posixpath.basename(whole).lower(), ())
        if fitting := [path for path in alike if fold(f"/{whole}").endswith(fold(f"/{path}"))]:
            path = max(fitting, key=len)
            return None if self._is_another_file(whole, path, session) else path
        # The shell may have been in another folder than the session, or have had it in a variable.
        given = posixpath.normpath(composed(written).replace("\\", "/"))
        ending = given.partition("/")[2] if given.startswith("$") else given
        return next((path for path in alike if path.endswith(f"/{ending}")), None)

    def _is_another_file(self, whole: str, path: str, session: Session) -> bool:
        """As docs/README.md is, though it ends like README.md."""
        inner = whole.removeprefix(f"{absolute('.', session)}/")
        if inner == whole or len(inner) <= len(path) or not self.target.root:
            return False
        clone = os.path.join(self.target.root, inner[: -len(path)])
        return os.path.exists(clone + path) and not os.path.exists(f"{clone}.git")

    def _names_a_file(self, text: bytes) -> bool:
        lowered = text.lower()
        return any(name in lowered for name in self._names)


def _ascii_runs(name: str) -> list[bytes]:
    return name.encode("ascii", "replace").split(b"?")
