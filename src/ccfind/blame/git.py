"""Asking git, in such a way that no repository's configuration can make it run a program."""

import codecs
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ccfind.model import Edit, Error, is_within
from ccfind.reading.checkouts import remotes_of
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
# Git passes these on to aliases and hooks. They describe the caller's repository, as seen from its root.
INHERITED = frozenset({
    "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE", "GIT_CONFIG", "GIT_DIFF_OPTS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
})  # fmt: skip
OPTIONS = ("--no-pager", f"--config-env=core.fsmonitor={EMPTY}", "-c", f"core.hooksPath={os.devnull}")
LOG = ("log", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
PATCH = (
    "--patch", "--root", "--unified=0", "--find-renames", "--diff-merges=first-parent", "--no-ext-diff",
    "--no-textconv", "--ignore-submodules", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",
)  # fmt: skip
HEADING = "--format=%x00%H %at %ct %s"
MOST_COMMITS = 200  # the most that are read from a range
MOST_MERGES = 10


class Commit(NamedTuple):
    hash: str
    subject: str
    authored_ms: int  # a rebase keeps this time
    committed_ms: int


class LineOrigin(NamedTuple):
    """The commit that a line came from."""

    commit: Commit
    path: str  # the file's path in that commit
    is_exact: bool = True  # if not, the clone lacks the history, and the line may be older than the commit


class GitError(Error):
    """Git ran, and failed."""


class Repository:
    """The git repository that a folder is in."""

    def __init__(self, folder: str) -> None:
        self.root = folder
        self._has_parent: dict[str, bool] = {}
        self._environment = {k: v for k, v in os.environ.items() if k not in INHERITED} | ENVIRONMENT
        try:
            self.root = self._find_root()
        except GitError:
            # A work tree with no .git, as dotfiles often are, is known by these variables alone.
            if not os.environ.get("GIT_DIR") or os.path.exists(os.path.join(folder, ".git")):
                raise
            for name in ("GIT_DIR", "GIT_WORK_TREE"):
                if os.environ.get(name):
                    self._environment[name] = os.path.abspath(os.environ[name])
            self.root = os.getcwd()
            self.root = self._find_root()
            if not is_within(folder, [self.root]):
                raise

    def _find_root(self) -> str:
        return os.path.normpath(os.path.join(self.root, self._run("rev-parse", "--show-cdup").strip("\n")))

    @cached_property
    def remotes(self) -> list[str]:
        """The remotes, each as owner/name in lower case."""
        return ["/".join(re.split("[/:]", name)[-2:]).lower() for name in remotes_of(self.root, every=True)]

    @cached_property
    def shallow_commits(self) -> set[str]:
        """The hashes at which the history of a shallow clone was cut."""
        name = os.fsdecode(self._output("rev-parse", "--git-path", "shallow")).removesuffix("\n")
        try:
            with open(os.path.join(self.root, name), encoding="ascii", errors="replace") as file:
                return set(file.read().split())
        except OSError:
            return set()

    @cached_property
    def first_commits(self) -> list[str]:
        """The hashes of the commits that have no parent in this clone."""
        return self._run("rev-list", "--max-parents=0", "--all").split()

    def hashes(self, revision: str) -> list[str]:
        """Return the hash of the newest commit that a revision names, or nothing if it is unknown."""
        try:
            return self._run("rev-list", "--max-count=1", "--end-of-options", revision, "--").split()
        except GitError:
            return []

    def has_any(self, hashes: Sequence[str]) -> bool:
        return any(self.hashes(hash) for hash in hashes)

    def paths_at(self, revision: str) -> list[str]:
        """Return the path of every file at a revision, or nothing if the clone lacks it."""
        try:
            return self._run("ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1]
        except GitError:
            return []

    def file_text(self, path: str, revision: str | None = None) -> str:
        """Return a file's text at a revision or in the work tree. A file that is not there is empty."""
        try:
            if revision:
                return decoded(self._output("cat-file", "blob", f"{revision}:{path}"))
            working = os.path.join(self.root, path)
            if not os.path.isfile(working):
                return ""
            with open(working, "rb") as file:
                return decoded(file.read())
        except (GitError, OSError):
            return ""

    def commits(self, *revisions: str) -> list[Commit]:
        """Return the commits that the revisions name."""
        return self._commits(*_selecting(revisions))

    def merged_by(self, *revisions: str) -> list[Commit]:
        """Return the commits that the merges among the revisions brought in."""
        merges = self._commits("--merges", *_selecting(revisions))[:MOST_MERGES]
        return [
            commit
            for merge in merges
            for commit in self.commits(f"{merge.hash}^..{merge.hash}")
            if commit != merge
        ]

    def changes(self, *revisions: str) -> Iterator[tuple[Commit, Edit]]:
        """Yield what each commit did to each file. A merge changes all that it brings in."""
        for shown in re.split("(?m)^\0", self._run(*LOG, *PATCH, HEADING, *_selecting(revisions)))[1:]:
            heading, _, patch = shown.partition("\n")
            commit = _commit_in(heading)
            if not self._is_boundary(commit.hash):
                yield from ((commit, edit) for edit in _edits_in(patch))

    def merges_of(self, number: int) -> list[str]:
        """Return the commits whose message says, as the forges word it, that they merged a pull request."""
        subject = rf"\(#{number}\)$|^Merge pull request #{number} |^Merged PR {number}:|request #{number}\)$"
        trailer = rf"^See merge request .*!{number}$"
        how = ("--format=%x00%H%n%B", "--extended-regexp", f"--grep={subject}|{trailer}", "--all")
        found = (shown.partition("\n") for shown in self._run(*LOG, *how).split("\0")[1:])
        return [
            hash
            for hash, _, message in found
            if re.search(subject, message.partition("\n")[0]) or re.search(trailer, message, re.MULTILINE)
        ]

    def origins(self, path: str, first: int, last: int) -> dict[int, LineOrigin]:
        """Return the origin of each committed line of the working file, by line number."""
        # To compare the working file, git would pass it through the filters that its attributes name.
        filters = [entry.partition("\n")[0] for entry in self._settings(r"^filter\.")]
        how = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file", f"-L{first},{last}")
        try:
            report = self._run("blame", *how, "--encoding=UTF-8", "--", path, emptied=filters)
        except GitError:  # it is not tracked, or its history is not here
            return self._latest_origins(path)
        commits: dict[str, Commit] = {}
        origins: dict[int, LineOrigin] = {}
        for hash, start, count, details, name in re.findall(
            r"(?ms)^([0-9a-f]{40,}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)", report
        ):
            if hash not in commits:
                fields = dict(line.partition(" ")[::2] for line in details.split("\n"))
                times = _ms(fields["author-time"]), _ms(fields["committer-time"])
                commits[hash] = Commit(hash, fields["summary"], *times)
            if hash.strip("0"):
                origin = LineOrigin(commits[hash], _unquoted(name), not self._is_boundary(hash))
                origins |= dict.fromkeys(range(int(start), int(start) + int(count)), origin)
        return origins

    def _latest_origins(self, path: str) -> dict[int, LineOrigin]:
        """Date the lines that HEAD has by the file's last commit, which a clone without old files knows."""
        try:
            commits = self._commits("--max-count=1", "HEAD", "--", path)
        except GitError:
            return {}
        committed = {line.strip() for line in self.file_text(path, "HEAD").split("\n")}
        return {
            number: LineOrigin(commit, path, is_exact=False)
            for commit in commits
            for number, line in enumerate(self.file_text(path).split("\n"), 1)
            if line.strip() in committed
        }

    def _is_boundary(self, hash: str) -> bool:
        """Return whether a shallow clone ends at the commit, which then seems to have added every file."""
        if hash not in self.shallow_commits:
            return False
        if hash not in self._has_parent:
            self._has_parent[hash] = "\nparent " in self._run("cat-file", "commit", hash).partition("\n\n")[0]
        return self._has_parent[hash]

    def _commits(self, *arguments: str) -> list[Commit]:
        return [
            _commit_in(shown.rstrip("\n")) for shown in self._run(*LOG, HEADING, *arguments).split("\0")[1:]
        ]

    def _settings(self, pattern: str) -> list[str]:
        try:
            return self._run("config", "--null", "--get-regexp", pattern).split("\0")[:-1]
        except GitError as error:
            if error.args[0]:  # it is silent if there are none
                raise
            return []

    def _run(self, *arguments: str, emptied: Sequence[str] = ()) -> str:
        # A filter's name must come back to git byte for byte.
        errors = "surrogateescape" if arguments[0] == "config" else "replace"
        return self._output(*arguments, emptied=emptied).decode(errors=errors)

    def _output(self, *arguments: str, emptied: Sequence[str] = ()) -> bytes:
        argv = ["git", "-C", self.root, *OPTIONS, *(f"--config-env={key}={EMPTY}" for key in emptied)]
        try:
            done = subprocess.run(
                [*argv, *arguments],
                env=self._environment,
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
            raise GitError(complaint.rpartition("fatal: ")[2].partition("\n")[0])
        return done.stdout


def decoded(content: bytes) -> str:
    """Decode a source file: as UTF-16 if its byte order mark says so, and otherwise as UTF-8."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")


def _selecting(revisions: Sequence[str]) -> list[str]:
    return [f"--max-count={MOST_COMMITS}", "--no-walk", "--end-of-options", *revisions, "--"]


def _commit_in(heading: str) -> Commit:
    hash, authored, committed, subject = heading.split(" ", 3)
    return Commit(hash, subject, _ms(authored), _ms(committed))


def _edits_in(patch: str) -> Iterator[Edit]:
    """Yield one edit for each file of a patch."""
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
