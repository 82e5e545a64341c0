"""A kept session's files as its agent wrote them, with what no reader shows, such as rewound turns."""

from collections.abc import Iterator

from ccfind.archive import frames, manifest, unpacking
from ccfind.index import Index
from ccfind.model import Session
from ccfind.reading.files import BadFile


def unpacked(index: Index, session: Session) -> Iterator[str]:
    """Yield a private folder for each generation. A folder is removed when the next is asked for."""
    source = index.source(session)
    if source is None:
        return
    kept = manifest.load(source.path)
    for back in range(kept.depth + 1):
        with unpacking.scratch_in(source.extra.scratch) as scratch:
            for copy in kept.generation(back):
                try:
                    unpacking.write(scratch, copy.path, frames.unpacked(source.path, copy))
                except BadFile:  # what came before the damage is written, and the reader tells of the rest
                    continue
            yield scratch
