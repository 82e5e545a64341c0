"""What the archive holds of one session. Writing the manifest is what commits a change."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from zlib import crc32

import orjson

from ccfind.archive import MANIFEST, VERSION, Archive
from ccfind.reading.files import SAMPLE, BadFile, checksum, open_regular, read_bytes
from ccfind.reading.scan import Source
from ccfind.system.private import replace_file

CONVERSATION = "conversation.jsonl"
FACTS = {
    "title": str,
    "opening": str,
    "cwd": str,
    "branch": str,
    "created_ms": int,
    "updated_ms": int,
    "yolo": bool,
    "lost": bool,
    "model": str,
    "automated": bool,
    "parent": str,
    "first_record": str,
}


class Newer(BadFile):
    """Raised for a manifest that a later ccfind wrote. It is not damaged, and must be left alone."""


class Copy(NamedTuple):
    """The archive's copy of one file, in one generation. Each rewrite of the file starts a generation."""

    path: str  # below the store, with forward slashes
    data: str  # the file of zstd frames, beside the manifest
    size: int = 0
    crc32: int = 0
    packed_size: int = 0  # anything after this was left by a writer that was killed
    earlier: bool = False  # a later generation has taken its place
    shared: bool = False  # the session needs it, and others do too
    default_size: int = 0  # bytes at the end that were kept by default; erased if the user removes them
    restored_size: int = 0  # the size of the file that `restore --earlier` made of it
    # The rest only saves work: how both files looked last time.
    stamp: str = ""
    source_size: int = 0
    data_stamp: str = ""
    sample: int = 0

    @property
    def modified_ms(self) -> int:
        """The source's mtime, from its stamp."""
        with suppress(ValueError, IndexError):
            return int(self.stamp.split(":")[1]) // 1_000_000
        return 0


class Manifest(NamedTuple):
    agent: str
    id: str
    store: str
    transcript: str
    restorable: bool  # if False, only the conversation was kept, in the file CONVERSATION
    last_resort: bool  # its source had a rank below 0
    modified_ms: int
    stamp: str
    facts: Mapping[str, Any]  # the session's Facts when listed: many come from shared files
    excerpts: Mapping[str, str]  # the session's part of those shared files, by path
    files: Sequence[Copy]
    by_default: bool = False  # nobody asked for any of it, so it goes if the user deletes the session
    expires_ms: int = 0  # when the agent may delete what was kept by default
    former_folders: Sequence[str] = ()  # below the store, where the transcript was before it moved

    @property
    def location(self) -> str:
        """The path that the transcript had."""
        return os.path.join(self.store, *self.transcript.split("/"))

    @property
    def transcript_copy(self) -> Copy:
        return [copy for copy in self.files if copy.path == self.transcript][-1]

    def holds_all_of(self, source: Source) -> bool:
        """Tell whether the source has had nothing added since it was kept, even if it was touched."""
        if self.stamp == source.stamp:
            return True
        has_same_size = source.stamp.partition(":")[0] == str(self.transcript_copy.size)
        return has_same_size and source.size <= self.size and self._has_same_samples(source)

    def is_plainly_continued_by(self, source: Source) -> bool:
        """Tell from a few samples whether the source still has every kept turn. False means perhaps not."""
        if self.is_ahead or sum(copy.path == self.transcript for copy in self.files) > 1:
            return False
        return self.stamp == source.stamp or self._has_same_samples(source)

    def _has_same_samples(self, source: Source) -> bool:
        copy = self.transcript_copy
        if self.location != source.path:
            return False
        with suppress(OSError, BadFile), open_regular(source.path, SAMPLE) as file:
            return os.fstat(file.fileno()).st_size >= copy.size and checksum(file, copy.size) == copy.sample
        return False

    @property
    def size(self) -> int:
        return sum(copy.size for copy in self.generation())

    @property
    def is_lost(self) -> bool:
        """Whether the transcript was gone before it could be kept."""
        return bool(self.facts.get("lost"))

    @property
    def is_ahead(self) -> bool:
        """Whether the transcript was last seen cut short."""
        return any(c.path == self.transcript and c.source_size < c.size for c in self.generation())

    @property
    def depth(self) -> int:
        """The number of earlier generations of the session."""
        return max(len(copies) - 1 for copies in self._histories())

    def generation(self, back: int = 0) -> list[Copy]:
        """Return each file as it was so many rewrites ago, or as it first was."""
        return [copies[max(0, len(copies) - 1 - back)] for copies in self._histories()]

    def _histories(self) -> list[list[Copy]]:
        by_path: dict[str, list[Copy]] = {}
        for copy in self.files:
            by_path.setdefault(copy.path, []).append(copy)
        return [copies for copies in by_path.values() if not copies[-1].earlier]


