"""The questions that `ccfind config` asks before an editor's folder is read."""

import sys
from collections.abc import Sequence

from ccfind.agents import TABLE
from ccfind.cli.app import App
from ccfind.cli.config_changes import Changes
from ccfind.model import Error
from ccfind.render.text import one_line
from ccfind.stores.local import Place


def with_consent(app: App, found: Sequence[Place], asks: bool) -> Changes:
    if not found:
        checked = "".join(f"\n  {p.agent:<12} {p.root}" for p in app.local.places())
        raise Error(
            f"no agent's store was found. It checked:{checked}\nName one with `ccfind config --path DIR`."
        )
    changes: Changes = {}
    editors = [place for place in found if place.is_editors and place.access != "disabled"]
    for agent in dict.fromkeys(place.agent for place in editors):
        folders = "".join(f"\n  {one_line(place.root)}" for place in editors if place.agent == agent)
        question = (
            f"{TABLE[agent].label} keeps its chats, among other things, in:{folders}\nRead the chats there?"
        )
        changes["agents", agent, "editor"] = not asks or confirm(
            app, question, bool(app.local.settings.of(agent).editor)
        )
    return changes


def confirm(app: App, question: str, default: bool) -> bool:
    while True:
        print(f"{question} {'[Y/n]' if default else '[y/N]'} ", end="", file=app.err, flush=True)
        if not (answer := sys.stdin.readline()):
            print(file=app.err)
            raise Error("no answer, so nothing was changed; `ccfind config --auto` needs none")
        if (word := answer.strip().lower()) in ("", "y", "yes", "n", "no"):
            return word.startswith("y") if word else default
