"""Finding Aider's files, which lie in the projects and in no store."""

import os
from collections.abc import Iterable, Iterator

from ccfind.agents import AIDER_HISTORY
from ccfind.reading.files import digest
from ccfind.reading.scan import Source

AIDER = "aider"


def aider_histories(current: str, folders: Iterable[str]) -> list[str]:
    """Return the files in the current repository and in `folders`, at the cost of one stat for each."""
    candidates = {*_up_to_repository(current), *filter(os.path.isabs, folders)}
    return sorted(filter(os.path.isfile, (os.path.join(folder, AIDER_HISTORY) for folder in candidates)))


def with_distinct_ids(found: Iterable[Source], earlier: dict[str, Source]) -> list[Source]:
    """Add a suffix to the id of an Aider run that began in the same second as another."""
    stamps = {id: source.stamp for id, source in earlier.items()}
    return [
        source
        if stamps.setdefault(source.id, source.stamp) == source.stamp
        else source._replace(id=f"{source.id}-{digest(source.path)}")
        for source in found
    ]


def _up_to_repository(folder: str) -> Iterator[str]:
    """Yield the folder, and the top of its repository if it is in one."""
    yield folder
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return
        folder = os.path.dirname(folder)
    yield folder
