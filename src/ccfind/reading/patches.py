"""The three ways in which agents write a change as text."""

import re
from collections.abc import Iterator

from ccfind.model import Edit

BEGIN = "*** Begin Patch"
FILE = r"\n\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)"
UNIFIED_FILE = r"(?m)^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+).*"
BLOCK = r"(?ms)^<{5,} SEARCH\r?\n(.*?)\r?\n?^={5,}\r?\n(.*?)\r?\n?^>{5,} REPLACE"


def patched_files(patch: str) -> list[str]:
    return re.findall(FILE, patch) if BEGIN in patch else [path for path, _ in _unified_files(patch)]


def patch_edits(patch: str) -> Iterator[Edit]:
    """An edit for each hunk of the envelope that `apply_patch` takes, or of a unified diff."""
    for path, body in _enveloped_files(patch) if BEGIN in patch else _unified_files(patch):
        yield from hunks(path, body)


def hunks(path: str, diff: str) -> list[Edit]:
    """The edits in one file's diff. A file that is only deleted or moved has one empty edit."""
    found = []
    for hunk in re.split(r"(?m)^@@.*", diff):
        removed, added = (re.findall(rf"(?m)^[{sign}](.*?)\r?$", hunk) for sign in "-+")
        if removed or added:
            found.append(Edit(path, "\n".join(removed), "\n".join(added)))
    return found or [Edit(path, "", "")]


def replacements(path: str, blocks: str) -> list[Edit]:
    """The edits in blocks of the form SEARCH, divider, REPLACE."""
    return [Edit(path, removed, added) for removed, added in re.findall(BLOCK, blocks)]


def _enveloped_files(patch: str) -> Iterator[tuple[str, str]]:
    _, *parts = re.split(FILE, patch)
    for path, body in zip(parts[::2], parts[1::2], strict=True):
        yield path, body.partition("\n*** End Patch")[0]


def _unified_files(patch: str) -> Iterator[tuple[str, str]]:
    _, *parts = re.split(UNIFIED_FILE, patch)
    for old, new, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield old if new == "/dev/null" else new, body
