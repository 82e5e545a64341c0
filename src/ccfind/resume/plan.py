"""What to run, and where, to get a session back."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ccfind import agents
from ccfind.machine import on_disk
from ccfind.model import Error, Launch, Session, composed
from ccfind.settings import AgentSettings


class Wishes(NamedTuple):
    fork: bool = False
    yolo: bool = False
    cwd: str | None = None
    extra: Sequence[str] = ()


class Resumable(NamedTuple):
    """All that is known about getting one session back."""

    session: Session
    launch: Launch
    root: str | None  # the store to point the agent at; None in the demo, where nothing is real
    own: AgentSettings


class Plan(NamedTuple):
    argv: list[str]
    cwd: str | None
    variables: Mapping[str, str] = {}
    advice: Sequence[str] = ()  # what is left to do by hand, or may go wrong


def usual_argv(session: Session, launch: Launch, own: AgentSettings) -> list[str] | None:
    """None for a session that no command can bring back."""
    if session.lost or not launch.argv or _passes_for_an_option(session, launch.argv[-1]):
        return None
    return _as_set(launch.argv, own)


def plan_for(resumable: Resumable, wishes: Wishes) -> Plan:
    session, launch, root, own = resumable
    agent, label = agents.load(session.agent), agents.TABLE[session.agent].label
    if session.lost:
        left = "prompts" if session.first_prompt else "subagents"
        raise Error(f"the transcript of {session.key} is gone: only its {left} survive, for `ccfind show`")
    if session.kept:
        way_back = launch.hint or f"`ccfind restore {session.key}` puts it back"
        raise Error(f"only the archive has {session.key}: {way_back}")
    if usual_argv(session, launch, own) is None:
        raise Error(f"cannot resume {session.key}: {label} would take its id for an option")
    recorded = agent.fork(list(launch.argv), root) if wishes.fork else launch.argv
    if recorded is None:
        advice = agent.fork_advice or "leave out --fork"
        raise Error(f"{label} cannot fork a session from the command line: {advice}")
    if wishes.yolo and not agent.yolo_flags:
        raise Error(f"{label} has no auto-approve flag: leave out --yolo")
    argv, cwd = _as_set(recorded, own), None if launch.remote or not session.cwd else on_disk(session.cwd)
    if wishes.cwd:
        if not os.path.isdir(cwd := on_disk(os.path.abspath(wishes.cwd))):
            raise Error(f"{cwd} is not a folder")
        argv += [agent.folder_flag, cwd] if agent.folder_flag else []
    if cwd:  # an editor is given the folder too
        argv = [cwd if word == session.cwd else word for word in argv]
    if "\0" in "".join([cwd or "", *argv]):
        raise Error(f"cannot resume {session.key}: its folder or id holds a NUL character")
    return Plan(
        [*argv, *(agent.yolo_flags if wishes.yolo else ()), *wishes.extra],
        cwd,
        agent.environment(root) if root else {},
        list(_advice(session, launch, cwd)),
    )


def can_fork(resumable: Resumable) -> bool:
    return agents.load(resumable.session.agent).fork(list(resumable.launch.argv), resumable.root) is not None


def how_to_move(session: Session) -> str:
    return f"name a folder with `ccfind resume {session.key} --cwd DIR`"


def caveat_on_moving(session: Session) -> str:
    agent, label = agents.load(session.agent), agents.TABLE[session.agent].label
    if agent.keeps_folder:
        return f"{label} ignores another folder, and goes back to the one that it recorded"
    return "" if agent.resumes_anywhere else f"{label} cannot resume a session from another folder"


def _advice(session: Session, launch: Launch, cwd: str | None) -> Iterator[str]:
    if launch.hint:
        yield launch.hint.replace("{title}", session.title)
    if not cwd and not session.cwd:
        yield f"the store does not say which folder this session was in; {how_to_move(session)}"
    elif (
        cwd
        and session.cwd
        and composed(cwd) != composed(session.cwd)
        and (caveat := caveat_on_moving(session))
    ):
        yield f"warning: {caveat}"


def _passes_for_an_option(session: Session, last: str) -> bool:
    """The last word names what to open. A store may give another id for that than the session has."""
    return session.id.startswith("-") or (last.startswith("-") and not last.endswith(f"={session.id}"))


def _as_set(argv: Sequence[str], own: AgentSettings) -> list[str]:
    return [os.path.expanduser(own.program or argv[0]), *argv[1:], *own.args]
