"""Saying once that sessions are kept by default."""

import os
from contextlib import suppress

from ccfind.archive import Archive, make_folders
from ccfind.system.private import private_file


def is_due(archive: Archive) -> bool:
    """Tell whether the notice is yet to be given here. A script's stderr may never reach a person."""
    return not any(os.path.exists(os.path.join(archive.folder, name)) for name in _marks())


def give(archive: Archive, label: str) -> list[str]:
    """Return the notice, unless it cannot be recorded as given. `label` names the agent."""
    with suppress(OSError):
        make_folders(archive.folder)
        private_file(archive.folder, _marks()[-1])
        return [
            f"{label} deletes old sessions by default, so ccfind keeps copies in {archive.folder}. "
            "What you delete yourself is erased there too. `ccfind config --no-keep` turns this off"
        ]
    return []


def _marks() -> list[str]:
    return [".told-on-terminal"] if os.isatty(2) else [".told-on-terminal", ".told"]
