"""A conversation for reading in a terminal."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.agents import TABLE
from ccfind.model import Message, Session, ToolCall, leaves
from ccfind.render.calls import Calls, CallText
from ccfind.render.layout import Layout
from ccfind.render.rows import shown_title
from ccfind.render.syntax import MARKDOWN
from ccfind.render.text import BOLD, CYAN, DIM, GREEN, RED, YELLOW, counted, cut, one_line, width
from ccfind.render.times import age, local

Numbered = tuple[int, Message]
MOST_HIT_LINES = 5
MOST_NEIGHBOURS = 3
INPUT_MARGIN, OUTPUT_MARGIN = "      ", "    │ "  # a command is copied, and a bar would go with it


class Heading(NamedTuple):
    session: Session
    length: int  # all its messages, as they are numbered; `message_count` is of prompts and replies only
    changed_files: Sequence[str] = ()
    notes: Sequence[str] = ()
    before: Sequence[Session] = ()  # the rest of its thread, oldest first
    after: Sequence[Session] = ()

    def facts(self) -> Iterator[tuple[str, str]]:
        session, files = self.session, self.changed_files
        if session.first_prompt:
            yield "asked", one_line(session.first_prompt)
        yield "agent", f"{TABLE[session.agent].label} · {session.key} · {counted(self.length, 'message')}"
        yield "folder", one_line(session.cwd or "unknown")
        if session.branch:
            yield "branch", one_line(session.branch)
        yield "created", local(session.created_ms)
        yield "updated", f"{local(session.updated_ms)} ({age(session.updated_ms, time.time())})"
        for name, nearest_first in (("before", self.before[::-1]), ("after", self.after)):
            for other in nearest_first[:MOST_NEIGHBOURS]:
                yield name, f"{other.key} · {TABLE[other.agent].label} · {shown_title(other)}"
            if len(nearest_first) > MOST_NEIGHBOURS:
                yield name, f"{len(nearest_first) - MOST_NEIGHBOURS} more: ccfind list --thread {session.key}"
        if files:
            yield "changed", one_line(", ".join(files))

    def lines(self, layout: Layout) -> Iterator[str]:
        paint, cells = layout.paint, layout.cells - 8
        yield self._title(layout)
        for name, value in self.facts():
            if name == "asked" or (layout.columns and not layout.is_copyable):
                value = (_cut_start if name == "folder" else cut)(value, cells)
            is_wrapped = name == "changed" and layout.is_copyable
            first, *rest = Layout(paint, layout.columns).lines(value, " " * 8) if is_wrapped else [value]
            yield from (paint(f"{name:<8}", DIM) + first.lstrip(), *rest)
        yield from self._notes(layout)

    def brief_lines(self, layout: Layout, is_cramped: bool) -> Iterator[str]:
        paint, cells, facts = layout.paint, layout.cells, dict(self.facts())
        branch = cut(f" · {facts['branch']}", cells // 2) if "branch" in facts else ""
        yield self._title(layout)
        yield paint(_cut_start(facts["folder"], cells - width(branch)) + branch, DIM)
        yield paint(cut(f"{facts['agent']} · created {facts['created']}", cells), DIM)
        if is_cramped and self.notes:
            yield paint(cut(one_line(" ".join(self.notes)), cells), RED)
        else:
            yield from self._notes(layout)

    def _title(self, layout: Layout) -> str:
        title = shown_title(self.session)
        return layout.line(cut(title, layout.columns) if layout.columns else title, style=BOLD)

    def _notes(self, layout: Layout) -> Iterator[str]:
        return (line for note in self.notes for line in layout.lines(one_line(note), style=RED))


def _cut_start(path: str, cells: int) -> str:
    """Cut a path to a width from the left, since its end says more than its start."""
    if width(path) <= cells:
        return path
    from wcwidth import iter_graphemes_reverse

    end = ""
    for grapheme in iter_graphemes_reverse(path):
        if width(grapheme + end) >= cells:
            break
        end = grapheme + end
    return f"…{end}" if cells > 0 else ""


def speaker(session: Session, message: Message) -> str:
    if message.kind in ("subagent", "summary"):
        return message.kind.capitalize()
    return "You" if message.role == "user" else TABLE[session.agent].label


class Transcript:
    def __init__(self, session: Session, layout: Layout, tools: bool = False) -> None:
        """Prepare a transcript. With `tools`, it shows tool input and output, and subagents, in full."""
        self.session, self.layout, self.tools = session, layout, tools
        self.paint, self.spans, self.calls = layout.paint, layout.match.spans, Calls(session)

    def body(self, messages: Iterable[Numbered]) -> Iterator[str]:
        """Yield the lines of the messages, with an empty line before each turn."""
        previous, hidden = None, 0
        for index, message in messages:
            if self.hides(message):
                hidden += 1
                continue
            yield from self._hidden(hidden)
            yield from self.opening(index, message, previous)
            yield from self.content(message)
            previous, hidden = message, 0
        yield from self._hidden(hidden)

    def prompts(self, messages: Iterable[Numbered], is_brief: bool = False) -> Iterator[str]:
        """Yield the prompts' lines, with the time in the margin. A brief prompt takes two lines at most."""
        yield ""
        for _, message in messages:
            margin = f"{local(message.timestamp_ms, '%b %d %H:%M')} " if message.timestamp_ms else ""
            indent = " " * (len(margin) + 2)
            if is_brief:
                narrower = self.layout._replace(columns=self.layout.cells - 1, is_copyable=False)
                lines = list(narrower.lines(one_line(message.text[:2000]), indent))
                lines[1:] = [f"{lines[1]}…"] if len(lines) > 2 else lines[1:]
            else:
                lines = list(self.layout.lines(message.text, indent, MARKDOWN))
            opening = self.paint(margin, DIM) + self.paint("❯ ", GREEN)
            yield from (line if n else opening + line.removeprefix(indent) for n, line in enumerate(lines))

    def hides(self, message: Message) -> bool:
        return message.kind == "subagent" and not self.tools and not any(map(self.spans, message.texts()))

    def opening(self, index: int, message: Message, previous: Message | None) -> list[str]:
        """Return the lines that set a message apart from the one above it."""
        who = speaker(self.session, message)
        if previous and speaker(self.session, previous) == who and message.role != "user":
            return [""] if message.text else []
        if message.kind in ("subagent", "summary"):
            name = self.paint(f"○ {who}", f"{BOLD};{DIM}")
        elif message.role == "user":
            name = self.paint(f"❯ {who}", f"{BOLD};{GREEN}")
        else:
            name = self.paint(f"● {who}", f"{BOLD};38;5;{TABLE[self.session.agent].colour}")
        when = f"  {local(message.timestamp_ms)}" if message.timestamp_ms else ""
        if len(f"● {who}{when}  #{index}") > self.layout.cells:
            when = ""
        return ["", name + self.paint(f"{when}  #{index}", DIM)]

    def content(self, message: Message) -> Iterator[str]:
        is_typed = message.kind == "command"
        yield from self.layout.lines(message.text, "  ", *(("", YELLOW) if is_typed else (MARKDOWN, "")))
        for call in message.tool_calls:
            yield from self._call(call, is_typed)

    def _hidden(self, count: int) -> Iterator[str]:
        if count:
            line = f"  ○ {counted(count, 'subagent message')} (--tools shows them)"
            yield self.paint(cut(line, self.layout.cells), DIM)

    def _call(self, call: ToolCall, is_typed: bool) -> Iterator[str]:
        name = cut(one_line(call.name), self.layout.cells - 14)
        ending = "" if call.status == "done" else f" [{call.status}]"
        gist, command = self.calls.gist(call), self.calls.command(call)
        if command and self.layout.is_copyable and command.isprintable():
            gist = command
        else:
            gist = cut(gist, self.layout.cells - 5 - width(name + ending))
        if not is_typed:
            label = self.paint(f"▸ {name}", CYAN) + self.paint(ending, RED)
            yield f"  {label} {self.layout.line(gist, style=DIM)}".rstrip()
        if self.tools:
            for part in self.calls.input(call):
                yield from self._part(part, INPUT_MARGIN) if part.text != gist else ()
            yield from self._part(self.calls.output(call), OUTPUT_MARGIN)
        else:
            arguments = leaves(call.input)
            if arguments.removeprefix(self.calls.folder) != gist:
                yield from self._lines_with_hits(arguments)
            yield from self._lines_with_hits(call.output or "")

    def _part(self, part: CallText, margin: str) -> Iterator[str]:
        return self.layout.lines(part.text, margin, part.language, "" if part.language else DIM)

    def _lines_with_hits(self, text: str) -> Iterator[str]:
        shown = end = 0
        for position, _ in self.spans(text):
            if position >= end and shown < MOST_HIT_LINES:
                start = max(text.rfind("\n", 0, position) + 1, position - 60)
                end = min((text + "\n").index("\n", position), position + 200)
                shown += 1
                yield from self._part(CallText(text[start:end].strip()), OUTPUT_MARGIN)
