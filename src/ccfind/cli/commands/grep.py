from typing import Any

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_found
from ccfind.render.rows import HITS


@options.subcommand(
    "grep",
    "ccfind grep ECONNRESET --since 2w | cut -f3 | sort | uniq -c",
    "ccfind grep -E 'timeout after \\d+ ?ms' --in tools",
    "ccfind grep -- --force-with-lease",
)
@click.argument("pattern")
@click.option("-E", "--regex", is_flag=True, help="PATTERN is a regular expression, as in Python.")
@click.option("-i", "--ignore-case", is_flag=True, help="Ignore case even if PATTERN has a capital.")
@click.option("--case-sensitive", is_flag=True, help="Respect case even if PATTERN has no capital.")
@click.option("-w", "--word", is_flag=True, help="Match whole words only.")
@options.parts
@options.filters
@options.host
@options.output(HITS)
def command(app: App, pattern: str, filters: options.Values, **how: Any) -> None:
    """Print every session that holds PATTERN, newest first.

    PATTERN is literal text, and case matters only if it has a capital letter. Prompts, replies, tool input
    and output, and subagents are searched.
    """
    if how["ignore_case"] and how["case_sensitive"]:
        raise click.UsageError("Give -i or --case-sensitive, not both.")
    print_found(app, lambda: app.history.grep(pattern, full=app.needs_all, **how, **filters), HITS)
