"""Runs a reader by itself, with no index."""

from dataclasses import dataclass

from ccfind import agents
from ccfind.machine import Machine
from ccfind.model import Message
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source


@dataclass
class Read:
    source: Source
    facts: Reading
    messages: list[Message]
    resume: list[str]

    def texts(self, kind):
        return [message.text for message in self.messages if message.kind == kind]

    @property
    def calls(self):
        return [call for message in self.messages for call in message.tool_calls]


def read_source(name, source, reading=None):
    """Exceptions are not caught here as the product catches them, so that tests see a reader's faults."""
    agent, reading = agents.load(name), reading or Reading()
    messages, calls = [], {}
    for event in agent.read(source, reading):
        if reading.hasty:
            reading.notice(event)
        if not isinstance(event, Message):
            if event.call_id in calls:
                calls[event.call_id].output = event.text
        elif event.text.strip() or event.tool_calls:
            messages.append(event)
            calls |= {call.id: call for call in event.tool_calls}
    return Read(source, reading, messages, agent.resume(source, reading))


def find_sources(name, root=None):
    """The source of each id, in `root` or in all of the agent's usual places."""
    listing, host = agents.TABLE[name], Machine.current()
    named = root and agents.load(name).store_for(str(root))
    roots = [named] if named else filter(None, [*listing.places(host), *listing.editor_places(host)])
    found = [source for root in roots for source in agents.load(name).sources(Scan(root))]
    return {source.id: source for source in sorted(found, key=lambda s: (s.rank, s.modified_ms))}


def read_all(name, root=None):
    """The sessions that would be listed, by id."""
    reads = {id: read_source(name, source) for id, source in find_sources(name, root).items()}
    return {
        id: read
        for id, read in reads.items()
        if not read.facts.hidden and any(m.kind in ("prompt", "reply", "tool") for m in read.messages)
    }
