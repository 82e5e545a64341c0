"""Erasing sessions from the archive: also those that are not listed, being damaged or of a disabled agent."""

import os
from collections import defaultdict
from contextlib import suppress
from urllib.parse import unquote

from ccfind.agents import TABLE
from ccfind.archive import Archive, manifest
from ccfind.archive.unpacking import clear_scratch
from ccfind.model import Identity
from ccfind.system.private import flush_folder


class Inventory:
    def __init__(self, archive: Archive) -> None:
        archive.check_version()
        self.archive = archive
        self.folders: dict[Identity, list[str]] = defaultdict(list)
        self.manifests: dict[Identity, manifest.Manifest] = {}
        for agent in TABLE:
            whole = dict(manifest.all_of(archive, agent))
            self.manifests |= {(agent, kept.id): kept for kept in whole.values()}
            for folder in archive.folders(agent):
                name = os.path.basename(folder).partition(".")[0]
                kept = whole.get(os.path.join(os.path.dirname(folder), name))
                self.folders[agent, kept.id if kept else unquote(name)].append(folder)

    def erase(self, who: Identity) -> None:
        for folder in self.folders[who]:
            with self.archive.writing(), suppress(FileNotFoundError):
                os.rename(folder, self.archive.draft)
                flush_folder(os.path.dirname(folder))
        clear_scratch(self.archive.scratch)

    def builders_on(self, who: Identity) -> list[Identity]:
        """The sessions that continue this one, and so hold its transcript."""
        transcript = own.transcript if (own := self.manifests.get(who)) else None
        kin = ((other, kept) for other, kept in self.manifests.items() if other[0] == who[0])
        return [other for other, kept in kin if any(c.shared and c.path == transcript for c in kept.files)]
