import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.results import print_results
from ccfind.index.blocks import Lane
from ccfind.model import Hit
from ccfind.search.exact import Grep
from ccfind.search.filters import Filters, Selection
from ccfind.search.pattern import Pattern


@options.subcommand(
    "grep",
    "ccfind grep ECONNRESET --since 2w | cut -f3 | sort | uniq -c",
    "ccfind grep -E 'timeout after \\d+ ?ms' --in tools",
    "ccfind grep -- --force-with-lease",
)
@click.argument("pattern")
@click.option(
    "-E", "--regex", "is_regex", is_flag=True, help="PATTERN is a regular expression, as in Python."
)
@click.option("-i", "--ignore-case", is_flag=True, help="Ignore case even if PATTERN has a capital.")
@click.option("--case-sensitive", is_flag=True, help="Respect case even if PATTERN has no capital.")
@click.option("-w", "--word", is_flag=True, help="Match whole words only.")
@options.lanes
@options.filters
@options.output
def command(
    app: App,
    pattern: str,
    is_regex: bool,
    ignore_case: bool,
    case_sensitive: bool,
    word: bool,
    lanes: set[Lane],
    filters: Filters,
    output: options.Output,
) -> None:
    """Print every session that holds PATTERN, newest first.

    PATTERN is literal text, and case matters only if it has a capital letter. Prompts, replies, tool input
    and output, and subagents are searched.
    """
    if ignore_case and case_sensitive:
        raise click.UsageError("Give -i or --case-sensitive, not both.")
    compiled = Pattern(pattern, is_regex, True if ignore_case else False if case_sensitive else None, word)
    filters = filters._replace(lost=None)
    print_results(
        app, grepped(app, Grep(compiled, lanes, output.wants_every_message), filters), filters, output
    )


def grepped(app: App, grep: Grep, filters: Filters) -> list[Hit]:
    return app.library.healing(lambda: grep.run(Selection(app.library, filters), filters.last))
