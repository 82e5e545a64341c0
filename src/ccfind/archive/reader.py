"""Reading a session that only the archive has."""

import os
from collections.abc import Iterable, Iterator

from ccfind import agents
from ccfind.agents.base import Agent
from ccfind.archive import conversation, frames, manifest, unpacking
from ccfind.archive.holdings import located
from ccfind.archive.manifest import Copy, Manifest
from ccfind.model import Message, is_within
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import if_readable
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source

MOST_GENERATIONS = 8
NO_WAY_BACK = "it was in a database, so it can be read, but not restored"
EARLIER = "The transcript was rewritten. What follows was in it before, and comes from the archive."


class KeptReader(Agent):
    """The agent's reader of today reads the files, so a kept session gains whatever that has learnt."""

    def sources(self, scan: Scan) -> Iterator[Source]:
        return iter(())  # see `listing`

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        yield Facts(kept=True)
        kept = manifest.load(source.path)
        said: set[int] = set()
        for event in _events(source, kept, kept.generation(), reading):
            if isinstance(event, Message) and kept.depth:
                said.add(_identity(event))
            yield event
        for reason in list(reading.skipped.get(source.path, ())):
            if reason.startswith("damaged"):
                yield _remark(f"Some of this session is missing. Its copy is {reason}")
        hint = "" if kept.restorable or kept.is_lost else NO_WAY_BACK
        yield Facts(**kept.facts, hidden=False, successor="", hint=hint)._replace(lost=kept.is_lost)
        for back in range(1, min(kept.depth, MOST_GENERATIONS) + 1):
            yield from _unsaid(_events(source, kept, kept.generation(back), reading), said)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return []

    def may_be_in(self, source: Source, folder: str) -> bool:
        return not source.extra.cwd or is_within(source.extra.cwd, [folder])


def _events(source: Source, kept: Manifest, copies: list[Copy], reading: Reading) -> Iterator[Event]:
    with unpacking.scratch_in(source.extra.scratch) as scratch:
        root = unpacking.likeness_of(kept.store, scratch)
        unpacking.write_excerpts(root, kept)
        for copy in copies:
            try:
                unpacking.write(root, copy.path, frames.unpacked(source.path, copy))
            except BadFile as error:  # what came before the damage is still worth reading
                reading.skip(source.path, str(error))
        if not kept.restorable:
            yield from if_readable(source.path, reading, conversation.read(located(kept.transcript, root)))
        elif found := unpacking.source_in(root, kept, deeper=True):
            yield from agents.load(kept.agent).events(found, own := Reading(), summaries=True)
            for path, reasons in own.skipped.items():
                for reason in reasons:
                    reading.skip(source.path, f"{os.path.basename(path)}: {reason}")
        else:
            reading.skip(source.path, "damaged: its files make no session")


def _unsaid(events: Iterable[Event], said: set[int]) -> Iterator[Event]:
    calls: set[str | None] = set()
    new: set[int] = set()
    for event in events:
        if (
            isinstance(event, Message)
            and event.kind != "summary"
            and (identity := _identity(event)) not in said
        ):
            if not new:
                yield _remark(EARLIER)
            new.add(identity)
            calls.update(call.id for call in event.tool_calls)
            yield event
        elif isinstance(event, ToolOutput) and event.call_id in calls:
            yield event
    said |= new


def _remark(text: str) -> Message:
    return Message("system", "reply", f"[ccfind: {text}]")


def _identity(message: Message) -> int:
    return hash((message.kind, message.text, *((call.name, repr(call.input)) for call in message.tool_calls)))


AGENT = KeptReader()
