"""What "here" means: a repository with its worktrees, read from git's own files."""

import os
import re

from ccfind.model import Error


def spellings_of(folder: str) -> list[str]:
    """An agent may have recorded a folder with its symlinks resolved or not."""
    given = os.path.abspath(os.path.expanduser(folder))
    return list(dict.fromkeys([*forms_of(given), *forms_of(os.path.realpath(given))]))


def forms_of(path: str) -> list[str]:
    """Also with its accents composed and not, for where it is looked up rather than compared."""
    if path.isascii():
        return [path]
    from unicodedata import normalize

    return list(dict.fromkeys([path, normalize("NFC", path), normalize("NFD", path)]))


def current_workspace() -> list[str]:
    try:
        return workspace_of(os.getcwd())
    except FileNotFoundError:
        raise Error("the current folder is gone") from None


def workspace_of(folder: str) -> list[str]:
    """The repository that holds `folder`, and then its other worktrees; else just the folder."""
    top = os.path.abspath(folder)
    while not os.path.exists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return spellings_of(folder)
        top = os.path.dirname(top)
    git = os.path.join(top, ".git")
    if linked := _path_in(git):
        git = _path_in(os.path.join(linked, "commondir")) or linked
    tops = [top, os.path.dirname(git)] if os.path.basename(git) == ".git" else [top]
    worktrees = os.path.join(git, "worktrees")
    for name in sorted(os.listdir(worktrees)) if os.path.isdir(worktrees) else ():
        if marker := _path_in(os.path.join(worktrees, name, "gitdir")):
            tops.append(os.path.dirname(marker))
    return list(dict.fromkeys(spelling for top in tops for spelling in spellings_of(top)))


def _path_in(file: str) -> str | None:
    try:
        with open(file, "rb") as opened:
            path = os.fsdecode(opened.readline()).removeprefix("gitdir:").strip()
    except OSError:
        return None
    return os.path.normpath(os.path.join(os.path.dirname(file), path)) if path else None


def repository_of(folder: str) -> str | None:
    """The name of the repository, if `folder` is one of its further worktrees, or was."""
    if linked := _path_in(os.path.join(folder, ".git")):
        above, _, _ = linked.rpartition(f"{os.sep}worktrees{os.sep}")
        return os.path.basename(above.removesuffix(".git").rstrip(os.sep)) or None
    inside = re.search(r"([^/\\]+)[/\\]\.(\w+[/\\])?worktrees[/\\][^/\\]+$", folder)
    return inside[1] if inside else None
