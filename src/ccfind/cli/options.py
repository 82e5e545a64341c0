"""The options that several commands share, each declared once."""

import functools
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from ccfind.agents import STARTERS, TABLE
from ccfind.cli.app import DEMO_NOTICE, App
from ccfind.model import Error
from ccfind.render.rows import RowType
from ccfind.search.options import ORDERS, PARTS, names_in
from ccfind.stores.forks import load_settings
from ccfind.system import settings

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]
Values = dict[str, Any]  # a group of options by name, as History's methods take them
MOST_COMPLETED = 30


def subcommand(
    name: str, *examples: str, cls: type[click.Command] = click.Command
) -> Callable[[Function], click.Command]:
    """Declare a command that is given the App, takes --demo, and ends its help with examples."""
    epilog = "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def wrapper(**values: Any) -> None:
            app: App = click.get_current_context().obj
            if app.local.demo:
                app.note(DEMO_NOTICE)
            function(app, **values)

        command = click.command(name, cls=cls, epilog=epilog)(wrapper)
        _on("obj.local")("--demo", is_flag=True, help="Use a made-up history.")(command)
        return command

    return decorate


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), function
    )


def group(name: str) -> Function:
    """Make a `click.option` whose options reach the command together, as the `Values` called `name`."""

    def store(context: click.Context, option: click.Parameter, value: object) -> None:
        context.params.setdefault(name, {})[option.name] = value

    return functools.partial(click.option, callback=store, expose_value=False)


def _on(owner: str) -> Callable[..., Callable[[Any], Any]]:
    """Make a `click.option` whose options set an attribute of the App or its history."""

    def store(context: click.Context, option: click.Parameter, value: object) -> None:
        if value and context.obj:
            setattr(attrgetter(owner)(context), str(option.name), value)

    return functools.partial(click.option, callback=store, expose_value=False)


class Names(click.ParamType[str]):
    """An option's value that lists some of a fixed set of names, separated by commas."""

    name = "names"

    def __init__(self, known: Collection[str], as_list: bool = False) -> None:
        self.known, self.as_list = known, as_list

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            names = names_in(value, self.known)
        except Error as error:
            self.fail(str(error), param, ctx)
        return names if self.as_list else value

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        *chosen, begun = incomplete.split(",")
        return [
            _item(",".join([*chosen, name]), help=TABLE[name].label if name in TABLE else None)
            for name in self.known
            if name.startswith(begun) and name not in chosen and all(c in self.known for c in chosen)
        ]


class AgentNames(Names):
    """Names of agents, with the forks that the settings define."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value not in TABLE:
            load_settings()
        return super().convert(value, param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        with suppress(Error):
            load_settings()
        return super().shell_complete(ctx, param, incomplete)


class Time(click.ParamType[int]):
    """An option's value that is a time. It becomes Unix ms, so "1h" stays one moment while a command runs."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from ccfind.search.times import parse_time

        try:
            return parse_time(value, end_of_day=bool(param and param.name == "until"))
        except ValueError as error:
            self.fail(str(error), param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        usual = ("today", "yesterday", "monday", "1h", "1d", "1w", "1m", "1y")
        return [_item(time) for time in usual if time.startswith(incomplete)]


class Folder(click.Path):
    """An option's value that is a folder. With other hosts, it is checked only once the session is known."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if load_settings().hosts else super().convert(value, param, ctx)


class WithExtraArguments(click.Command):
    """A command that passes whatever follows `--` to the agent, as one of the `resume_options`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.params["resume_options"] = {"extra": args[cut + 1 :]}
        return super().parse_args(ctx, args[:cut])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- EXTRA ARGS]"]


def complete_session(context: click.Context, _: click.Parameter, typed: str) -> list["CompletionItem[str]"]:
    app: App = context.obj
    sessions = [
        s
        for part in app.history.finder.sessions_in_parts({}, provisional=True)
        for s in part
        if s.key.startswith(typed)
    ]
    return [_item(session.key, help=session.title) for session in sessions[:MOST_COMPLETED]]


def _choose_hosts(context: click.Context, _: click.Parameter, given: tuple[str, ...]) -> None:
    if context.obj and not context.resilient_parsing:  # completion must not wait for a host
        hosts = context.obj.history.finder
        hosts.chosen, hosts.heeds_default = given or hosts.chosen, True


def _choose_masking(context: click.Context, _: click.Parameter, value: bool | None) -> None:
    if context.obj:
        context.obj.mask = value


def complete_host(context: click.Context, option: click.Parameter, typed: str) -> list[str]:
    app: App = context.obj
    chosen, comma, begun = typed.rpartition(",")
    names = [
        *app.local.settings.hosts,
        *([settings.LOCAL, settings.ALL_HOSTS] if option.name == "host" else ()),
    ]
    return [f"{chosen}{comma}{name}" for name in names if name.startswith(begun)]


def _span(context: click.Context, _: click.Parameter, text: str | None) -> slice:
    if text is None:
        return slice(0, None)
    if not (found := re.fullmatch(r"(\d{0,12}):(\d{0,12})|(\d{1,12})", text)):
        raise click.BadParameter(f"{text!r} is not N, FIRST:LAST, FIRST: or :LAST")
    first, last = found[1] or found[3], found[2] or found[3]
    if first and last and int(first) > int(last):
        raise click.BadParameter(f"{text!r} ends before it starts")
    return slice(int(first or 0), int(last) + 1 if last else None)


def _item(value: str, **how: Any) -> "CompletionItem[str]":
    from click.shell_completion import CompletionItem

    return CompletionItem(value, **how)


