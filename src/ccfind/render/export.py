"""A conversation as a Markdown document: its title, and then a heading for each turn."""

from collections.abc import Iterable, Iterator

from ccfind.model import Session
from ccfind.render.calls import Calls
from ccfind.render.markdown import TURN_LEVEL, contained, fenced, literal
from ccfind.render.rows import shown_title
from ccfind.render.text import cut, one_line, safe
from ccfind.render.transcript import Heading, Numbered, speaker

GIST_CELLS = 160


def header(heading: Heading) -> Iterator[str]:
    yield from (f"# {literal(shown_title(heading.session))}", "")
    yield from (f"- **{name.capitalize()}:** {literal(one_line(value))}" for name, value in heading.facts())


def turns(session: Session, messages: Iterable[Numbered], tools: bool) -> Iterator[str]:
    calls, previous = Calls(session), None
    for _, message in messages:
        if message.kind == "subagent" and not tools:
            continue
        if (who := speaker(session, message)) != previous or message.role == "user":
            previous = who
            yield from ("", f"{'#' * TURN_LEVEL} {who}")
        elif message.text[:1].isspace():  # or it would join the list of calls above it
            yield from ("", "<!-- -->")
        if message.text:
            yield from ("", contained(safe(message.text)))
        for call in message.tool_calls:
            gist = cut(calls.gist(call), GIST_CELLS)
            name = literal(one_line(call.name))
            yield from ("", f"- **{name}** {gist and fenced(gist, inline=True)}".rstrip())
            for text, language in (*calls.input(call), calls.output(call)) if tools else ():
                if text and text != gist:
                    yield from ("", fenced(safe(text), language if language in ("bash", "diff") else ""))
