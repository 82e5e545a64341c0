import os

import click

from ccfind.cli import handover, options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import is_piped, is_wanted, session_named, session_wanted
from ccfind.model import Error, Session
from ccfind.resume.tmux import PLACES
from ccfind.search.options import Options
from ccfind.system.settings import LOCAL

FUNCTIONS = {"ccf": "-s", "ccs": "-g"}


class Resume(options.WithExtraArguments):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--as") if "--as" in args[:2] else len(args)
        if flag := FUNCTIONS.get("".join(args[at + 1 : at + 2])):
            filters, text = self._filters_and_text(args[at + 2 :])
            args = [*args[:at], *filters, *([flag, " ".join(text)] if text else ["--pick"])]
        return super().parse_args(ctx, args)

    def _filters_and_text(self, words: list[str]) -> tuple[list[str], list[str]]:
        if words[:1] == ["--"]:
            return [], words[1:]
        names = (*Options.__annotations__, "everywhere", "host")
        own = [option for option in self.params if option.name in names]
        lengths = {
            name: 2 - option.is_flag
            for option in own
            if isinstance(option, click.Option)
            for name in option.opts
        }
        filters: list[str] = []
        text: list[str] = []
        while words:
            name, has_value, _ = words[0].partition("=")
            length = 1 if has_value and lengths.get(name) == 2 else lengths.get(words[0], 0)
            if 0 < length <= len(words):
                filters, words = filters + words[:length], words[length:]
            else:
                text, words = [*text, words[0]], words[1:]
        return filters, text


@options.subcommand(
    "resume",
    "ccfind list --here | fzf | ccfind resume",
    "ccfind resume -g ECONNRESET --tmux split",
    cls=Resume,
)
@options.session("name", required=False, metavar="[SESSION]")
@options.wanted
@click.option("--pick", is_flag=True, help="Choose in the picker, whatever stdin is.")
@click.option(
    "--print", "prints", is_flag=True, help="Check as usual, but print the command instead of running it."
)
@click.option(
    "--tmux", type=click.Choice(PLACES), help="Run it in a new window, a split or the current pane."
)
@click.option(
    "--as",
    type=click.Choice(list(FUNCTIONS)),
    expose_value=False,
    help="First, or after --print: take all that follows as that shell function does.",
)
@options.resume_options
@options.filters
@options.host
def command(
    app: App,
    name: str | None,
    wanted: options.Values,
    pick: bool,
    prints: bool,
    tmux: str | None,
    resume_options: options.Values,
    filters: options.Values,
) -> None:
    """Check that a session can be resumed, and hand the terminal to its agent.

    If its folder is gone or it is already running, you are asked what to do. With no SESSION, -s, -g, -q or
    pipe, the picker opens.
    """
    if name and (is_wanted(wanted) or pick):
        raise click.UsageError("Give either SESSION or a way to find it. Quote several words after -s.")
    if tmux and prints:
        raise click.UsageError("Give --print or --tmux, not both.")
    if tmux and not os.environ.get("TMUX"):
        raise Error("--tmux works only inside tmux")
    resume_mode = handover.ResumeMode(resume_options, prints, tmux)
    if is_wanted(wanted):
        handover.resume(app, session_wanted(app, filters, **wanted), resume_mode)
    elif pick or not (name or is_piped()):
        handover.pick(app, filters, "quick", resume_mode=resume_mode)
    else:
        handover.resume(app, _passing(app, session_named(app, name, "resume"), filters), resume_mode)


def _passing(app: App, session: Session, filters: options.Values) -> Session:
    """Return the named session, or raise if it does not pass the filters."""
    given = [name for name, value in filters.items() if value not in (None, False, ())]
    if given and not session.lost:
        passing = app.history.sessions(full=False, host=session.host or LOCAL, **filters)
        if session.key not in (other.key for other in passing):
            raise NothingFound(f"{session.key} does not pass {' and '.join(f'--{name}' for name in given)}")
    return session
