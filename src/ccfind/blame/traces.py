"""Finding, in a session's tool text, the calls that may have written the target."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.blame.lines import Change, ShapeSet
from ccfind.blame.project import Project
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
    """A call that may be evidence. Only its whole message says whether it took effect, and when."""

    message: int
    input: object
    lines: dict[int, float]  # by position in the target's lines: the confidence that it wrote each


class Tracer:
    """Finds the traces of one target in any session."""

    def __init__(self, target: Target, project: Project | None) -> None:
        self.target, self.project = target, project
        self.positions: dict[str, dict[str, list[int]]] = {}  # in the target's lines, by path and shape
        for position, line in enumerate(target.lines):
            for path in line.paths:
                self.positions.setdefault(path, {}).setdefault(line.shape, []).append(position)
        self.shapes = {path: ShapeSet(shapes) for path, shapes in self.positions.items()}
        self.paths: dict[str, list[str]] = {}  # by the file's name in lower case
        for path in self.positions:
            self.paths.setdefault(posixpath.basename(path).lower(), []).append(path)
        # Only ASCII can be sought in bytes whatever its case and composition.
        self._names = {max(_ascii_runs(name), key=len) for name in self.paths}
        self._marks = {
            encode(mark) for c in target.commits for mark in (c.hash[:SHORT_HASH], c.subject) if mark
        }
        self._pull = b"/%d" % target.pull_request.number if target.pull_request else None

    def may_hold(self, blocks: Iterator[Block]) -> bool:
        """Return whether a session that is not indexed is worth reading for the target."""
        for block in (block for block in blocks if block.lane == Lane.TOOLS):
            if any(True for _ in self._mentions(block)):
                return True
            if self._names_a_file(block.text):
                for entry, text in zip(block.entries, block.texts(), strict=True):
                    if entry[2] == "input" and entry[5] in ("edit", "run") and self._names_a_file(text):
                        return True
        return False

    def traces(self, session: Session, blocks: Iterable[Block]) -> Iterator[Trace]:
        """Yield the calls that wrote lines, and an empty trace where a commit or pull request is named."""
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
        """Yield the messages that name the pull request, or that may have made one of the commits."""
        # With many commits it is cheaper to read each call that commits than to look for them all in it.
        has_many = len(self._marks) > FEW_MARKS
        if not has_many and not any(mark and mark in block.text for mark in (*self._marks, self._pull)):
            return  # without decoding its entries
        commits: dict[int, bool] = {}  # by message
        for entry, text in zip(block.entries, block.texts(), strict=True):
            message, part = entry[1:3]
            if part == "input" and not commits.get(message):
                commits[message] = bool(
                    entry[5] == "run" and b"git" in text and re.search(COMMITS, decode(text))
                )
            # An output's call may be in the block before.
            may_commit = part != "message" and commits.get(message, True)
            names_commit = may_commit and (has_many or any(mark in text for mark in self._marks))
            if names_commit or (self._pull and self._pull in text):
                yield message

    def _written(self, session: Session, edits: Sequence[Edit], seen: dict[str, bytes]) -> dict[int, float]:
        """Return the confidence that the edits wrote each of the target's lines, by its position."""
        found: dict[int, float] = {}
        for edit in edits:
            located = self._locate(edit.path, session)
            if not located or not self.project:
                continue
            checkout, path = located
            lines = self._lines_of(edit, path, seen.get(absolute(edit.path, session), b""))
            if not lines:
                continue
            if self.project.has_edit(session, checkout, path, edit, self.target.lines[min(lines)].commit):
                for position, confidence in lines.items():
                    found[position] = max(confidence, found.get(position, 0))
        return found

    def _lines_of(self, edit: Edit, path: str, last_read: bytes) -> dict[int, float]:
        # To write a whole file again is not to write the lines that it was seen to have.
        is_rewrite = not edit.removed and 3 * len(edit.added) > len(last_read)
        change = Change(decode(last_read) if is_rewrite else edit.removed, edit.added)
        shapes, positions = self.shapes[path], self.positions[path]
        before, after = shapes.count_in(change.before), shapes.count_in(change.after)
        parts = [] if is_rewrite else change.partial_lines()
        partly_added = [shape for part in parts for shape in shapes.containing(part)]
        found: dict[int, float] = {}
        for matches, is_removed, confidence in (
            (partly_added, False, PART),
            (list(after - before), False, WHOLE),
            (list(before - after), True, WHOLE),
        ):
            for shape in matches:
                for position in positions[shape]:
                    if self.target.lines[position].is_removed == is_removed:
                        found[position] = confidence
        return found

    def _locate(self, written: str, session: Session) -> tuple[str, str] | None:
        """Split an edited path into the root of its checkout and one of the target's paths, if it has one."""
        whole = self._current_path(written, session)
        alike = self.paths.get(posixpath.basename(whole).lower(), ())
        if fitting := [path for path in alike if self._ends_with(whole, path)]:
            path = max(fitting, key=len)
            if self._is_another_file(whole, path, session):
                return None
            return whole[: -len(path)].rstrip("/"), path
        # The shell may have been in another folder than the session, or have had it in a variable.
        given = posixpath.normpath(composed(written).replace("\\", "/"))
        ending = given.partition("/")[2] if given.startswith("$") else given
        checkout = self._current_path(".", session)
        return next(((checkout, path) for path in alike if path.endswith(f"/{ending}")), None)

    def _current_path(self, written: str, session: Session) -> str:
        path = absolute(written, session)
        return composed(self.project.moved(path) if self.project else path)

    def _ends_with(self, whole: str, path: str) -> bool:
        """Compare without letter case, as macOS and Windows do, unless the project has both spellings."""
        if not f"/{whole}".lower().endswith(f"/{path}".lower()):
            return False
        ending = whole[-len(path) :]
        return ending == path or not (self.project and self.project.has_both(path, ending))

    def _is_another_file(self, whole: str, path: str, session: Session) -> bool:
        """Return whether a path only ends like the target's, as docs/README.md ends like README.md."""
        inner = whole.removeprefix(f"{self._current_path('.', session)}/")
        if inner == whole or len(inner) <= len(path) or not self.target.repository:
            return False
        clone = os.path.join(self.target.repository.root, inner[: -len(path)])
        return os.path.exists(clone + path) and not os.path.exists(f"{clone}.git")

    def _names_a_file(self, text: bytes) -> bool:
        lowered = text.lower()
        return any(name in lowered for name in self._names)


def _ascii_runs(name: str) -> list[bytes]:
    return name.encode("ascii", "replace").split(b"?")
