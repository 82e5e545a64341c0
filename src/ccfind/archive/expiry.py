"""Telling an agent's clean-up from a removal that the user meant."""

import os


def changed_before(expires_ms: int, path: str, store: str, existed_ms: float = 0) -> bool:
    """Tell whether the file was last changed, or deleted, before its agent could have deleted it.

    ccfind may notice a deletion weeks later, so it goes by the last change of the nearest folder that is
    left. If that was before the file last `existed_ms`, nothing was deleted there: the store is on a disk
    that is not mounted, or the archive comes from another machine.
    """
    while not os.path.lexists(path) and path.startswith(store) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    try:
        changed_ms = os.stat(path).st_ctime * 1000
    except OSError:  # the folder above the store is missing too, or a link leads nowhere
        return False
    return existed_ms <= changed_ms < expires_ms


def is_gone(path: str) -> bool:
    """Tell whether nothing is at the path. A file that only cannot be reached is not gone."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        pass
    return False
