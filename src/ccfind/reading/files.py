"""Opening other programs' files safely, within stated limits."""

import os
from collections.abc import Iterator
from functools import cache
from io import BufferedReader, FileIO
from stat import S_ISREG
from typing import NamedTuple
from zlib import crc32

MIB = 1 << 20
LINE_LIMIT = DOCUMENT_LIMIT = 256 * MIB
UNPACKED_LIMIT = 8192 * MIB
PACKING_LIMIT = 2000  # unpacked bytes per packed byte; real transcripts stay under 100
SLUG_LIMIT = 200  # a longer name is cut, and gets a hash
SAMPLE, SAMPLES = 16_384, 64


class BadFile(Exception):
    """A file's content cannot be used, and will be no better on a second try, unlike after an OSError."""


class Problem(NamedTuple):
    """Something skipped, for `doctor` to report."""

    path: str
    reason: str
    times: int = 1


def reason_for(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error) or type(error).__name__


def stamp_of(status: os.stat_result) -> str:
    # ctime gives away a rewrite that kept both size and mtime.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def folder_stamp(folder: str) -> str:
    """A stamp that changes when a name in the folder comes or goes."""
    try:
        return stamp_of(os.stat(folder))
    except OSError:
        return "-"


def digest(*values: object) -> str:
    """A short stamp for any values."""
    return f"{crc32(ascii(values).encode()):x}"


def is_inside(path: str, folder: str) -> bool:
    """Return whether `path` stays in `folder` once links and `..` are resolved.

    Check this before opening a path that was read from a store.
    """
    try:
        return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))
    except ValueError:  # a NUL in the name
        return False


@cache
def slug_of(folder: str) -> str:
    """A path with a dash for all but ASCII letters and digits."""
    # JavaScript counts a character beyond the first plane as two.
    return "".join(c if c.isascii() and c.isalnum() else "--" if c > "\uffff" else "-" for c in folder)


def is_slug_of(folder: str, name: str) -> bool:
    slug = slug_of(folder)[:SLUG_LIMIT]
    return slug == name[:SLUG_LIMIT] or (
        not folder.startswith("/") and slug.lower() == name[:SLUG_LIMIT].lower()
    )


def without_verbatim_prefix(path: str) -> str:
    r"""Windows can write D:\x as \\?\D:\x, and \\host\x as \\?\UNC\host\x."""
    if not path.startswith(("\\\\?\\", "//?/")):
        return path
    return path[0] + path[7:] if path[4:8].upper() == f"UNC{path[0]}" else path[4:]


def open_regular(path: str, buffer: int = 1 << 16) -> BufferedReader:
    # Without O_NONBLOCK, opening a FIFO waits for a writer.
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags)
    if not S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise BadFile("not a regular file")
    return BufferedReader(FileIO(descriptor), buffer)


def read_bytes(path: str, limit: int = DOCUMENT_LIMIT) -> bytes:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise BadFile(f"file is over the limit of {limit // MIB} MiB")
        return file.read()


def read_text(path: str, limit: int = DOCUMENT_LIMIT) -> str:
    return decode(read_bytes(path, limit))


def decode(data: bytes) -> str:
    """Decode bytes as UTF-8, unless a byte-order mark says otherwise."""
    import webencodings

    return webencodings.decode(data, "utf-8", "replace")[0]


def split_lines(file: BufferedReader) -> Iterator[bytes | None]:
    """Yield each line with its newline, or None in place of a line that is over the limit."""
    while line := file.readline(MIB):
        yield line if len(line) < MIB or line[-1] == 10 else _long_line(file, line)


def _long_line(file: BufferedReader, piece: bytes) -> bytes | None:
    """Read the rest of a long line. Measuring first keeps it in memory once, and never if it is too long."""
    length, pieces = len(piece), [] if file.seekable() else [piece]
    while piece and piece[-1] != 10:
        piece = file.readline(MIB)
        length += len(piece)
        if pieces and length <= LINE_LIMIT:
            pieces.append(piece)
    if length > LINE_LIMIT:
        return None
    if pieces:
        return b"".join(pieces)
    file.seek(-length, os.SEEK_CUR)
    return file.read(length)


def mentions(path: str, *needles: bytes) -> bool:
    """Return whether a file, plain or `.zst`, has one of the needles.

    Searching is far cheaper than decoding.
    """
    if path.endswith(".zst"):
        return any(needle in line for line in unpacked_lines(path) if line for needle in needles)
    with open_regular(path) as file:
        tail, overlap = b"", max(map(len, needles))
        while block := file.read(1 << 17):
            if any(needle in block or needle in tail + block[:overlap] for needle in needles):
                return True
            tail = block[-overlap:]
    return False


def unpacked_lines(path: str) -> Iterator[bytes | None]:
    """The lines of a zstd file, as `split_lines` gives them."""
    import zstandard

    with open_regular(path) as packed:
        limit = min(UNPACKED_LIMIT, max(2 * LINE_LIMIT, PACKING_LIMIT * os.fstat(packed.fileno()).st_size))
        stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        try:
            for line in split_lines(BufferedReader(stream, 1 << 16)):
                if stream.tell() > limit:
                    raise BadFile(f"unpacks to over the limit of {limit // MIB} MiB")
                yield line
        except zstandard.ZstdError as error:
            raise BadFile(f"damaged zstd data: {error}") from error


def crc_between(file: BufferedReader, start: int, end: int, crc: int = 0) -> int:
    """Return the CRC of a stretch of a file, going on from the `crc` of what is before it."""
    file.seek(start)
    while start < end and (piece := file.read(min(MIB, end - start))):
        start, crc = start + len(piece), crc32(piece, crc)
    return crc


def checksum(file: BufferedReader, length: int) -> int:
    """A checksum of the first `length` bytes: all of a small file, evenly spread samples of a large."""
    crc = os.fstat(file.fileno()).st_ino & 0xFFFFFFFF
    step = max(SAMPLE, length // SAMPLES)
    for start in (*range(0, length, step), max(0, length - SAMPLE)):
        file.seek(start)
        crc = crc32(file.read(min(SAMPLE, length - start)), crc)
    return crc