def save(folder: str, manifest: Manifest) -> None:
    files = [copy._asdict() for copy in manifest.files]
    document = {"version": VERSION, **manifest._asdict(), "files": files, "files_crc32": _checksum(files)}
    replace_file(os.path.join(folder, MANIFEST), orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))


def load(folder: str) -> Manifest:
    """Load a manifest. Raise BadFile unless it is whole and every path in it stays where it belongs."""
    try:
        document = orjson.loads(read_bytes(os.path.join(folder, MANIFEST)))
        if document["version"] > VERSION:
            raise Newer("kept by a newer ccfind, and left alone")
        if document["files_crc32"] != _checksum(document["files"]):  # a wrong size would cut a copy short
            raise BadFile("damaged: the manifest has the wrong checksum")
        copies = document["files"] = [Copy(**_fields(entry, Copy)) for entry in document["files"]]
        manifest = Manifest(**_fields(document, Manifest))
        facts = {name: value for name, value in manifest.facts.items() if type(value) is FACTS.get(name)}
        excerpts = {path: str(excerpt) for path, excerpt in manifest.excerpts.items()}
        former_folders = list(map(str, manifest.former_folders))
    except (FileNotFoundError, NotADirectoryError):
        raise BadFile("damaged: it has no manifest") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadFile(f"damaged: the manifest is not understood ({error})") from None
    for path in (*excerpts, *(copy.path for copy in copies), *(copy.data for copy in copies)):
        if not _leads_down(path):
            raise BadFile(f"damaged: the manifest names {path!r}, which is outside the store")
    if manifest.transcript not in (copy.path for copy in manifest.generation()):
        raise BadFile("damaged: the manifest names no transcript")
    return manifest._replace(facts=facts, excerpts=excerpts, former_folders=former_folders)


def load_from(archive: Archive, agent: str, folder: str) -> Manifest:
    """Load a manifest as `load` does, and check that it belongs in this folder."""
    manifest = load(folder)
    if manifest.agent != agent or folder not in archive.possible_folders(agent, manifest.id):
        raise BadFile("damaged: the manifest is not that of this folder")
    return manifest


def all_of(archive: Archive, agent: str) -> Iterator[tuple[str, Manifest]]:
    """Yield the folder and the manifest of each undamaged session of an agent."""
    for folder in archive.folders(agent):
        with suppress(OSError, BadFile):
            yield folder, load_from(archive, agent, folder)


def of_session(archive: Archive, agent: str, id: str) -> dict[str, Manifest]:
    """Return the undamaged manifests of one session, by folder."""
    found = {}
    for folder in filter(os.path.isdir, archive.possible_folders(agent, id)):
        with suppress(OSError, BadFile):
            found[folder] = load_from(archive, agent, folder)
    return found


def _checksum(files: object) -> int:
    return crc32(orjson.dumps(files))


def _fields(entry: dict[str, Any], shape: type[Copy | Manifest]) -> dict[str, Any]:
    found = {name: entry[name] for name in shape._fields if name in entry}
    for name, value in found.items():
        if (kind := shape.__annotations__[name]) in (str, int, bool) and type(value) is not kind:
            raise TypeError(f"{name} has the wrong type")
    return found


def _leads_down(path: str) -> bool:
    parts = path.replace(os.sep, "/").split("/")
    return not ("\0" in path or {"", ".", ".."} & {*parts} or any(os.path.splitdrive(p)[0] for p in parts))
