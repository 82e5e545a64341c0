"""What is to be blamed: lines of a file, commits, or a pull request."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ccfind.blame.git import Commit, GitError, Repository, decoded
from ccfind.blame.lines import Change, shape_of, weight_of
from ccfind.calls.commits import PullRequest, pull_requests_in
from ccfind.model import Edit, Error, composed

PLACE = r"(?s)(.+):(\d{1,18})(?:[-,](\d{1,18}))?"
COLUMN = r"(?<=\d)(:\d+:?|:)$"  # which a compiler adds
MOST_FILES, MOST_LINES = 40, 1000  # per commit: an even sample of a larger one is enough


class Line(NamedTuple):
    """A distinctive line whose author is sought. Equal lines of one commit add up to one."""

    paths: Sequence[str]  # from the repository's root: now, and when it was committed
    shape: str
    weight: int
    commit: Commit | None
    numbers: Sequence[int] = ()  # in the working file
    is_removed: bool = False


class Target(NamedTuple):
    """The lines, commits and pull request whose sessions are sought."""

    repository: Repository | None
    lines: Sequence[Line] = ()
    commits: Sequence[Commit] = ()
    pull_request: PullRequest | None = None
    remotes: Sequence[str] = ()
    text: dict[int, str] | None = None  # of a file: every line that was asked about, by its number
    merged: Sequence[Commit] = ()  # the commits that a merge brought in; they are in `commits` too
    problem: str | None = None  # why the lines are unknown: the error, if nothing else gives an answer


def target_named(name: str, folder: str) -> Target:
    """Resolve a name from a folder: as a file, or else a revision, or else a pull request's number."""
    if not name or "\0" in name:
        raise Error("name a file, a revision or a pull request")
    path = os.path.join(folder, os.path.expanduser(name))
    if os.path.isfile(path):
        return _file(name, path)
    for spelling in (name, re.sub(COLUMN, "", name, count=1)):
        place = re.fullmatch(PLACE, spelling)
        if not place:
            continue
        file = os.path.join(folder, os.path.expanduser(place[1]))
        if os.path.isfile(file):
            return _file(place[1], file, int(place[2]), int(place[3] or place[2]))
    if re.match("https?://", name):
        if not (named := pull_requests_in(name)):
            raise Error(f"{name} is not the URL of a pull request")
        return _pull_request(named[0], folder)
    if re.fullmatch(r"[#!]\d{1,18}", name):
        return _pull_request(PullRequest("", int(name[1:])), folder)
    repository = _repository(folder, f"there is no file {name}, and this folder")
    if repository.hashes(name):
        try:
            return _commits(repository, [name], name)
        except GitError as error:
            raise Error(f"git cannot show {name}: {error}") from None
    if re.fullmatch(r"\d{1,6}", name):
        return _pull_request(PullRequest("", int(name)), folder)
    if os.path.isdir(path):
        raise Error(f"{name} is a folder; name a file in it")
    raise Error(f"{name}: no such file, and an unknown revision")


def _repository(folder: str, what: str) -> Repository:
    try:
        return Repository(os.path.realpath(folder))
    except GitError as error:
        is_outside = "not a git repository" in str(error)
        raise Error(
            f"{what} is not in a git repository" if is_outside else f"git refuses {folder}: {error}"
        ) from None


def _file(name: str, path: str, first: int = 1, last: int | None = None) -> Target:
    path = spelled_as_on_disk(os.path.realpath(path))
    repository, texts = _repository(os.path.dirname(path), name), _lines_of(name, path)
    if last is None:
        last = len(texts)
    elif not 1 <= first <= last:
        raise Error(f"{first}-{last} is not a range of lines" if first else "lines are numbered from 1")
    elif last > len(texts):
        count = "1 line" if len(texts) == 1 else f"{len(texts)} lines"
        raise Error(f"line {first if first > len(texts) else last} is past the end: {name} has only {count}")
    inner = os.path.relpath(path, repository.root).replace(os.sep, "/")
    origins = repository.origins(inner, first, last) if texts else {}
    text = dict(enumerate(texts[first - 1 : last], first))
    numbers: dict[tuple[str, Commit | None, str], list[int]] = {}
    commits: dict[Commit, None] = {}
    for number, line in text.items():
        shape = shape_of(line)
        if weight_of(shape):
            commit, old_path, is_exact = origins.get(number, (None, inner, False))
            numbers.setdefault((shape, commit, old_path), []).append(number)
            if commit and is_exact:
                commits[commit] = None
    lines = [
        Line([*{composed(inner), composed(old_path)}], shape, weight_of(shape) * len(own), commit, own)
        for (shape, commit, old_path), own in numbers.items()
    ]
    return Target(repository, lines, list(commits), text=text)


def spelled_as_on_disk(path: str) -> str:
    """Return an absolute path in the letter case that its folders list. macOS opens any, but git does not."""
    folder, name = os.path.split(path)
    if not name:
        return path
    folder = spelled_as_on_disk(folder)
    try:
        listed = os.listdir(folder)
    except OSError:
        listed = []
    if name not in listed:
        name = next((entry for entry in listed if entry.lower() == name.lower()), name)
    return os.path.join(folder, name)


def _lines_of(name: str, path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            text = decoded(file.read())
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from None
    if "\0" in text:
        raise Error(f"{name} is a binary file, and has no lines to blame")
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def _commits(repository: Repository, revisions: Sequence[str], name: str) -> Target:
    merged = repository.merged_by(*revisions)
    commits = list(dict.fromkeys([*repository.commits(*revisions), *merged]))
    try:
        files = list(repository.changes(*revisions))
    except GitError as error:  # a partial clone has the commits without their files
        return Target(repository, (), commits, merged=merged, problem=f"git cannot show {name}: {error}")
    files = files[:: len(files) // MOST_FILES + 1]
    most = MOST_LINES // max(1, len(files))
    lines = [line for commit, edit in files for line in _changed_lines(commit, edit, most)]
    return Target(repository, lines, commits, merged=merged)


def _changed_lines(commit: Commit, edit: Edit, most: int) -> list[Line]:
    """Return the lines that a commit added, or else removed, but none that it only moved or formatted."""
    change = Change(edit.removed, edit.added)
    for is_removed, side in ((False, change), (True, change.reversed())):
        shapes = list(side.lines)
        lines = [
            Line([composed(edit.path)], shape, weight_of(shape), commit, is_removed=is_removed)
            for shape in shapes[:: len(shapes) // most + 1]
            if weight_of(shape) and side.adds(shape)
        ]
        if lines:
            return lines
    return []


def _pull_request(wanted: PullRequest, folder: str) -> Target:
    """Make a target of a pull request and, in its own repository, of the commits that merged it."""
    try:
        repository = Repository(os.path.realpath(folder))
    except Error:
        return Target(None, pull_request=wanted)
    remotes = repository.remotes or [os.path.basename(repository.root).lower()]
    target = Target(repository)
    if not wanted.repository or is_one_of(wanted.repository, remotes):
        name = f"what merged #{wanted.number}"
        try:
            if merges := repository.merges_of(wanted.number):
                target = _commits(repository, merges, name)
        except GitError as error:
            raise Error(f"git cannot show {name}: {error}") from None
    return target._replace(pull_request=wanted, remotes=remotes)


def is_one_of(repository: str, remotes: Iterable[str]) -> bool:
    """Return whether a repository is one of the remotes, by the name alone, which a fork shares."""
    return any(remote.rpartition("/")[2] == repository.rpartition("/")[2] for remote in remotes)
