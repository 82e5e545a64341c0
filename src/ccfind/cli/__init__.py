"""The command line: a thin module per command, imported only when that command runs."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from ccfind.cli.app import App, NothingFound
from ccfind.cli.commands import COMMANDS, load_command, split_command
from ccfind.model import Cancelled, Trouble
from ccfind.settings import SettingsError


def run(argv: Sequence[str]) -> int:
    """The exit status: 0 found, 1 nothing found, 2 trouble, 130 cancelled."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    app = App(sys.stdout, sys.stderr)
    try:
        status = dispatch(app, argv)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except OSError as error:
        status = 2
        with suppress(OSError):
            app.note(_explained(error))
    app.finish()
    with suppress(OSError):
        sys.stderr.flush()
    return status


def _explained(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the current folder is gone"
    return str(error)


def dispatch(app: App, argv: Sequence[str]) -> int:
    name, arguments = split_command(argv)
    try:
        invoked_as = f"ccfind {name}" if name in COMMANDS else "ccfind"
        command = load_command(name)
        with command.make_context(
            invoked_as, arguments, obj=app, help_option_names=["-h", "--help"]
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
        return 2
    except (Trouble, SettingsError) as error:
        app.note(str(error))
        return 2
    except (Cancelled, click.Abort, KeyboardInterrupt):
        return 130
    return 0
