"""Turning the options of `ccfind config` into changes to the settings."""

import os
from collections.abc import Sequence

from ccfind.agents import BUILT_IN, TABLE, load
from ccfind.cli.app import App
from ccfind.model import Error
from ccfind.stores.projects import AIDER
from ccfind.system import settings
from ccfind.system.machine import Machine

Changes = dict[tuple[str, ...], object]  # as `settings.save` takes them


def with_enabled(app: App, agent: str) -> Changes:
    """Return the changes for --enable. Undoing --disable neither loses a folder nor gives consent."""
    changes: Changes = {("agents", agent, "enabled"): True}
    own = app.local.settings.of(agent)
    if own.enabled:
        if own.path and agent in BUILT_IN:
            app.note(f"{TABLE[agent].label} is no longer read from {own.path}")
            changes["agents", agent, "path"] = None
        if any(TABLE[agent].editor_places(Machine.current())):
            changes["agents", agent, "editor"] = True
    return changes


def with_ignored(app: App, add: Sequence[str], remove: Sequence[str]) -> Changes:
    """Return the changes for --ignore and --unignore."""
    if "" in (*add, *remove):  # an unset variable in a script must not mean the current folder
        raise Error("the folder to ignore or unignore is empty")
    folders = list(app.local.settings.ignore)
    for folder in (os.path.abspath(os.path.expanduser(given)) for given in remove):
        others = [other for other in folders if os.path.realpath(other) != os.path.realpath(folder)]
        if others == folders:
            raise Error(
                f"{folder} is not among the ignored folders: {', '.join(folders) or 'there are none'}"
            )
        folders = others
    folders += [os.path.abspath(os.path.expanduser(given)) for given in add]
    return {("ignore",): list(dict.fromkeys(folders)) or None}


def with_hosts(app: App, add: Sequence[str], remove: Sequence[str]) -> Changes:
    """Return the changes for --add-host and --remove-host."""
    known = app.local.settings.hosts
    for name in add:
        if fault := settings.fault_in_host_name(name):
            raise Error(f"{name!r} {fault}")
    for name in remove:
        if name not in known:
            choices = f": {', '.join(known)}" if known else ""
            raise Error(f"{name!r} is not among the hosts{choices}")
    changes: Changes = {("hosts", name): {} for name in add if name not in known}
    return changes | {("hosts", name): None for name in remove}


def with_path(app: App, folder: str, named: str | None) -> Changes:
    """Return the changes for --path."""
    from ccfind.stores.recognition import stores_in

    changes: Changes = {}
    for agent, root in stores_in(folder, [named] if named else BUILT_IN).items():
        widened = f" (its sessions need more than {folder} holds)" if len(root) < len(folder) else ""
        app.note(f"{TABLE[agent].label} is read from {root}{widened}, and from no default location")
        changes |= {("agents", agent, "enabled"): True, ("agents", agent, "path"): root}
    return changes


def with_extra_paths(app: App, add: Sequence[str], remove: Sequence[str], named: str | None) -> Changes:
    """Return the changes for --add-path and --remove-path."""
    from ccfind.stores.recognition import stores_in

    paths = {agent: list(own.extra_paths) for agent, own in app.local.settings.agents.items()}
    changed = set()
    for folder in map(os.path.abspath, remove):
        # What was saved may be the store's own root, a little above or below the folder that was named.
        candidates = [agent for agent in paths if paths[agent] and named in (None, agent)]
        saved = [
            (agent, root)
            for agent in candidates
            for root in paths[agent]
            if root in (folder, load(agent).store_for(folder))
        ]
        if not saved:
            known = (
                ", ".join(sorted({root for agent in candidates for root in paths[agent]})) or "there are none"
            )
            raise Error(f"{folder} is not among the added folders: {known}")
        for agent, root in saved:
            paths[agent].remove(root)
            changed.add(agent)
            app.note(f"{TABLE[agent].label} is no longer read from {root}")
    for folder in map(os.path.abspath, add):
        # A folder of projects is worth naming before Aider has been used there.
        stores = {AIDER: folder} if named == AIDER else stores_in(folder, [named] if named else BUILT_IN)
        for agent, root in stores.items():
            paths[agent] = list(dict.fromkeys([*paths.get(agent, ()), root]))
            changed.add(agent)
            app.note(f"{TABLE[agent].label} is also read from {root}")
    return {("agents", agent, "extra_paths"): paths[agent] or None for agent in sorted(changed)}
