"""Folding the picker's lists: a thread becomes one row, and automated sessions become a count."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from ccfind.model import Hit, Session

Found = TypeVar("Found", Session, Hit)


class Folding:
    """The folding of one list, which may come in parts."""

    def __init__(self, threads: Mapping[str, str]) -> None:
        self.threads = threads
        self.others: dict[str, list[Session]] = {}  # by the key of the row that stands for them
        self.automated_count = 0
        self._rows: dict[str, str] = {}  # the key of each thread's row

    def plain_list(self, sessions: Sequence[Session], folds_automated: bool) -> list[Session]:
        """Return the rows of a list with no query. Pinned sessions come first."""
        rows = [session for session in sessions if session.pinned]
        rows += [s for s in sessions if not (s.pinned or (folds_automated and s.automated))]
        if not rows:  # a count alone would be of no use
            rows = list(sessions)
        self.automated_count += len(sessions) - len(rows)
        return self.by_thread(rows)

    def by_thread(self, results: Sequence[Found]) -> list[Found]:
        """Return the first result of each thread, and any that is pinned."""
        threads = self.threads
        rows = []
        for found in results:
            session = found.session if isinstance(found, Hit) else found
            key = session.key
            thread = session.thread if session.host else threads.get(key)
            row_key = self._rows.setdefault(thread, key) if thread else key
            if row_key == key or session.pinned:
                rows.append(found)
            else:
                self.others.setdefault(row_key, []).append(session)
        return rows

    def notice(self) -> str:
        """Return the line that says what was folded, or nothing."""
        counts = []
        if self.others:
            counts.append(f"{sum(map(len, self.others.values()))} in threads (alt-o opens one)")
        if self.automated_count:
            counts.append(f"{self.automated_count} automated (alt-z shows them)")
        return f"Folded: {', '.join(counts)}" if counts else ""


def count_in_threads(notices: Sequence[str]) -> int:
    """Return how many sessions were folded into threads, as `Folding.notice` has it."""
    matches = (re.match(r"Folded: (\d+) in threads", notice) for notice in notices)
    return sum(int(match[1]) for match in matches if match)
