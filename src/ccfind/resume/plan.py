"""What to run, and where, to get a session back."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ccfind import agents
from ccfind.model import Error, Launch, Session, composed
from ccfind.system import briefs
from ccfind.system.machine import on_disk, own_argv
from ccfind.system.moves import after_moves
from ccfind.system.settings import AgentSettings

PROMPT = "I want to carry on the work of an earlier session. Its record is in"
OPENCODE_CONFIG = "OPENCODE_CONFIG_CONTENT"


class ResumeOptions(NamedTuple):
    fork: bool = False
    yolo: bool = False
    cwd: str | None = None
    extra: Sequence[str] = ()
    with_agent: str | None = None  # start this agent on the brief instead


class Resumable(NamedTuple):
    """Everything that is needed to plan how one session is resumed."""

    session: Session
    launch: Launch
    root: str | None  # the store to point the agent at; None in the demo, where nothing is real
    own: AgentSettings  # the settings of the agent that is to run
    scope: Sequence[str] = ()  # the options with which ccfind finds it from any folder
    moves: Mapping[str, str] = {}


class Plan(NamedTuple):
    argv: list[str]
    cwd: str | None
    variables: Mapping[str, str] = {}
    advice: Sequence[str] = ()  # what is left to do by hand, or may go wrong
    brief_path: str | None = None  # where the agent expects the brief
    brief_command: Sequence[str] = ()  # what writes it there


def usual_argv(session: Session, launch: Launch, own: AgentSettings) -> list[str] | None:
    """Return the argv that resumes a session, or None if no command can."""
    if session.lost or not launch.argv or _passes_for_an_option(session, launch.argv[-1]):
        return None
    return _as_set(launch.argv, own)


def plan_for(resumable: Resumable, options: ResumeOptions) -> Plan:
    session, name = resumable.session, options.with_agent or resumable.session.agent
    cwd = None if resumable.launch.remote or not session.cwd else on_disk(session.cwd)
    moved = after_moves(session.cwd or "", resumable.moves)
    if options.cwd:
        cwd = on_disk(os.path.abspath(options.cwd))
        if not os.path.isdir(cwd):
            raise Error(f"{cwd} is not a folder")
    elif session.cwd and moved != session.cwd:
        cwd = on_disk(moved)
        options = options._replace(cwd=cwd)  # some agents have to be told the folder
    plan = (_handing_over if options.with_agent else _resuming)(resumable, options, cwd)
    if "\0" in "".join([cwd or "", *plan.argv]):
        raise Error(f"cannot resume {session.key}: its folder or id holds a NUL character")
    knows_its_store = resumable.own.like and resumable.own.program  # a fork has variables of its own
    if resumable.root and name == session.agent and not knows_its_store:
        plan = plan._replace(variables={**plan.variables, **agents.load(name).environment(resumable.root)})
    return plan._replace(advice=list(_advice(resumable, options, cwd)))


def _resuming(resumable: Resumable, options: ResumeOptions, cwd: str | None) -> Plan:
    session, launch = resumable.session, resumable.launch
    agent, label = agents.load(session.agent), agents.TABLE[session.agent].label
    if session.lost:
        left = "prompts" if session.first_prompt else "subagents"
        raise Error(f"the transcript of {session.key} is gone: only its {left} survive, for `ccfind show`")
    if session.kept:
        way_back = launch.hint or f"`ccfind restore {session.key}` puts it back"
        raise Error(f"only the archive has {session.key}: {way_back}")
    if usual_argv(session, launch, resumable.own) is None:
        raise Error(f"cannot resume {session.key}: {label} would take its id for an option")
    recorded = agent.fork(list(launch.argv), resumable.root) if options.fork else launch.argv
    if recorded is None:
        advice = agent.fork_advice or "leave out --fork"
        raise Error(f"{label} cannot fork a session from the command line: {advice}")
    argv = _as_set(recorded, resumable.own)
    if cwd:
        argv = [cwd if word == session.cwd else word for word in argv]  # an editor is given the folder too
        argv += [agent.folder_flag, cwd] if options.cwd and agent.folder_flag else []
    return Plan([*argv, *_asked_for(session.agent, options)], cwd)


def _handing_over(resumable: Resumable, options: ResumeOptions, cwd: str | None) -> Plan:
    if (name := options.with_agent) not in agents.STARTERS:
        raise Error(f"{name} cannot be started on a brief; use one of {', '.join(agents.STARTERS)}")
    if options.fork:
        raise Error("--with starts a new session anyway: leave out --fork")
    start = agents.TABLE[name].start
    prompt = next(place for place, word in enumerate(start) if word[:1] in ("", "-"))
    key = resumable.session.key
    path = briefs.path_for(key)
    words, variables = _pointing_at(path, name, start[prompt:])
    argv = [*_as_set(start[:prompt], resumable.own), *_asked_for(name, options), *words]
    command = [*_ccfind(), "brief", key, *resumable.scope, "--hand-over", path]
    return Plan(argv, cwd, variables, brief_path=path, brief_command=command)


def _pointing_at(path: str, agent: str, lead: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Return the arguments and variables that lead an agent to a brief, which `ps` would show as an argument.

    `lead` is how the agent takes a first prompt, which is appended to its last word.
    """
    *before, last = lead
    if agent == "pi":
        return [*before, f"@{path}", f"{last}{PROMPT} the attached file."], {}
    if agent == "opencode":
        return [*before, f"{last}{PROMPT} your instructions, from {path}"], _opencode_variables(path)
    if agent in ("gemini", "qwen"):  # they ask before reading outside their workspace
        before.insert(0, f"--include-directories={os.path.dirname(path)}")
    if agent in ("claude", "copilot", "gemini", "qwen") and " " not in path:
        return [*before, f"{last}{PROMPT} @{path}"], {}
    return [*before, f"{last}{PROMPT} this file, which you should read now: {path}"], {}


