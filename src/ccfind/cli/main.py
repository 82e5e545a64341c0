"""From argv to a command, and from how it ends to the exit status."""

import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from ccfind.cli import streams
from ccfind.cli.app import App, NothingFound, is_run_by_agent
from ccfind.model import Cancelled, Error, NoSuchSession
from ccfind.system import briefs, shell_environment

# The command NAME is the `command` of commands/NAME.py, with "-" written as "_".
GROUPS = {
    "Start here": ("search", "pick", "resume"),
    "For pipelines": ("list", "grep", "show", "resume-cmd"),
    "Finding": ("blame", "commands", "links"),
    "Reading": ("read", "messages", "digest", "watch", "stats", "secrets"),
    "Carrying on": ("brief", "label", "keep", "restore"),
    "Setting up": ("config", "doctor", "index", "mcp"),
}
PUBLIC = tuple(name for names in GROUPS.values() for name in names)
ALIASES = {"view": "show", "__complete": "complete", "__answer": "answer"}
COMMANDS = (*PUBLIC, *ALIASES)
BARE = "bare"  # ccfind with no command


def run(argv: Sequence[str]) -> int:
    """Run a command line and return its exit status: 0 found, 1 nothing found, 2 trouble, 130 cancelled."""
    streams.prepare()
    trouble = shell_environment.adopt() if shell_environment.is_wanted(split_command(argv)[0]) else None
    briefs.remove_old()
    app = App(sys.stdout, sys.stderr, masks=is_run_by_agent())
    try:
        if trouble:
            app.note(trouble)
        status = dispatch(app, argv)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except OSError as error:
        status = 2
        with suppress(OSError):
            app.note(_explained(error))
    app.close()
    with suppress(OSError):
        sys.stderr.flush()
    return status


def dispatch(app: App, argv: Sequence[str]) -> int:
    name, arguments = split_command(argv)
    try:
        invoked_as = f"ccfind {name}" if name in COMMANDS else "ccfind"
        command = load_command(name)
        with command.make_context(
            invoked_as, list(arguments), obj=app, help_option_names=["-h", "--help"]
        ) as context:
            command.invoke(context)
    except click.exceptions.Exit as end:
        return end.exit_code
    except NothingFound as nothing:
        if nothing.args:
            app.note(str(nothing))
        return 1
    except click.ClickException as error:
        error.show(app.err)
        _suggest_search(app, name, arguments)
        return 2
    except Error as error:
        app.note(str(error))
        if isinstance(error, NoSuchSession) and all(map(str.isalpha, arguments)):
            _suggest_search(app, name, arguments)
        return 2
    except (Cancelled, click.Abort, KeyboardInterrupt):
        return 130
    return 0


def split_command(argv: Sequence[str]) -> tuple[str, Sequence[str]]:
    """Return the command's name and its arguments. Only --demo may stand before the name."""
    place = 1 if argv[:1] == ["--demo"] else 0
    if len(argv) > place and argv[place] in COMMANDS:
        return argv[place], [*argv[:place], *argv[place + 1 :]]
    return BARE, argv


def load_command(name: str) -> click.Command:
    module = import_module(f"ccfind.cli.commands.{ALIASES.get(name, name).replace('-', '_')}")
    command: click.Command = module.command
    return command


def _suggest_search(app: App, name: str, arguments: Sequence[str]) -> None:
    """Point to `search` when a failed command may be a sentence: `ccfind index out of range`."""
    if name in PUBLIC and arguments and not any(word.startswith("-") for word in arguments):
        words = arguments if name in ("grep", "search") else [name, *arguments]
        app.note(f"to look for these words, run: ccfind search {shlex.join(words)}")


def _explained(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the current folder is gone"
    return str(error)
