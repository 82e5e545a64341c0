"""The files of the word index: a Tantivy index for each shard, so each part has statistics of its own."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import tantivy

from ccfind.index.blocks import Damaged
from ccfind.index.schema import Part, Shard
from ccfind.index.terms import stemmer

Engines = dict[Shard, tantivy.Index]
FileStamps = dict[str, list[int]]  # by name, the size and mtime of each file that never changes


@cache
def schema_of(part: Part) -> tantivy.Schema:
    """Return a part's Tantivy schema. All parts have the same fields in order, so one query serves any."""
    builder = tantivy.SchemaBuilder()
    # grep needs words as they are written, so only what a session was about is stemmed here.
    tokenizer = "stems" if part == Part.ABOUT else "whitespace"
    # Positions in tool text would be a third of the whole cache.
    detail = "freq" if part in (Part.TOOLS, Part.ABOUT) else "position"
    builder.add_text_field("words", tokenizer_name=tokenizer, index_option=detail)
    # The letters beyond ASCII, by which the vocabulary is listed, and a mark that every document has.
    builder.add_text_field("letters", tokenizer_name="whitespace", index_option="basic")
    builder.add_unsigned_field("text", indexed=True, fast=True)
    builder.add_unsigned_field("item", indexed=True, fast=True)  # a passage's block; else the text again
    builder.add_unsigned_field("start", fast=True)
    builder.add_unsigned_field("length", fast=True)
    return builder.build()


def open_engine(folder: str | None, shard: Shard, stamps: FileStamps | None) -> tantivy.Index:
    """Open a shard's Tantivy index, in memory if there is no folder. With no stamps, create it if need be."""
    path = folder and os.path.join(folder, shard.name)
    with translating(Damaged):
        if path and stamps is not None:
            _check_stamps(path, stamps)
            engine = tantivy.Index.open(path)
        else:
            for private in (folder, path) if folder and path else ():
                os.makedirs(private, 0o700, exist_ok=True)
            engine = tantivy.Index(schema_of(shard.part), path)
        engine.register_tokenizer("stems", stemmer())
        engine.config_reader("manual")
    return engine


def file_stamps(folder: str, shard: Shard) -> FileStamps:
    """Return the size and mtime of each file of a shard's committed segments.

    Other files are left out, since a merge may be writing or deleting them at this moment.

    Also makes the files private: Tantivy leaves that to the umask.
    """
    stamps = {}
    committed = tuple(segment["segment_id"].replace("-", "") for segment in segments_of(folder, shard))
    for entry in os.scandir(os.path.join(folder, shard.name)):
        with suppress(FileNotFoundError):
            if (status := entry.stat()).st_mode & 0o077:
                os.chmod(entry.path, 0o600)
            if entry.name.startswith(committed):
                stamps[entry.name] = [status.st_size, status.st_mtime_ns]
    return stamps


def segments_of(folder: str, shard: Shard) -> list[dict[str, Any]]:
    import json

    try:
        with open(os.path.join(folder, shard.name, "meta.json"), "rb") as file, translating(Damaged):
            return list(json.load(file)["segments"])
    except FileNotFoundError as error:
        raise Damaged(f"{shard.name} is missing") from error


def _check_stamps(folder: str, stamps: FileStamps) -> None:
    """Raise Damaged if a file was overwritten. Tantivy does not check, and would give wrong answers."""
    for name, stamp in stamps.items():
        try:
            status = os.stat(os.path.join(folder, name))
        except FileNotFoundError:
            continue  # merged into another since; if it is still needed, opening says so
        if stamp != [status.st_size, status.st_mtime_ns]:
            raise Damaged(f"{name} was changed")


@contextmanager
def translating(otherwise: type[Exception]) -> Iterator[None]:
    """Turn Tantivy's ValueError into the OSError that caused it, or else into `otherwise`."""
    try:
        yield
    except ValueError as error:
        code = re.search(r"(?:os error|code:) (\d+)", str(error))
        if code and (number := int(code[1])) != errno.ENOENT:
            raise OSError(number, os.strerror(number)) from error
        raise otherwise(str(error)) from error
