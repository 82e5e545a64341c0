"""Mistral Vibe: a document per session in 1.x, a folder with a log in 2.x, snapshots and a journal in 3.x."""

import os
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.agents.vibe import logs
from ccfind.agents.vibe.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile, read_text
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import obj

UNIFIED = "unified"


class Vibe(Agent):
    tools = TOOLS
    yolo_flags = ("--agent", "auto-approve")  # the one spelling that 2.x and 3.x share
    profile = ("VIBE_HOME", ".vibe")

    def sources(self, scan: Scan) -> Iterator[Source]:
        for folder in _log_folders(scan):
            yield from logs.sources(scan, folder)
            store = folder if os.path.basename(folder) == UNIFIED else os.path.join(folder, UNIFIED)
            if os.path.isdir(store):
                from ccfind.agents.vibe import unified

                yield from unified.sources(scan, store)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.vibe import unified

        read = unified.read if source.rank == unified.GENERATION or source.orphan else logs.read
        return read(source, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["vibe", "--resume", source.id]

    def holdings(self, source: Source) -> Holdings:
        from ccfind.agents.vibe import unified

        folder = os.path.dirname(source.path)
        if source.rank != unified.GENERATION:
            return Holdings([source.path if source.rank == logs.DOCUMENT else folder])
        family = [folder, *(os.path.join(os.path.dirname(folder), id) for id in source.extra)]
        return Holdings(family, passing=[os.path.join(member, "generations") for member in family])

    def stores(self, scan: Scan) -> list[str]:
        return [scan.root, *_log_folders(scan)[1:]]

    def environment(self, root: str) -> dict[str, str]:
        home = root
        for name in (UNIFIED, "session", "logs"):
            home = home.removesuffix(os.sep + name)
        # A bare `save_dir` is no home: only config.toml can point Vibe at it.
        is_home = any(os.path.exists(os.path.join(home, name)) for name in ("logs", "config.toml"))
        return super().environment(home) if is_home else {}


def _log_folders(scan: Scan) -> list[str]:
    """The folders of sessions. The default one keeps its own when `save_dir` sends new ones elsewhere."""
    below = (os.path.join(scan.root, "logs", "session"), os.path.join(scan.root, "session"))
    usual = next(filter(os.path.isdir, below), scan.root)
    moved = scan.moved_to("config.toml", _save_dir)
    return [usual, moved] if moved and os.path.realpath(moved) != os.path.realpath(usual) else [usual]


def _save_dir(config: str) -> object:
    import tomllib

    try:
        return obj(tomllib.loads(read_text(config)), "session_logging").get("save_dir")
    except (tomllib.TOMLDecodeError, RecursionError):
        raise BadFile("not valid TOML") from None


AGENT = Vibe()
