"""The seam of blame: the two questions that `History` asks."""

import os

from ccfind.blame import verdict
from ccfind.blame.target import Target, target_named
from ccfind.local import Local, do_nothing
from ccfind.model import Blame, BlamedLine, Error
from ccfind.search.filters import Filters


def blame(local: Local, name: str, cwd: str | None, filters: Filters) -> list[Blame]:
    target = _target(local, name, cwd)
    return local.ask(lambda selection: verdict.blame(selection, target), filters, do_nothing)


def annotate(local: Local, name: str, cwd: str | None, filters: Filters) -> list[BlamedLine]:
    target = _target(local, name, cwd)
    if target.text is None:
        raise Error(f"only a file can be annotated, and {name} is not one")
    return local.ask(lambda selection: verdict.annotate(selection, target), filters, do_nothing)


def _target(local: Local, name: str, cwd: str | None) -> Target:
    if not local.demo:
        return target_named(name, os.path.abspath(cwd or "."))
    from ccfind.stores.demo.project import HINT, project

    folder = project(local.setup().machine.home())
    try:
        return target_named(name, folder)
    except Error as error:
        raise Error(f"{error}{HINT}") from None
