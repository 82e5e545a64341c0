from collections.abc import Sequence

import click

from ccfind.cli import options, resuming
from ccfind.cli.app import App
from ccfind.cli.lookup import find_session
from ccfind.model import Trouble
from ccfind.picker import fzf
from ccfind.resume.plan import Wishes
from ccfind.search.filters import Filters


@options.subcommand("pick", "ccfind pick auth", "ccfind pick --style quick --here")
@click.argument("query", nargs=-1)
@click.option(
    "--style",
    type=click.Choice(["browse", "quick"]),
    help="browse: j and k move, and Enter shows details. quick: typing filters, and Enter resumes.",
)
@options.filters
@options.colour
def command(app: App, query: Sequence[str], style: str | None, filters: Filters) -> None:
    """Choose a session in fzf, and copy its command or resume it.

    With QUERY it starts out filtering. Ctrl-G searches the content of the sessions instead.
    """
    pick_and_act(app, filters, is_quick_style(app, style), " ".join(query))


def is_quick_style(app: App, style: str | None) -> bool:
    return style == "quick" if style else app.settings.quick


def pick_and_act(
    app: App,
    filters: Filters,
    is_quick: bool,
    query: str = "",
    wishes: Wishes | None = None,
    destination: resuming.Destination | None = None,
) -> None:
    library = app.library  # with no store, that is the thing to say
    if not (size := fzf.terminal_size()):
        raise Trouble("the picker needs a terminal (on Windows, WSL); use `ccfind list`, `grep` or `search`")
    from ccfind.cli.backend import Backend

    choice = Backend(app, filters, is_quick, query, size.columns).run()
    if not (library := app.library).is_current():
        library = app.reopen()
    if not library.find(choice.key):
        raise Trouble(f"the transcript of {choice.key} is gone")
    session = find_session(app, choice.key)
    wishes, destination = wishes or Wishes(), destination or resuming.Destination()
    if choice.action == "resume":
        resuming.resume(app, session, wishes, destination)
    elif not resuming.copy(app, line := resuming.command_for(app, session, wishes)):
        # What `resume --print` prints is run, and the user asked only for a copy.
        print(line, file=app.err if destination.prints else app.out)