def _opencode_variables(path: str) -> dict[str, str]:
    import json

    try:
        config = json.loads(os.environ.get(OPENCODE_CONFIG) or "{}")
        config["instructions"] = [*config.get("instructions", ()), path]
    except (ValueError, TypeError, AttributeError):
        raise Error(f"{OPENCODE_CONFIG} is not a JSON object, so the brief cannot be added to it") from None
    return {OPENCODE_CONFIG: json.dumps(config)}


def _asked_for(name: str, options: ResumeOptions) -> list[str]:
    flags = agents.load(name).yolo_flags if options.yolo else ()
    if options.yolo and not flags:
        raise Error(f"{agents.TABLE[name].label} has no auto-approve flag: leave out --yolo")
    return [*flags, *options.extra]


def _ccfind() -> list[str]:
    """Return what starts this very ccfind: its short name, if that leads here."""
    from shutil import which

    argv, found = own_argv(), which("ccfind")
    is_same = found and os.path.dirname(os.path.realpath(found)) == os.path.realpath(os.path.dirname(argv[0]))
    return ["ccfind"] if is_same else argv


def can_fork(resumable: Resumable) -> bool:
    return agents.load(resumable.session.agent).fork(list(resumable.launch.argv), resumable.root) is not None


def how_to_move(session: Session) -> str:
    return f"name a folder with `ccfind resume {session.key} --cwd DIR`"


def caveat_on_moving(session: Session, options: ResumeOptions) -> str:
    agent, label = agents.load(session.agent), agents.TABLE[session.agent].label
    if options.with_agent:
        return ""
    if agent.keeps_folder:
        return f"{label} ignores another folder, and goes back to the one that it recorded"
    return "" if agent.resumes_anywhere else f"{label} cannot resume a session from another folder"


def _advice(resumable: Resumable, options: ResumeOptions, cwd: str | None) -> Iterator[str]:
    session, launch = resumable.session, resumable.launch
    if launch.hint and not options.with_agent:
        yield launch.hint.replace("{title}", session.title)
    if not cwd and not session.cwd:
        yield f"the store does not say which folder this session was in; {how_to_move(session)}"
    elif not cwd and options.with_agent:
        yield f"warning: its folder is on another machine; {how_to_move(session)}"
    is_moved = cwd and session.cwd and composed(cwd) != composed(session.cwd)
    if is_moved and (caveat := caveat_on_moving(session, options)):
        yield f"warning: {caveat}"


def _passes_for_an_option(session: Session, last: str) -> bool:
    """Tell whether the last word of the command, which names what to open, could be read as an option.

    A store may give another id for that than the session has.
    """
    is_option = last.startswith("-") and not last.endswith(f"={session.id}")
    return session.id.startswith("-") or (is_option and agents.load(session.agent).resumes_by_id)


def _as_set(argv: Sequence[str], own: AgentSettings) -> list[str]:
    return [os.path.expanduser(own.program or argv[0]), *argv[1:], *own.args]
