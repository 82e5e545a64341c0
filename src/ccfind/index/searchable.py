"""Bringing the word index up to date for a search, which cannot read the stores instead."""

import time
from contextlib import nullcontext

from ccfind.index.schema import Part
from ccfind.index.sync import FEW_BLOCKS, Sync
from ccfind.model import Progress
from ccfind.system.private import folder_lock

MOST_TURNS = 3  # other commands may store more meanwhile, and a live session may never be caught up with
PATIENCE_SECONDS = 5  # how long to wait for another process that is writing


def _is_whole(sync: Sync) -> bool:
    return not (
        sync.unread or sync.catalog.has("state WHERE NOT is_listed OR EXISTS (SELECT 1 FROM unindexed)")
    )


def has_backlog(sync: Sync) -> bool:
    """Return whether the index lacks more than a search can add without a noticeable delay."""
    catalog = sync.catalog
    return (
        bool(sync.unread)
        or catalog.count("unindexed") > FEW_BLOCKS
        or catalog.has("state WHERE NOT is_listed")
    )


def unsearchable(sync: Sync) -> str:
    """Name what the word index lacks, in the order in which a builder takes it."""
    if sync.unread or sync.catalog.has("unindexed WHERE part != ?", Part.TOOLS):
        return "some conversations, and tool text"
    return "tool text" if sync.catalog.has("unindexed") else "fragments of words"


def make_searchable(sync: Sync, progress: Progress, wait: bool) -> None:
    """Index the words of every session. Without `wait`, do so only if little is missing.

    Raises the cache's error if it cannot be written.
    """
    catalog = sync.catalog
    if wait:
        catalog.wait_for_others(PATIENCE_SECONDS)
    sync.open_words()
    sync.store_small_changes(sync.behind)
    turns = MOST_TURNS
    while turns and not (_is_whole(sync) and (catalog.words or not catalog.has("blocks"))):
        if catalog.folder and catalog.refusal:
            raise catalog.refusal
        if catalog.folder and not wait and has_backlog(sync):
            return
        with folder_lock(catalog.folder, wait=False) if catalog.folder else nullcontext(True) as has_lock:
            if has_lock:
                _index_all(sync, progress)
                turns -= 1
        if not has_lock:
            if not wait:
                return
            _follow_builder(sync, progress)


def _index_all(sync: Sync, progress: Progress) -> None:
    from ccfind.index.word_writer import WordWriter

    def advance(task: str, done: int, total: int) -> None:
        sync.checkpoint()
        if total > FEW_BLOCKS:
            progress(task, done, total)

    for done, total in sync.store_all(sync.unread, PATIENCE_SECONDS) if sync.unread else ():
        advance("Indexing", done, total)
    try:
        WordWriter(sync.catalog).update(lambda done, total: advance("Indexing words", done, total))
    finally:
        sync.compare()


def _follow_builder(sync: Sync, progress: Progress) -> None:
    """Wait a moment for the builder in another process, and show its progress."""
    catalog = sync.catalog
    catalog.release()
    time.sleep(0.1)
    sync.checkpoint()
    if catalog.has_changed():
        sync.compare()
    if sync.unread:
        sessions = sum(map(len, sync.listing.sources.values()))
        progress("Indexing", sessions - len(sync.unread), sessions)
    elif (blocks := catalog.count("blocks")) > FEW_BLOCKS:
        progress("Indexing words", max(0, blocks - catalog.count("unindexed")), blocks)
