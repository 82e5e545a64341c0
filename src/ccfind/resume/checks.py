"""The obstacles to resuming a session: warned of, or settled with the user."""

import os
from collections.abc import Callable, Iterable

from ccfind.agents import TABLE
from ccfind.agents.base import Running
from ccfind.model import Cancelled, Error, Session
from ccfind.resume.plan import (
    Plan,
    Resumable,
    ResumeOptions,
    can_fork,
    caveat_on_moving,
    how_to_move,
    plan_for,
)
from ccfind.system import settings
from ccfind.system.moves import move_changes

# Takes the lines of a question and its choices. Returns the index of the one chosen, or the typed answer
# if there are no choices, or None if nobody can be asked.
Ask = Callable[[list[str], list[str]], int | str | None]


def unchecked(resumable: Resumable, options: ResumeOptions, note: Callable[[str], object]) -> Plan:
    """Return a plan that may be run later or elsewhere, and only note its obstacles."""
    plan = plan_for(resumable, options)
    if resumable.root and _folder_is_gone(plan):
        note(f"warning: the folder {plan.cwd} is gone; {how_to_move(resumable.session)}")
    for sentence in plan.advice:
        note(sentence)
    return plan


def checked(
    resumable: Resumable, options: ResumeOptions, ask: Ask, known_folders: Callable[[], Iterable[str]]
) -> Plan | None:
    """Settle every obstacle and return what to run, or None if the user went to the running agent."""
    from ccfind.resume import handover, tmux
    from ccfind.resume.status import Status, likely_folders

    session, plan = resumable.session, plan_for(resumable, options)
    if not resumable.root:
        return plan
    if not options.with_agent and not os.path.exists(session.path):
        raise Error(f"the transcript is gone: {session.path}")
    handover.find_program(plan, options.with_agent or session.agent)
    if not (options.fork or options.with_agent) and (running := Status().running(session, resumable.root)):
        pane = tmux.pane_of(running.tmux_pane)
        way = _way_to_join(resumable, running if pane else running._replace(tmux_pane=None), ask)
        if pane and way == "switch":
            return tmux.switch_to(pane)
        options = options._replace(fork=way == "fork")
    if plan.cwd and _folder_is_gone(plan):
        likely = likely_folders(plan.cwd, known_folders())
        options = options._replace(cwd=_other_folder(resumable, options, plan.cwd, likely, ask))
    return plan_for(resumable, options)


def agrees_to_restore(session: Session, ask: Ask) -> bool:
    """Ask whether to restore a kept session. The answer is no if nobody can be asked."""
    question = [f"Only the archive has this session: {TABLE[session.agent].label} no longer does."]
    chosen = ask(question, ["Restore it, and resume", "Leave it in the archive"])
    if chosen == 1:
        raise Cancelled
    return chosen == 0


def _folder_is_gone(plan: Plan) -> bool:
    return bool(plan.cwd and not os.path.isdir(plan.cwd))


def _way_to_join(resumable: Resumable, running: Running, ask: Ask) -> str:
    ways = {"switch": f"Switch to its tmux pane ({running.tmux_pane})"} if running.tmux_pane else {}
    ways |= {"fork": "Fork it: go on in a copy"} if can_fork(resumable) else {}
    ways |= {"again": "Resume it here as well"}
    chosen = ask([f"This session is already running{running.as_process}."], list(ways.values()))
    if not isinstance(chosen, int):
        advice = "--fork goes on in a copy" if "fork" in ways else "end that first"
        raise Error(f"{resumable.session.key} is already running{running.as_process}; {advice}")
    return list(ways)[chosen]


def _other_folder(
    resumable: Resumable, options: ResumeOptions, gone: str, likely: dict[str, str], ask: Ask
) -> str:
    session = resumable.session
    caveat = caveat_on_moving(session, options)
    question = [f"{_short(gone)} is gone.", *([f"{caveat}."] if caveat else []), "Resume in:"]
    choices = [f"{_short(folder)}  ({reason})" for folder, reason in likely.items()]
    chosen = ask(question, [*choices, "Another folder: type its path, which is remembered"])
    if not isinstance(chosen, int):
        problem = f"the folder {gone} is gone".replace("\n", " ")
        raise Error("; ".join(filter(None, (problem, caveat, how_to_move(session)))))
    if chosen < len(choices):
        return list(likely)[chosen]
    folder = _typed_folder(gone, ask)
    settings.save(move_changes(resumable.moves, [(session.cwd or gone, folder)]))
    return folder


def _typed_folder(gone: str, ask: Ask) -> str:
    """Ask for a path until it is that of a folder."""
    complaint: list[str] = []
    while True:
        typed = ask([*complaint, f"Where is {_short(gone)} now?"], [])
        if not isinstance(typed, str) or not typed.strip():
            raise Cancelled
        folder = os.path.expanduser(typed.strip())
        if os.path.isdir(folder):
            return os.path.abspath(folder)
        complaint = [f"{typed} is not a folder."]


def _short(folder: str) -> str:
    """Abbreviate the home, because a menu cuts its lines on the right, where a path says most."""
    home = os.path.expanduser("~")
    return f"~{folder[len(home) :]}" if f"{folder}/".startswith(f"{home}/") else folder
