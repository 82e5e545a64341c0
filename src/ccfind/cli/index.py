import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.index import cache
from ccfind.index.builder import build
from ccfind.index.ledger import Scope
from ccfind.model import Trouble


@options.subcommand("index", "ccfind index", "ccfind index --rebuild", "ccfind index --semantic")
@click.option("--rebuild", is_flag=True, help="Throw the index away first; with --semantic, the vectors too.")
@click.option(
    "--semantic", is_flag=True, help="Turn search by meaning on: download a small model, and embed sessions."
)
@click.option("--background", is_flag=True, hidden=True)
@options.everywhere
def command(app: App, rebuild: bool, semantic: bool, background: bool) -> None:
    """Bring the index up to date, with a progress bar.

    Nothing needs this: commands keep the index fresh by themselves, and read the stores for what it lacks.
    If indexing is going on in the background, this waits for it. Once --semantic has been given, new
    messages are embedded as part of all indexing.
    """
    folder = app.scope().folder

    def current_scope() -> Scope:
        with suppress(AttributeError):
            del app.settings
        return app.scope()

    if semantic:
        from ccfind.search.semantic.upkeep import turn_on

        turn_on(app.scope(), app.note, anew=rebuild)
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
    is_embedded = app.has_vectors and _embed(app, current_scope, background, is_asked_for=semantic)
    if not background:
        count = sum(not session.lost for session in app.library.sessions())
        app.note(f"{count} session{'s' * (count != 1)} indexed{' and embedded' * is_embedded}")


def _embed(app: App, current_scope: Callable[[], Scope], background: bool, is_asked_for: bool) -> bool:
    from ccfind.search.semantic.upkeep import embed

    try:
        with ExitStack() as stack:
            embed(current_scope, Bar(app, stack, "Embedding").advance, background)
    except Trouble as trouble:
        if is_asked_for:
            raise
        app.note(f"new messages are not embedded: {trouble}")
        return False
    return True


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
