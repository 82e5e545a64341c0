"""Telling an agent's clean-up from a removal that the user meant."""

import os
import time


def changed_before(expires_ms: int, path: str, store: str) -> bool:
    """Tell whether the file was last changed, or deleted, before its agent could have deleted it.

    ccfind may notice a deletion weeks later. The folder that held the file has not changed since, or later.
    """
    changed_ms = time.time() * 1000
    while path.startswith(store) and path != os.path.dirname(path):
        try:
            changed_ms = min(changed_ms, os.stat(path).st_ctime * 1000)
            break
        except OSError:
            path = os.path.dirname(path)
    return changed_ms < expires_ms


def is_gone(path: str) -> bool:
    """Tell whether nothing is at the path. A file that only cannot be reached is not gone."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        pass
    return False
