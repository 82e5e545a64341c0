"""Telling whose store a folder is, by letting the readers try."""

from collections.abc import Iterable
from itertools import islice

from ccfind.agents.driver import find_sources, read_events
from ccfind.agents.files import reason_for
from ccfind.agents.reading import Reading
from ccfind.agents.scan import Scan
from ccfind.model import Message, Trouble

MOST_TRIED = 200


def agent_of(folder: str, candidates: Iterable[str]) -> str:
    """The one candidate that finds a valid session there. Otherwise raises Trouble, with the reason."""
    faults = {agent: _fault(agent, folder) for agent in candidates}
    readers = [agent for agent, fault in faults.items() if fault is None]
    if len(readers) == 1:
        return readers[0]
    if readers:
        raise Trouble(f"{folder} holds sessions of {' and '.join(readers)}: choose one with --agent")
    details = [f"as {agent}, {fault}" for agent, fault in faults.items() if fault]
    whose = f"of {next(iter(faults))}" if len(faults) == 1 else "of any agent"
    raise Trouble(
        f"{folder} holds no valid session {whose}: {'; '.join(details) or 'it has no transcript files'}"
    )


def _fault(agent: str, folder: str) -> str | None:
    """None if there is a valid session; empty if nothing there even looks like one."""
    scan = Scan(folder)
    sources = sorted(find_sources(agent, scan), key=lambda source: -source.size)
    reasons = [f"{problem.path}: {problem.reason}" for problem in scan.problems]
    for source in islice(sources, MOST_TRIED):
        reading = Reading()
        try:
            events = read_events(agent, source, reading)
            if (
                any(isinstance(e, Message) and e.kind in ("prompt", "reply") for e in events)
                and not reading.hidden
            ):
                return None
        except OSError as error:
            reading.skip(source.path, reason_for(error))
        reasons += [f"{path}: {reason}" for path, skipped in reading.skipped.items() for reason in skipped]
    return reasons[0] if reasons else "no file has a prompt or a reply" * bool(sources)
