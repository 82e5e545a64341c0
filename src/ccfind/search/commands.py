"""The shell commands that agents ran. The word index proposes sessions, as for grep."""

import re
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from ccfind.index import Block, Lane, Run
from ccfind.model import Command, Session
from ccfind.search.filters import Filters, Selection
from ccfind.search.grep import proposed
from ccfind.search.pattern import Pattern

Moment = tuple[int, int, int]  # the time, the message, the call's place there
TERM = r'"([^"]+)"(?!\S)|(\S+)'


def patterns_in(words: str) -> list[Pattern]:
    """Return a pattern for each word and each "quoted phrase"."""
    return [Pattern(phrase or word) for phrase, word in re.findall(TERM, words)]


class CommandSearch(NamedTuple):
    words: Sequence[Pattern]  # each must occur in a command
    only_failed: bool = False

    def run(self, selection: Selection) -> list[Command]:
        """Return each command at its latest run, newest first."""
        index, filters, limit = selection.index, selection.filters, selection.filters.last
        scanned = selection.scan(self.find, [literal for word in self.words for literal in word.literals])
        needs = [need for word in self.words for need in word.needs]
        sessions = [s for s, _ in proposed(selection, needs, [Lane.TOOLS], filter(scanned.get, scanned))]
        latest: dict[str, tuple[Moment, Session, str, bool]] = {}
        for session in sorted(sessions, key=lambda session: -session.updated_ms):
            # No command is later than its session, so the rest could only come below these.
            if limit and sum(at[0] > session.updated_ms for at, *_ in latest.values()) >= limit:
                break
            text = index.text_id(session)
            runs = self._kept(index.runs(text)) if text else scanned.get(session.key, [])
            for message, place, time, command, status in runs:
                at = time or session.updated_ms, message, place
                if (command not in latest or at > latest[command][0]) and _is_in_span(at[0], filters):
                    latest[command] = at, session, command, status == "failed"
        newest = sorted(latest.values(), key=itemgetter(0), reverse=True)[:limit]
        return [
            Command(session, at[1], text, at[0], self._matched(text), failed)
            for at, session, text, failed in newest
        ]

    def find(self, blocks: Iterable[Block]) -> list[Run]:
        return self._kept([run for block in blocks for run in block.runs()])

    def _matched(self, command: str) -> list[str]:
        return [found[0] for word in self.words if (found := word.regex.search(command))]

    def _kept(self, runs: list[Run]) -> list[Run]:
        """Return the runs that are asked for, each with how it ended."""
        endings = {(message, place): status for message, place, _, command, status in runs if not command}
        for word in self.words:
            runs = [run for run in runs if word.regex.search(run[3])]
        wanted = ("failed",) if self.only_failed else ("done", "failed")
        ended = [(run[0], run[1], run[2], run[3], endings.get((run[0], run[1]), "done")) for run in runs]
        return [run for run in ended if run[3] and run[4] in wanted]


def _is_in_span(time: int, filters: Filters) -> bool:
    return filters.by != "active" or (filters.since or 0) <= time <= (filters.until or time)
