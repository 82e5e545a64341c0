"""Codex CLI: rollout files in date folders. One session can span several, and each subagent has its own."""

import os
import re
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings, Lookup, Running
from ccfind.agents.codex import store
from ccfind.agents.codex.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import merged
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.scan import Scan, Source

BELOW_HOME = r"[/\\](archived_sessions|sessions([/\\]\d+){0,3})[/\\]?$"


class Codex(Agent):
    tools = TOOLS
    yolo_flags = ("--dangerously-bypass-approvals-and-sandbox",)
    resumes_anywhere = True
    folder_flag = "-C"
    appends = True
    profile = ("CODEX_HOME", ".codex")

    def sources(self, scan: Scan) -> Iterator[Source]:
        return store.sources(scan)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.codex.rollout import Rollout

        name, parts, children, has_original = source.extra
        if has_original:
            reading.ends_only = False  # a turn of its own may lie anywhere
        parts, state = parts or [store.RolloutPart(source.path)], reading.state
        settled = [[part.path, part.end, part.settled] for part in (*parts, *children) if part.settled]
        # During a review, the parent has yet to repeat what the reviewer said.
        if reading.continued and (state.get("files") != [source.path, settled] or state.get("reviewing")):
            raise StartOver
        state["files"] = [source.path, settled]
        own = (timed for part in parts for timed in Rollout(part, reading, source).events())
        others = [Rollout(part, reading, source, subagent=True).events() for part in children]
        yield from filter(None, merged([own] if reading.ends_only else [own, *others]))
        is_copy = has_original and not state.get("has own turn")
        yield Facts(
            title=name or state.get("name", ""),
            opening=state.get("opening"),
            hidden=is_copy,
            model=state.get("model"),
            automated=state.get("automated"),
        )

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["codex", "resume", *(facts.target or [source.id])]

    def holdings(self, source: Source) -> Holdings:
        from ccfind.agents.codex.plans import plan_files

        _, parts, children, _ = source.extra
        bases = {part.path: store.id_of(part.path) != store.id_of(source.path) for part in parts}
        own = [path for path, is_anothers in bases.items() if not is_anothers]
        plans = {plan for path in {source.path, *bases} for plan in plan_files(source.root, path)}
        return Holdings([source.path, *own, *(part.path for part in children)], (bases.keys() - own) | plans)

    def fork(self, resume: list[str], root: str | None) -> list[str]:
        return [resume[0], "fork", *resume[2:]]

    def environment(self, root: str) -> dict[str, str]:
        return super().environment(re.sub(BELOW_HOME, "", root))

    def running(self, root: str) -> Lookup:
        from ccfind.reading.processes import is_locked

        # Codex refuses a session whose lock is taken, but it waits for the coordination lock first.
        folder = os.path.join(root, "thread-writer-locks")
        guard = os.path.join(folder, ".coordination.lock")
        locks = set(Scan(root).files(folder, ".lock"))

        def lookup(id: str) -> Running | None:
            path = os.path.join(folder, f"{id}.lock")
            return Running() if path in locks and is_locked(path, guard) else None

        return lookup


AGENT = Codex()
