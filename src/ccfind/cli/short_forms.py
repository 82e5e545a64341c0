"""-s, -g and -q: from a few words to one session."""

from collections.abc import Sequence
from typing import NamedTuple

import click

from ccfind.cli import options
from ccfind.cli.app import COLOURS, App
from ccfind.cli.results import require_any
from ccfind.model import Hit, Session
from ccfind.render.text import Paint
from ccfind.search.filters import Filters


class Wanted(NamedTuple):
    words: str | None
    pattern: str | None
    is_quick: bool

    def __bool__(self) -> bool:
        return self.words is not None or self.pattern is not None or self.is_quick


wanted = options.gathered(
    "wanted",
    [
        click.option("-s", "words", metavar="WORDS", help="Find the session as `list WORDS` does."),
        click.option("-g", "pattern", metavar="PATTERN", help="Find the session as `grep PATTERN` does."),
        click.option(
            "-q",
            "--quick",
            is_flag=True,
            help="Take the top match, or alone the newest session: no menu, no clipboard.",
        ),
    ],
    lambda words, pattern, quick: Wanted(words, pattern, quick),
)


def chosen(app: App, wanted: Wanted, filters: Filters) -> Session:
    results = _matches(app, wanted, filters._replace(last=1) if wanted.is_quick else filters)
    require_any(app, results, filters, sought=wanted.words or wanted.pattern)
    found = results[0 if wanted.is_quick or len(results) == 1 else _from_menu(app, results)]
    return found.session if isinstance(found, Hit) else found


def _matches(app: App, wanted: Wanted, filters: Filters) -> Sequence[Session | Hit]:
    if wanted.pattern is None:
        from ccfind.cli.list import listed

        return listed(app, wanted.words or "", filters)[: filters.last]
    if wanted.words is not None:
        raise click.UsageError("Give -s or -g, not both.")
    from ccfind.cli.grep import grepped
    from ccfind.search.exact import Grep
    from ccfind.search.pattern import Pattern

    return grepped(app, Grep(Pattern(wanted.pattern)), filters)


def _from_menu(app: App, results: Sequence[Session | Hit]) -> int:
    from ccfind.picker import fzf, menu
    from ccfind.render.columns import Columns

    if not (size := fzf.terminal_size()):
        app.note(f"{len(results)} sessions match and there is no terminal to ask on; this is the newest")
        return 0
    top = results[: menu.MOST_CHOICES]
    rows = Columns(size.columns - menu.MARGIN, Paint(app.allows_colour), COLOURS).rows(top)
    note = f"{len(results) - len(top)} more not shown" * (len(results) > len(top))
    choices = [" ".join(row.split("\t")[1:-1]) for row in rows]
    return menu.choose(f"{len(results)} sessions match", choices, app.allows_colour, note)
