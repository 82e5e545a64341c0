"""Finishing the index: taking in the last words, and erasing what it should no longer hold."""

from collections.abc import Callable

from ccfind.index import folders
from ccfind.index.catalog import Catalog
from ccfind.index.setup import Scope
from ccfind.index.text_writer import TextWriter
from ccfind.index.word_writer import WordWriter


def clean_up(
    catalog: Catalog, progress: Callable[[int, int], object] = lambda *_: None, is_thorough: bool = True
) -> None:
    """Index the last words, and erase deleted text. The caller must hold the builder's lock.

    Unless `is_thorough`, replaced text is erased only when a session has been deleted too.
    """
    catalog.release()
    execute, writer = catalog.database.execute, TextWriter(catalog, Scope())
    (deleted,) = execute("SELECT deleted FROM state").fetchone()
    writer.remove(
        [text_id for (text_id,) in execute("SELECT text FROM texts EXCEPT SELECT text FROM sessions")]
    )
    (replaced,) = execute("SELECT replaced FROM state").fetchone()
    erases = bool(deleted or (replaced and is_thorough))
    WordWriter(catalog).update(progress, erases)
    if erases:
        execute("UPDATE state SET deleted = deleted - ?, replaced = replaced - ?", (deleted, replaced))
    if catalog.folder and catalog.is_in_place():  # any other words are those of a file that was deleted
        folders.remove_folders(folders.words_folders(catalog.folder) - {catalog.words_folder()})
        folders.discard_others(catalog.folder, even_in_use=erases)
    catalog.database.executescript("PRAGMA incremental_vacuum")
    # The log holds old pages until it is cut, which waits for readers: for long only if a session has gone.
    if not deleted:
        execute("PRAGMA busy_timeout = 2000")
    execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
