"""Putting a kept session back: the only write to an agent's store."""

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from posixpath import basename, dirname
from typing import NamedTuple

from ccfind import agents
from ccfind.archive import STAGE, Archive, comparing, frames, make_folders, manifest, remove_tree, unpacking
from ccfind.archive.holdings import below, files_of, located
from ccfind.archive.manifest import Copy, Manifest
from ccfind.model import Error
from ccfind.reading.files import is_inside, open_regular
from ccfind.reading.scan import Scan
from ccfind.system.private import flush_folder, flush_to_disk

NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)


class Restored(NamedTuple):
    transcript: str
    files: int
    advice: Sequence[str]


class Destination(NamedTuple):
    """The agent's stores and transcripts that a restore must fit into. None of it is from the archive."""

    roots: Sequence[str]  # the stores that may be used, whether or not they exist
    present: str | None  # the session's file, if one of them has it
    others: Sequence[str]  # the transcripts of all sessions there


class Bounds(NamedTuple):
    """The folders in which a restore may write files."""

    store: str
    linked: str | None  # its folder of all sessions, if the user has made that a link, as to another disk

    def hold(self, path: str) -> bool:
        """Tell whether a path is inside these folders."""
        return any(path == folder or is_inside(path, folder) for folder in self if folder)


def restore(archive: Archive, agent: str, folder: str, destination: Destination, back: int = 0) -> Restored:
    """Restore the copy in `folder`. Trouble raises Error, BadFile or OSError, and changes no store."""
    with archive.writing(), ExitStack() as undo:
        kept = saved = manifest.load_from(archive, agent, folder)
        if kept.is_lost:
            raise Error("its transcript was gone before it was kept; `ccfind show --tools` has what was left")
        if not kept.restorable:
            label = agents.TABLE[agent].label
            where = f"{label} had it in a database or a shared file"
            raise Error(f"{where}, so only the conversation is kept, for `ccfind show`")
        if back > kept.depth:
            noun = "generation" if kept.depth == 1 else "generations"
            raise Error(f"it has {kept.depth or 'no'} earlier {noun}")
        store = _store_of(kept, destination.roots)
        if not destination.present:
            kept = _follow_renamed_folder(archive, kept, store, destination.others)
        back = back or comparing.stubs_on_top(saved, folder, archive.scratch)
        copies = kept.generation(back)
        transcript = located(kept.transcript, store)
        remove_tree(os.path.join(store, STAGE))
        if destination.present not in (None, transcript):
            raise Error(f"it is in its store already, as {destination.present}")
        bounds = _bounds(kept, store)
        if not (missing := _missing(copies, bounds, destination.others)):
            raise Error(f"it is in its store already, as {transcript}")
        _make_folders(store, undo)
        stage = _stage_for(transcript, bounds)
        archive.note_stage(stage)
        remove_tree(stage)
        os.mkdir(stage, 0o700)
        undo.callback(remove_tree, stage)
        root = unpacking.stand_in_for(store, stage)
        unpacking.write_excerpts(root, kept)
        for holder, copy in _longest(archive, agent, folder, copies):
            unpacking.write(root, copy.path, frames.unpacked(holder, copy))
        paths, advice = _prepare(kept, root, bounds)
        if back:  # otherwise the next keep would take the old text for the newest
            sizes = {c.data: os.path.getsize(located(c.path, root)) for c in copies if c.earlier}
            files = [c._replace(restored_size=sizes.get(c.data, c.restored_size)) for c in saved.files]
            manifest.save(folder, saved._replace(files=files))
        # The transcript comes last, so that no agent ever sees a part of the session.
        for path in sorted(paths & missing, key=lambda path: (path == kept.transcript, path)):
            target = located(path, store)
            _make_folders(os.path.dirname(target), undo)
            _put(located(path, root), target)
            undo.callback(os.unlink, target)
        undo.pop_all()
        remove_tree(stage)
    for path in paths.intersection(copy.path for copy in copies if not copy.shared) - missing:
        target = located(path, store)
        if bounds.hold(target):
            with suppress(OSError):
                os.utime(target)  # otherwise the agent's next clean-up would delete what was left of it
    return Restored(transcript, len(paths & missing), advice)


def _store_of(kept: Manifest, roots: Sequence[str]) -> str:
    """Choose among the agent's own stores. Once a home has moved, the manifest names none of them."""
    stores = [store for root in roots for store in agents.load(kept.agent).stores(Scan(root))]
    if kept.store in stores:
        return kept.store
    if not stores:
        raise Error("no store of its agent may be used; see `ccfind config`")
    alike = [store for store in stores if os.path.basename(store) == os.path.basename(kept.store)]
    return next(chain(filter(os.path.isdir, alike), alike, stores))


