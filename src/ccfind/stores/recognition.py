"""Telling whose store a folder is, by letting the readers try."""

import re
from collections.abc import Collection

from ccfind import agents
from ccfind.model import Error, Message
from ccfind.reading.events import Facts
from ccfind.reading.files import reason_for
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Source
from ccfind.stores.local import Place, StoreListing

MOST_TRIED = 200


def stores_in(folder: str, candidates: Collection[str]) -> dict[str, str]:
    """Return the root to read for each candidate with a valid session there, as an editor and its CLI.

    Raises Error, with the reason, if there is none.
    """
    stores = [Place(agent, agents.load(agent).store_for(folder), "allowed") for agent in candidates]
    listing = StoreListing(stores, lambda agent, root: {})
    proofs, faults = {}, []
    for store, scan in listing.scans.items():
        sources = sorted(listing.sources[store.agent].values(), key=lambda source: -source.size)
        reasons = [f"{problem.path}: {problem.reason}" for problem in scan.problems]
        if proof := next((s for s in sources[:MOST_TRIED] if _is_valid(store.agent, s, reasons)), None):
            proofs[store] = proof.path
        elif reasons or sources:
            faults.append(f"as {store.agent}, {reasons[0] if reasons else 'no file has a prompt or a reply'}")
    if not proofs:
        whose = stores[0].agent if len(stores) == 1 else "any agent"
        why = "; ".join(faults) or "it has no transcript files"
        raise Error(f"{folder} holds no valid session of {whose}: {why}")
    outranked = _outranked(folder, [store.agent for store in proofs])
    proofs = {store: path for store, path in proofs.items() if store.agent not in outranked}
    if len(set(proofs.values())) < len(proofs):
        rivals = " or ".join(store.agent for store in proofs)
        raise Error(f"the sessions in {folder} may be those of {rivals}: choose one with --agent")
    return {store.agent: store.root for store in proofs}


def _outranked(folder: str, claimants: Collection[str]) -> set[str]:
    """Return the claimants that lose to a related agent: the one in the folder's name, or the original."""
    words = re.split(r"[^a-z]+", " ".join(re.split(r"[/\\]", folder.lower())[-4:]))
    families: dict[str, set[str]] = {}
    for agent in claimants:
        families.setdefault(agents.TABLE[agent].built_on or agent, set()).add(agent)
    outranked: set[str] = set()
    for original, family in families.items():
        if owners := family.intersection(words) - {original} or family & {original}:
            outranked |= family - owners
    return outranked


def _is_valid(agent: str, source: Source, reasons: list[str]) -> bool:
    """Tell whether a source holds a session. If not, add whatever was skipped to `reasons`."""
    reading = Reading()
    try:
        for event in agents.load(agent).events(source, reading):
            if isinstance(event, Facts) and event.lost:
                return False  # several agents keep an input history, and they look alike
            if isinstance(event, Message) and event.kind in ("prompt", "reply"):
                return True
    except OSError as error:
        reading.skip(source.path, reason_for(error))
    reasons += [f"{path}: {reason}" for path, skipped in reading.skipped.items() for reason in skipped]
    return False
