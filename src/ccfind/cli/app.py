"""What the commands of one call share: streams, settings and the library."""

import os
import sys
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import TextIO

from ccfind import agents, settings
from ccfind.agents.host import Host
from ccfind.index.ledger import Scope
from ccfind.index.library import Library
from ccfind.model import Session, Trouble
from ccfind.render.text import Paint, safe

DEMO_NOTICE = "This is a demo: the history is made up, and no agent is ever started."
COLOURS = {name: listing.colour for name, listing in agents.TABLE.items()}


class NothingFound(Exception):
    """Exit status 1. A message, if there is one, goes to stderr."""


def own_argv() -> list[str]:
    return [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "ccfind"]


class App:
    def __init__(self, out: TextIO, err: TextIO) -> None:
        self.out, self.err = out, err
        self.is_demo = False
        self.everywhere = False  # --all
        self.colour = "auto"
        self.opened: Library | None = None

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.Settings() if self.is_demo else settings.load(agents.TABLE)

    @property
    def paint(self) -> Paint:
        if self.colour != "auto":
            return Paint(self.colour == "always")
        # fzf shows colour in a preview, although that is a pipe.
        return Paint(self.allows_colour and (self.out.isatty() or "FZF_PREVIEW_COLUMNS" in os.environ))

    @property
    def allows_colour(self) -> bool:
        is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return self.colour == "always" or (self.colour == "auto" and is_wanted)

    def scope(self) -> Scope:
        if self.is_demo:
            from ccfind import demo

            folder = os.path.join(settings.cache_folder(), "demo")
            return Scope(Host(demo.home(folder), {}, "linux"), self.settings, folder, folder)
        scope = Scope(Host.current(), self.settings, settings.cache_folder(), settings.data_folder())
        if self.settings.workspace_only and not self.everywhere:
            from ccfind.search.workspace import workspace_of

            return scope._replace(workspace=workspace_of(os.getcwd()))
        return scope

    @property
    def library(self) -> Library:
        """Raises Trouble if there is no store at all."""
        if self.opened is None:
            self.opened = Library(self.scope())
            _require_a_store(self.opened)
        return self.opened

    def reopen(self) -> Library:
        """The library as of now, for a command that runs long."""
        self.close()
        self.opened = Library(self.scope())
        return self.opened

    def resume_argv(self, session: Session) -> list[str] | None:
        from ccfind.resume.plan import usual_argv

        return usual_argv(session, self.library.launch(session)["argv"], self.settings.of(session.agent))

    def print(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        while some := list(islice(lines, 200)):
            self.out.write("\n".join(some) + "\n")

    def note(self, text: str) -> None:
        print(f"ccfind: {safe(text)}", file=self.err, flush=True)

    @property
    def has_vectors(self) -> bool:
        """Whether search by meaning is on. Until it is, none of its code is imported."""
        return os.path.isdir((self.opened.scope if self.opened else self.scope()).vectors_folder)

    def index_in_background(self) -> None:
        """Start a builder if there is work for one. If it held our streams, a pipeline would wait."""
        library, lacks_vectors = self.opened, False
        if library and self.has_vectors:
            from ccfind.search.semantic.backlog import tend

            lacks_vectors = tend(library)
        if not (library and self.settings.background_index and not self.is_demo):
            return
        if not (lacks_vectors or library.has_backlog()):
            return
        from ccfind.index.cache import is_being_built

        if not is_being_built(library.scope.folder):
            import subprocess

            argv = [*own_argv(), "index", "--background", *["--all"] * self.everywhere]
            nowhere = subprocess.DEVNULL
            detached = getattr(subprocess, "DETACHED_PROCESS", 0)
            subprocess.Popen(
                argv, 0, None, nowhere, nowhere, nowhere, start_new_session=True, creationflags=detached
            )

    def finish(self) -> None:
        if self.opened:
            for problem in list(self.opened.failures.values())[:3]:
                self.note(f"cannot read {problem.path} just now: {problem.reason}")
            for agent, own in self.opened.scope.settings.agents.items():
                if own.enabled and own.path and not os.path.exists(own.path):
                    self.note(f"{own.path}, which the settings name for {agent}, is not there")
            if fault := self.opened.catalog.fault:
                folder = self.opened.scope.folder
                self.note(f"cannot write the index in {folder} ({fault}); reading the stores instead")
            self.index_in_background()
        self.close()

    def close(self) -> None:
        if self.opened:
            self.opened.close()
        self.opened = None


def _require_a_store(library: Library) -> None:
    ledger = library.ledger
    if any(ledger.survey.sources.values()) or any(
        agents.load(s.agent).is_store(s.root) for s in ledger.stores
    ):
        return
    looked = "".join(f"\n  {place.root}" for place in ledger.places if place.access == "allowed")
    closed = [place for place in ledger.places if place.access != "allowed" and place.exists()]
    if disabled := [place.agent for place in closed if place.access == "disabled"]:
        raise Trouble(f"{disabled[0]} is disabled: run `ccfind config --enable {disabled[0]}`")
    waiting = ", ".join(sorted({place.agent for place in closed}))
    consent = f"Run `ccfind config` to let it read the chats of: {waiting}.\n" if waiting else ""
    raise Trouble(
        f"No Claude projects directory found, and no other agent's store. It looked in:{looked}\n{consent}"
        "Name a folder with `ccfind config --path DIR`, or try `ccfind --demo`."
    )
