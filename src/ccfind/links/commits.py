"""The commits and pull requests that a call made. To list or view one is not to make it."""

import re
from typing import NamedTuple

from ccfind import agents
from ccfind.model import Made, ToolCall

GIT = r"\bgit(?:\.exe)?(?:\s+-[cC]\s+(?:\"[^\"]*\"|\S+)|\s+--\S+)*\s+"
COMMITS = rf"{GIT}(?:commit|ci|cherry-pick|revert|merge|rebase)(?![\w-])"
ANNOUNCED = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,64})\](?: (.*?))?\r?$"  # [main 1a2b3c4] The subject
LISTED = r"(?m)^(?:commit )?([0-9a-f]{7,64})(?: (?:\(HEAD.*?\) )?(.*?))?\r?$"
ASKS_FOR_HEAD = rf"(?s){COMMITS}.*{GIT}(?:log|rev-parse|show)\b"
MESSAGE = r"""\bcommit\b[^\n]*?(?:<<-?\s*\S+.*\n|\s(?:-[a-z]*m|--message)[ =]*(?:@?['"]\s*)(?!\$\())(.+)"""
PULL_REQUEST = (
    r"https?://[\w.:-]+/((?:[\w.~-]+/)+?)(?:-/)?(?:pulls?|merge_requests|pull-requests|pullrequest)/(\d+)"
)
OPENS = r"\b(?:pr|mr|pulls?) (?:create|new)\b|\bhub pull-request\b|\bmerge_request\.create\b|\bgt submit\b"


class PullRequest(NamedTuple):
    repository: str  # owner/name in lower case; empty if only the number is known
    number: int


def commits_by(agent: str, call: ToolCall) -> list[Made]:
    command, output = agents.command_of(agent, call), call.output or ""
    if not command or not re.search(COMMITS, command):
        return []
    found = re.findall(ANNOUNCED, output)
    if not found and call.status == "done" and "nothing to commit" not in output:
        found = re.findall(LISTED, output)[:1] if re.search(ASKS_FOR_HEAD, command) else []
        found = found or [("", "")] * bool(re.search(MESSAGE, command))
    typed = re.search(MESSAGE, command)
    subject = re.sub(r"""(?<!\\)['"](\s+(-|&&|\||\d?>).*|;.*|\s*)$""", "", typed[1]).strip() if typed else ""
    subjects: dict[str, str] = {}
    for hash, printed in found:
        subjects[hash] = subjects.get(hash) or printed or subject
    return [Made(*pair) for pair in subjects.items()]


def pull_requests_by(agent: str, call: ToolCall) -> list[PullRequest]:
    given = call.input if isinstance(call.input, dict) else {}
    if call.action is None and given.keys() == {"url"} and not call.output:  # the client's own note
        return pull_requests_in(str(given["url"]))
    # Whatever a tool that opens one is called, it has to be told these.
    has_branches = {"title", "head", "base"} <= given.keys() or {"title", "source_branch"} <= given.keys()
    if re.search(OPENS, agents.command_of(agent, call) or "") or (has_branches and call.took_effect):
        return pull_requests_in(call.output or "")
    return []


def pull_requests_in(text: str) -> list[PullRequest]:
    return [PullRequest(path.strip("/").lower(), int(n)) for path, n in re.findall(PULL_REQUEST, text)]
