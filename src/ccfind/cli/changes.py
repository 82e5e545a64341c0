"""Waiting for the stores to change."""

import os
import select
import time
from collections.abc import Iterator
from contextlib import suppress

from ccfind.cli.app import App
from ccfind.index.library import Library
from ccfind.model import is_within

TICK_MS = 200
# For what sends no event: a store that does not exist yet, or a network disk.
LOOK_ANYWAY_SECONDS = 3


def libraries(app: App) -> Iterator[Library]:
    """The library now, and again after each change, until nobody reads the output."""
    yield app.library
    while True:
        watched, due = _watched(app.library), 0.0  # due at once, for what came before the watch began
        _rest(app)
        for has_events in _ticks(watched):
            if _reader_has_left(app):
                return
            if not has_events and time.monotonic() < due:
                continue
            if _has_changed(app.library):
                yield app.reopen()
                app.index_in_background()
            _rest(app)
            due = time.monotonic() + LOOK_ANYWAY_SECONDS
            if _watched(app.library) != watched:
                break


def _ticks(paths: list[str]) -> Iterator[bool]:
    """Several times a second, whether there were events. The watch is in place by the first."""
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


def _rest(app: App) -> None:
    app.out.flush()
    app.library.release()


def _reader_has_left(app: App) -> bool:
    """So that `watch | head -1` need not wait for a second row."""
    with suppress(OSError, AttributeError):  # Windows has no poll
        poll = select.poll()
        poll.register(app.out, select.POLLERR | select.POLLHUP)
        return any(event & (select.POLLERR | select.POLLHUP) for _, event in poll.poll(0))
    return False


def _has_changed(library: Library) -> bool:
    return bool(library.failures) or not library.is_current()


def _watched(library: Library) -> list[str]:
    roots = [store.root for store in library.ledger.stores]
    folders = {
        os.path.dirname(s.path) for own in library.ledger.survey.sources.values() for s in own.values()
    }
    return [
        path
        for path in (*roots, *sorted(f for f in folders if not is_within(f, roots)))
        if os.path.exists(path)
    ]
