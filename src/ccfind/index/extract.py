"""What the index takes from one session: entries of text, and a summary."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.agents import reader_of
from ccfind.index.blocks import (
    WINDOW,
    Block,
    Damaged,
    Entry,
    Lane,
    compress,
    decompress,
    dump_json,
    in_blocks,
)
from ccfind.index.origins import plan_digest
from ccfind.index.remotes import repository_column
from ccfind.index.tally import Tally
from ccfind.model import FIRST_PROMPT_LENGTH, Launch, Message, ToolCall, leaves
from ccfind.reading.events import Facts, ToolOutput
from ccfind.reading.lines import Reading
from ccfind.reading.remotes import remote_name
from ccfind.reading.scan import SUPERSEDED, Source, stamp_with_successor

TITLE_LENGTH = 200
DEEPEST_INPUT = 100
TYPED = ("prompt", "command")


class Summary(NamedTuple):
    """Everything that the catalog holds about a session, apart from its text."""

    agent: str
    id: str
    root: str
    path: str
    stamp: str
    listed: bool = False
    title: str | None = None
    opening: str = ""  # serves as the title if there is no other
    first_prompt: str | None = None
    cwd: str | None = None
    branch: str | None = None
    created_ms: int = 0
    updated_ms: int = 0
    message_count: int = 0
    yolo: bool | None = None
    lost: bool = False
    kept: bool = False
    model: str | None = None
    size: int = 0
    automated: bool = False
    repository: str | None = None
    parent: str | None = None
    first_record: str | None = None
    implements: str | None = None
    proposes: str | None = None
    handed_from: str | None = None
    launch: str = "{}"
    labels: str | None = None
    problems: str | None = None
    successor: str | None = None
    files: str = ""  # a line each: "w" if it was changed or else "r", and then the path
    anchors: str = ""


class Extract:
    """One pass over a session's files, which gives its blocks of text and its Summary."""

    def __init__(
        self, agent: str, source: Source, cursor: bytes | None = None, ends_only: bool = False
    ) -> None:
        """Prepare to read a source. An earlier `cursor` is continued from if the files have only grown."""
        self.agent, self.source = agent, source
        self.reading = Reading(ends_only=ends_only)
        self.facts = Facts()
        self.tally = Tally()
        self.cost = source.size  # the bytes left to read
        if cursor:
            path, earlier, facts, tally = unpack_cursor(cursor)
            earlier.sampled = False
            unread = earlier.unread_bytes() if path == source.path else None
            if unread is not None:
                earlier.continued = True
                self.reading, self.facts, self.tally, self.cost = earlier, facts, tally, unread

    def run(self) -> None:
        """Read the session for its summary alone, and build no text."""
        for event in reader_of(self.agent, self.source).events(self.source, self.reading):
            if isinstance(event, Message):
                self.tally.count(event)
            elif isinstance(event, ToolOutput):
                self.tally.end(event)
            else:
                self._learn(event)

    def entries(self) -> Iterator[tuple[Lane, Entry, str]]:
        tally = self.tally
        prompts, replies, tools = Lane
        for event in reader_of(self.agent, self.source).events(self.source, self.reading):
            index = tally.messages
            if isinstance(event, ToolOutput):
                if (call := tally.end(event)) and index - call[0] <= WINDOW:
                    yield tools, [index - 1, call[0], "output", call[1], event.status], event.text
                    continue
                if not event.text:
                    continue
                event = Message("assistant", "tool", "", None, [ToolCall("tool", None, event.text)])
            elif isinstance(event, Facts):
                self._learn(event)
                continue
            tally.count(event)
            role, kind, text, time, calls, _ = event
            lane = prompts if kind in TYPED else replies if text else tools
            yield lane, [index, index, "message", role, kind, time], text
            for place, tool in enumerate(calls):
                arguments, searched = _input_of(tool)
                entry = [index, index, "input", tool.name, arguments, tool.action, tool.about]
                if tool.action == "run" and (command := agents.command_of(self.agent, tool)):
                    entry += place, time, command
                yield tools, entry, searched
                if tool.output is not None or tool.status != "done":
                    yield tools, [index, index, "output", place, tool.status], tool.output or ""

    def _learn(self, facts: Facts) -> None:
        if facts.proposed_plan:
            self.tally.propose(facts.proposed_plan)
        self.facts = self.facts.updated(facts)

    def blocks(self) -> Iterator[Block]:
        return in_blocks(self.entries())

    def cursor(self) -> bytes | None:
        """Return the packed state from which a later Extract can continue, if the agent only appends."""
        if not (reader_of(self.agent, self.source).appends and self.reading.marks):
            return None
        # Anchors are many, and the catalog adds each pass's to those that it has.
        facts = self.facts._replace(anchors=None, proposed_plan=None)
        facts = facts._replace(repository=remote_name(facts.repository or ""))  # a URL may hold a password
        return compress(dump_json([self.source.path, _values(self.reading), facts, _values(self.tally)]))

    def summary(self) -> Summary:
        source, facts, tally, skipped = self.source, self.facts, self.tally, self.reading.skipped
        subagents_will_do = source.orphan or bool(facts.kept)
        is_session = (tally.has_substance or (subagents_will_do and tally.messages > 0)) and not facts.hidden
        stamp = stamp_with_successor(source.stamp, facts.successor)
        listed = is_session and not stamp.endswith(SUPERSEDED)
        updated_ms = tally.last_ms or facts.updated_ms or source.modified_ms
        argv = reader_of(self.agent, self.source).resume(source, facts) if listed else []
        return Summary(
            *(self.agent, source.id, source.root, source.path, stamp, listed),
            title=_one_line(facts.title or "") or None,
            opening=_one_line(facts.opening or tally.opening()) or "(no prompt)",
            first_prompt=tally.first_prompt,
            cwd=facts.cwd or None,
            branch=facts.branch or None,
            created_ms=min(facts.created_ms or tally.first_ms or updated_ms, updated_ms),
            updated_ms=updated_ms,
            message_count=tally.spoken,
            yolo=facts.yolo,
            lost=bool(facts.lost),
            kept=bool(facts.kept),
            model=facts.model or None,
            size=source.size,
            automated=bool(facts.automated),
            repository=repository_column(facts.repository, facts.cwd, tally.remotes),
            parent=facts.parent or None,
            first_record=facts.first_record or None,
            implements=plan_digest(facts.plan or "") or tally.implements,
            proposes=" ".join(tally.proposes) or None,
            handed_from=tally.handed_from,
            launch=dump_json(
                Launch(argv, facts.hint, bool(facts.remote), bool(facts.desktop))._asdict()
            ).decode(),
            files="".join(f"{'w' if changed else 'r'}{path}\n" for path, changed in tally.touched().items()),
            labels=dump_json(facts.labels).decode() if facts.labels else None,
            anchors=facts.anchors or "",
            successor=facts.successor or None,
            problems=dump_json(skipped).decode() if skipped else None,
        )


def unpack_cursor(cursor: bytes) -> tuple[str, Reading, Facts, Tally]:
    """Return the path that an extract read, how far it got, and what it had learnt."""
    import json

    try:
        path, place, known, counts = json.loads(decompress(cursor))
        return path, Reading(**place), Facts(*known), Tally(**counts)
    except (ValueError, TypeError, AttributeError) as error:
        raise Damaged(str(error)) from error


def _values(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _one_line(text: str) -> str:
    line = " ".join(text[:FIRST_PROMPT_LENGTH].split())
    return line if len(line) <= TITLE_LENGTH else f"{line[: TITLE_LENGTH - 1].rstrip()}…"


def _input_of(call: ToolCall) -> tuple[object, str]:
    """Return a call's input in two forms: the one that is stored, and the text that is searched."""
    try:  # nearly every input is a few named strings
        return call.input, "\n".join(call.input.values())  # type: ignore[attr-defined]
    except (AttributeError, TypeError):
        searched = leaves(call.input)
    level = [call.input]
    for _ in range(DEEPEST_INPUT):
        inner = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        if not (level := [item for values in inner for item in values]):
            return call.input, searched
    return searched, searched  # nested too deep to be encoded again
