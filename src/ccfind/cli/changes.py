"""Waiting for the stores to change."""

import os
from collections.abc import Iterator

from ccfind.cli.app import App
from ccfind.index.library import Library
from ccfind.model import is_within

SETTLE_MS = 200
# For what sends no event: a store that does not exist yet, or a network disk.
LOOK_ANYWAY_MS = 5000


def libraries(app: App) -> Iterator[Library]:
    """The library now, and again after each change. Never ends."""
    import watchfiles

    yield app.library
    is_polling = False
    while True:
        watched = _watched(app.library)
        events = watchfiles.watch(
            *watched or [app.library.scope.folder],
            watch_filter=None,
            debounce=SETTLE_MS,
            rust_timeout=LOOK_ANYWAY_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
            force_polling=is_polling or None,
        )
        try:
            # The watch starts only when it is first asked, so look once for what came before that.
            yield from _if_changed(app)
            for _ in events:
                yield from _if_changed(app)
                if _watched(app.library) != watched:
                    break
        except OSError as error:
            if isinstance(error, BrokenPipeError) or is_polling:
                raise
            is_polling = not isinstance(error, FileNotFoundError)  # out of inotify watches


def _if_changed(app: App) -> Iterator[Library]:
    if not app.library.is_current():
        yield app.reopen()
        app.index_in_background()
    app.out.flush()
    app.library.release()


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
