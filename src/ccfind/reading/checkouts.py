"""Where a git checkout begins and what its remotes are, read from git's own files."""

import os
import re

from ccfind.reading.files import BadFile, read_bytes
from ccfind.reading.remotes import remote_name

MAIN_REMOTES = ("origin", "upstream")
REMOTE_SECTION = r'(?mi)^[ \t]*\[remote[ \t]+"([^"\n]*)"\]((?:.*\n?)(?:(?![ \t]*\[).*\n?)*)'
URL_LINE = r'(?mi)^[ \t]*url[ \t]*=[ \t]*"?([^"\r\n#;]+)'


def top_of(path: str) -> str | None:
    """Return the top folder of the checkout that holds a path, if one does."""
    top = os.path.abspath(path)
    while not os.path.exists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    return top


def existing_top(folder: str | None) -> str | None:
    """Return the top of a session's checkout, if its folder is on this machine and in one."""
    return top_of(folder) if folder and os.path.isabs(folder) and os.path.isdir(folder) else None


def git_folder(top: str) -> str:
    """Return the folder of git's files that all worktrees of a checkout share."""
    git = os.path.join(top, ".git")
    if linked := path_in(git):
        return path_in(os.path.join(linked, "commondir")) or linked
    return git


def path_in(file: str) -> str | None:
    """Return the path that one of git's pointer files holds."""
    path = _text_of(file).partition("\n")[0].removeprefix("gitdir:").strip()
    return os.path.normpath(os.path.join(os.path.dirname(file), path)) if path else None


def remotes_of(top: str, every: bool = False) -> list[str]:
    """Name a checkout's origin and upstream, in that order, or all its remotes if it has neither.

    Unless `every` one is wanted, further remotes are left out: unrelated projects may share a template.
    """
    sections = re.findall(REMOTE_SECTION, _text_of(os.path.join(git_folder(top), "config")))
    urls = [(remote, url.strip()) for remote, body in sections for url in re.findall(URL_LINE, body)]
    main = [url for wanted in MAIN_REMOTES for remote, url in urls if remote == wanted]
    chosen = main if main and not every else [url for _, url in urls]
    absolute = (os.path.join(top, url) if url.startswith(".") else url for url in chosen)
    return list(dict.fromkeys(filter(None, map(remote_name, absolute))))


def _text_of(file: str) -> str:
    try:
        return os.fsdecode(read_bytes(file))
    except (OSError, ValueError, BadFile):
        return ""
