"""The web addresses of a session's pull requests and repository."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ccfind.calls.commits import PULL_REQUEST, pull_requests_by, pull_requests_in
from ccfind.index import Index
from ccfind.model import Session, ToolCall, leaves
from ccfind.reading.checkouts import existing_top, remotes_of
from ccfind.reading.remotes import remote_name
from ccfind.system.moves import after_moves

ON_THE_WEB = r"([\w-]+(?:\.[\w-]+)*\.[a-z0-9]+):([\w.~-]+(?:/[\w.~-]+)+)"  # not a path or an ssh alias
PULL_REQUEST_PAGE = r"/(?:-/)?[\w-]+/\d+$"


class RepositoryUrls:
    """The web address of the repository that each session committed in."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def of(self, session: Session, pull_requests: Sequence[str]) -> str | None:
        """Return the address of a session's repository, or None if the evidence names none or several."""
        known, printed = self._evidence.get(session.key, ([], []))
        top = existing_top(session.cwd and after_moves(session.cwd, self.index.setup.settings.moved))
        names = known[:1] or (remotes_of(top)[:1] if top else [])
        names = names or printed or list(self._names_by_folder.get(session.cwd, ()))
        # A pull request's address has the letter case and port, which a remote's name lacks.
        pages = {re.sub(PULL_REQUEST_PAGE, "", url) for url in pull_requests}
        own = [page for page in pages if remote_name(page) in names]
        if len(own) == 1:
            return own[0]
        return web_address(names[0]) if len(names) == 1 else None

    @cached_property
    def _evidence(self) -> dict[str, tuple[list[str], list[str]]]:
        return self.index.remotes()

    @cached_property
    def _names_by_folder(self) -> dict[str | None, set[str]]:
        names = defaultdict[str | None, set[str]](set)
        for session in self.index.sessions(self._evidence):
            known, printed = self._evidence[session.key]
            if session.cwd:
                names[session.cwd].update(known[:1] or printed)
        return names


def pull_request_urls(agent: str, call: ToolCall) -> list[str]:
    """Return the addresses of the pull requests that a call opened."""
    opened = pull_requests_by(agent, call)
    if not opened:
        return []
    urls = (found[0] for found in re.finditer(PULL_REQUEST, call.output or leaves(call.input)))
    return [url for url in urls if pull_requests_in(url)[0] in opened]


def web_address(name: str) -> str | None:
    """Return the page of the repository that `remote_name` named, if it can have one."""
    found = re.fullmatch(ON_THE_WEB, name)
    return f"https://{found[1]}/{found[2]}" if found else None


def commit_url(repository: str, hash: str) -> str:
    page = "commits" if repository.startswith("https://bitbucket.org/") else "commit"
    return f"{repository}/{page}/{hash}"
