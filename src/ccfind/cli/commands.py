"""The table of commands."""

from collections.abc import Sequence
from importlib import import_module

import click

# The command NAME is the `command` of the module NAME, with "-" written as "_".
PUBLIC = (
    "pick", "list", "grep", "search", "show", "resume-cmd", "resume",
    "links", "watch", "stats", "index", "config", "doctor",
)  # fmt: skip
ALIASES = {"view": "show", "__complete": "complete"}
COMMANDS = (*PUBLIC, *ALIASES)
BARE = "bare"  # ccfind with no command


def split_command(argv: Sequence[str]) -> tuple[str, list[str]]:
    """The command's name and its arguments. Only --demo may stand before the name."""
    place = 1 if argv[:1] == ["--demo"] else 0
    if len(argv) > place and argv[place] in COMMANDS:
        return argv[place], [*argv[:place], *argv[place + 1 :]]
    return BARE, list(argv)


def load_command(name: str) -> click.Command:
    module = import_module(f"ccfind.cli.{ALIASES.get(name, name).replace('-', '_')}")
    command: click.Command = module.command
    return command
