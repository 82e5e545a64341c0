import os
from contextlib import ExitStack, suppress
from typing import Any

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.index import cache
from ccfind.index.builder import build
from ccfind.index.ledger import Scope


@options.subcommand("index", "ccfind index", "ccfind index --rebuild")
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
@click.option("--background", is_flag=True, hidden=True)
@options.everywhere
def command(app: App, rebuild: bool, background: bool) -> None:
    """Bring the index up to date, with a progress bar.

    Nothing needs this: commands keep the index fresh by themselves, and read the stores for what it lacks.
    If indexing is going on in the background, this waits for it.
    """
    folder = app.scope().folder

    def current_scope() -> Scope:
        with suppress(AttributeError):
            del app.settings
        return app.scope()

    if background:
        with suppress(AttributeError, OSError):
            os.nice(15)
    elif cache.is_being_built(folder):
        app.note("waiting for the indexing that is going on in the background")
    with cache.builder_lock(folder, wait=not background) as has_lock, ExitStack() as stack:
        if not has_lock:
            return
        if rebuild:
            cache.discard(folder)
        build(current_scope, Bar(app, stack, "Indexing").advance)
    if not background:
        count = sum(not session.lost for session in app.library.sessions())
        app.note(f"{count} session{'s' * (count != 1)} indexed")


class Bar:
    """A progress bar that appears when the first total is known, on a terminal only."""

    def __init__(self, app: App, stack: ExitStack, label: str) -> None:
        self.app, self.stack, self.label = app, stack, label
        self.bar: Any = None

    def advance(self, done: int, total: int) -> None:
        if self.bar is None:
            hidden = not self.app.err.isatty()
            bar = click.progressbar(length=max(1, total), label=self.label, file=self.app.err, hidden=hidden)
            self.bar = self.stack.enter_context(bar)
        self.bar.update(max(0, done - self.bar.pos))
