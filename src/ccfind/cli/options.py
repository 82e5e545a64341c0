"""The options that several commands share, each declared once."""

import functools
import os
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import click

from ccfind.agents import TABLE
from ccfind.cli.app import DEMO_NOTICE, App
from ccfind.index.blocks import Lane
from ccfind.render.rows import FIELDS
from ccfind.search.filters import Filters

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


class Names(click.ParamType[list[str]]):
    """Some of a fixed set of names, separated by commas."""

    name = "names"

    def __init__(self, known: Collection[str]) -> None:
        self.known = known

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[str]:
        names = [name.strip().lower() for name in value.split(",")] if isinstance(value, str) else value
        for name in names:
            if name not in self.known:
                self.fail(f"{name!r} is not one of {', '.join(self.known)}", param, ctx)
        return list(names)


def _time(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    from ccfind.search.times import parse_time

    try:
        return parse_time(text, end_of_day=option.name == "until")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _not_empty(context: click.Context, _: click.Parameter, text: str | None) -> str | None:
    """An unset variable in a script must not select every session."""
    if text == "":
        raise click.BadParameter("it is empty")
    return text


def _on_app(attribute: str) -> dict[str, Any]:
    """Makes an option set an attribute of the App instead of being passed to the command."""

    def store(context: click.Context, _: click.Parameter, value: object) -> None:
        if value and context.obj:
            setattr(context.obj, attribute, value)

    return {"callback": store, "expose_value": False}


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), function
    )


def gathered(name: str, options: Sequence[Decorator], gather: Function) -> Decorator:
    """Options that reach the command as one argument: what `gather` makes of them."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **values: Any) -> Any:
            code = gather.__code__
            own = {key: values.pop(key) for key in code.co_varnames[: code.co_argcount]}
            return function(*arguments, **values, **{name: gather(**own)})

        return together(*options)(wrapper)

    return decorate


def subcommand(
    name: str, *examples: str, cls: type[click.Command] = click.Command
) -> Callable[[Function], click.Command]:
    """A command that is given the App, takes --demo, and ends its help with examples."""
    epilog = "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def wrapper(**values: Any) -> None:
            app: App = click.get_current_context().obj
            if app.is_demo:
                app.note(DEMO_NOTICE)
            function(app, **values)

        command = click.command(name, cls=cls, epilog=epilog)(wrapper)
        demo = click.Option(["--demo"], is_flag=True, help="Use a made-up history.", **_on_app("is_demo"))
        command.params.append(demo)
        return command

    return decorate


everywhere = click.option(
    "--all", is_flag=True, help="Lift the workspace_only setting for this call.", **_on_app("everywhere")
)
colour = click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    help="Colour the output. The default is auto, which honours NO_COLOR.",
    **_on_app("colour"),
)
as_json = click.option("--json", "--robot", "as_json", is_flag=True, help="Print JSON, one object per line.")
lanes = click.option(
    "--in",
    "lanes",
    type=Names([lane.name.lower() for lane in Lane]),
    callback=lambda _, __, names: {Lane[name.upper()] for name in names} if names else set(Lane),
    metavar="PARTS",
    help="Look only in these: prompts, replies, tools.",
)


def _filters(
    since: int | None,
    until: int | None,
    by: str,
    last: int | None,
    agent: Sequence[list[str]],
    branch: str | None,
    workspace: str | None,
    here: bool,
    file: str | None,
    spec: str | None,
) -> Filters:
    workspaces = []
    if workspace or here:
        from ccfind.search.workspace import spellings_of, workspace_of

        workspaces += [spellings_of(workspace)] if workspace else []
        workspaces += [workspace_of(os.getcwd())] if here else []
    agents = {name for names in agent for name in names} or None
    branches, files = (branch,) if branch else (), (file,) if file else ()
    return Filters(since, until, by, agents, branches, tuple(workspaces), files=files, spec=spec, last=last)


filters = gathered(
    "filters",
    [
        click.option(
            "--since",
            metavar="TIME",
            callback=_time,
            help="From then on: 90min, 3h, 7d, 2w, 1m, 1y, today, yesterday, a date or an ISO time.",
        ),
        click.option("--until", metavar="TIME", callback=_time, help="Up to then; a day counts whole."),
        click.option(
            "--by",
            type=click.Choice(["updated", "created"]),
            default="updated",
            help="Which time filters and sorts. The default is updated.",
        ),
        click.option(
            "--last", "--limit", "last", type=click.IntRange(1, 10**9), metavar="N", help="Only the first N."
        ),
        click.option("--agent", type=Names(TABLE), multiple=True, metavar="A[,B]", help="Only these agents."),
        click.option("--branch", metavar="NAME", callback=_not_empty, help="Only this git branch."),
        click.option(
            "--workspace",
            type=click.Path(readable=False),
            metavar="DIR",
            callback=_not_empty,
            help="Only this folder or below.",
        ),
        click.option(
            "--here",
            "--workspace-only",
            "here",
            is_flag=True,
            help="Only this repository with its worktrees, else this folder.",
        ),
        click.option(
            "--file",
            type=click.Path(readable=False),
            metavar="PATH",
            callback=_not_empty,
            help="Only sessions whose tools read or changed this file.",
        ),
        click.option(
            "--spec", metavar="NAME", callback=_not_empty, help="Only sessions linked to this spec."
        ),
        everywhere,
    ],
    _filters,
)


class Output(NamedTuple):
    as_json: bool
    fields: list[str] | None

    @property
    def wants_every_message(self) -> bool:
        return "matched_messages" in self.fields if self.fields else self.as_json


output = gathered(
    "output",
    [
        as_json,
        click.option(
            "--fields", type=Names(FIELDS), metavar="A,B", help="Print these columns, named as in JSON."
        ),
        colour,
    ],
    lambda as_json, fields: Output(as_json, fields),
)
