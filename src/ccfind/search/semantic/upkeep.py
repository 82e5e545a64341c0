"""Turning search by meaning on, and taking the one turn at embedding that there is."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

from ccfind.index import cache
from ccfind.index.builder import Progress
from ccfind.index.ledger import Scope
from ccfind.index.library import Library
from ccfind.model import Error
from ccfind.search.semantic import backlog, require_extra, store


def turn_on(scope: Scope, announce: Callable[[str], object], anew: bool) -> None:
    require_extra()
    from ccfind.search.semantic.model import Model, download

    if not scope.settings.model:
        download(announce)
    Model(scope.settings.model).load()
    cache.private_file(scope.folder, cache.LOCK)  # the folder above must be private too
    cache.private_file(scope.vectors_folder, store.FILE)
    if anew:
        cache.discard(scope.vectors_folder, store.FILE)


def embed(current_scope: Callable[[], Scope], progress: Progress, is_background: bool) -> None:
    """The lock is not the word index's: a first embedding is long, and must not hold that up."""
    while True:
        with cache.builder_lock(current_scope().vectors_folder, wait=False) as has_lock:
            if has_lock:
                return _embed(current_scope, progress, threads=1 if is_background else 0)
        if is_background:
            return None
        _follow(current_scope(), progress)
        time.sleep(0.5)


def _embed(current_scope: Callable[[], Scope], progress: Progress, threads: int) -> None:
    try:
        require_extra()
        from ccfind.search.semantic.embedding import Embedder

        Embedder(current_scope, progress, threads).run()
    except Error as trouble:
        scope = current_scope()
        with suppress(Error), store.opened(scope) as database:
            setting = scope.settings.model or ""
            store.set_state(database, setting=setting, fault=str(trouble), failed=str(time.time()))
        raise


def _follow(scope: Scope, progress: Progress) -> None:
    """Show how far another process has got."""
    with closing(Library(scope)) as library, suppress(Error):
        sessions = library.sessions(provisional=True)
        with store.opened(scope) as database:
            waiting = backlog.waiting(library, database)
        done = sum(s.message_count for s in sessions if (s.agent, s.id) not in waiting)
        progress(done, sum(session.message_count for session in sessions))
