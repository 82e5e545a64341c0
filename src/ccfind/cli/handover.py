"""How `resume`, `resume-cmd` and the picker end: with the clipboard, a printed command, or the agent."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ccfind.agents import STARTERS, TABLE
from ccfind.cli.app import App
from ccfind.cli.options import Values
from ccfind.cli.output import lines_of, require_any
from ccfind.model import Cancelled, Error, Session
from ccfind.render.rows import SESSIONS
from ccfind.render.text import one_line, spelled_out
from ccfind.resume.quoting import command_line
from ccfind.search.options import Options
from ccfind.system import briefs

if TYPE_CHECKING:
    from ccfind.picker.view import Choice


class ResumeMode(NamedTuple):
    """How to resume a session: with which options, and whether here, in tmux or as a printed command."""

    options: Mapping[str, Any] = {}
    prints: bool = False  # for a shell function to evaluate
    tmux: str | None = None


DEFAULT_MODE = ResumeMode()
LARGE_HISTORY = 500_000_000  # bytes; from here on, a key first gets rough rows


def pick(
    app: App,
    filters: Values,
    style: str | None,
    query: str = "",
    resume_mode: ResumeMode | None = None,
    searches: bool = False,
) -> None:
    """Let the user choose a session, and act on it. With `searches`, the query is a search in any style.

    Unless a `resume_mode` is given, the quick style starts no agent inside `$(...)` or a pipe.
    """
    from ccfind.cli import picking
    from ccfind.picker.views.sessions import BROWSE, FILTER, SEARCH, Sessions

    first = []
    if not app.history.finder.hosts():  # the picker does not wait for other hosts
        first = next(app.history.finder.sessions_in_parts(cast(Options, filters), provisional=True), [])
        require_any(app, first)
    is_quick = style == "quick" if style else app.local.settings.quick
    if is_quick or searches:
        mode = SEARCH
    elif query:
        mode = FILTER
    else:
        mode = BROWSE
    is_here = bool(filters.get("here"))  # a key in the picker can lift this filter
    arguments = tuple(picking.as_arguments({**filters, "here": False}))
    count = len(first) if arguments and not is_here else app.history.count()
    view = Sessions(
        is_quick=is_quick,
        count=count,
        is_large=app.local.index.stores.size() > LARGE_HISTORY,
        mode=mode,
        query=one_line(query),
        filters=arguments,
        is_here=is_here,
    )
    choice = picking.choose(app, view, "`ccfind list`, `grep` or `search`")
    is_captured = resume_mode is None and is_quick and not app.out.isatty()
    if is_captured and choice.action in ("resume", "fork", "hand over"):
        _print_command(app, choice)
    else:
        act_on(app, choice, resume_mode or DEFAULT_MODE)


def _print_command(app: App, choice: "Choice") -> None:
    """Print the command that would start the agent."""
    app.history.refresh()
    session = _chosen(app, choice.values[0])
    agent = _other_agent(app, session) if choice.action == "hand over" else None
    app.print([app.history.resume_command(session, fork=choice.action == "fork", with_agent=agent)])


def pick_command(app: App, filters: Values, query: str, visible: bool) -> None:
    from ccfind.cli import picking
    from ccfind.picker.views.commands import ShellCommands

    view = ShellCommands(query=one_line(query), filters=tuple(picking.as_arguments(filters)))
    choice = picking.choose(app, view, "`ccfind commands` without --pick")
    if visible and choice.action == "take":
        choice = choice._replace(values=list(map(spelled_out, choice.values)))
    act_on(app, choice)


def act_on(app: App, choice: "Choice", resume_mode: ResumeMode = DEFAULT_MODE) -> None:
    if choice.action == "quit":
        raise Cancelled
    if choice.action == "take":
        app.print([spelled_out(choice.values[0]) if app.out.isatty() else choice.values[0]])
        return
    app.history.refresh()
    sessions = [_chosen(app, key) for key in choice.values]
    out = app.err if resume_mode.prints else app.out  # what `resume --print` prints is run
    if choice.action == "print":
        print(*lines_of(app, sessions, SESSIONS), sep="\n", file=out)
    elif choice.action == "hand over":
        resume_options = {**resume_mode.options, "fork": False, "with_agent": _other_agent(app, sessions[0])}
        resume(app, sessions[0], resume_mode._replace(options=resume_options))
    elif choice.action != "copy":
        forks = {"fork": True} if choice.action == "fork" else {}
        resume(app, sessions[0], resume_mode._replace(options={**resume_mode.options, **forks}))
    else:
        line = app.history.resume_command(sessions[0], **resume_mode.options)
        if not copy(app, line):
            print(line, file=out)


def _chosen(app: App, key: str) -> Session:
    try:
        return app.history.session(key)
    except Error:
        raise Error(f"the transcript of {key} is gone, or may no longer be read") from None


def _other_agent(app: App, session: Session) -> str:
    """Ask which installed agent gets a session's brief. The session's own agent is offered last.

    There is always a menu, because the brief goes to that agent's vendor.
    """
    from ccfind.picker import menu
    from ccfind.resume.handover import installed_starters

    names = STARTERS if app.local.demo else installed_starters(app.local.settings)
    if not (names := sorted(names, key=session.agent.__eq__)[: menu.MOST_CHOICES]):
        raise Error(f"none of these agents is on PATH: {', '.join(STARTERS)}")
    question = f"Start which agent on the brief of {session.key}?"
    return names[menu.choose(question, [TABLE[name].label for name in names], app.allows_colour)]


def copy(app: App, text: str) -> bool:
    """Copy text to the clipboard and say so. Return whether it is known to have arrived."""
    from ccfind.resume import clipboard

    outcome = clipboard.copy(text)
    said = {
        "copied": f"copied: {text}",
        "sent": "asked the terminal to copy this",
        "failed": "no clipboard here",
    }
    app.note(said[outcome])
    return outcome == "copied"


def resume(app: App, session: Session, resume_mode: ResumeMode) -> None:
    from ccfind.resume import handover, tmux

    if (plan := app.history.resume_plan(session, partial(_ask, app), **resume_mode.options)) is None:
        return
    if app.local.demo:
        app.note(f"outside the demo, this would run: {command_line(plan)}")
        return
    program, advice = handover.find_program(plan, session.agent), list(map(one_line, plan.advice))
    for sentence in advice:
        app.note(sentence)
    if resume_mode.prints:
        app.print([command_line(plan)])
    elif resume_mode.tmux:
        tmux.start(plan, program, resume_mode.tmux, session.project or session.agent)
        if advice:
            tmux.announce("; ".join(advice))
    else:
        if plan.brief_path:
            briefs.write(plan.brief_path, app.history.brief(session))
        app.close()
        app.out.flush()
        handover.become(plan, program)


def _ask(app: App, question: list[str], choices: list[str]) -> int | str | None:
    from ccfind.picker import fzf, menu
    from ccfind.render.layout import wrapped

    if not fzf.terminal_size():
        return None
    if not choices:
        return menu.read_line("\n".join(map(one_line, question)), app.allows_colour)
    whole = ["\n".join(wrapped(one_line(choice), menu.cells())) for choice in choices]
    return menu.choose("\n".join(map(one_line, question)), whole, app.allows_colour)
