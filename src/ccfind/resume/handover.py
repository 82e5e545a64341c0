"""Handing the terminal to the agent."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from typing import NoReturn

from ccfind.agents import STARTERS, TABLE
from ccfind.model import Error
from ccfind.resume.plan import Plan
from ccfind.system.settings import Settings


def find_program(plan: Plan, agent: str) -> str:
    if path := shutil.which(plan.argv[0]):
        return os.path.abspath(path)
    raise Error(
        f"{plan.argv[0]} is not on PATH; install it, or set `program` under [agents.{agent}] in the settings"
    )


def installed_starters(settings: Settings) -> list[str]:
    programs = {name: settings.of(name).program or TABLE[name].start[0] for name in STARTERS}
    return [name for name, program in programs.items() if shutil.which(os.path.expanduser(program))]


def become(plan: Plan, program: str) -> NoReturn:
    import signal

    variables = {**os.environ, **plan.variables, **({"PWD": plan.cwd} if plan.cwd else {})}
    try:
        if plan.cwd:
            os.chdir(plan.cwd)
        if sys.platform == "win32":  # where exec would leave the shell and the agent sharing the keyboard
            sys.exit(subprocess.call([program, *plan.argv[1:]], env=variables))
        if not os.isatty(0):
            with suppress(OSError):
                os.dup2(_terminal(), 0)
        for ignored in (
            signal.SIGPIPE,
            signal.SIGXFSZ,
        ):  # Python ignores these, and the agent would inherit that
            signal.signal(ignored, signal.SIG_DFL)
        os.execve(program, plan.argv, variables)
    except OSError as error:
        raise Error(f"cannot start {plan.argv[0]}: {error.strerror}: {error.filename}") from error


def _terminal() -> int:
    import fcntl

    # On macOS, Node and Bun cannot poll /dev/tty itself, so prefer a descriptor that is the real device.
    for number in (2, 1):
        if os.isatty(number) and fcntl.fcntl(number, fcntl.F_GETFL) & os.O_RDWR:
            return number
    return os.open("/dev/tty", os.O_RDWR)
