"""The commits and pull requests that a call made. To list or view one is not to make it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ccfind import agents
from ccfind.calls.shell import pipelines
from ccfind.model import SessionCommit, ToolCall

GIT = r"\bgit(?:\.exe)?(?:\s+-[cC]\s+(?:\"[^\"]*\"|\S+)|\s+--\S+)*\s+"
COMMITS = rf"{GIT}(?:commit|ci|cherry-pick|revert|merge|rebase)(?![\w-])"
ANNOUNCED = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,64})\](?: (.*?))?\r?$"  # [main 1a2b3c4] The subject
LISTED = r"(?m)^(?:commit )?([0-9a-f]{7,64})(?: (?:\(HEAD.*?\) )?(.*?))?\r?$"
NOT_MADE = r"(?m)^(nothing (added )?to commit|no changes added|fatal: |Aborting commit)"
ASKS_FOR_HEAD = rf"(?s){COMMITS}.*{GIT}(?:log|rev-parse|show)\b"
PULL_REQUEST = (
    r"https?://[\w.:-]+/((?:[\w.~-]+/)+?)(?:-/)?(?:pulls?|merge_requests|pull-requests|pullrequest)/(\d+)"
)
OPENS = r"\b(?:pr|mr|pulls?) (?:create|new)\b|\bhub pull-request\b|\bmerge_request\.create\b|\bgt submit\b"


class PullRequest(NamedTuple):
    repository: str  # owner/name in lower case; empty if only the number is known
    number: int


def commits_by(agent: str, call: ToolCall) -> list[SessionCommit]:
    """Return the commits that a call made, as far as its command and output show them."""
    command, output = agents.command_of(agent, call), call.output or ""
    if not command or not re.search(COMMITS, command):
        return []
    found, typed = dict[str, str](), list(_subjects_in(command))
    for hash, subject in re.findall(ANNOUNCED, output):
        found[hash] = found.get(hash) or subject
    if found:
        return [SessionCommit(hash, subject or "".join(typed[-1:])) for hash, subject in found.items()]
    if call.status != "done" or re.search(NOT_MADE, output):
        return []
    # A quiet commit is often followed by a look at it.
    listed = re.findall(LISTED, output)[: len(typed)] if re.search(ASKS_FOR_HEAD, command) else []
    hashes = {subject or typed[-1]: hash for hash, subject in reversed(listed)}
    return [SessionCommit(hashes.get(subject, ""), subject) for subject in typed]


def _subjects_in(command: str) -> Iterator[str]:
    for stage in (stage for stages in pipelines(command) for stage in stages):
        if "git" in (stage.program, *stage.words) and "commit" in stage.words:
            flagged = (b for a, b in pairwise(stage.words) if re.fullmatch("-[a-z]*m|--message", a))
            joined = (word[10:] for word in stage.words if word.startswith("--message="))
            if message := next(flagged, next(joined, stage.stdin)).strip():
                yield message.splitlines()[0].strip()


def pull_requests_by(agent: str, call: ToolCall) -> list[PullRequest]:
    """Return the pull requests that a call opened, or that the client linked to the session."""
    arguments = call.input if isinstance(call.input, dict) else {}
    if call.action is None and arguments.keys() == {"url"} and not call.output:  # the client's own note
        return pull_requests_in(str(arguments["url"]))
    # Whatever a tool that opens one is called, it has to be told these.
    has_branches = {"title", "head", "base"} <= arguments.keys() or {
        "title",
        "source_branch",
    } <= arguments.keys()
    if re.search(OPENS, agents.command_of(agent, call) or "") or (has_branches and call.took_effect):
        return pull_requests_in(call.output or "")
    return []


def pull_requests_in(text: str) -> list[PullRequest]:
    """Return the pull requests whose URLs are in a text."""
    return [PullRequest(path.strip("/").lower(), int(n)) for path, n in re.findall(PULL_REQUEST, text)]
