"""Reading the archive back, for `doctor` and `keep --verify`."""

import os
from collections.abc import Iterable
from typing import Any

from ccfind.archive import Archive, frames, manifest
from ccfind.model import Error
from ccfind.reading.files import BadFile, reason_for


def damage_in(archive: Archive, agent: str, folder: str) -> list[str]:
    """Return what is wrong with the copies in one folder. A damaged manifest raises BadFile."""
    kept = manifest.load_from(archive, agent, folder)
    return [reason for copy in kept.files if (reason := frames.damage(folder, copy))]


def unreadable_folders(archive: Archive, agents: Iterable[str]) -> list[str]:
    """Describe each folder that no command lists, since its manifest is damaged and no source replaced it."""
    found = []
    for agent in agents:
        for folder in archive.folders(agent):
            try:
                if ".damaged-" not in os.path.basename(folder):
                    manifest.load_from(archive, agent, folder)
            except (OSError, BadFile) as error:
                found.append(f"{folder}: {reason_for(error)}")
    return found


def read_back(archive: Archive, agents: Iterable[str]) -> dict[str, Any]:
    report: dict[str, Any] = {"path": archive.folder, "sessions": 0, "bytes": 0, "unpacked_bytes": 0}
    damaged = report["damaged"] = []
    try:
        archive.check_version()
        folders = [(agent, folder) for agent in agents for folder in archive.folders(agent)]
    except (Error, OSError) as error:
        return report | {
            "damaged": [{"agent": None, "id": None, "path": archive.folder, "reason": reason_for(error)}]
        }
    for agent, folder in folders:
        id = os.path.basename(folder).partition(".")[0]
        try:
            kept = manifest.load_from(archive, agent, folder)
            id = kept.id
            report["sessions"] += 1
            report["bytes"] += sum(copy.packed_size for copy in kept.files)
            report["unpacked_bytes"] += kept.size
            reasons = damage_in(archive, agent, folder)
        except (OSError, BadFile) as error:
            reasons = [reason_for(error)]
        damaged += [{"agent": agent, "id": id, "path": folder, "reason": reason} for reason in reasons]
    return report
