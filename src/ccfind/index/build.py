"""Bringing the whole index up to date, in the foreground or the background."""

import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial

from ccfind.index import folders, schema
from ccfind.index.blocks import Damaged
from ccfind.index.catalog import AGENT, ROOT, Catalog
from ccfind.index.cleaning import clean_up
from ccfind.index.extract import unpack_cursor
from ccfind.index.setup import Setup
from ccfind.index.sync import Sync
from ccfind.index.word_writer import WordWriter
from ccfind.model import Error, Identity, Progress, is_within

WAIT_SECONDS = 60
FIRST_WORDS_SECONDS = 0.5  # after so long, what has been stored is made searchable


def build(current_setup: Callable[[], Setup], progress: Progress, reads: bool, is_thorough: bool) -> None:
    """Bring the whole index up to date. The caller must hold the builder's lock.

    `current_setup` is called often, so that new settings apply at once.
    """
    for is_last_try in (False, True):
        try:
            tried: set[Identity] = set()
            while _store_some(current_setup, progress, tried, reads):
                pass
            if reads and _reset_rewritten(current_setup()):
                _store_some(current_setup, progress, set(), reads)
            with closing(Catalog.writable(current_setup().index_folder, WAIT_SECONDS)) as catalog:
                clean_up(catalog, partial(progress, "Indexing words"), is_thorough)
            return
        except (Damaged, sqlite3.Error, OSError) as error:
            folder = current_setup().index_folder
            if is_last_try or not schema.is_damage(error):
                raise Error(f"cannot write the index in {folder}: {error}") from error
            folders.discard(folder)


def forget_stores(setup: Setup, stores: Collection[tuple[str, str]]) -> None:
    """Forget what was read from these stores, each an agent and a root, even if another has the same ids."""
    try:
        with closing(Catalog.writable(setup.index_folder, WAIT_SECONDS)) as catalog, catalog.transaction():
            rows = [
                row
                for row in catalog.rows().values()
                if any(row[AGENT] == agent and is_within(row[ROOT], [root]) for agent, root in stores)
            ]
            catalog.forget(rows)
            catalog.database.executemany("DELETE FROM memos WHERE agent = ? AND root = ?", stores)
    except (sqlite3.Error, OSError) as error:
        if not schema.is_damage(error):
            raise Error(f"cannot write the index in {setup.index_folder}: {error}") from error
        folders.discard(setup.index_folder)


def _reset_rewritten(setup: Setup) -> bool:
    """Compare every byte of the files that were only sampled. Return whether any must be read again."""
    has_changed = False
    with closing(Catalog.writable(setup.index_folder, WAIT_SECONDS)) as catalog:
        execute = catalog.database.execute
        sampled = execute("SELECT text, version, cursor FROM texts WHERE sampled").fetchall()
        for text_id, version, cursor in sampled:
            is_intact = cursor is not None and unpack_cursor(cursor)[1].is_intact()
            with catalog.transaction():
                if is_intact:
                    execute("UPDATE texts SET sampled = 0 WHERE text = ? AND version = ?", (text_id, version))
                else:
                    query = "UPDATE texts SET cursor = NULL, version = version + 1 WHERE text = ?"
                    execute(query, (text_id,))
                    execute("UPDATE sessions SET stamp = '' WHERE text = ?", (text_id,))
                    has_changed = True
    return has_changed


def _store_some(
    current_setup: Callable[[], Setup], progress: Progress, tried: set[Identity], reads: bool
) -> bool:
    """Store the sessions that are behind, and return whether there may be more to do.

    No session is tried twice, or a live one would keep the builder going for ever.
    """
    setup = current_setup()
    with closing(Catalog.writable(setup.index_folder, WAIT_SECONDS)) as catalog:
        listing = setup.list_stores(catalog.recall, catalog.folders())
        sync = Sync(setup, catalog, listing, lambda: None)
        if not (reads and (todo := sync.behind.keys() - tried)):
            return False
        began = time.monotonic()
        words_due = FIRST_WORDS_SECONDS
        for done, total in sync.store_all(todo, WAIT_SECONDS):
            progress("Indexing", done, total)
            if done < total and time.monotonic() - began > words_due:
                WordWriter(catalog).update_conversation()
                words_due = 2 * (time.monotonic() - began)  # each commit has a cost, so they are few
            if current_setup().settings != setup.settings:
                return True
        tried.update(todo)
    return True
