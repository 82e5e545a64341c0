"""The checkouts that sessions' folders are in, remembered for when a folder is gone."""

import json
import os
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ccfind.index import Index
from ccfind.model import Error
from ccfind.reading.checkouts import existing_top, remotes_of
from ccfind.system.moves import after_moves
from ccfind.system.private import replace_file

FILE = "checkouts.json"  # beside the index, so that it outlives a rebuild


class Checkout(NamedTuple):
    top: str
    remotes: list[str]


def current_checkouts(index: Index) -> dict[str, Checkout]:
    """Return the checkout of each session's folder, as it is or was last seen, and save any change."""
    path, moves = os.path.join(index.setup.cache_folder, FILE), index.setup.settings.moved
    remembered, remotes = _load(path), cache(remotes_of)
    checkouts = {}
    for folder in index.session_folders():
        if top := existing_top(after_moves(folder, moves)):
            checkouts[folder] = Checkout(top, remotes(top))
        elif folder in remembered:
            checkouts[folder] = remembered[folder]
    lasting = {folder: checkout for folder, checkout in checkouts.items() if checkout.remotes}
    if lasting != remembered:
        with suppress(OSError, Error):  # a cache that cannot be written only forgets sooner
            replace_file(path, json.dumps(lasting).encode())
    return checkouts


def _load(path: str) -> dict[str, Checkout]:
    try:
        with open(path, "rb") as file:
            saved = json.load(file)
        return {folder: Checkout(str(top), list(map(str, names))) for folder, (top, names) in saved.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
