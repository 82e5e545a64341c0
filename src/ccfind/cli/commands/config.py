"""`ccfind config`: its options, and the table that it prints."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from ccfind.agents import BUILT_IN
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.config_changes import (
    Changes,
    with_enabled,
    with_extra_paths,
    with_hosts,
    with_ignored,
    with_path,
)
from ccfind.cli.consent import confirm, with_consent
from ccfind.model import Error
from ccfind.render.text import one_line
from ccfind.stores.forks import load_settings
from ccfind.stores.local import Place, places
from ccfind.system import settings
from ccfind.system.machine import Machine
from ccfind.system.moves import move_changes

STATES = {"allowed": "read", "disabled": "disabled", "not asked": "needs consent", "declined": "declined"}


class AgentName(click.Choice[str]):
    """A built-in agent, or a fork that the settings define."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value not in BUILT_IN and value in load_settings().agents:
            return str(value)
        return super().convert(value, param, ctx)


AGENT = AgentName(BUILT_IN)


class WithPlaces(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Places on this system (* only with consent)"):
            for place in places(Machine.current(), settings.Settings()):
                formatter.write(f"  {place.agent:<12}{'*' if place.is_editors else ' '} {place.root}\n")
        super().format_epilog(ctx, formatter)


@options.subcommand(
    "config",
    "ccfind config",
    "ccfind config --path /mnt/backup/.claude",
    "ccfind config --disable cursor",
    "ccfind config --add-host devbox",
    cls=WithPlaces,
)
@click.option("--auto", is_flag=True, help="Enable every store that is found, without asking.")
@click.option(
    "--path",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Use this folder, and no default location, for the agent whose store it is.",
)
@click.option(
    "--add-path",
    type=click.Path(exists=True, file_okay=False),
    multiple=True,
    metavar="DIR",
    help="Read this store as well as the usual ones; for Aider, the projects below it.",
)
@click.option("--remove-path", type=click.Path(), multiple=True, metavar="DIR", help="Undo --add-path.")
@click.option("--agent", type=AGENT, metavar="NAME", help="With one of the above: whose store it is.")
@click.option(
    "--moved",
    type=(str, click.Path(exists=True, file_okay=False)),
    multiple=True,
    metavar="OLD NEW",
    help="Folders at or below OLD are now at NEW, for filters, blame and resuming.",
)
@click.option("--remove-moved", multiple=True, metavar="OLD", help="Undo --moved.")
@click.option(
    "--enable",
    type=AGENT,
    multiple=True,
    metavar="NAME",
    help="Undo --disable; or else read this agent in all its default locations.",
)
@click.option(
    "--disable",
    type=AGENT,
    multiple=True,
    metavar="NAME",
    help="Stop reading this agent, and remove it from the index.",
)
@click.option(
    "--ignore",
    type=click.Path(file_okay=False, readable=False),
    multiple=True,
    metavar="DIR",
    help="Do not list, index or newly keep the sessions in or below this folder; erase them from the index.",
)
@click.option(
    "--unignore", type=click.Path(readable=False), multiple=True, metavar="DIR", help="Undo --ignore."
)
@click.option(
    "--workspace-only/--no-workspace-only", default=None, help="Make --here the default, or stop that."
)
@click.option(
    "--keep/--no-keep",
    default=None,
    help="Copy every session into the archive from now on, or stop that, which deletes nothing.",
)
@click.option("--add-host", multiple=True, metavar="NAME", help="Let --host ask this ssh destination.")
@click.option(
    "--remove-host",
    multiple=True,
    metavar="NAME",
    shell_complete=options.complete_host,
    help="Forget it again.",
)
@click.option("--all-hosts/--no-all-hosts", default=None, help="Make --host all the default, or stop that.")
def command(
    app: App,
    auto: bool,
    path: str | None,
    add_path: Sequence[str],
    remove_path: Sequence[str],
    agent: str | None,
    moved: Sequence[tuple[str, str]],
    remove_moved: Sequence[str],
    enable: Sequence[str],
    disable: Sequence[str],
    ignore: Sequence[str],
    unignore: Sequence[str],
    workspace_only: bool | None,
    keep: bool | None,
    add_host: Sequence[str],
    remove_host: Sequence[str],
    all_hosts: bool | None,
) -> None:
    """Choose which stores are read, and which hosts may be asked.

    Terminal agents need no set-up. An editor's own folder holds more than chats, so it is opened only with
    your consent. With no option, this shows what was found and asks about each editor.
    """
    if app.local.demo:
        raise Error("the demo has no settings")
    if agent and not (path or add_path or remove_path):
        raise click.UsageError("--agent goes with --path, --add-path or --remove-path.")
    found = [place for place in app.local.places() if place.exists()]
    switches = {"workspace_only": workspace_only, "keep": keep, "all_hosts": all_hosts}
    changes: Changes = {(name,): value for name, value in switches.items() if value is not None}
    changes |= with_hosts(app, add_host, remove_host)
    changes |= move_changes(app.local.settings.moved, moved, remove_moved)
    if path:
        changes |= with_path(app, os.path.abspath(path), agent)
    changes |= with_extra_paths(app, add_path, remove_path, agent)
    if ignore or unignore:
        changes |= with_ignored(app, ignore, unignore)
    for name in enable:
        changes |= with_enabled(app, name)
    is_interview = not (auto or changes or disable or add_host)
    if auto or is_interview:
        changes = with_consent(app, found, asks=not auto) | changes
    changes |= {("agents", name, "enabled"): False for name in disable}
    if changes:
        app.local.configure(changes)
        app.note(f"saved {settings.settings_path()}")
    if is_interview and sys.stdin.isatty() and app.history.meaning.can_offer():
        _offer_meaning(app)
    if keep:
        app.local.build()
        app.note("sessions are kept from now on, whenever ccfind runs; `man ccfind` has a line for cron")
    elif keep is not None:
        app.note("what has been kept stays, until `ccfind keep --forget SESSION`")
    app.print(_row(place) for place in app.local.places() if place.exists())
    app.print(f"folder\tignored\t{one_line(folder)}" for folder in app.local.settings.ignore)
    app.print(f"host\tadded\t{name}" for name in app.local.settings.hosts)
    moves = app.local.settings.moved
    app.print(f"moved\t{one_line(old)}\t{one_line(new)}" for old, new in moves.items())


def _offer_meaning(app: App) -> None:
    question = "Search by meaning finds a session from other words than it used.\nDownload its model (24 MB)?"
    if confirm(app, question, default=False):
        app.history.meaning.turn_on(anew=False)
        app.note("search by meaning is on; `ccfind index` or background indexing embeds your sessions")


def _row(place: Place) -> str:
    return f"{place.agent}\t{STATES[place.access]}\t{one_line(place.root)}"
