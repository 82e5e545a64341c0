"""The files and sessions that indexing skipped, and why."""

from collections import defaultdict

from ccfind.index.catalog import AGENT, LISTED, LOST, NUMBER, PATH, ROOT
from ccfind.index.sync import Sync
from ccfind.reading.files import Problem
from ccfind.stores.local import Place

NO_CONVERSATION = "no prompt and no reply, or a subagent's: not a session"


class Health:
    def __init__(self, sync: Sync) -> None:
        self.sync = sync
        self.problems: dict[str, list[Problem]] = defaultdict(list)  # by agent
        self.understood: set[tuple[str, str]] = set()
        for store, scan in sync.listing.scans.items():
            self.problems[store.agent] += dict.fromkeys(scan.problems)
            self.problems[store.agent] += [Problem(path, "listed, but not there") for path in scan.absent]
        for (agent, _), problem in sync.failures.items():
            self.problems[agent].append(problem)
        skipped, empty = sync.catalog.problems(), []
        for who, row in sync.catalog.rows().items():
            if who in sync.hidden:
                self.understood.add((row[AGENT], row[ROOT]))
                continue
            for path, reasons in skipped.get(row[NUMBER], {}).items():
                self.problems[row[AGENT]] += [Problem(path, *reason) for reason in reasons.items()]
            if row[LISTED] and not row[LOST]:
                self.understood.add((row[AGENT], row[ROOT]))
            elif not row[LOST] and row[NUMBER] not in skipped:
                empty.append(row)
        for row in empty:  # last, since they are seldom what went wrong
            self.problems[row[AGENT]].append(Problem(row[PATH], NO_CONVERSATION))

    def understood_nothing(self, store: Place) -> bool:
        """Return whether a store has files that look like sessions, none of which could be read."""
        scan = self.sync.listing.scans.get(store)
        if scan is None or (store.agent, store.root) in self.understood or self.sync.setup.workspace:
            return False
        sources = self.sync.listing.sources[store.agent].values()
        own = (source for source in sources if source.root == store.root and source.rank >= 0)
        return any(source.size for source in own) or len(scan.problems) > len(scan.unreadable)
