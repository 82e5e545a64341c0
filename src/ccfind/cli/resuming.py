"""What `resume-cmd`, `resume` and the picker share: from a session to its command, or to the agent."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from ccfind import agents
from ccfind.agents.base import Running
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.model import Session, Trouble
from ccfind.render.text import one_line
from ccfind.resume.plan import Plan, Wishes, plan_for
from ccfind.resume.quoting import command_line

EXTRA = "ccfind.extra"


class WithExtraArguments(click.Command):
    """What follows `--` is for the agent."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta[EXTRA] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- EXTRA ARGS]"]


wishes = options.gathered(
    "wishes",
    [
        click.option("--fork", is_flag=True, help="Continue in a copy of the session."),
        click.option("--yolo", is_flag=True, help="Add the agent's flag that approves everything."),
        click.option(
            "--cwd",
            type=click.Path(exists=True, file_okay=False),
            metavar="DIR",
            help="Resume in this folder instead.",
        ),
    ],
    lambda fork, yolo, cwd: Wishes(
        fork, yolo, cwd and os.path.abspath(cwd), click.get_current_context().meta[EXTRA]
    ),
)


class Destination(NamedTuple):
    prints: bool = False  # for a shell function to evaluate
    tmux: str | None = None


def planned(app: App, session: Session, wishes: Wishes) -> Plan:
    root = None if app.is_demo else app.library.root(session)
    return plan_for(session, app.library.launch(session), root, app.settings.of(session.agent), wishes)


def command_for(app: App, session: Session, wishes: Wishes, shell: str = "posix") -> str:
    """What may keep it from working is said on stderr."""
    plan = planned(app, session, wishes)
    if _folder_is_gone(app, plan):
        app.note(f"warning: the folder {one_line(plan.cwd or '')} is gone; {_how_to_move(session)}")
    for advice in _advice(session, plan):
        app.note(advice)
    return command_line(plan, shell)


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


def resume(app: App, session: Session, wishes: Wishes, destination: Destination) -> None:
    from ccfind.resume import launch, tmux

    if app.is_demo:
        app.note(f"outside the demo, this would run: {command_line(planned(app, session, wishes))}")
        return
    if (plan := _checked(app, session, wishes)) is None:
        return
    program = launch.find_program(plan, session.agent)
    advice = list(_advice(session, plan))
    for sentence in advice:
        app.note(sentence)
    if destination.prints:
        app.print([command_line(plan)])
    elif destination.tmux:
        tmux.start(plan, program, destination.tmux, session.project or session.agent)
        if advice:
            tmux.announce("; ".join(advice))
    else:
        app.finish()
        sys.stdout.flush()
        launch.become(plan, program)


def _checked(app: App, session: Session, wishes: Wishes) -> Plan | None:
    """What to run once every obstacle is settled; None if the user went to the running agent instead."""
    from ccfind.resume import launch, tmux
    from ccfind.resume.status import Status

    plan = planned(app, session, wishes)
    if not os.path.exists(session.path):
        raise Trouble(f"the transcript is gone: {session.path}")
    launch.find_program(plan, session.agent)
    if not wishes.fork and (running := Status().running(session, app.library.root(session))):
        pane = tmux.pane_of(running.tmux_pane)
        way = _way_to_join(app, session, running, can_switch=bool(pane))
        if pane and way == "switch":
            return tmux.switch_to(pane)
        wishes = wishes._replace(fork=way == "fork")
    if _folder_is_gone(app, plan):
        wishes = wishes._replace(cwd=_other_folder(app, session))
    return planned(app, session, wishes)


def _folder_is_gone(app: App, plan: Plan) -> bool:
    return bool(plan.cwd and not app.is_demo and not os.path.isdir(plan.cwd))


def _advice(session: Session, plan: Plan) -> Iterator[str]:
    if plan.hint:
        yield one_line(plan.hint)
    if not plan.cwd and not session.cwd:
        yield f"the store does not say which folder this session was in; {_how_to_move(session)}"
    elif plan.cwd and session.cwd and plan.cwd != session.cwd and (caveat := _caveat(session)):
        yield f"warning: {caveat}"


def _how_to_move(session: Session) -> str:
    return f"name a folder with `ccfind resume {session.key} --cwd DIR`"


def _caveat(session: Session) -> str:
    if agents.load(session.agent).resumes_anywhere:
        return ""
    return f"{agents.TABLE[session.agent].label} cannot resume a session from another folder"


def _other_folder(app: App, session: Session) -> str:
    from ccfind.resume.status import likely_folders

    assert session.cwd
    known = (other.cwd for other in app.library.sessions(provisional=True) if other.cwd)
    likely, caveat = likely_folders(session.cwd, known), _caveat(session)
    question = filter(None, (f"{_short(session.cwd)} is gone.", caveat and f"{caveat}.", "Resume in:"))
    choices = [f"{_short(folder)}  ({reason})" for folder, reason in likely.items()]
    chosen = _ask(app, "\n".join(question), choices) if choices else None
    if chosen is None:
        problem = filter(None, (f"the folder {one_line(session.cwd)} is gone", caveat))
        raise Trouble(f"{'; '.join(problem)}; {_how_to_move(session)}")
    return list(likely)[chosen]


def _short(folder: str) -> str:
    """fzf cuts a menu's lines on the right, where a path says most."""
    home = os.path.expanduser("~")
    return one_line(f"~{folder[len(home) :]}" if f"{folder}/".startswith(f"{home}/") else folder)


def _way_to_join(app: App, session: Session, running: Running, can_switch: bool) -> str:
    ways = {"switch": f"Switch to its tmux pane ({one_line(running.tmux_pane or '')})"} if can_switch else {}
    ways |= {"fork": "Fork it: go on in a copy", "again": "Resume it here as well"}
    chosen = _ask(app, f"This session is already running, as process {running.pid}.", list(ways.values()))
    if chosen is None:
        raise Trouble(f"{session.key} is already running, as process {running.pid}; --fork goes on in a copy")
    return list(ways)[chosen]


def _ask(app: App, question: str, choices: Sequence[str]) -> int | None:
    """None if there is no terminal to ask on."""
    from ccfind.picker import fzf, menu

    return menu.choose(question, choices, app.allows_colour) if fzf.terminal_size() else None
