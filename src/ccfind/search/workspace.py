"""What "here" means: a repository with its worktrees, read from git's own files."""

import os
import re

from ccfind.model import Error
from ccfind.reading.checkouts import git_folder, path_in, top_of


def spellings_of(folder: str) -> list[str]:
    """Return the ways an agent may have recorded a folder: with its symlinks resolved or not."""
    given = os.path.abspath(os.path.expanduser(folder))
    return list(dict.fromkeys([*forms_of(given), *forms_of(os.path.realpath(given))]))


def forms_of(path: str) -> list[str]:
    """Return a path with its accents composed and decomposed, for looking it up."""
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
    """Return the repository that holds `folder` and its other worktrees, or else just the folder."""
    top = top_of(folder)
    if top is None:
        return spellings_of(folder)
    git = git_folder(top)
    tops = [top, os.path.dirname(git)] if os.path.basename(git) == ".git" else [top]
    worktrees = os.path.join(git, "worktrees")
    for name in sorted(os.listdir(worktrees)) if os.path.isdir(worktrees) else ():
        if marker := path_in(os.path.join(worktrees, name, "gitdir")):
            tops.append(os.path.dirname(marker))
    return list(dict.fromkeys(spelling for top in tops for spelling in spellings_of(top)))


def repository_of(folder: str) -> str | None:
    """Return the name of the repository, if `folder` is one of its further worktrees, or was."""
    if linked := path_in(os.path.join(folder, ".git")):
        above, _, _ = linked.rpartition(f"{os.sep}worktrees{os.sep}")
        return os.path.basename(above.removesuffix(".git").rstrip(os.sep)) or None
    inside = re.search(r"([^/\\]+)[/\\]\.(\w+[/\\])?worktrees[/\\][^/\\]+$", folder)
    return inside[1] if inside else None
