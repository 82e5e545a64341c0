"""Saying why something is not there."""

import os
from collections.abc import Iterator, Sequence

from ccfind import agents
from ccfind.index import Index
from ccfind.model import Session
from ccfind.search.filters import Filters, Selection

MOST_SHOWN = 5
MOST_FAILURES = 3
# For each field of Filters, how a user sets it: by an option, or within a search.
SPELLINGS = {
    "since": "--since (or since:)",
    "until": "--until (or until:)",
    "agents": "--agent (or agent:)",
    "branches": "--branch (or branch:)",
    "workspaces": "--here or --workspace (or dir:)",
    "folder_parts": "dir:",
    "files": "--file (or file:)",
    "changed": "--changed",
    "models": "--model (or model:)",
    "automated": "--automated or --no-automated",
    "excluded": "--exclude",
    "spec": "--spec",
    "tags": "--tag (or tag:)",
    "pinned": "--pinned",
    "hidden": "--hidden",
}


def no_store(index: Index) -> str | None:
    """Return the complaint that no store was found, or None if one was."""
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
    """Return what to add to "no sessions found": the filter that emptied the result, and how to lift it."""
    sessions = [s for s in index.sessions() if filters.lost in (None, s.lost) and not s.hidden]
    confined = _confinement(index)
    reason = confined + _narrowing(index, filters, len(sessions))
    has_none = not any(filters.agents is None or s.agent in filters.agents for s in sessions)
    if has_none and not confined and (filters.agents or any(index.stores.sources.values())):
        return f"{reason}; `ccfind doctor` tells where it looked and what was skipped"
    return reason


def _narrowing(index: Index, filters: Filters, total: int) -> str:
    """Name the filters that leave no session by themselves, or else all that leave some out."""
    unfiltered = Filters(
        by=filters.by,
        lost=filters.lost,
        here=filters.here,
        clone_keys=filters.clone_keys,
        clone_paths=filters.clone_paths,
    )
    counts = {}
    for name in SPELLINGS:
        value = getattr(filters, name)
        if value != getattr(unfiltered, name):
            counts[name] = len(Selection(index, unfiltered._replace(**{name: value})).sessions())
    if not (total and counts):
        return ""
    left = len(Selection(index, filters).sessions())
    names = [name for name, count in counts.items() if not count]
    if not names:
        # A spec's sessions are not known here. An excluded session is not the one that is sought.
        names = [name for name, count in counts.items() if count < total or name == "spec"]
        names = [name for name in names if name != "excluded" or not left]
    if not names:
        return ""
    advice = f"try without {' and '.join(SPELLINGS[name] for name in names)}"
    if left and filters.spec:
        return f": {advice}"
    return f": the filters leave {left or 'none'} of {total}; {advice}"


def why_not_one(index: Index, name: str, found: Sequence[Session]) -> str:
    if not found:
        return f"no session has the key or id {name[:80]!r}{_confinement(index)}"
    from textwrap import shorten  # at a space: half of a secret could not be masked

    titles = [(s, shorten(s.title, 60, placeholder="…", break_on_hyphens=False)) for s in found[:MOST_SHOWN]]
    choices = "".join(f"\n  {session.key}  {session.agent}  {title}" for session, title in titles)
    return f"{name!r} is ambiguous: {len(found)} sessions start so, such as{choices}"


def troubles(index: Index) -> Iterator[str]:
    """Yield a sentence for each thing that could not be read or saved this time."""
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
