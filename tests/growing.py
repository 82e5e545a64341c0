"""Reads a session again and again as its files grow, the way the index does."""

import json
from dataclasses import asdict

from ccfind.reading.lines import Reading, StartOver
from readers import events_of, find_sources, folded, read_source


class Follower:
    def __init__(self, agent, id):
        self.agent, self.id = agent, id
        self.reading, self.events, self.fresh_starts = None, [], 0

    def catch_up(self):
        """Goes on from the last pass if it can, and checks the result against a fresh read."""
        source = find_sources(self.agent)[self.id]
        try:
            if self.reading is None or self.reading.unread_bytes() is None:
                raise StartOver
            self.reading = Reading(**json.loads(json.dumps(asdict(self.reading))) | {"continued": True})
            self.events += events_of(self.agent, source, self.reading)
        except StartOver:
            self.reading, self.fresh_starts = Reading(), self.fresh_starts + 1
            self.events = events_of(self.agent, source, self.reading)
        self.facts, messages = folded(self.events)
        fresh = read_source(self.agent, source)
        assert messages == fresh.messages
        assert self.facts._replace(anchors=None) == fresh.facts._replace(anchors=None)
        return [message.text for message in messages if message.text]

    def replay(self, path):
        """Writes the file anew in pieces that end anywhere, and catches up after each."""
        whole = path.read_bytes()
        path.write_bytes(whole[:1])
        for start in range(1, len(whole), 61):
            self.catch_up()
            with path.open("ab") as file:
                file.write(whole[start : start + 61])
        return self.catch_up()
