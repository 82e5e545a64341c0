"""The seam of labels. Without a file of labels, nothing more is imported or opened."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ccfind.index import Index
from ccfind.local import Local
from ccfind.local.extension import Extension
from ccfind.model import Error, Hit, Identity, Session
from ccfind.search.filters import Filters, Selection

if TYPE_CHECKING:
    from ccfind.labels.search import LabelWords
    from ccfind.labels.store import Label, LabelChange
    from ccfind.search.answer import Search

FILE = "labels.db"


class LabelsExtension(Extension):
    def __init__(self, local: Local) -> None:
        super().__init__(local)
        self._is_read = False
        self._stamp: object = None
        self._labels: dict[Identity, Label] = {}
        self._ids: set[str] = set()
        self._labelled: dict[str, tuple[Session, Session]] = {}  # by key: without its label, and with it
        self._longest: tuple[list[Session], list[Session]] = [], []  # likewise, the longest list so far
        self._words: LabelWords | None = None
        self._was_edited = False
        self._fault = ""  # why the file cannot be read

    def narrow(self, index: Index, filters: Filters) -> Filters:
        """Refuse a question while it is unknown what is hidden. Keys and keeping still work then."""
        self._current()
        if self._fault and filters.hidden is not None:
            raise Error(f"{self._fault}; to go on without labels, move that file away")
        return filters

    def annotate(self, sessions: list[Session]) -> list[Session]:
        if not self._current():
            return sessions
        if sessions == self._longest[0]:  # quick, as the picker asks again about the very same objects
            return self._longest[1].copy()
        ids = self._ids
        labelled = [self._with_label(session) if session.id in ids else session for session in sessions]
        if len(sessions) >= len(self._longest[0]):
            self._longest = sessions.copy(), labelled.copy()
        return labelled

    def refresh(self) -> bool:
        has_changed, self._was_edited = self._was_edited, False
        if self._is_read and (self._fault or self._stamp != _stamp_of(self.local.data_folder())):
            self._is_read, has_changed = False, True
        return has_changed

    def has_word(self, word: str) -> bool:
        return bool(self._current() and self._label_words().holders(word))

    def revise_hits(self, selection: Selection, search: "Search", hits: list[Hit]) -> list[Hit]:
        return self._label_words().merged(selection, search, hits) if self._current() else hits

    def count_hidden(self) -> int:
        return sum(label.hidden for label in self._current().values())

    def edit(self, sessions: Sequence[Session], change: "LabelChange") -> list[Session]:
        """Change the labels of the sessions, and return the sessions as they are then."""
        from ccfind.labels import store

        change = change.checked()
        identities = [(session.agent, session.id) for session in sessions]
        if sessions and change != store.LabelChange(None, [], [], None, None):
            store.edit(self.local.data_folder(), FILE, identities, change)
            self._is_read, self._was_edited = False, True
        return self.annotate([self.local.index.without_annotations(session) for session in sessions])

    def _current(self) -> "dict[Identity, Label]":
        """Return the labels as of the last refresh, or none if the file cannot be read."""
        if not self._is_read:
            folder = self.local.data_folder()
            self._stamp, self._labels, self._fault = _stamp_of(folder), {}, ""
            if self._stamp:
                from ccfind.labels import store

                try:
                    self._labels = store.read(folder, FILE)
                except Error as error:
                    self._fault = str(error)
            self._ids = {id for _, id in self._labels}
            self._is_read, self._labelled, self._longest, self._words = True, {}, ([], []), None
        return self._labels

    def _with_label(self, session: Session) -> Session:
        known = self._labelled.get(session.key)
        if not known or known[0] is not session:
            label = self._labels.get((session.agent, session.id))
            known = self._labelled[session.key] = session, label.applied_to(session) if label else session
        return known[1]

    def _label_words(self) -> "LabelWords":
        if self._words is None:
            from ccfind.labels.search import LabelWords

            self._words = LabelWords(self._labels)
        return self._words


def _stamp_of(folder: str) -> object:
    try:
        status = os.stat(os.path.join(folder, FILE))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:  # reading the file will name the cause
        return str(error)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
