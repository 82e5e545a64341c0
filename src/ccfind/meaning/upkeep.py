"""Turning search by meaning on, and taking the one turn at embedding that there is."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

from ccfind.index import Index, Setup
from ccfind.meaning import backlog, require_packages, store
from ccfind.model import Error, Progress
from ccfind.system import private


def turn_on(setup: Setup, announce: Callable[[str], object], anew: bool) -> None:
    require_packages()
    from ccfind.meaning.model import Model, download

    if not setup.settings.model:
        download(announce)
    Model(setup.settings.model).load()
    private.private_file(setup.cache_folder, private.LOCK)  # the folder above must be private too
    private.private_file(setup.vectors_folder, store.FILE)
    if anew:
        private.remove_database(setup.vectors_folder, store.FILE)


def embed(current_setup: Callable[[], Setup], progress: Progress, is_background: bool) -> None:
    """Embed what is new, under a lock of its own, so that a long run does not hold up the word index."""
    while True:
        with private.folder_lock(current_setup().vectors_folder, wait=False) as has_lock:
            if has_lock:
                return _embed(current_setup, progress, threads=1 if is_background else 0)
        if is_background:
            return None
        _follow(current_setup(), progress)
        time.sleep(0.5)


def _embed(current_setup: Callable[[], Setup], progress: Progress, threads: int) -> None:
    try:
        require_packages()
        from ccfind.meaning.embedding import Embedder

        Embedder(current_setup, progress, threads).run()
    except Error as trouble:
        setup = current_setup()
        with suppress(Error), store.opened(setup) as database:
            setting = setup.settings.model or ""
            store.set_state(database, setting=setting, fault=str(trouble), failed=str(time.time()))
        raise


def _follow(setup: Setup, progress: Progress) -> None:
    """Show how far another process has got."""
    with closing(Index(setup)) as index, suppress(Error):
        sessions, stamps = index.with_repair(index.sessions), backlog.stamps_of(index)
        with store.opened(setup) as database:
            waiting = backlog.waiting(stamps, database)
        done = sum(s.message_count for s in sessions if (s.agent, s.id) not in waiting)
        progress("Embedding", done, sum(session.message_count for session in sessions))
