"""Which files a real call opens. Permissions cannot show that, because root may open anything."""

import os
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from running import ccfind

EVENTS = ("open", "sqlite3.connect", "os.scandir", "os.listdir")
HOOK = f"""
import os, sys

log = os.open(os.path.join(os.path.dirname(__file__), "log"), os.O_WRONLY | os.O_APPEND)

def note(event, arguments):
    if event in {EVENTS}:
        if isinstance(arguments[0], (str, bytes, os.PathLike)):
            os.write(log, os.fsencode(arguments[0]) + b"\\0")

sys.addaudithook(note)
"""
_listeners = []


class Opened(set):
    """The files opened and the folders listed. A module that is imported is opened too."""

    def within(self, folder):
        return {path for path in self if path.is_relative_to(folder)}


def audited(*arguments, **options):
    """As `ccfind`, along with what the call and its workers opened."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "sitecustomize.py").write_text(HOOK)
        (log := Path(folder, "log")).touch()
        done = ccfind(*arguments, PYTHONPATH=folder, **options)
        names = os.fsdecode(log.read_bytes()).split("\0")[:-1]
    assert names, "the hook was not installed"
    return done, Opened(map(_path, names))


@contextmanager
def opened_by():
    """What this process opens meanwhile."""
    _listen()
    _listeners.append(opened := Opened())
    try:
        yield opened
    finally:
        _listeners.pop()


@cache
def _listen():
    def note(event, arguments):
        if _listeners and event in EVENTS and isinstance(arguments[0], str | bytes | os.PathLike):
            _listeners[-1].add(_path(os.fsdecode(arguments[0])))

    sys.addaudithook(note)  # a hook cannot be removed


def _path(name):
    return Path(os.path.normpath(unquote(urlsplit(name).path) if name.startswith("file:") else name))


def cache_bytes():
    """All that the index's files hold. Titles and first prompts are among it uncompressed."""
    return b"".join(path.read_bytes() for path in Path.home().glob(".cache/ccfind/**/*") if path.is_file())
