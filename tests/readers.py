"""Runs a reader by itself, with no index."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass

from ccfind import agents
from ccfind.model import Message
from ccfind.reading.events import Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.system.machine import Machine


@dataclass
class Read:
    source: Source
    facts: Facts
    messages: list[Message]
    resume: list[str]
    reading: Reading

    def texts(self, kind):
        return [message.text for message in self.messages if message.kind == kind]

    @property
    def calls(self):
        return [call for message in self.messages for call in message.tool_calls]

    @property
    def skipped(self):
        return self.reading.skipped


def paths(call):
    return [file.path for file in call.files]


def changes(call):
    return call.took_effect and any(file.changed for file in call.files)


def events_of(name, source, reading):
    """The driver notes a reader's fault and goes on. Here it is raised."""
    agent, faults = copy(agents.load(name)), []

    def read(source, reading):
        try:
            yield from type(agent).read(agent, source, reading)
        except Exception as error:
            faults.append(error)

    agent.read = read
    events = list(agent.events(source, reading))
    if faults:
        raise faults[0]
    return events


def folded(events):
    """The facts, with None for what was taken back, and the messages, with each output in its call."""
    facts, messages, places = Facts(), [], {}
    for event in events:
        if isinstance(event, Facts):
            facts = facts.updated(event)
        elif isinstance(event, Message):
            messages.append(event._replace(tool_calls=(calls := list(event.tool_calls))))
            places |= {call.id: (calls, place) for place, call in enumerate(calls)}
        elif event.call_id in places:
            calls, place = places.pop(event.call_id)
            files = event.files or calls[place].files
            calls[place] = calls[place]._replace(output=event.text, status=event.status, files=files)
    return Facts._make(None if fact == "" else fact for fact in facts), messages


def read_source(name, source, reading=None):
    reading = reading or Reading()
    facts, messages = folded(events_of(name, source, reading))
    return Read(source, facts, messages, agents.load(name).resume(source, facts), reading)


def find_sources(name, root=None):
    """The source of each id, in `root` or in all of the agent's usual places."""
    agent, listing, host = agents.load(name), agents.TABLE[name], Machine.current()
    named = root and agent.store_for(str(root))
    roots = [named] if named else filter(None, [*listing.places(host), *listing.editor_places(host)])
    scans, rivals = {root: Scan(root) for root in roots}, defaultdict(list)
    for source in (source for scan in scans.values() for source in agent.sources(scan)):
        rivals[source.id].append(source)
    return {id: agent.best(sources, scans) for id, sources in rivals.items()}


def read_all(name, root=None):
    """The sessions that would be listed, by id."""
    reads = {id: read_source(name, source) for id, source in find_sources(name, root).items()}
    return {
        id: read
        for id, read in reads.items()
        if not read.facts.hidden and any(m.kind in ("prompt", "reply", "tool") for m in read.messages)
    }
