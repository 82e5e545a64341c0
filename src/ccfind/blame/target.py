"""What is to be blamed: lines of a file, commits, or a pull request."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ccfind.blame.git import Commit, Refusal, Repository
from ccfind.blame.lines import Change, shape_of, weight_of
from ccfind.calls.commits import PullRequest, pull_requests_in
from ccfind.model import Edit, Error, composed

PLACE = r"(?s)(.+):(\d{1,18})(?:[-,](\d{1,18}))?"
COLUMN = r"(?<=\d)(:\d+:?|:)$"  # which a compiler adds
MOST_FILES, MOST_LINES = 40, 1000  # of a commit: an even sample of a larger one tells as much


class Line(NamedTuple):
    paths: Sequence[str]  # from the repository's root: now, and when it was committed
    shape: str
    weight: int
    commit: Commit | None
    number: int = 0  # in the working file
    is_removed: bool = False


class Target(NamedTuple):
    root: str | None
    lines: Sequence[Line] = ()  # only those that tell something
    commits: Sequence[Commit] = ()
    pull_request: PullRequest | None = None
    remotes: Sequence[str] = ()
    text: dict[int, str] | None = None  # of a file: every line that was asked about, by its number


def target_named(name: str, folder: str) -> Target:
    """A file comes before a revision of the same name, and that before a number without its #."""
    if not name or "\0" in name:
        raise Error("name a file, a revision or a pull request")
    path = os.path.join(folder, os.path.expanduser(name))
    if os.path.isfile(path):
        return _file(name, path)
    for spelling in (name, re.sub(COLUMN, "", name, count=1)):
        place = re.fullmatch(PLACE, spelling)
        if place and os.path.isfile(file := os.path.join(folder, os.path.expanduser(place[1]))):
            return _file(place[1], file, int(place[2]), int(place[3] or place[2]))
    if re.match("https?://", name):
        if not (named := pull_requests_in(name)):
            raise Error(f"{name} is not the URL of a pull request")
        return _pull_request(named[0], folder)
    if re.fullmatch(r"[#!]\d{1,18}", name):
        return _pull_request(PullRequest("", int(name[1:])), folder)
    repository = _repository(folder, f"there is no file {name}, and this folder")
    if repository.has(name):
        try:
            return _commits(repository, [name])
        except Refusal as refusal:
            raise Error(f"git cannot show {name}: {refusal}") from None
    if re.fullmatch(r"\d{1,6}", name):
        return _pull_request(PullRequest("", int(name)), folder)
    if os.path.isdir(path):
        raise Error(f"{name} is a folder; name a file in it")
    raise Error(f"{name}: no such file, and an unknown revision")


def _repository(folder: str, what: str) -> Repository:
    try:
        return Repository(os.path.realpath(folder))
    except Refusal as refusal:
        is_outside = "not a git repository" in str(refusal)
        raise Error(
            f"{what} is not in a git repository" if is_outside else f"git refuses {folder}: {refusal}"
        ) from None


def _file(name: str, path: str, first: int = 1, last: int | None = None) -> Target:
    path = os.path.realpath(path)
    repository, texts = _repository(os.path.dirname(path), name), _lines_of(name, path)
    if last is None:
        last = len(texts)
    elif not 1 <= first <= last:
        raise Error(f"{first}-{last} is not a range of lines" if first else "lines are numbered from 1")
    elif last > len(texts):
        count = f"{len(texts)} line{'s' * (len(texts) != 1)}"
        raise Error(f"line {first if first > len(texts) else last} is past the end: {name} has only {count}")
    inner = os.path.relpath(path, repository.root).replace(os.sep, "/")
    origins = repository.origins(inner, first, last) if texts else {}
    text, lines = dict(enumerate(texts[first - 1 : last], first)), []
    for number, shape in zip(text, map(shape_of, text.values()), strict=True):
        if weight := weight_of(shape):
            commit, then = origins.get(number, (None, inner))
            lines.append(Line([*{composed(inner), composed(then)}], shape, weight, commit, number))
    commits = dict.fromkeys(line.commit for line in lines)
    return Target(repository.root, lines, list(filter(None, commits)), text=text)


def _lines_of(name: str, path: str) -> list[str]:
    import webencodings

    try:
        with open(path, "rb") as file:
            text: str = webencodings.decode(file.read(), "utf-8", "replace")[0]
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from None
    if "\0" in text:
        raise Error(f"{name} is a binary file, and has no lines to blame")
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def _commits(repository: Repository, revisions: Sequence[str]) -> Target:
    changes = list(repository.changes(*revisions))
    files = [(commit, edit) for commit, edits in changes for edit in edits]
    files = files[:: len(files) // MOST_FILES + 1]
    most = MOST_LINES // max(1, len(files))
    lines = [line for commit, edit in files for line in _changed_lines(commit, edit, most)]
    return Target(repository.root, lines, [commit for commit, _ in changes])


def _changed_lines(commit: Commit, edit: Edit, most: int) -> Iterable[Line]:
    """Less those that were only moved or formatted. What was taken out counts if nothing was put in."""
    change = Change(edit.removed, edit.added)
    for is_removed, side in enumerate((change, change.reversed())):
        shapes = list(side.lines)
        sample = ((shape, weight_of(shape)) for shape in shapes[:: len(shapes) // most + 1])
        if telling := [(shape, weight) for shape, weight in sample if weight and side.adds(shape)]:
            return (Line([composed(edit.path)], *line, commit, 0, bool(is_removed)) for line in telling)
    return ()


def _pull_request(wanted: PullRequest, folder: str) -> Target:
    """What sessions say of it needs no repository. If this is its own, the commits that merged it count."""
    try:
        repository = Repository(os.path.realpath(folder))
    except Error:
        return Target(None, pull_request=wanted)
    remotes = repository.remotes() or [os.path.basename(repository.root).lower()]
    target = Target(repository.root)
    if not wanted.repository or is_one_of(wanted.repository, remotes):
        try:
            target = (
                _commits(repository, merges) if (merges := repository.merges_of(wanted.number)) else target
            )
        except Refusal as refusal:
            raise Error(f"git cannot show what merged #{wanted.number}: {refusal}") from None
    return target._replace(pull_request=wanted, remotes=remotes)


def is_one_of(repository: str, remotes: Iterable[str]) -> bool:
    """By the name alone, which a fork shares."""
    return any(remote.rpartition("/")[2] == repository.rpartition("/")[2] for remote in remotes)
