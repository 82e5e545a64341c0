"""A conversation for reading in a terminal."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.model import Message, Session, ToolCall, leaves
from ccfind.render.rows import shown_title
from ccfind.render.text import BOLD, CYAN, DIM, GREEN, RED, YELLOW, Paint, cut, fit, one_line, safe, width
from ccfind.render.times import age, local

Spans = Callable[[str], Sequence[tuple[int, int]]]
BRIEF_LINES = 30
BRIEF_PROMPT_LINES = 2
MOST_HIT_LINES = 5
CLOSE_TOGETHER = 80  # characters


class Heading(NamedTuple):
    session: Session
    agent_label: str
    colour: int
    changed_files: Sequence[str] = ()
    notes: Sequence[str] = ()

    def facts(self) -> Iterator[tuple[str, str]]:
        session, files = self.session, self.changed_files
        if session.first_prompt:
            yield "asked", one_line(session.first_prompt)
        count = f"{session.message_count} message{'s' * (session.message_count != 1)}"
        yield "agent", one_line(f"{self.agent_label} · {session.key} · {count}")
        yield "folder", one_line(session.cwd or "unknown")
        if session.branch:
            yield "branch", one_line(session.branch)
        yield "created", local(session.created_ms)
        yield "updated", f"{local(session.updated_ms)} ({age(session.updated_ms, time.time())})"
        if files:
            yield "changed", one_line(", ".join(files))


def gist(call: ToolCall) -> str:
    """The argument that says most about a call."""
    telling = call.input.get(call.about, call.input) if isinstance(call.input, dict) else call.input
    return one_line(leaves(telling)[:500])


class Transcript(NamedTuple):
    heading: Heading
    paint: Paint
    columns: int | None = None  # wrap at this width
    tools: bool = False  # their input and output in full, and what subagents said
    spans: Spans = lambda text: ()
    is_brief: bool = False  # for a preview: a short header, and long texts cut

    def header(self) -> Iterator[str]:
        paint, cells = self.paint, self.columns or 160
        title = shown_title(self.heading.session)
        title = cut(title, cells) if self.columns else title
        yield paint.marked(title, self.spans(title), BOLD)
        facts = dict(self.heading.facts())
        if self.is_brief:
            # The end of a long folder says more than its start, and must leave room for the branch.
            branch = cut(f" · {facts['branch']}", cells // 2) if "branch" in facts else ""
            yield paint(cut(facts["folder"][::-1], cells - width(branch))[::-1] + branch, DIM)
            yield paint(cut(f"{facts['agent']} · created {facts['created']}", cells), DIM)
        else:
            for name, value in facts.items():
                yield f"{paint(f'{name:<8}', DIM)}{cut(value, cells - 8) if name == 'asked' else value}"
        yield from (paint(one_line(note), RED) for note in self.heading.notes)

    def body(self, messages: Iterable[tuple[int, Message]], at_hit: bool = False) -> Iterator[str]:
        """With `at_hit`, the first message is shortened so that its hit comes near the top."""
        speaker, hidden = None, 0
        for index, message in messages:
            if message.kind == "subagent" and not self.tools and not self._has_hit(message):
                hidden += 1
                continue
            yield from self._hidden(hidden)
            hidden = 0
            if (who := self._speaker(message)) != speaker or message.role == "user":
                speaker = who
                when = f"  {local(message.timestamp_ms)}" if message.timestamp_ms else ""
                yield ""
                yield self.paint(*who) + self.paint(f"{when}  #{index}", DIM)
            elif message.text:
                yield ""
            text, calls = self._from_best_hit(message) if at_hit else (message.text, message.tool_calls)
            yield from self._text(text, "  ", YELLOW if message.kind == "command" else "")
            for call in calls:
                yield from self._call(call, is_own=message.kind == "command")
            at_hit = False
        yield from self._hidden(hidden)

    def prompts(self, messages: Iterable[tuple[int, Message]]) -> Iterator[str]:
        """One after another, with the time in the margin."""
        yield ""
        for _, message in messages:
            margin = f"{local(message.timestamp_ms, '%b %d %H:%M')} " if message.timestamp_ms else ""
            indent = " " * (len(margin) + 2)
            text = one_line(message.text[:2000]) if self.is_brief else message.text
            for number, line in enumerate(self._text(text, indent, most=BRIEF_PROMPT_LINES)):
                opening = self.paint(margin, DIM) + self.paint("❯ ", GREEN)
                yield line if number else opening + line.removeprefix(indent)

    def _speaker(self, message: Message) -> tuple[str, str]:
        if message.kind in ("subagent", "summary"):
            return f"○ {message.kind.capitalize()}", f"{BOLD};{DIM}"
        if message.role == "user":
            return "❯ You", f"{BOLD};{GREEN}"
        return f"● {self.heading.agent_label}", f"{BOLD};38;5;{self.heading.colour}"

    def _hidden(self, count: int) -> Iterator[str]:
        if count:
            yield self.paint(f"  ○ {count} subagent message{'s' * (count > 1)} (--tools shows them)", DIM)

    def _has_hit(self, message: Message) -> bool:
        return bool(self.spans(message.text)) or any(map(self._call_has_hit, message.tool_calls))

    def _call_has_hit(self, call: ToolCall) -> bool:
        return bool(self.spans(leaves(call.input)) or self.spans(call.output or ""))

    def _call(self, call: ToolCall, is_own: bool) -> Iterator[str]:
        name = one_line(call.name)
        folder = f"{self.heading.session.cwd}/"
        line = cut(gist(call).removeprefix(folder), (self.columns or 160) - 5 - width(name))
        if not is_own:
            marked = self.paint.marked(line, self.spans(line), DIM)
            yield f"  {self.paint(f'▸ {name}', CYAN)} {marked}".rstrip()
        arguments = leaves(call.input)
        for text in ("" if arguments.removeprefix(folder) == line else arguments, call.output or ""):
            if self.tools:
                yield from self._text(text, "    │ ", DIM)
            else:
                yield from self._lines_with_hits(text)

    def _lines_with_hits(self, text: str) -> Iterator[str]:
        shown = end = 0
        for position, _ in self.spans(text):
            if position >= end and shown < MOST_HIT_LINES:
                start = max(text.rfind("\n", 0, position) + 1, position - 60)
                end = min((text + "\n").index("\n", position), position + 200)
                shown += 1
                yield from self._text(text[start:end].strip(), "    │ ", DIM)

    def _text(self, text: str, indent: str, style: str = "", most: int = BRIEF_LINES) -> Iterator[str]:
        cells = max(20, (self.columns or 160) - len(indent))
        kept = text[: most * cells] if self.is_brief else text
        shown = safe(kept).strip("\n")
        if not shown:
            return
        lines = list(_wrapped(shown.expandtabs(4), cells)) if self.columns else shown.split("\n")
        if self.is_brief and (len(kept) < len(text) or len(lines) > most):
            lines = lines[:most]
            lines[-1] = cut(f"{lines[-1]}…", cells)
        shown = "\n".join(lines)
        margin = self.paint(indent, DIM) if indent.strip() else indent
        for line in self.paint.marked(shown, self.spans(shown), style).split("\n"):
            yield (margin + line).rstrip()

    def _from_best_hit(self, message: Message) -> tuple[str, Sequence[ToolCall]]:
        """Its text and calls, without what comes before the place where most words of the match meet."""
        calls = message.tool_calls
        texts = [message.text, *(text for call in calls for text in (leaves(call.input), call.output or ""))]
        places = [self._best_place(text) for text in texts]
        best = max(range(len(texts)), key=lambda number: places[number][0])
        text, position = texts[best], places[best][1]
        if position >= 160 or text.count("\n", 0, position) >= 3:
            text = "…" + text[max(text.rfind("\n", 0, position) + 1, position - 100) :]
        if best == 0:
            return text, calls
        number, is_output = divmod(best - 1, 2)
        call = calls[number]
        return "", [call._replace(output=text) if is_output else call, *calls[number + 1 :]]

    def _best_place(self, text: str) -> tuple[int, int]:
        """How much of the match is close together there, and where that is."""
        spans, best = self.spans(text), (0, 0)
        for number, (start, _) in enumerate(spans):
            near = {text[a:b].lower() for a, b in spans[number : number + 8] if a - start < CLOSE_TOGETHER}
            best = max(best, (sum(map(len, near)), start), key=lambda place: place[0])
        return best


def _wrapped(text: str, cells: int) -> Iterator[str]:
    for line in text.split("\n"):
        start = 0
        while (fitting := fit(line[start : start + cells], cells)) < len(line) - start:
            space = line.rfind(" ", start + cells // 3, start + fitting + 1)
            yield line[start : space if space > 0 else start + fitting]
            start = space + 1 if space > 0 else start + fitting
        yield line[start:]


def markdown(
    heading: Heading, messages: Iterable[tuple[int, Message]], tools: bool, header: bool = True
) -> Iterator[str]:
    if header:
        yield from (f"# {shown_title(heading.session)}", "")
        yield from (f"- **{name.capitalize()}:** {value}" for name, value in heading.facts())
    speaker = None
    for _, message in messages:
        if message.kind == "subagent" and not tools:
            continue
        who = "You" if message.role == "user" else heading.agent_label
        who = message.kind.capitalize() if message.kind in ("subagent", "summary") else who
        if who != speaker or message.role == "user":
            speaker = who
            yield from ("", f"## {who}")
        if message.text:
            yield from ("", safe(message.text))
        for call in message.tool_calls:
            line = cut(gist(call), 160)
            yield from ("", f"- **{one_line(call.name)}** {_fenced(line, 1, ' ') if line else ''}".rstrip())
            for text in filter(None, (leaves(call.input), call.output) if tools else ()):
                yield from ("", _fenced(safe(text), 3, "\n"))


def _fenced(text: str, least: int, gap: str) -> str:
    fence = "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{gap}{text}{gap}{fence}"
