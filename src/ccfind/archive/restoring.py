"""Putting a kept session back: the only write to an agent's store."""

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from posixpath import basename
from typing import NamedTuple

from ccfind import agents
from ccfind.archive import Archive, frames, make_folders, manifest, remove_tree, unpacking
from ccfind.archive.holdings import files_of, located
from ccfind.archive.manifest import Copy, Manifest
from ccfind.model import Error
from ccfind.reading.files import is_inside, open_regular
from ccfind.reading.scan import Scan
from ccfind.system.private import flush_folder

STAGE = ".ccfind-restore"
NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)


class Restored(NamedTuple):
    transcript: str
    files: int
    advice: Sequence[str]


class Destination(NamedTuple):
    """What is known of the agent's side, none of it from the archive."""

    roots: Sequence[str]  # that may be used, whether or not they exist
    present: str | None  # the session's file, if one of them has it
    others: Iterable[str]  # the transcripts of all sessions there


class Bounds(NamedTuple):
    """Where files may be written."""

    store: str
    linked: str | None  # its folder of all sessions, if the user has made that a link, as to another disk

    def hold(self, path: str) -> bool:
        return any(path == folder or is_inside(path, folder) for folder in self if folder)


def restore(archive: Archive, agent: str, id: str, destination: Destination, back: int = 0) -> Restored:
    """`back` counts generations. Trouble raises Error, BadFile or OSError, and leaves the store as it was."""
    with archive.writing(), ExitStack() as undo:
        kept = manifest.load_from(archive, agent, folder := archive.folder_of(agent, id))
        if kept.is_lost:
            raise Error("its transcript was gone before it was kept; `ccfind show --tools` has what was left")
        if not kept.restorable:
            label = agents.TABLE[agent].label
            raise Error(f"{label} had it in a database, so only the conversation is kept, for `ccfind show`")
        if back > kept.depth:
            raise Error(f"it has {kept.depth or 'no'} earlier generation{'s' * (kept.depth != 1)}")
        store, copies = _store_of(kept, destination.roots), kept.generation(back)
        transcript = located(kept.transcript, store)
        remove_tree(os.path.join(store, STAGE))
        if destination.present not in (None, transcript):
            raise Error(f"it is in its store already, as {destination.present}")
        bounds = _bounds(kept, store)
        if not (missing := _missing(copies, bounds, destination.others)):
            raise Error(f"it is in its store already, as {transcript}")
        _make_folders(store, undo)
        stage = _stage_for(transcript, bounds)
        remove_tree(stage)
        os.mkdir(stage, 0o700)
        undo.callback(remove_tree, stage)
        root = unpacking.likeness_of(store, stage)
        unpacking.write_excerpts(root, kept)
        for holder, copy in _longest(archive, agent, folder, copies):
            unpacking.write(root, copy.path, frames.unpacked(holder, copy))
        paths, advice = _prepare(kept, root, bounds)
        # The transcript comes last, so that no agent ever sees a part of the session.
        for path in sorted(paths & missing, key=lambda path: (path == kept.transcript, path)):
            _make_folders(os.path.dirname(target := located(path, store)), undo)
            _put(located(path, root), target)
            undo.callback(os.unlink, target)
        undo.pop_all()
        remove_tree(stage)
    for path in paths.intersection(copy.path for copy in copies if not copy.shared) - missing:
        if bounds.hold(target := located(path, store)):
            with suppress(OSError):
                os.utime(target)  # or what was left of it would be the next to be cleaned up
    return Restored(transcript, len(paths & missing), advice)


def _store_of(kept: Manifest, roots: Sequence[str]) -> str:
    """The manifest only chooses among the agent's own stores. It names none of them once a home has moved."""
    stores = [store for root in roots for store in agents.load(kept.agent).stores(Scan(root))]
    if kept.store in stores:
        return kept.store
    if not stores:
        raise Error("no store of its agent may be used; see `ccfind config`")
    alike = [store for store in stores if os.path.basename(store) == os.path.basename(kept.store)]
    return next(chain(filter(os.path.isdir, alike), alike, stores))


