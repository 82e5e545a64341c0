"""Following the table of moved folders, which `config --moved` fills."""

import os
import re
from collections.abc import Iterable, Mapping

from ccfind.model import Error, is_within

Moves = Mapping[str, str]  # from a folder as sessions recorded it, to where it is on this machine


def is_absolute(path: str) -> bool:
    """Tell whether a path starts at a root, on any system."""
    return bool(re.match(r"/|\\\\|[A-Za-z]:([/\\]|$)", path))


def is_same_folder(first: str, second: str) -> bool:
    return _is_below(first, second) and _is_below(second, first)


def after_moves(path: str, moves: Moves) -> str:
    """Return where a path is now. The innermost move counts, and a folder may have moved again since."""
    unused = dict(moves)
    while fitting := [old for old, new in unused.items() if _applies(path, old, new)]:
        old = max(fitting, key=len)
        rest = _parts(path)[len(_parts(old)) :]
        path = os.path.join(unused.pop(old), *rest)
    return path


def move_changes(
    known: Moves, add: Iterable[tuple[str, str]], remove: Iterable[str] = ()
) -> dict[tuple[str, ...], object]:
    """Return the changes to the settings that add and remove moves, as `settings.save` takes them."""
    changes: dict[tuple[str, ...], object] = {}
    for old in map(_checked, remove):
        saved = [folder for folder in known if is_same_folder(folder, old)]
        if not saved:
            raise Error(f"{old} is not among the moved folders: {', '.join(known) or 'there are none'}")
        changes |= {("moved", folder): None for folder in saved}
    for given_old, given_new in add:
        old, new = _checked(given_old), _checked(given_new)
        if is_same_folder(old, new):
            raise Error(f"{old} cannot have moved to itself")
        # An earlier move away from the new place would lead back to where the folder no longer is.
        undone = [f for f in known if is_same_folder(f, new) and is_same_folder(after_moves(f, known), old)]
        replaced = [folder for folder in known if is_same_folder(folder, old)]
        changes |= {("moved", folder): None for folder in (*undone, *replaced)}
        changes["moved", old] = new
    return changes


def _checked(folder: str) -> str:
    """Return a folder as an absolute path. One of another system stays as it was typed."""
    if not folder or not folder.isprintable():
        raise Error(f"{folder!r} is not the path of a folder")
    is_foreign = is_absolute(folder) and not os.path.isabs(folder)
    return folder if is_foreign else os.path.abspath(os.path.expanduser(folder))


def _applies(path: str, old: str, new: str) -> bool:
    # Where a project moved into a subfolder of its own, later sessions are already in the right place.
    return _is_below(path, old) and not (_is_below(new, old) and _is_below(path, new))


def _is_below(path: str, folder: str) -> bool:
    return is_within(path.replace("\\", "/"), [folder.replace("\\", "/")])


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", path) if part]
