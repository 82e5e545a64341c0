"""Asking git, in such a way that no repository's configuration can make it run a program."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccfind.model import Edit, Error
from ccfind.reading.patches import hunks

EMPTY = "CCFIND_EMPTY"
ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # for releases that do not know the one above
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
    EMPTY: "",
}
OPTIONS = ("--no-pager", f"--config-env=core.fsmonitor={EMPTY}", "-c", f"core.hooksPath={os.devnull}")
LOG = ("log", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
PATCH = (
    "--patch", "--root", "--unified=0", "--find-renames", "--diff-merges=first-parent", "--no-ext-diff",
    "--no-textconv", "--ignore-submodules", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",
)  # fmt: skip
MOST_COMMITS = 200  # of a range


class Commit(NamedTuple):
    hash: str
    subject: str
    authored_ms: int  # a rebase keeps this time
    committed_ms: int


class Origin(NamedTuple):
    """Where a line came from."""

    commit: Commit
    path: str  # which the file had then


class Refusal(Error):
    """Git ran, and failed."""


class Repository:
    def __init__(self, folder: str) -> None:
        self.root = folder
        self.root = os.path.normpath(os.path.join(folder, self._run("rev-parse", "--show-cdup").strip("\n")))

    def remotes(self) -> list[str]:
        """Each as owner/name, in lower case."""
        urls = (entry.partition("\n")[2] for entry in self._settings(r"^remote\..*\.url$"))
        return ["/".join(re.split("[/:]", url.lower().rstrip("/").removesuffix(".git"))[-2:]) for url in urls]

    def has(self, revision: str) -> bool:
        try:
            return bool(self._run("rev-list", "--max-count=1", "--end-of-options", revision, "--"))
        except Refusal:
            return False

    def changes(self, *revisions: str) -> Iterator[tuple[Commit, list[Edit]]]:
        """Of each commit that they name. A merge changes all that it brings in."""
        how = ("--format=%x00%H %at %ct %s", f"--max-count={MOST_COMMITS}", "--no-walk", "--end-of-options")
        for shown in re.split("(?m)^\0", self._run(*LOG, *PATCH, *how, *revisions, "--"))[1:]:
            heading, _, patch = shown.partition("\n")
            hash, authored, committed, subject = heading.split(" ", 3)
            yield Commit(hash, subject, _ms(authored), _ms(committed)), list(_edits_in(patch))

    def merges_of(self, number: int) -> list[str]:
        """The commits that say, as the forges word it, that they brought in this pull request."""
        subject = rf"\(#{number}\)$|^Merge pull request #{number} |^Merged PR {number}:|request #{number}\)$"
        trailer = rf"^See merge request .*!{number}$"
        how = ("--format=%x00%H%n%B", "--extended-regexp", f"--grep={subject}|{trailer}", "--all")
        found = (shown.partition("\n") for shown in self._run(*LOG, *how).split("\0")[1:])
        return [
            hash
            for hash, _, message in found
            if re.search(subject, message.partition("\n")[0]) or re.search(trailer, message, re.MULTILINE)
        ]

    def origins(self, path: str, first: int, last: int) -> dict[int, Origin]:
        """By line number, for those lines of the working file that have been committed."""
        # To compare the working file, git would pass it through the filters that its attributes name.
        filters = [entry.partition("\n")[0] for entry in self._settings(r"^filter\.")]
        how = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file", f"-L{first},{last}")
        try:
            report = self._run("blame", *how, "--encoding=UTF-8", "--", path, emptied=filters)
        except Refusal:  # it is not tracked, or its history is not here
            return {}
        commits: dict[str, Commit] = {}
        origins: dict[int, Origin] = {}
        for hash, start, count, details, name in re.findall(
            r"(?ms)^([0-9a-f]{40,}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)", report
        ):
            if hash not in commits:
                said = dict(line.partition(" ")[::2] for line in details.split("\n"))
                times = _ms(said["author-time"]), _ms(said["committer-time"])
                commits[hash] = Commit(hash, said["summary"], *times)
            if hash.strip("0"):
                origin = Origin(commits[hash], _unquoted(name))
                origins |= dict.fromkeys(range(int(start), int(start) + int(count)), origin)
        return origins

    def _settings(self, pattern: str) -> list[str]:
        try:
            return self._run("config", "--null", "--get-regexp", pattern).split("\0")[:-1]
        except Refusal as refusal:
            if refusal.args[0]:  # it is silent if there are none
                raise
            return []

    def _run(self, *arguments: str, emptied: Sequence[str] = ()) -> str:
        argv = ["git", "-C", self.root, *OPTIONS, *(f"--config-env={key}={EMPTY}" for key in emptied)]
        try:
            done = subprocess.run(
                [*argv, *arguments],
                env=os.environ | ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            reason = (
                "is not on the PATH" if isinstance(error, FileNotFoundError) else f"fails: {error.strerror}"
            )
            raise Error(f"blame needs git, which {reason}") from None
        if done.returncode:
            complaint = done.stderr.decode(errors="replace")
            if "unknown option: --config-env" in complaint:
                raise Error("blame needs git 2.31 or later")
            raise Refusal(complaint.rpartition("fatal: ")[2].partition("\n")[0])
        # A filter's name must come back to git byte for byte.
        return done.stdout.decode(errors="surrogateescape" if arguments[0] == "config" else "replace")


def _edits_in(patch: str) -> Iterator[Edit]:
    """One for each file."""
    for part in re.split(r"(?m)^diff --git .*", patch):
        if names := re.search(r"(?m)^--- (.*?)\t?\n\+\+\+ (.*?)\t?\n", part):
            path = _unquoted(names[1] if names[2] == "/dev/null" else names[2])[2:]
            _, removed, added = zip(*hunks(path, part[names.end() :]), strict=True)
            yield Edit(path, "\n".join(removed), "\n".join(added))


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _ms(seconds: str) -> int:
    return int(seconds or 0) * 1000
