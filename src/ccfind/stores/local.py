"""Which stores this machine has, which of them may be read, and what sessions they hold."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

from ccfind.agents import TABLE, load, reader_name
from ccfind.model import Identity, is_within
from ccfind.reading.scan import Scan, Source
from ccfind.stores.projects import AIDER, with_distinct_ids
from ccfind.system.machine import Machine
from ccfind.system.settings import Settings

Access = Literal["allowed", "disabled", "not asked", "declined"]
Recall = Callable[[str, str], dict[str, Any]]  # what the last scan of an agent's root remembered


class Place(NamedTuple):
    agent: str
    root: str
    access: Access
    is_editors: bool = False  # the editor's own folder, which holds more than chats

    def exists(self) -> bool:
        return os.path.exists(self.root)

    def is_readable(self) -> bool:
        return self.access == "allowed" and self.exists()


def places(machine: Machine, settings: Settings, agents: Iterable[str] = TABLE) -> list[Place]:
    """Return every folder that is read, or would be with consent."""
    found = []
    for agent in agents:
        listing, own = TABLE[agent], settings.of(agent)
        access: Access = "allowed" if own.enabled else "disabled"
        consent: Access = "allowed" if own.editor else "not asked" if own.editor is None else "declined"
        found += [Place(agent, root, access) for root in own.extra_paths]
        if own.path:
            root = own.path
            if own.like and own.enabled and os.path.isdir(root):
                # Nobody has checked a fork's path, as `config --path` does, and the store may be below it.
                store = load(agent).store_for(root)
                root = store if is_within(store, [root]) else root
            found.append(Place(agent, root, access))
            continue
        found += [Place(agent, os.path.abspath(root), access) for root in listing.places(machine) if root]
        editors = filter(None, listing.editor_places(machine))
        found += [
            Place(agent, root, consent if own.enabled else access, True)
            for root in editors
            if root not in own.extra_paths
        ]
    return list(dict.fromkeys(found))


class ExtraStore(Protocol):
    """A store that is no agent's own. Two that read the same place compare equal."""

    def sources(self, listing: "StoreListing", recall: Recall) -> Iterator[tuple[str, list[Source]]]:
        """Yield, for each agent, the sources that are added to the listing or take the place of one."""


class StoreListing:
    """The sessions that the stores hold right now: one source for each."""

    def __init__(
        self, places: Iterable[Place], recall: Recall, extra_stores: Iterable[ExtraStore] = ()
    ) -> None:
        self.places = list(places)
        self.scans: dict[Place, Scan] = {}
        self.sources: dict[str, dict[str, Source]] = {}
        last_resorts, scans = [], {}
        for store in filter(Place.is_readable, self.places):
            scan = self.scans[store] = Scan(store.root, partial(recall, store.agent, store.root))
            best = self.sources.setdefault(store.agent, {})
            reader, scans[store.root] = load(store.agent), scan
            found = reader.find(scan)
            if reader_name(store.agent) == AIDER:
                found = with_distinct_ids(found, best)
            unique = {source.id: source for source in found}
            if len(unique) < len(found) or not best.keys().isdisjoint(unique):
                rivals = defaultdict(list)
                for source in (*(best[id] for id in unique if id in best), *found):
                    rivals[source.id].append(source)
                unique |= {id: reader.best(same, scans) for id, same in rivals.items() if len(same) > 1}
            best |= unique
            last_resorts += [(best, source.id) for source in found if source.rank < 0]
        for extra_store in extra_stores:
            for agent, found in extra_store.sources(self, recall):
                best = self.sources.setdefault(agent, {})
                best |= {source.id: source for source in found}
                last_resorts += [(best, source.id) for source in found if source.rank < 0]
        for own, id in last_resorts:
            elsewhere = any(id in other and other[id].rank >= 0 for other in self.sources.values())
            if elsewhere and id in own and own[id].rank < 0:
                del own[id]

    def only(self, who: Identity) -> "StoreListing":
        """Return the listing as if there were no other session."""
        narrowed, source = StoreListing((), lambda *_: {}), self.sources.get(who[0], {}).get(who[1])
        narrowed.sources = {who[0]: {who[1]: source}} if source else {}
        return narrowed

    def size(self) -> int:
        """Return roughly how many bytes the sessions take."""
        return sum([source.size for own in self.sources.values() for source in own.values()])

    def is_unreadable(self, path: str) -> bool:
        """Tell whether something at or above `path` could not be looked at this time."""
        failed = (failure for scan in self.scans.values() for failure in scan.unreadable)
        return any(path == failure or path.startswith(os.path.join(failure, "")) for failure in failed)
