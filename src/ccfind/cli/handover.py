"""How `resume`, `resume-cmd` and the picker end: with the clipboard, a printed command, or the agent."""

import io
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from ccfind.cli.app import DEMO_NOTICE, App
from ccfind.cli.main import dispatch
from ccfind.cli.options import Values
from ccfind.cli.output import require_any
from ccfind.model import Error, Session
from ccfind.render.text import one_line
from ccfind.resume.quoting import command_line


class Way(NamedTuple):
    """How to resume, and where."""

    wishes: Mapping[str, Any] = {}
    prints: bool = False  # for a shell function to evaluate
    tmux: str | None = None


def pick(app: App, filters: Values, style: str | None, query: str = "", way: Way = Way()) -> None:  # noqa: B008
    """Let the user choose a session, and resume it or copy its command."""
    from ccfind.picker import fzf

    history = app.history
    unasked = ", ".join(history.unasked_agents())  # with no store at all, that is the thing to say
    if not (size := fzf.terminal_size()):
        raise Error("the picker needs a terminal (on Windows, WSL); use `ccfind list`, `grep` or `search`")
    from ccfind.picker.backend import Backend

    parts = history.sessions_as_known(**filters)
    require_any(app, first := next(parts, []))
    notices = [DEMO_NOTICE] if history.demo else []
    notices += [f"Not searched until you run `ccfind config`: {unasked}"] if unasked else []
    is_quick = style == "quick" if style else history.settings.quick
    backend = Backend(history, filters, partial(_preview, app), notices, app.allows_colour)
    choice = backend.run(first, parts, is_quick, query, size.columns)
    history.refresh()
    try:
        session = history.session(choice.key)
    except Error:
        raise Error(f"the transcript of {choice.key} is gone") from None
    if choice.action == "resume":
        resume(app, session, way)
    elif not copy(app, line := history.resume_command(session, **way.wishes)):
        # What `resume --print` prints is run, and the user asked only for a copy.
        print(line, file=app.err if way.prints else app.out)


def copy(app: App, text: str) -> bool:
    """Whether it is known to be on the clipboard."""
    from ccfind.resume import clipboard

    outcome = clipboard.copy(text)
    said = {
        "copied": f"copied: {text}",
        "sent": "asked the terminal to copy this",
        "failed": "no clipboard here",
    }
    app.note(said[outcome])
    return outcome == "copied"


def resume(app: App, session: Session, way: Way) -> None:
    from ccfind.resume import handover, tmux

    if (plan := app.history.resume_plan(session, partial(_ask, app), **way.wishes)) is None:
        return
    if app.history.demo:
        app.note(f"outside the demo, this would run: {command_line(plan)}")
        return
    program, advice = handover.find_program(plan, session.agent), list(map(one_line, plan.advice))
    for sentence in advice:
        app.note(sentence)
    if way.prints:
        app.print([command_line(plan)])
    elif way.tmux:
        tmux.start(plan, program, way.tmux, session.project or session.agent)
        if advice:
            tmux.announce("; ".join(advice))
    else:
        app.close()
        app.out.flush()
        handover.become(plan, program)


def _ask(app: App, question: list[str], choices: list[str]) -> int | None:
    from ccfind.picker import fzf, menu

    if not fzf.terminal_size():
        return None
    return menu.choose("\n".join(map(one_line, question)), list(map(one_line, choices)), app.allows_colour)


def _preview(outer: App, argv: list[str]) -> str:
    """What a command prints, or its complaint, from the history that is already open."""
    printed, complaints = io.StringIO(), io.StringIO()
    app = App(printed, complaints)
    app.history, app.colour = outer.history, "always" if outer.allows_colour else "never"
    return complaints.getvalue() if dispatch(app, argv) else printed.getvalue()
