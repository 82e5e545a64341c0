"""What to run, and where, to get a session back."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.model import Session, Trouble
from ccfind.settings import AgentSettings


class Wishes(NamedTuple):
    fork: bool = False
    yolo: bool = False
    cwd: str | None = None
    extra: Sequence[str] = ()


class Plan(NamedTuple):
    argv: list[str]
    cwd: str | None
    variables: Mapping[str, str] = {}
    hint: str | None = None


def usual_argv(session: Session, recorded: list[str], own: AgentSettings) -> list[str] | None:
    """None for a session that no command can bring back."""
    if session.lost or not recorded or _passes_for_an_option(session, recorded):
        return None
    return _as_set(recorded, own)


def _passes_for_an_option(session: Session, recorded: list[str]) -> bool:
    """The last word names what to open. A store may give another id for that than the session has."""
    last = recorded[-1]
    return session.id.startswith("-") or (last.startswith("-") and not last.endswith(f"={session.id}"))


def _as_set(argv: list[str], own: AgentSettings) -> list[str]:
    return [os.path.expanduser(own.program or argv[0]), *argv[1:], *own.args]


def plan_for(
    session: Session, launch: Mapping[str, Any], root: str | None, own: AgentSettings, wishes: Wishes
) -> Plan:
    """`launch` is what the reader said; `root` is the store to point the agent at."""
    agent, label = agents.load(session.agent), agents.TABLE[session.agent].label
    if session.lost:
        raise Trouble(f"the transcript of {session.key} is gone: only its prompts survive, for `ccfind show`")
    if usual_argv(session, launch["argv"], own) is None:
        raise Trouble(f"cannot resume {session.key}: {label} would take its id for an option")
    recorded = agent.fork(launch["argv"]) if wishes.fork else launch["argv"]
    if recorded is None:
        raise Trouble(f"{label} cannot fork a session from the command line: leave out --fork")
    if wishes.yolo and not agent.yolo_flags:
        raise Trouble(f"{label} has no auto-approve flag: leave out --yolo")
    argv = _as_set(recorded, own)
    if wishes.cwd:
        # An editor is given the folder as an argument too.
        argv = [wishes.cwd if word == session.cwd else word for word in argv]
    cwd = wishes.cwd or (None if launch["remote"] else session.cwd)
    if "\0" in "".join([cwd or "", *argv]):
        raise Trouble(f"cannot resume {session.key}: its folder or id holds a NUL character")
    return Plan(
        [*argv, *(agent.yolo_flags if wishes.yolo else ()), *wishes.extra],
        cwd,
        agent.environment(root) if root else {},
        launch["hint"] and launch["hint"].replace("{title}", session.title),
    )
