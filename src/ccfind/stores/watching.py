"""Waiting for the stores to change."""

import os
import time
from collections.abc import Iterator

from ccfind.model import is_within
from ccfind.stores.local import StoreListing
from ccfind.stores.projects import AIDER

TICK_MS = 200


def paths_of(listing: StoreListing) -> list[str]:
    """Return the stores, and the folders of any sessions that lie outside them."""
    # Aider's files lie in projects, which are too large and too busy to watch.
    roots = [store.root for store in listing.scans if store.agent != AIDER]
    folders = {
        source.path if agent == AIDER else os.path.dirname(source.path)
        for agent, own in listing.sources.items()
        for source in own.values()
    }
    outside = sorted(folder for folder in folders if not is_within(folder, roots))
    return list(filter(os.path.exists, [*roots, *outside]))


def ticks(paths: list[str]) -> Iterator[bool]:
    """Yield several times a second whether there were events. The watch is in place by the first yield."""
    import watchfiles

    while paths:
        try:
            for events in watchfiles.watch(
                *paths,
                watch_filter=None,
                debounce=TICK_MS,
                rust_timeout=TICK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
                force_polling=False,  # its polling walks every folder of a store; ours, only the sessions
            ):
                yield bool(events)
        except RuntimeError:  # an event that it cannot report, such as a name that is not UTF-8
            time.sleep(TICK_MS / 1000)
            yield True
        except (OSError, UnicodeError):  # out of inotify watches, or a folder has just gone
            break
    while True:
        time.sleep(TICK_MS / 1000)
        yield False
