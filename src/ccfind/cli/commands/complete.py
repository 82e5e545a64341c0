"""What the completions in shell/ ask. click's parser says which parameter is being typed.

The first line of the answer is `words`, `files` or `folders`. After `words`, each line is a word, a tab and a
description. No word needs quoting, and only a description can hold text of a transcript.
"""

from collections.abc import Sequence

import click
from click.shell_completion import CompletionItem, ShellComplete, split_arg_string

from ccfind.cli.app import App
from ccfind.cli.main import BARE, PUBLIC, load_command, split_command
from ccfind.render.text import one_line

LONGEST_DESCRIPTION = 100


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


def _candidates(app: App, before: list[str], typed: str) -> list[CompletionItem[str]]:
    name, arguments = split_command(before)
    if name == BARE and arguments in ([], ["--demo"]) and not typed.startswith("-"):
        names = [name for name in PUBLIC if name.startswith(typed)]
        return [CompletionItem(name, help=load_command(name).get_short_help_str(100)) for name in names]
    if "--" in arguments:  # a pattern, or the agent's own arguments
        return []
    context = {"obj": app, "help_option_names": ["-h", "--help"]}
    return ShellComplete(load_command(name), context, "ccfind", "").get_completions(list(arguments), typed)
