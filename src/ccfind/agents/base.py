"""What a reader supplies. Indexing, searching and layout are shared."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccfind.model import Event, Message
from ccfind.reading.files import BadFile, Problem, reason_for
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.scan import Scan, Source


class Retention(NamedTuple):
    """How long an agent keeps a transcript before it deletes it."""

    days: float
    setting: str  # what to change, and where
    from_last_message: bool = False  # otherwise the file's mtime counts


class Running(NamedTuple):
    pid: int
    tmux_pane: str | None


class Agent(ABC):
    fork_flags: Sequence[str] = ()
    yolo_flags: Sequence[str] = ()
    resumes_anywhere = False  # does it find a session when started in another folder?
    appends = False  # can `read` go on from an earlier Reading, once the files it follows have grown?
    # The variable that selects a store, and the folder in the home that is used without it.
    profile: tuple[str, str] | None = None

    @abstractmethod
    def sources(self, scan: Scan) -> Iterator[Source]:
        """The possible sessions below `scan.root`. Every command runs this: stat, and remember the rest."""

    @abstractmethod
    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        """The conversation in order. Facts about it go on `reading`."""

    @abstractmethod
    def resume(self, source: Source, reading: Reading) -> list[str]:
        """The argv that reopens a session, to be run in its folder. Called once `read` has ended."""

    def find(self, scan: Scan) -> list[Source]:
        """`sources`, run so that a bad store costs that store only."""
        found: list[Source] = []
        try:
            found.extend(self.sources(scan))
        except Exception as error:
            scan.problems.append(Problem(scan.root, _explain(error)))
            scan.unreadable.append(scan.root)
        return [source for source in found if source.path.isascii() or _is_text(source.path, scan)]

    def events(self, source: Source, reading: Reading) -> Iterator[Event]:
        """`read`, run so that a bad file costs that file only. An OSError means: try again later."""
        try:
            for event in self.read(source, reading):
                if reading.hasty:
                    reading.notice(event)
                if (
                    not isinstance(event, Message)
                    or event.tool_calls
                    or (event.text and not event.text.isspace())
                ):
                    yield event
        except (OSError, StartOver):
            raise
        except Exception as error:
            reading.skip(source.path, _explain(error))
            reading.marks.clear()  # this pass cannot be continued

    def fork(self, resume: list[str]) -> list[str] | None:
        """The argv that continues in a copy, if the agent can."""
        return [*resume, *self.fork_flags] if self.fork_flags else None

    def store_for(self, folder: str) -> str:
        """The root to read when the user names `folder`: no file above a root is ever opened."""
        return folder

    def is_store(self, root: str) -> bool:
        """False for a folder that the agent has made but never kept a session in."""
        return True

    def may_hold(self, source: Source, words: Sequence[bytes]) -> bool:
        """False if a look at the raw bytes shows that its text lacks one of the words: see `sieve`."""
        return True

    def may_label(self, source: Source) -> bool:
        """Whether reading it could give a title to another session: see `Reading.labels`."""
        return False

    def may_be_in(self, source: Source, folder: str) -> bool:
        """False if the store's layout shows, with no file opened, that it is not in or below `folder`."""
        return True

    def environment(self, root: str) -> dict[str, str]:
        """The variables that make the agent use the store at `root`."""
        if self.profile is None:
            return {}
        variable, default = self.profile
        usual = os.path.realpath(os.path.join(os.path.expanduser("~"), default))
        return {} if (os.path.realpath(root) + os.sep).startswith(usual + os.sep) else {variable: root}

    def retention(self, root: str) -> Retention | None:
        """None if it deletes nothing, or if its settings lie outside `root`."""
        return None

    def running(self, root: str) -> dict[str, Running]:
        """The sessions that are open right now, by id."""
        return {}


def _explain(error: Exception) -> str:
    if isinstance(error, BadFile | OSError):
        return reason_for(error)
    return f"not understood ({type(error).__name__}: {error})"


def _is_text(path: str, scan: Scan) -> bool:
    try:
        path.encode()
    except UnicodeEncodeError:
        scan.problems.append(Problem(path.encode(errors="replace").decode(), "name is not valid UTF-8"))
        return False
    return True
