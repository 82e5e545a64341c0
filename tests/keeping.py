"""Looking at the archive and at the stores from outside."""

import json
import os
import random
import time
import zlib
from pathlib import Path

import zstandard

from running import ccfind


def archive():
    return Path.home() / ".local/share/ccfind/archive"


def manifest_path(id, agent="claude"):
    return archive() / agent / id / "manifest.json"


def edit_manifest(id, edit, agent="claude"):
    manifest = json.loads((path := manifest_path(id, agent)).read_text())
    edit(manifest)
    manifest["files_crc32"] = zlib.crc32(json.dumps(manifest["files"], separators=(",", ":")).encode())
    path.write_text(json.dumps(manifest))


def transcript_copy(id):
    return next(manifest_path(id).parent.glob(f"*-{id}.jsonl.zst"))


def files_in(folder):
    """Their bytes, by path."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def agents_files():
    """All in the home but ccfind's own."""
    home = Path.home()
    return {p: data for p, data in files_in(home).items() if "ccfind" not in p.relative_to(home).parts}


def archived_text():
    unpacker = zstandard.ZstdDecompressor()
    packed = (path.read_bytes() for path in archive().rglob("*.zst"))
    return b"".join(unpacker.stream_reader(data, read_across_frames=True).read() for data in packed).decode(
        errors="replace"
    )


def archive_size():
    return sum(map(len, files_in(archive()).values()))


def noise(size, seed=0):
    """Text that compresses to no less than half."""
    return random.Random(seed).randbytes(size // 2).hex()


def listed():
    """Whether each session is kept, by id."""
    return {row["id"]: row["kept"] for row in ccfind("list", "--json", status=None).objects}


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)
