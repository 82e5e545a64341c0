"""Reads a session again and again as its files grow, the way the index does."""

import json
from dataclasses import asdict

from ccfind import agents
from ccfind.model import Message
from ccfind.reading.lines import Reading, StartOver
from readers import find_sources


class Follower:
    def __init__(self, agent, id):
        self.agent, self.id = agent, id
        self.reading, self.events, self.fresh_starts = None, [], 0

    def catch_up(self):
        """Goes on from the last pass if it can, and checks the result against a fresh read."""
        source, read = find_sources(self.agent)[self.id], agents.load(self.agent).read
        try:
            if self.reading is None or self.reading.unread_bytes() is None:
                raise StartOver
            self.reading = Reading(**json.loads(json.dumps(asdict(self.reading))) | {"continued": True})
            self.events += read(source, self.reading)
        except StartOver:
            self.reading, self.fresh_starts = Reading(), self.fresh_starts + 1
            self.events = list(read(source, self.reading))
        fresh = Reading()
        assert self.events == list(read(source, fresh))
        for fact in ("title", "cwd", "branch", "created_ms", "yolo"):
            assert getattr(self.reading, fact) == getattr(fresh, fact)
        return [event.text for event in self.events if isinstance(event, Message) and event.text]

    def replay(self, path):
        """Writes the file anew in pieces that end anywhere, and catches up after each."""
        whole = path.read_bytes()
        path.write_bytes(whole[:1])
        for start in range(1, len(whole), 61):
            self.catch_up()
            with path.open("ab") as file:
                file.write(whole[start : start + 61])
        return self.catch_up()
