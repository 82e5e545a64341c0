"""Saying why something is not there."""

import os
from collections.abc import Iterator, Sequence

from ccfind import agents
from ccfind.index import Index
from ccfind.model import Session
from ccfind.search.filters import Filters

MOST_SHOWN = 5
MOST_FAILURES = 3


def no_store(index: Index) -> str | None:
    """None if there is one."""
    stores = index.stores
    if any(stores.sources.values()) or any(agents.load(s.agent).is_store(s.root) for s in stores.scans):
        return None
    looked = "".join(f"\n  {place.root}" for place in stores.places if place.access == "allowed")
    closed = [place for place in stores.places if place.access != "allowed" and place.exists()]
    if disabled := [place.agent for place in closed if place.access == "disabled"]:
        return _how_to_enable(disabled[0])
    waiting = ", ".join(sorted({place.agent for place in closed}))
    consent = f"Run `ccfind config` to let it read the chats of: {waiting}.\n" if waiting else ""
    return (
        f"No Claude projects directory found, and no other agent's store. It looked in:{looked}\n{consent}"
        "Name a folder with `ccfind config --path DIR`, or try `ccfind --demo`."
    )


def unread_agents(index: Index, filters: Filters, found_any: bool, is_demo: bool) -> str:
    closed = dict.fromkeys(
        place.agent
        for place in index.stores.places
        if place.agent in (filters.agents or ()) and place.access != "allowed" and not is_demo
        if place.exists() or not found_any
    )
    return "; ".join(
        f"{agents.TABLE[agent].label} is not enabled: run `ccfind config` to let ccfind read its own folder"
        if index.setup.settings.of(agent).enabled
        else _how_to_enable(agent)
        for agent in closed
    )


def why_nothing(index: Index, filters: Filters) -> str:
    sessions = [s for s in index.sessions() if filters.lost in (None, s.lost)]
    confined = _confinement(index)
    if not confined and not any(filters.agents is None or s.agent in filters.agents for s in sessions):
        is_unexpected = filters.agents or any(index.stores.sources.values())
        return "; `ccfind doctor` tells where it looked and what was skipped" if is_unexpected else ""
    if sessions and not any(map(filters.accepts, sessions)):
        return f": the filters leave none of {len(sessions)}{confined}"
    return confined


def why_not_one(index: Index, name: str, found: Sequence[Session]) -> str:
    if not found:
        return f"no session has the key or id {name[:80]!r}{_confinement(index)}"
    choices = "".join(f"\n  {s.key}  {s.agent}  {' '.join(s.title.split())[:60]}" for s in found[:MOST_SHOWN])
    return f"{name!r} is ambiguous: {len(found)} sessions start so, such as{choices}"


def troubles(index: Index) -> Iterator[str]:
    """What could not be read or saved this time."""
    for problem in list(index.failures.values())[:MOST_FAILURES]:
        yield f"cannot read {problem.path} just now: {problem.reason}"
    for agent, own in index.setup.settings.agents.items():
        if own.enabled and own.path and not os.path.exists(own.path):
            yield f"{own.path}, which the settings name for {agent}, is not there"
    if fault := index.fault:
        yield f"cannot write the index in {index.setup.cache_folder} ({fault}); reading the stores instead"


def _confinement(index: Index) -> str:
    return " in this workspace (--all looks everywhere)" if index.setup.workspace else ""


def _how_to_enable(agent: str) -> str:
    return f"{agent} is disabled: run `ccfind config --enable {agent}`"
