import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.render.text import counted


@options.subcommand("index", "ccfind index", "ccfind index --rebuild", "ccfind index --semantic")
@click.option("--rebuild", is_flag=True, help="Throw the index away first; with --semantic, the vectors too.")
@click.option(
    "--semantic", is_flag=True, help="Turn search by meaning on: download a small model, and embed sessions."
)
@click.option("--background", is_flag=True, hidden=True)
@options.everywhere
def command(app: App, rebuild: bool, semantic: bool, background: bool) -> None:
    """Bring the index up to date, with a progress bar.

    Commands keep the index fresh by themselves, and this does at once what they leave to the background,
    such as erasing what is left of a deleted session. If indexing is going on there, this waits for it.
    Once --semantic has been given, new messages are embedded as part of all indexing.
    """
    if semantic:
        app.history.meaning.turn_on(anew=rebuild)
    app.local.build(rebuild, background)
    if not background:
        count = len(app.history.sessions(full=False))
        done = "indexed and embedded" if semantic or app.history.meaning.is_embedded else "indexed"
        app.note(f"{counted(count, 'session')} {done}")
