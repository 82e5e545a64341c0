"""Laying a kept session out as it was in its store, where the agent's own reader can find it."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ccfind import agents
from ccfind.archive import make_folders, private
from ccfind.archive.holdings import located
from ccfind.archive.manifest import Manifest
from ccfind.reading.processes import is_alive
from ccfind.reading.scan import Scan, Source

TELLING_NAMES = 3  # readers tell a store's layout by the last names in its path


@contextmanager
def scratch_in(parent: str) -> Iterator[str]:
    """A private folder for a while. A cache that cannot be written to is no obstacle."""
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


def likeness_of(store: str, folder: str) -> str:
    """The path in `folder` that stands for the store."""
    names = [name for name in re.split(r"[/\\:\0]", store) if name.strip(".")]
    return os.path.join(folder, "store", *names[-TELLING_NAMES:])


def write(root: str, path: str, data: Iterable[bytes]) -> None:
    os.makedirs(os.path.dirname(target := located(path, root)), exist_ok=True)
    with open(target, "wb", opener=private) as file:
        file.writelines(data)


def write_excerpts(root: str, manifest: Manifest) -> None:
    for path, excerpt in manifest.excerpts.items():
        write(root, path, [excerpt.encode()])


def source_in(root: str, manifest: Manifest, deeper: bool) -> Source | None:
    """The session as the reader finds it at `root`; with `deeper`, also in a folder on the way to it."""
    agent, transcript = agents.load(manifest.agent), located(manifest.transcript, root)
    folders = manifest.transcript.split("/")[:-1] if deeper else []
    for depth in range(len(folders) + 1):
        for source in agent.find(Scan(os.path.join(root, *folders[:depth]))):
            if source.path == transcript and not source.orphan:
                return source
    return None
