"""What the completions in shell/ ask. click's parser says which parameter is being typed.

The first line of the answer is `words`, `files` or `folders`. After `words`, each line is a word, a tab and a
description. No word needs quoting, and only a description can hold text of a transcript.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import click
from click.shell_completion import CompletionItem, ShellComplete, split_arg_string

from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.commands import BARE, PUBLIC, load_command, split_command
from ccfind.render.text import one_line

Items = list[CompletionItem[str]]
Completer = Callable[[click.Context, str], Items]

MOST_SESSIONS = 30
LONGEST_DESCRIPTION = 100
TIMES = ("today", "yesterday", "1h", "1d", "1w", "1m", "1y")


@click.command(hidden=True)
@click.option("--line", help="The command line up to the cursor, for a shell that does not split it well.")
@click.argument("words", nargs=-1)
@click.pass_obj
def command(app: App, line: str | None, words: Sequence[str]) -> None:
    """Complete the last of WORDS, which are what follows `ccfind`."""
    if line is not None:
        # The added letter makes an empty last word show, and keeps an escaped space inside its word.
        *words, last = split_arg_string(f"{line}x")
        words = [*words, last[:-1]][1:]
    *before, typed = words or [""]
    items = _candidates(app, before, typed)
    if items and items[0].type != "plain":
        app.print(["folders" if items[0].type == "dir" else "files"])
    else:
        app.print(["words", *(f"{i.value}\t{one_line(i.help or '')[:LONGEST_DESCRIPTION]}" for i in items)])


def _candidates(app: App, before: list[str], typed: str) -> Items:
    name, arguments = split_command(before)
    if name == BARE and arguments in ([], ["--demo"]) and not typed.startswith("-"):
        names = [name for name in PUBLIC if name.startswith(typed)]
        return [CompletionItem(name, help=load_command(name).get_short_help_str(100)) for name in names]
    if "--" in arguments:  # a pattern, or the agent's own arguments
        return []
    target = load_command(name)
    for parameter in target.params:
        if completer := _completer_for(parameter):
            parameter.shell_complete = completer  # type: ignore[method-assign, assignment]
    context = {"obj": app, "help_option_names": ["-h", "--help"]}
    return ShellComplete(target, context, "ccfind", "").get_completions(arguments, typed)


def _completer_for(parameter: click.Parameter) -> Completer | None:
    """Where click's own knowledge of the type is not enough."""
    metavar = parameter.metavar or ""
    if isinstance(parameter.type, options.Names):
        return partial(_names, parameter.type.known)
    if "SESSION" in metavar or parameter.name == "prompts":  # `show --prompts` need not have its number
        return _sessions
    if metavar == "DIR":
        return lambda _, typed: [CompletionItem(typed, type="dir")]
    if metavar == "TIME":
        return lambda _, typed: [CompletionItem(time) for time in TIMES if time.startswith(typed)]
    return None


def _names(known: Collection[str], _: click.Context, typed: str) -> Items:
    *chosen, begun = typed.split(",")
    if not all(name in known for name in chosen):
        return []
    return [
        CompletionItem(",".join([*chosen, name]), help=TABLE[name].label if name in TABLE else None)
        for name in known
        if name.startswith(begun) and name not in chosen
    ]


def _sessions(context: click.Context, typed: str) -> Items:
    app: App = context.obj
    sessions = [s for s in app.library.sessions(provisional=True) if s.key.startswith(typed) and not s.lost]
    return [CompletionItem(session.key, help=session.title) for session in sessions[:MOST_SESSIONS]]
