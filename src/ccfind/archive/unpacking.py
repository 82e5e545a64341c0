"""Laying a kept session out as it was in its store, where the agent's own reader can find it."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ccfind import agents
from ccfind.archive import conversation, frames, make_folders, private
from ccfind.archive.holdings import located
from ccfind.archive.manifest import Manifest
from ccfind.reading.events import Event
from ccfind.reading.family import if_readable
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.processes import is_alive
from ccfind.reading.scan import Scan, Source

LAYOUT_NAMES = 3  # readers tell a store's layout by the last names in its path


def events(folder: str, scratch: str, kept: Manifest, back: int, reading: Reading) -> Iterator[Event]:
    """Read the session that is kept in `folder`, as it was `back` rewrites ago."""
    with scratch_in(scratch) as temporary:
        root = stand_in_for(kept.store, temporary)
        write_excerpts(root, kept)
        for copy in kept.generation(back):
            try:
                write(root, copy.path, frames.unpacked(folder, copy))
            except BadFile as error:  # what came before the damage is still worth reading
                reading.skip(folder, str(error))
        if not kept.restorable:
            yield from if_readable(folder, reading, conversation.read(located(kept.transcript, root)))
        elif source := source_in(root, kept, deeper=True):
            own = Reading()
            yield from agents.load(kept.agent).events(source, own, summaries=True)
            for path, reasons in own.skipped.items():
                for reason in reasons:
                    reading.skip(folder, f"{os.path.basename(path)}: {reason}")
        else:
            reading.skip(folder, "damaged: its files make no session")


@contextmanager
def scratch_in(parent: str) -> Iterator[str]:
    """Make a private folder for a while. A cache that cannot be written to is no obstacle."""
    try:
        make_folders(parent)
        clear_scratch(parent)
        folder = tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent)
    except OSError:
        folder = tempfile.mkdtemp(prefix="ccfind-")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_scratch(parent: str) -> None:
    """Remove what processes that were killed had unpacked."""
    with suppress(OSError):
        for name in os.listdir(parent):
            pid, folder = name.partition("-")[0], os.path.join(parent, name)
            if pid.isdecimal() and int(pid) != os.getpid() and not is_alive(int(pid), folder):
                shutil.rmtree(folder, ignore_errors=True)


def stand_in_for(store: str, folder: str) -> str:
    """Return the path in `folder` that stands for the store."""
    names = [name for name in re.split(r"[/\\:\0]", store) if name.strip(".")]
    return os.path.join(folder, "store", *names[-LAYOUT_NAMES:])


def write(root: str, path: str, data: Iterable[bytes]) -> None:
    target = located(path, root)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target, "wb", opener=private) as file:
        file.writelines(data)


def write_excerpts(root: str, manifest: Manifest) -> None:
    for path, excerpt in manifest.excerpts.items():
        write(root, path, [excerpt.encode()])


def source_in(root: str, manifest: Manifest, deeper: bool) -> Source | None:
    """Return the session as its reader finds it at `root`, or with `deeper` in a folder on the way."""
    agent, transcript = agents.load(manifest.agent), located(manifest.transcript, root)
    folders = manifest.transcript.split("/")[:-1] if deeper else []
    for depth in range(len(folders) + 1):
        for source in agent.find(Scan(os.path.join(root, *folders[:depth]))):
            if source.path == transcript and not source.orphan:
                return source
    return None