session = functools.partial(click.argument, shell_complete=complete_session)
everywhere = _on("obj.local")(
    "--all", "everywhere", is_flag=True, help="Lift the workspace_only setting for this call."
)
host = click.option(
    "--host",
    callback=_choose_hosts,
    expose_value=False,
    multiple=True,
    metavar="A[,B]",
    shell_complete=complete_host,
    help="Ask these machines: hosts that `config --add-host` added, local, or all.",
)
colour = _on("obj")(
    "--color",
    "colour",
    type=click.Choice(["auto", "always", "never"]),
    help="Colour the output. The default is auto, which honours NO_COLOR.",
)
mask = click.option(
    "--mask/--no-mask",
    default=None,
    callback=_choose_masking,
    expose_value=False,
    help="Replace secrets with [masked], or do not. The default is to mask Markdown, a brief, and all that "
    "is printed for an agent.",
)
as_json = _on("obj")("--json", "--robot", "as_json", is_flag=True, help="Print JSON, one object per line.")
span = click.option(
    "--range", "span", metavar="A:B", callback=_span, help="Only messages A to B, counted from 0."
)
for_fzf = click.option(
    "--fzf",
    "cells",
    type=click.IntRange(0, 10_000),
    metavar="WIDTH",
    help="Print the picker's rows in that width, for `fzf --ansi --read0 -d '\\t' --with-nth 3..`.",
)
fold = click.option(
    "--fold",
    type=click.Choice(["threads", "all"]),
    help="With --fzf: one row for each thread. With all, a plain list also only counts automated sessions.",
)
parts = click.option(
    "--in", "parts", type=Names(PARTS), metavar="PARTS", help="Look only in these: prompts, replies, tools."
)


def output(row_type: RowType) -> Decorator:
    """Add --json, --fields and the colour and mask options to a command that prints rows of this type."""
    names = Names(row_type.fields, as_list=True)
    fields = _on("obj")("--fields", type=names, metavar="A,B", help="Print these columns, named as in JSON.")
    return together(as_json, fields, colour, mask)


# Each is a key of `search.options.Options`, which gives it its meaning.
_filter = group("filters")
filters = together(
    _filter(
        "--since",
        type=Time(),
        help="From then on: 90min, 3h, 7d, 2w, 1m, 1y, today, yesterday, monday, 'last week', '2 days ago', "
        "a date or an ISO time.",
    ),
    _filter("--until", type=Time(), help="Up to then; a day or week counts whole."),
    _filter(
        "--by",
        type=click.Choice(ORDERS),
        help="Which time filters and sorts: by default, updated. With active, that of any message filters.",
    ),
    _filter(
        "--last", "--limit", "last", type=click.IntRange(1, 10**9), metavar="N", help="Only the first N."
    ),
    _filter("--agent", type=AgentNames(TABLE), multiple=True, metavar="A[,B]", help="Only these agents."),
    _filter(
        "--branch",
        metavar="NAME",
        help="Only this git branch, or those that match a pattern such as 'fix/*'.",
    ),
    _filter(
        "--workspace",
        metavar="DIR",
        shell_complete=lambda _, __, typed: [_item(typed, type="dir")],
        help="Only this folder or below.",
    ),
    _filter(
        "--here",
        "--workspace-only",
        "here",
        is_flag=True,
        help="Only this repository with its worktrees and other clones, else this folder.",
    ),
    _filter(
        "--file",
        type=click.Path(readable=False),
        metavar="PATH",
        help="Only sessions whose tools read or changed this file.",
    ),
    _filter(
        "--changed",
        type=click.Path(readable=False),
        metavar="PATH",
        help="Only sessions whose tools changed this file.",
    ),
    _filter(
        "--exclude",
        multiple=True,
        metavar="SESSION",
        help="Leave this session out; `current` is the agent's session that runs this command, if any.",
    ),
    _filter("--model", metavar="TEXT", help="Only sessions whose last model has this in its name."),
    _filter(
        "--automated/--no-automated",
        default=None,
        help="Only the runs that nobody typed in, or none of them.",
    ),
    _filter(
        "--thread",
        metavar="SESSION",
        shell_complete=complete_session,
        help="Only this session's thread: its forks, plans, continuations and hand-overs.",
    ),
    _filter("--tag", multiple=True, metavar="TAG", help="Only sessions with this tag."),
    _filter("--pinned", is_flag=True, help="Only pinned sessions."),
    _filter("--hidden", is_flag=True, help="Only hidden sessions, which are otherwise in no answer."),
    _filter("--only", metavar="KEY[,KEY]", help="Only the sessions with these keys, hidden or not."),
    _filter("--spec", metavar="NAME", help="Only sessions linked to this spec."),
    everywhere,
)

_want = group("wanted")
wanted = together(
    _want("-s", "words", metavar="WORDS", help="Find the session as `list WORDS` does."),
    _want("-g", "pattern", metavar="PATTERN", help="Find the session as `grep PATTERN` does."),
    _want(
        "-q",
        "--quick",
        is_flag=True,
        help="Take the top match, or alone the newest session that is not automated: no menu, no clipboard.",
    ),
)

_resume_option = group("resume_options")
resume_options = together(
    _resume_option("--fork", is_flag=True, help="Continue in a copy of the session."),
    _resume_option("--yolo", is_flag=True, help="Add the agent's flag that approves everything."),
    _resume_option(
        "--cwd",
        type=Folder(exists=True, file_okay=False),
        metavar="DIR",
        help="Resume in this folder instead.",
    ),
    _resume_option(
        "--with",
        "with_agent",
        type=click.Choice(STARTERS),
        metavar="AGENT",
        help="Start this agent on the session's brief instead.",
    ),
)
