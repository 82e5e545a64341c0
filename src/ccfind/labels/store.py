"""The file of labels. It is the user's data, not a cache, and knows a session by its agent and id."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from ccfind.model import Error, Identity, Session
from ccfind.system import user_database

MIGRATIONS = [
    "CREATE TABLE labels (agent TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, tags TEXT NOT NULL, "
    "pinned INTEGER NOT NULL, hidden INTEGER NOT NULL, PRIMARY KEY (agent, id)) WITHOUT ROWID"
]
LONGEST_NAME, LONGEST_TAG = 1000, 100


class Label(NamedTuple):
    """Everything that the user has recorded about one session."""

    name: str = ""
    tags: str = ""  # one to a line
    pinned: int = 0
    hidden: int = 0

    def applied_to(self, session: Session) -> Session:
        return session._replace(
            title=self.name or session.title,
            tags=tuple(self.tags.splitlines()),
            pinned=bool(self.pinned),
            hidden=bool(self.hidden),
        )


class LabelChange(NamedTuple):
    """An edit of a label. None leaves a field as it is."""

    name: str | None
    tag: Sequence[str]
    untag: Sequence[str]
    pin: bool | None
    hide: bool | None

    def checked(self) -> "LabelChange":
        """Return the change with its texts on one line each. Raise Error for one that cannot be stored."""
        name = None if self.name is None else _checked(self.name, "name", LONGEST_NAME)
        tag = [_checked(text, "tag", LONGEST_TAG) for text in self.tag]
        untag = [_checked(text, "tag", LONGEST_TAG).casefold() for text in self.untag]
        if not all((*tag, *untag)):
            raise Error("a tag cannot be empty")
        return self._replace(name=name, tag=tag, untag=untag)

    def applied_to(self, label: Label) -> Label:
        tags = {tag.casefold(): tag for tag in label.tags.splitlines() if tag.casefold() not in self.untag}
        for tag in self.tag:
            tags.setdefault(tag.casefold(), tag)
        return Label(
            label.name if self.name is None else self.name,
            "\n".join(tags[folded] for folded in sorted(tags)),
            label.pinned if self.pin is None else self.pin,
            label.hidden if self.hide is None else self.hide,
        )


def read(folder: str, name: str) -> dict[Identity, Label]:
    with _opened(folder, name) as database:
        rows = database.execute("SELECT agent, id, name, tags, pinned, hidden FROM labels").fetchall()
    return {row[:2]: Label._make(row[2:]) for row in rows}


def edit(folder: str, name: str, identities: Iterable[Identity], change: LabelChange) -> None:
    """Change the labels of all the sessions, or of none."""
    with _opened(folder, name) as database, database:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN IMMEDIATE")
        for who in identities:
            query = "SELECT name, tags, pinned, hidden FROM labels WHERE agent = ? AND id = ?"
            label = change.applied_to(Label(*database.execute(query, who).fetchone() or ()))
            if any(label):
                database.execute("REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?)", (*who, *label))
            else:
                database.execute("DELETE FROM labels WHERE agent = ? AND id = ?", who)


def _opened(folder: str, name: str) -> AbstractContextManager[sqlite3.Connection]:
    return user_database.opened(folder, name, MIGRATIONS, "labels")


def _checked(text: str, what: str, longest: int) -> str:
    if len(text) > longest:
        raise Error(f"a {what} can have at most {longest} characters")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Error(f"the {what} {text!a} is not UTF-8") from None
    return " ".join(text.split())
