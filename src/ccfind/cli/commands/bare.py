"""`ccfind` with no command."""

import sys
from collections.abc import Sequence

import click

from ccfind import __version__
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.lookup import is_piped, is_wanted, session_wanted
from ccfind.cli.main import COMMANDS, GROUPS, PUBLIC, load_command


class Bare(click.Command):
    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[OPTIONS] [WORDS]...")
        formatter.write_usage(ctx.command_path, "[--demo] COMMAND [ARGS]...", prefix=" " * len("Usage: "))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, PUBLIC))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(longest), load_command(n).get_short_help_str(100)) for n in names]
                )
        super().format_options(ctx, formatter)


@options.subcommand(
    "ccfind",
    "ccfind",
    "ccfind why did the webhook retry twice",
    "ccfind -s auth middleware",
    "ccfind -q -g ECONNRESET",
    "ccfind --demo",
    cls=Bare,
)
@click.argument("more_words", nargs=-1)
@options.wanted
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
@options.host
@options.colour
@click.version_option(__version__, message="ccfind %(version)s")
def command(
    app: App,
    more_words: Sequence[str],
    wanted: options.Values,
    style: str | None,
    shell_setup: bool,
    shell: str | None,
    install: bool,
    tmux: bool,
    agent_guide: bool,
    filters: options.Values,
) -> None:
    """Find any past coding-agent conversation and resume it in the right folder.

    Run `ccfind`, type what you remember, and press Enter to resume. `ccfind WORDS` starts with those words.
    With -s, -g or -q it prints the command that resumes the session found.
    """
    flag = next((name for name in ("words", "pattern") if wanted[name] is not None), None)
    if more_words and flag:
        wanted[flag] = " ".join([wanted[flag], *more_words])
    elif more_words and (shell_setup or agent_guide or is_wanted(wanted) or not _is_query(more_words)):
        raise click.UsageError(_no_such_command(more_words[0]))
    if (install or tmux or shell) and not shell_setup:
        raise click.UsageError("--install, --shell and --tmux go with --shell-setup.")
    if shell_setup or agent_guide:
        _set_up(app, "tmux" if tmux else shell, install, agent_guide)
    elif is_wanted(wanted):
        _print_command(app, wanted, filters)
    else:
        from ccfind.cli.handover import pick

        pick(app, filters, style, " ".join(more_words), searches=bool(more_words))


def _set_up(app: App, shell: str | None, install: bool, agent_guide: bool) -> None:
    from ccfind.cli import shell_setup

    if agent_guide:
        app.out.write(shell_setup.bundled("docs", "for-agents.md"))
    elif install:
        for sentence in shell_setup.install(shell):
            app.note(sentence)
    else:
        app.out.write(shell_setup.script(shell))


def _print_command(app: App, wanted: options.Values, filters: options.Values) -> None:
    from ccfind.picker.fzf import terminal_size

    line = app.history.resume_command(session_wanted(app, filters, **wanted))
    app.print([line])
    if not wanted["quick"] and terminal_size():
        from ccfind.resume import clipboard

        if clipboard.copy(line) == "copied":
            app.note("copied to the clipboard")


def _is_query(words: Sequence[str]) -> bool:
    """Return whether words are a query. In a script, a word is more likely a mistyped command."""
    return not is_piped() and sys.stdin is not None and words[0] not in COMMANDS and list(words) != ["help"]


def _no_such_command(word: str) -> str:
    from difflib import get_close_matches

    if word in COMMANDS:
        return f"Put the options after the command: ccfind {word} [OPTIONS]"
    if word == "help":
        return "Use `ccfind --help`, or `ccfind COMMAND --help`."
    if close := get_close_matches(word, PUBLIC, 1, 0.7):
        return f"No such command {word!r}. Did you mean {close[0]!r}?"
    return f"No such command {word!r}. To look for it, use `ccfind pick WORDS` or `ccfind -s WORDS`."
