"""A copy's bytes: zstd frames end to end, so that it grows without being written again."""

import os
from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import BinaryIO
from zlib import crc32

import zstandard

from ccfind.archive import private
from ccfind.archive.manifest import Copy
from ccfind.reading.files import MIB, BadFile, crc_between, open_regular
from ccfind.system.private import flush_to_disk

FRAME = 4 * MIB
LEVEL = 3  # on real sessions level 6 saves a twentieth of the size, and takes 2.5 times as long


def pieces(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while start < end and (piece := file.read(min(FRAME, end - start))):
        start += len(piece)
        yield piece


def crc_of(data: Iterable[bytes]) -> int:
    crc = 0
    for piece in data:
        crc = crc32(piece, crc)
    return crc


def starts_with(file: BufferedReader, copy: Copy) -> bool:
    """Tell whether the file starts with all of the copy. Every byte is compared, never a sample."""
    return os.fstat(file.fileno()).st_size >= copy.size and crc_between(file, 0, copy.size) == copy.crc32


def extended(folder: str, copy: Copy, data: Iterable[bytes]) -> Copy:
    """Return the copy with more at its end, safely on disk. It counts once a manifest says so."""
    packer = zstandard.ZstdCompressor(LEVEL, write_checksum=True)
    size, crc = copy.size, copy.crc32
    with open(os.path.join(folder, copy.data), "r+b", opener=private) as file:
        file.truncate(file.seek(copy.packed_size))
        for piece in data:
            file.write(packer.compress(piece))
            size, crc = size + len(piece), crc32(piece, crc)
        if not file.tell():
            file.write(packer.compress(b""))  # zstd takes no empty file
        file.flush()
        flush_to_disk(file.fileno())
        copy = copy._replace(size=size, crc32=crc, packed_size=file.tell())
    return copy._replace(data_stamp=data_stamp(folder, copy))


def unpacked(folder: str, copy: Copy, length: int | None = None) -> Iterator[bytes]:
    """Yield a copy's bytes, or the first `length`. Damage raises BadFile after the last good piece."""
    left, crc = copy.size if length is None else length, 0
    try:
        with open_regular(os.path.join(folder, copy.data)) as file:
            # Frame by frame, a read stops short of whatever a killed writer left.
            stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=False)
            while left > 0 and (piece := stream.read(min(left, MIB))):
                left, crc = left - len(piece), crc32(piece, crc)
                yield piece
    except FileNotFoundError:
        raise BadFile(f"damaged: {copy.data} is missing") from None
    except zstandard.ZstdError as error:
        raise BadFile(f"damaged: {copy.data}: {error}") from None
    if left or (length is None and crc != copy.crc32):
        raise BadFile(f"damaged: {copy.data} " + ("is cut short" if left else "has the wrong checksum"))


def damage(folder: str, copy: Copy) -> str | None:
    try:
        crc_of(unpacked(folder, copy))
    except BadFile as error:
        return str(error)
    is_short = os.path.getsize(os.path.join(folder, copy.data)) < copy.packed_size
    return f"damaged: {copy.data} is cut short" if is_short else None


def data_stamp(folder: str, copy: Copy) -> str:
    try:
        status = os.stat(os.path.join(folder, copy.data))
    except FileNotFoundError:
        return "-"
    return f"{status.st_size}:{status.st_mtime_ns}"
