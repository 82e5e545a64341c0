"""The web addresses of a session's pull requests and repository."""

import os
import re

from ccfind.calls.commits import PULL_REQUEST, pull_requests_by, pull_requests_in
from ccfind.model import ToolCall, leaves
from ccfind.search.workspace import workspace_of

# Any user name, password or ssh port is left out of the groups, which are the host and the path.
REMOTE = (
    r"(?:https?://(?:[^/]*@)?([\w.-]+(?::\d+)?)/|(?:ssh://|git://)?(?:[^/@]*@)?([\w-]+\.[\w.-]+)(?::\d+/|[:/]))"
    r"([\w.~-]+(?:/[\w.~-]+)+?)(?:\.git)?/?"
)
ORIGIN = r'\[remote "origin"\][^\[]*?\burl\s*=\s*(\S+)'


def pull_request_urls(agent: str, call: ToolCall) -> list[str]:
    """Return the addresses of the pull requests that a call opened."""
    opened = pull_requests_by(agent, call)
    if not opened:
        return []
    urls = (found[0] for found in re.finditer(PULL_REQUEST, call.output or leaves(call.input)))
    return [url for url in urls if pull_requests_in(url)[0] in opened]


def repository_url(recorded: str | None, folder: str | None) -> str | None:
    """Return the web address of the remote that the store recorded, or else of the folder's origin."""
    found = re.fullmatch(REMOTE, recorded or _origin_of(folder))
    return f"https://{found[1] or found[2]}/{found[3]}" if found else None


def commit_url(repository: str, hash: str) -> str:
    page = "commits" if repository.startswith("https://bitbucket.org/") else "commit"
    return f"{repository}/{page}/{hash}"


def _origin_of(folder: str | None) -> str:
    for top in workspace_of(folder) if folder and os.path.isdir(folder) else ():
        try:
            with open(os.path.join(top, ".git", "config"), encoding="utf-8", errors="replace") as file:
                found = re.search(ORIGIN, file.read())
        except OSError:
            continue
        return found[1] if found else ""
    return ""
