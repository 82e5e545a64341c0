"""What `resume-cmd`, `resume` and the picker share: from a session to its command, or to the agent."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

import click

from ccfind import agents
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
        app.note(f"warning: the folder {one_line(plan.cwd or '')} is gone; name another with --cwd DIR")
    _advise(app, session, plan)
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
    from ccfind.resume import launch

    plan: Plan | None = planned(app, session, wishes)
    assert plan
    if app.is_demo:
        app.note(f"outside the demo, this would run: {command_line(plan)}")
        return
    if not os.path.exists(session.path):
        raise Trouble(f"the transcript is gone: {session.path}")
    launch.find_program(plan, session.agent)
    if _folder_is_gone(app, plan):
        wishes = wishes._replace(cwd=_other_folder(app, session))
    plan = _unless_running(app, session, wishes)
    if plan is None:
        return
    _advise(app, session, plan)
    program = launch.find_program(plan, session.agent)
    if destination.prints:
        app.print([command_line(plan)])
    elif destination.tmux:
        launch.open_in_tmux(plan, program, destination.tmux, session.project or session.agent)
    else:
        app.finish()
        sys.stdout.flush()
        launch.become(plan, program)


def _folder_is_gone(app: App, plan: Plan) -> bool:
    return bool(plan.cwd and not app.is_demo and not os.path.isdir(plan.cwd))


def _advise(app: App, session: Session, plan: Plan) -> None:
    if plan.hint:
        app.note(one_line(plan.hint))
    elif not plan.cwd and not session.cwd:
        app.note("the store does not say which folder this session was in; name it with --cwd DIR")
    elif plan.cwd and session.cwd and plan.cwd != session.cwd and (caveat := _caveat(session)):
        app.note(f"warning: {caveat}")


def _caveat(session: Session) -> str:
    if agents.load(session.agent).resumes_anywhere:
        return ""
    return f"{agents.TABLE[session.agent].label} cannot resume a session from another folder"


def _other_folder(app: App, session: Session) -> str:
    from ccfind.resume.status import likely_folders

    assert session.cwd
    known = (other.cwd for other in app.library.sessions(provisional=True) if other.cwd)
    likely = likely_folders(session.cwd, known, os.getcwd())
    problem = "; ".join(filter(None, (f"the folder {one_line(session.cwd)} is gone", _caveat(session))))
    choices = [f"{one_line(folder)}  ({reason})" for folder, reason in likely.items()]
    chosen = _ask(app, f"{problem[0].upper()}{problem[1:]}.\nResume in:", choices)
    if chosen is None:
        raise Trouble(f"{problem}; name another with --cwd DIR")
    return list(likely)[chosen]


def _unless_running(app: App, session: Session, wishes: Wishes) -> Plan | None:
    """None if the user went to the running agent instead."""
    from ccfind.resume import launch
    from ccfind.resume.status import Status

    running = None if wishes.fork else Status().running(session, app.library.root(session))
    if running is None:
        return planned(app, session, wishes)
    pane = launch.pane_of(running.tmux_pane)
    choices = {"switch": f"Switch to its tmux pane ({one_line(running.tmux_pane or '')})"} if pane else {}
    choices |= {"fork": "Fork it: go on in a copy", "again": "Resume it here as well"}
    chosen = _ask(app, f"This session is already running, as process {running.pid}.", list(choices.values()))
    if chosen is None:
        raise Trouble(f"{session.key} is already running, as process {running.pid}; --fork goes on in a copy")
    if pane and list(choices)[chosen] == "switch":
        return launch.switch_to(pane)
    return planned(app, session, wishes._replace(fork=list(choices)[chosen] == "fork"))


def _ask(app: App, question: str, choices: Sequence[str]) -> int | None:
    """None if there is no terminal to ask on."""
    from ccfind.picker import fzf, menu

    return menu.choose(question, choices, app.allows_colour) if fzf.terminal_size() else None