def _follow_renamed_folder(archive: Archive, kept: Manifest, store: str, live: Sequence[str]) -> Manifest:
    """Return the manifest with new paths, if its project's folder is gone and its neighbours all moved."""
    folders = kept.transcript.split("/")[:-1]
    depths = range(1, len(folders) + 1)
    depth = next((n for n in depths if not os.path.lexists(os.path.join(store, *folders[:n]))), 0)
    if depth < 2:  # nothing is missing, or the folder of all projects is
        return kept
    old = "/".join(folders[:depth]) + "/"
    live_paths = {basename(path): path for each in live if (path := below(each, store))}
    targets = set()
    for _, other in manifest.all_of(archive, kept.agent):
        earlier = (dirname(other.transcript), *other.former_folders)
        now = live_paths.get(basename(other.transcript), other.transcript)
        is_same_session = other.id[:8] in now or now == other.transcript  # not only a file of that name
        if other.store == kept.store and is_same_session and any(f"{f}/".startswith(old) for f in earlier):
            parts = now.split("/")[:depth]
            if parts[:-1] == folders[: depth - 1] and os.path.isdir(os.path.join(store, *parts)):
                targets.add("/".join(parts) + "/")
    if len(targets) != 1:
        return kept
    [new] = targets

    def moved(path: str) -> str:
        return new + path.removeprefix(old) if path.startswith(old) else path

    return kept._replace(
        transcript=moved(kept.transcript),
        excerpts={moved(path): excerpt for path, excerpt in kept.excerpts.items()},
        files=[copy._replace(path=moved(copy.path)) for copy in kept.files],
    )


def _bounds(kept: Manifest, store: str) -> Bounds:
    top = located(kept.transcript.partition("/")[0], store)
    return Bounds(store, top if os.path.islink(top) and os.path.isdir(top) else None)


def _missing(copies: Sequence[Copy], bounds: Bounds, others: Iterable[str]) -> set[str]:
    """Return the paths to write. A file that starts with all of its copy is in nobody's way."""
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
    if not os.path.isfile(path):
        return False
    with open_regular(path) as file:
        return frames.starts_with(file, copy)


def _longest(archive: Archive, agent: str, folder: str, copies: list[Copy]) -> Iterable[tuple[str, Copy]]:
    """Return the longest copy of each file, and its folder: what a fork builds on may have gone on."""
    best = {copy.path: (folder, copy) for copy in copies}
    shared = {copy.path for copy in copies if copy.shared}
    for holder, other in manifest.all_of(archive, agent) if shared else ():
        for copy in other.generation() if other.transcript in shared else ():
            is_longer = copy.path == other.transcript and copy.size > best[copy.path][1].size
            if is_longer and not frames.damage(holder, copy):
                best[copy.path] = holder, copy
    return best.values()


def _prepare(kept: Manifest, root: str, bounds: Bounds) -> tuple[set[str], list[str]]:
    """Return advice, and the paths that the reader takes to be the session's: no planted settings."""
    agent, store = agents.load(kept.agent), bounds.store
    source = unpacking.source_in(root, kept, deeper=store == kept.store and not bounds.linked)
    if not source or not (holdings := agent.holdings(source)):
        raise Error(f"its files, which came from {kept.store}, make no session in {store}")
    renewal = agent.renew(source, agent.retention(store), kept.facts.get("updated_ms", 0))
    moved = f"it came from {kept.store}, which is not a store here" if store != kept.store else None
    advice = list(filter(None, (moved, holdings.caveat, renewal)))
    return {kept.transcript, *files_of(holdings, Scan(root))}, advice


def _stage_for(path: str, bounds: Bounds) -> str:
    """Return where to unpack: at the top of the store, unless that is another file system."""
    while not (os.path.isdir(path) and bounds.hold(path)):
        path = os.path.dirname(path)
    return os.path.join(bounds.store if os.stat(bounds.store).st_dev == os.stat(path).st_dev else path, STAGE)


def _make_folders(folder: str, undo: ExitStack) -> None:
    make_folders(folder, lambda made: undo.callback(_remove_if_empty, made))


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _put(staged: str, target: str) -> None:
    """Link a file into place. Unlike renaming, that fails if the name has just been taken."""
    with open(staged, "ab") as file:
        flush_to_disk(file.fileno())
    try:
        os.link(staged, target)
    except OSError as error:
        if error.errno not in NO_LINKS or os.path.lexists(target):
            raise OSError(error.errno, error.strerror, target) from None
        os.rename(staged, target)
    flush_folder(os.path.dirname(target))