def _bounds(kept: Manifest, store: str) -> Bounds:
    top = located(kept.transcript.partition("/")[0], store)
    return Bounds(store, top if os.path.islink(top) and os.path.isdir(top) else None)


def _missing(copies: Sequence[Copy], bounds: Bounds, others: Iterable[str]) -> set[str]:
    """The paths to write. A file that has all of its copy, or has gone on since, is in nobody's way."""
    missing, names = set(), {os.path.basename(path).removesuffix(".zst") for path in others}
    for copy in copies:
        target = located(copy.path, bounds.store)
        if not os.path.lexists(target):
            if copy.shared and basename(copy.path).removesuffix(".zst") in names:
                continue  # another session's transcript, which its agent has since moved or packed
            if not bounds.hold(target):
                raise Error(f"a link leads {target} out of the store")
            missing.add(copy.path)
        elif not (copy.shared or _starts_with(target, copy)):
            state = "is empty" if os.path.isfile(target) and not os.path.getsize(target) else "differs"
            raise Error(f"{target} exists and {state}; nothing is overwritten, so move it away first")
    return missing


def _starts_with(path: str, copy: Copy) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) < copy.size:
        return False
    with open_regular(path) as file:
        return frames.crc_of(frames.pieces(file, 0, copy.size)) == copy.crc32


def _longest(archive: Archive, agent: str, folder: str, copies: list[Copy]) -> Iterable[tuple[str, Copy]]:
    """The session that a fork builds on may have gone on since, and must not come back cut short."""
    best = {copy.path: (folder, copy) for copy in copies}
    shared = {copy.path for copy in copies if copy.shared}
    for holder, other in manifest.all_of(archive, agent) if shared else ():
        for copy in other.generation() if other.transcript in shared else ():
            is_longer = copy.path == other.transcript and copy.size > best[copy.path][1].size
            if is_longer and not frames.damage(holder, copy):
                best[copy.path] = holder, copy
    return best.values()


def _prepare(kept: Manifest, root: str, bounds: Bounds) -> tuple[set[str], list[str]]:
    """The paths that the reader itself takes to be the session's, so a manifest can plant no settings."""
    agent, store = agents.load(kept.agent), bounds.store
    source = unpacking.source_in(root, kept, deeper=store == kept.store and not bounds.linked)
    if not source or not (holdings := agent.holdings(source)):
        raise Error(f"its files, which came from {kept.store}, make no session in {store}")
    renewal = agent.renew(source, agent.retention(store), kept.facts.get("updated_ms", 0))
    moved = f"it came from {kept.store}, which is not a store here" if store != kept.store else None
    advice = list(filter(None, (moved, holdings.caveat, renewal)))
    return {kept.transcript, *files_of(holdings, Scan(root))}, advice


def _stage_for(path: str, bounds: Bounds) -> str:
    """At the top of the store, where the next restore clears it, unless that is another file system."""
    while not (os.path.isdir(path) and bounds.hold(path)):
        path = os.path.dirname(path)
    return os.path.join(bounds.store if os.stat(bounds.store).st_dev == os.stat(path).st_dev else path, STAGE)


def _make_folders(folder: str, undo: ExitStack) -> None:
    make_folders(folder, lambda made: undo.callback(_remove_if_empty, made))


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _put(staged: str, target: str) -> None:
    """Unlike renaming, linking fails if the name has just been taken."""
    with open(staged, "ab") as file:
        os.fsync(file.fileno())
    try:
        os.link(staged, target)
    except OSError as error:
        if error.errno not in NO_LINKS or os.path.lexists(target):
            raise OSError(error.errno, error.strerror, target) from None
        os.rename(staged, target)
    flush_folder(os.path.dirname(target))
