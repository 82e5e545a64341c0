"""Telling another checkout of the target's project from an unrelated project that has the same path."""

import os
import re
from functools import cache, cached_property

from ccfind.blame.git import Commit, GitError, Repository
from ccfind.blame.lines import shape_of, weight_of
from ccfind.blame.target import Target
from ccfind.index import Index
from ccfind.model import Edit, Session, composed, is_within
from ccfind.search.filters import absolute
from ccfind.system.moves import after_moves

FOREIGN_FILES = 3  # a session that touched this many files, and none that is here, was in another project
KNOWN_FILE_SHARE = 0.25
ENOUGH_LINES = 4  # an edit does not share this many with the file by chance


class Project:
    """The project that a target belongs to, wherever it was checked out."""

    def __init__(self, index: Index, target: Target, repository: Repository) -> None:
        self.index, self.target, self.repository = index, target, repository
        self.is_related = cache(self._is_related)
        self._file_counts = cache(self._count_files)
        self._version = cache(self._read_version)

    def moved(self, path: str) -> str:
        """Return where a path that a session recorded is now."""
        return after_moves(path, self.index.setup.settings.moved)

    def has_edit(self, session: Session, checkout: str, path: str, edit: Edit, commit: Commit | None) -> bool:
        """Return whether an edit of `path` below the folder `checkout` was made in this project.

        Git decides if the folder is a repository on this machine. Otherwise the session's other files do,
        then the folder's name, and last the rest of the edit.
        """
        related = self.is_related(checkout)
        if related is not None:
            return related
        if is_within(checkout, [self.repository.root]):
            return True
        is_subfolder = (
            session.cwd and is_within(checkout, [self.moved(session.cwd)]) and os.path.isdir(checkout)
        )
        if is_subfolder and self.is_related(session.cwd) is False:
            return False
        known, touched = self._file_counts(session, checkout, path)
        if not known and touched >= FOREIGN_FILES:
            return False
        if known and known >= KNOWN_FILE_SHARE * touched:
            return True
        return self.is_named_in(checkout) or self._fits_file(edit, path, commit)

    def is_named_in(self, folder: str) -> bool:
        """Return whether a part of the folder's path is the name of the repository or of a remote."""
        return not self._names.isdisjoint(re.split(r"[/\\]", composed(folder).lower()))

    def has_both(self, path: str, other: str) -> bool:
        """Return whether two paths that differ only in letter case are two files of the project."""
        first, second = (os.path.join(self.repository.root, name) for name in (path, other))
        if os.path.exists(first) and os.path.exists(second) and not os.path.samefile(first, second):
            return True
        return path in self._paths and other in self._paths

    def _is_related(self, folder: str | None) -> bool | None:
        """Return whether the folder is a clone or worktree of the project, or None if git cannot tell."""
        folder = folder and self.moved(folder)
        if not folder or not os.path.isabs(folder) or not os.path.exists(os.path.join(folder, ".git")):
            return None
        if os.path.samefile(folder, self.repository.root):
            return True
        try:
            ours, theirs = self.repository, Repository(folder)
            if ours.has_any(theirs.hashes("HEAD")) or not set(ours.remotes).isdisjoint(theirs.remotes):
                return True
            if ours.has_any(theirs.first_commits) or theirs.has_any(ours.first_commits):
                return True
            # Two shallow clones may hold different stretches of one history.
            return None if ours.shallow_commits or theirs.shallow_commits else False
        except GitError:
            return None

    def _count_files(self, session: Session, checkout: str, path: str) -> tuple[int, int]:
        """Count the session's other files in the checkout: those that the project has, and all."""
        prefix = f"{checkout.lower().rstrip('/')}/"
        files = {composed(self.moved(absolute(file, session))).lower() for file in self.index.files(session)}
        inside = {file.removeprefix(prefix) for file in files if file.startswith(prefix)}
        # Files at the root, such as README.md, are in every project.
        others = [file for file in inside if "/" in file and file != path.lower()]
        known = [
            file
            for file in others
            if _ending(file) in self._endings or os.path.exists(os.path.join(self.repository.root, file))
        ]
        return len(known), len(others)

    def _fits_file(self, edit: Edit, path: str, commit: Commit | None) -> bool:
        """Return whether the file has, or had, a fair part of the lines that the edit replaced or wrote."""
        shapes = shape_of(f"{edit.removed}\n{edit.added}").split("\n")
        missing = {shape for shape in shapes if weight_of(shape)}
        total = len(missing)
        for revision in (None, commit.hash, f"{commit.hash}^") if commit else (None, "HEAD"):
            lines, text = self._version(revision, path)
            missing -= missing & lines
            if total - len(missing) < ENOUGH_LINES:
                missing = {shape for shape in missing if shape not in text}
            if total - len(missing) >= min(ENOUGH_LINES, len(missing)):
                return True
        return False

    def _read_version(self, revision: str | None, path: str) -> tuple[set[str], str]:
        """Return the shape of each line of a file, and of its whole text. No revision is the working file."""
        shape = shape_of(self.repository.file_text(path, revision))
        return set(shape.split("\n")), shape.replace("\n ", "")

    @cached_property
    def _names(self) -> set[str]:
        places = (self.repository.root, *self.repository.remotes)
        return {composed(os.path.basename(place)).lower() for place in places} - {""}

    @cached_property
    def _paths(self) -> set[str]:
        """The project's files now, and at the target's first and last commits."""
        commits = sorted(self.target.commits, key=lambda commit: commit.committed_ms)
        revisions = {"HEAD", *(commit.hash for commit in commits[:1] + commits[-1:])}
        return {composed(path) for revision in revisions for path in self.repository.paths_at(revision)}

    @cached_property
    def _endings(self) -> set[str]:
        return {_ending(path.lower()) for path in self._paths}


def _ending(path: str) -> str:
    """Return a file's name with its folder's, which stay the same when a tree is moved."""
    return "/".join(path.split("/")[-2:])
