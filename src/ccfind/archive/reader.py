"""Reading a session from the archive."""

from collections.abc import Iterator

from ccfind import agents
from ccfind.agents.base import Agent
from ccfind.archive import manifest, unpacking
from ccfind.model import Message, is_within
from ccfind.reading.diverged import fingerprint, remark, unseen_events
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source

NOT_RESTORABLE = "it was in a database or a shared file, so it can be read, but not restored"
EARLIER = "The transcript was rewritten. What follows was in it before, and comes from the archive."


class KeptReader(Agent):
    """Unpacks the files for the agent's reader, so a kept session gains whatever that reader has learnt."""

    def sources(self, scan: Scan) -> Iterator[Source]:
        return iter(())  # see `listing`

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        kept, scratch = manifest.load(source.path), source.extra.scratch
        yield Facts(kept=True)
        seen: set[int] = set()
        depth = kept.depth
        for event in unpacking.events(source.path, scratch, kept, 0, reading):
            if depth and isinstance(event, Message):
                seen.add(fingerprint(event))
            yield event
        for reason in list(reading.skipped.get(source.path, ())):
            if reason.startswith("damaged"):
                yield remark(f"Some of this session is missing. Its copy is {reason}")
        hint = "" if kept.restorable or kept.is_lost else NOT_RESTORABLE
        yield Facts(**kept.facts, hidden=False, successor="", hint=hint)._replace(lost=kept.is_lost)
        for back in range(1, depth + 1):
            yield from unseen_events(
                unpacking.events(source.path, scratch, kept, back, reading), seen, EARLIER
            )

    def reader_of_copy(self, source: Source, copy: Source) -> Agent:
        return agents.reader_of(source.extra.agent, copy)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return []

    def may_be_in(self, source: Source, folder: str) -> bool:
        return not source.extra.cwd or is_within(source.extra.cwd, [folder])


AGENT = KeptReader()
