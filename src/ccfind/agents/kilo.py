"""Kilo CLI: OpenCode's database under another name. Its tables of tokens are never touched."""

import os
from collections.abc import Iterator

from ccfind.agents.base import Agent
from ccfind.agents.opencode import sqlite
from ccfind.agents.opencode.tools import TOOLS
from ccfind.model import Message
from ccfind.reading.database import read_only
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.rows import select
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import embedded, obj, objects, text
from ccfind.system.machine import Machine


class Kilo(Agent):
    tools = TOOLS
    fork_flags = ("--fork",)
    yolo_flags = ("--auto",)

    def sources(self, scan: Scan) -> Iterator[Source]:
        if os.path.isdir(scan.root):
            found = scan.files(scan.root, ".db")
            paths = [path for path in found if os.path.basename(path).startswith(("kilo", "opencode-"))]
        else:
            paths = [scan.root]
        for path in paths:
            yield from sqlite.sources(scan, path)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        prompts = 0
        for event in sqlite.read(source, reading):
            if isinstance(event, Message) and event.kind == "prompt" and event.text:
                prompts += 1
            yield event
        generation, id, _ = source.extra
        with read_only(source.path) as database:
            rows = list(select(database, sqlite.SESSIONS[generation], "model permission", "WHERE id = ?", id))
        for row in rows:
            # A headless run may not ask questions. That survives a resume, which shows as a further prompt.
            rules = objects(embedded(row["permission"]))
            is_headless = any(
                rule.get("permission") == "question" and rule.get("action") == "deny" for rule in rules
            )
            model = text(obj(embedded(row["model"])).get("id"))
            yield Facts(model=model or None, automated=is_headless and prompts < 2)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["kilo", "--session", source.id]

    def environment(self, root: str) -> dict[str, str]:
        if os.path.realpath(root) == os.path.realpath(Machine.current().xdg_data("kilo")):
            return {}
        path = os.path.join(root, "kilo.db") if os.path.isdir(root) else root
        return {"KILO_DB": path} if os.path.isfile(path) else {}


AGENT = Kilo()
