"""`ccfind` with no command."""

from collections.abc import Sequence

import click

from ccfind import __version__
from ccfind.cli import options, short_forms
from ccfind.cli.app import App
from ccfind.cli.commands import COMMANDS, PUBLIC, load_command
from ccfind.search.filters import Filters


class Bare(click.Command):
    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[OPTIONS]")
        formatter.write_usage(ctx.command_path, "[--demo] COMMAND [ARGS]...", prefix=" " * len("Usage: "))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, load_command(name).get_short_help_str(100)) for name in PUBLIC])
        super().format_options(ctx, formatter)


@options.subcommand(
    "ccfind", "ccfind", "ccfind -s auth middleware", "ccfind -q -g ECONNRESET", "ccfind --demo", cls=Bare
)
@click.argument("more_words", nargs=-1)
@short_forms.wanted
@click.option("--style", type=click.Choice(["browse", "quick"]), help="The picker's style, as for `pick`.")
@click.option("--shell-setup", is_flag=True, help="Print the ccf and ccs functions and the completions.")
@click.option(
    "--shell",
    type=click.Choice(["bash", "zsh", "fish"]),
    help="With --shell-setup: for this shell, not $SHELL.",
)
@click.option("--install", is_flag=True, help="With --shell-setup: add them to the shell's rc file.")
@click.option("--tmux", is_flag=True, help="With --shell-setup: the tmux key binding instead.")
@click.option("--agent-guide", is_flag=True, help="Print a page that tells a coding agent how to use ccfind.")
@options.filters
@options.colour
@click.version_option(__version__, message="ccfind %(version)s")
def command(
    app: App,
    more_words: Sequence[str],
    wanted: short_forms.Wanted,
    style: str | None,
    shell_setup: bool,
    shell: str | None,
    install: bool,
    tmux: bool,
    agent_guide: bool,
    filters: Filters,
) -> None:
    """Find any past coding-agent conversation and resume it in the right folder.

    By itself it opens the picker. With -s, -g or -q it prints the command that resumes the session found.
    """
    if more_words and wanted.words is not None:
        wanted = wanted._replace(words=" ".join([wanted.words, *more_words]))
    elif more_words and wanted.pattern is not None:
        wanted = wanted._replace(pattern=" ".join([wanted.pattern, *more_words]))
    elif more_words:
        raise click.UsageError(_no_such_command(more_words[0]))
    if (install or tmux or shell) and not shell_setup:
        raise click.UsageError("--install, --shell and --tmux go with --shell-setup.")
    if shell_setup or agent_guide:
        from ccfind.cli import setup

        if agent_guide:
            app.out.write(setup.bundled("docs", "for-agents.md"))
        else:
            setup.set_up(app, "tmux" if tmux else shell, install)
    elif wanted:
        _print_command(app, wanted, filters)
    else:
        from ccfind.cli.pick import is_quick_style, pick_and_act

        pick_and_act(app, filters, is_quick_style(app, style))


def _print_command(app: App, wanted: short_forms.Wanted, filters: Filters) -> None:
    from ccfind.cli import resuming
    from ccfind.picker.fzf import terminal_size
    from ccfind.resume.plan import Wishes

    line = resuming.command_for(app, short_forms.chosen(app, wanted, filters), Wishes())
    app.print([line])
    if not wanted.is_quick and terminal_size():
        from ccfind.resume import clipboard

        if clipboard.copy(line) == "copied":
            app.note("copied to the clipboard")


def _no_such_command(word: str) -> str:
    from difflib import get_close_matches

    if word in COMMANDS:
        return f"Put the options after the command: ccfind {word} [OPTIONS]"
    if word == "help":
        return "Use `ccfind --help`, or `ccfind COMMAND --help`."
    if close := get_close_matches(word, PUBLIC, 1, 0.7):
        return f"No such command {word!r}. Did you mean {close[0]!r}?"
    return f"No such command {word!r}. To look for it, use `ccfind pick WORDS` or `ccfind -s WORDS`."
