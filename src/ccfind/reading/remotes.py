"""One name for a git remote however its URL is spelt, and the remotes that commands print."""

import posixpath
import re

from ccfind.model import ToolCall

URL = r"(?i)[a-z][a-z0-9+.-]*://(?:.*@)?([\w.-]+)(?::\d*)?[/:]([^?#\s]+)(?:[?#].*)?"
SCP_LIKE = r"(?:.*@)?([\w.-]{2,}):(?!//)([^?#\s]+)"
SHOWS_REMOTE = r"\bgit (?:-C \S+ )?(?:push|pull|remote)\b|\bgit (?:-C \S+ )?fetch\b|\b(?:pr|mr) create\b"
NAMES_ANOTHER = r"\bgit (?:clone|(?:push|pull|fetch) [^\n;&|]*(?:://|@))|\s(?:--repo|-R)[ =]"
CHANGES_FOLDER = r"""(?:\bcd|\bpushd|\bgit -C)\s+["']?([^\s"';&|]+)"""
PRINTED = (
    r"(?m)^(?:To|From) (\S+)\r?$"
    r"|^(?:origin|upstream)\s+(\S+) \((?:fetch|push)\)"
    r"|^(?:remote: +)?((?:https://|ssh://|git@)\S+\.git)\s*$"
    r"|^(https?://\S+?)/(?:-/)?(?:pull|pulls|merge_requests|pull-requests)/\d+\s*$"
)
MOST_READ = 20_000  # characters of a command or its output


def remote_name(url: str) -> str | None:
    """Return `host:owner/name` in lower case and without credentials, or the path of a local remote."""
    url = url.strip().removeprefix("file://")
    if url.startswith("/"):
        return posixpath.normpath(url).removesuffix(".git").rstrip("/") or None
    found = re.fullmatch(URL, url) or re.fullmatch(SCP_LIKE, url)
    if not found:
        return None
    host = re.sub(r"^(?:www|ssh|altssh)\.(?=.*\.)", "", found[1].lower())
    path = found[2].lower().strip("/").removesuffix(".git")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}:{path}" if path else None


def is_same_remote(first: str, second: str) -> bool:
    """Compare two names. An ssh alias, such as `work` or `github.com-work`, may stand for any host."""
    (host, _, path), (other_host, _, other_path) = first.partition(":"), second.partition(":")
    if not path or path != other_path:
        return first == second
    return host == other_host or ("/" in path and (_is_alias(host) or _is_alias(other_host)))


def folder_asked_about(call: ToolCall) -> str | None:
    """Return the folder whose remote a call's output may show: "." for the session's own, None for none."""
    arguments = call.input if isinstance(call.input, dict) else {"command": call.input}
    command = arguments.get("command") or arguments.get("cmd") or ""
    command = (" ".join(map(str, command)) if isinstance(command, list) else str(command))[:MOST_READ]
    if "git " not in command and " create" not in command:
        return None
    if not re.search(SHOWS_REMOTE, command) or re.search(NAMES_ANOTHER, command):
        return None
    folders = set(re.findall(CHANGES_FOLDER, command)) or {str(arguments.get("workdir") or ".")}
    return folders.pop() if len(folders) == 1 else None


def linked_pull_request(call: ToolCall) -> str:
    """Return the URL in a client's own note that the session belongs to a pull request, or nothing."""
    return str(call.input.get("url", "")) if call.name == "pr-link" and isinstance(call.input, dict) else ""


def remotes_printed(output: str) -> list[str]:
    """Name the remotes in what git, or a tool that opens pull requests, printed."""
    urls = ("".join(groups) for groups in re.findall(PRINTED, output[-MOST_READ:]))
    return [name for name in map(remote_name, urls) if name]


def _is_alias(host: str) -> bool:
    return not re.search(r"\.[a-z0-9]+$", host)
