"""The library, opened in the test's own process."""

from contextlib import closing

from ccfind import settings
from ccfind.agents import TABLE
from ccfind.index.builder import build
from ccfind.index.ledger import Scope
from ccfind.index.library import Library
from ccfind.machine import Machine


def scope():
    return Scope(Machine.current(), settings.load(TABLE), settings.cache_folder(), settings.data_folder())


def open_library():
    return closing(Library(scope()))


def index_all():
    build(scope, lambda done, total: None)
