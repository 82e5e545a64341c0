"""Where the index lies. Each version of it has its own folder, so two installs leave each other's alone."""

import os
import time
import unicodedata
from contextlib import suppress
from functools import cache
from zlib import crc32

from ccfind import __version__
from ccfind.system.private import remove_database

# Raise it when the schema, the words or a reader's results change between releases.
REVISION = 33
# What a word is depends on Python's Unicode tables.
VERSION = crc32(f"{__version__} {REVISION} {unicodedata.unidata_version}".encode()) >> 1
FILE = "index.db"
WORDS = "words-"  # and the file's `name`: a folder of words is of no use with any other file
UNUSED_SECONDS = 14 * 86_400
NETWORK_FILE_SYSTEMS = (b"nfs", b"cifs", b"smb", b"afs", b"lustre", b"ceph", b"gpfs", b"fuse.sshfs")
MOUNTS = "/proc/self/mounts"


def index_folder(cache_folder: str) -> str:
    """Return this install's folder in the cache."""
    name = f"index-{VERSION:08x}"
    # SQLite's write-ahead log needs shared memory, so machines that share a home cannot share an index.
    if _is_on_a_network(cache_folder):
        name += f"-{os.uname().nodename}"
    return os.path.join(cache_folder, name)


def discard(folder: str) -> None:
    """Delete the index in a folder."""
    words = words_folders(folder)  # first, because another process may begin anew at once
    remove_database(folder, FILE)
    remove_folders(words)


def discard_others(folder: str, even_in_use: bool) -> None:
    """Delete the indexes of other installs: those long unused, or all if they may hold erased text."""
    cache_folder = os.path.dirname(folder)
    others = {os.path.join(cache_folder, name) for name in _names(cache_folder, "index-")} - {folder}
    for other in (*others, cache_folder):  # the first releases kept theirs at the top
        with suppress(OSError):
            unused_seconds = time.time() - os.path.getmtime(os.path.join(other, FILE))
            if even_in_use or unused_seconds > UNUSED_SECONDS:
                discard(other)


def words_folders(folder: str) -> set[str]:
    return {os.path.join(folder, name) for name in _names(folder, WORDS)}


def remove_folders(paths: set[str]) -> None:
    import shutil

    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


def _names(folder: str, prefix: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name.startswith(prefix)]
    except OSError:
        return []


@cache
def _is_on_a_network(folder: str) -> bool:
    path = os.fsencode(os.path.join(os.path.realpath(folder), ""))
    try:
        with open(MOUNTS, "rb") as file:
            mounts = [line.split() for line in file]
    except OSError:
        return False
    kinds = {os.path.join(place.replace(b"\\040", b" "), b""): kind for _, place, kind, *_ in mounts}
    nearest = max((place for place in kinds if path.startswith(place)), key=len, default=b"")
    return kinds.get(nearest, b"").startswith(NETWORK_FILE_SYSTEMS)
