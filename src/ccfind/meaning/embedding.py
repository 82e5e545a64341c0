"""Bringing the vectors up to date. Each transaction leaves them true, so a kill costs only a moment."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

from ccfind.index import Damaged, Index, Setup
from ccfind.meaning import backlog, store
from ccfind.meaning.model import Embedding, Model, gist_of, unpacked
from ccfind.meaning.passages import LANES, EmbeddedText, passages_of, pieces_of
from ccfind.meaning.spec_folders import specs_in
from ccfind.model import Error, Identity, Progress, Session

BATCH = 32  # passages in a transaction
# An open index holds a snapshot, whose log grows meanwhile, and sees no deletion.
ROUND_SECONDS = 30
WAIT_SECONDS = 60
LINKED = 0.5  # how close a session and a spec must be


class IndexDamaged(Exception):
    """Carries an error of the word index past the vector store, which would take it for its own."""


class Embedder:
    """Embeds the sessions that lack vectors. Call `run` with the lock of the vectors' folder held."""

    def __init__(self, current_setup: Callable[[], Setup], progress: Progress, threads: int) -> None:
        self.current_setup, self.progress, self.threads = current_setup, progress, threads
        self.tried: set[Identity] = set()  # none is taken twice, or a live session would keep it going
        self.prompted: set[Identity] = set()  # whose title and prompts are embedded
        self.models: dict[str | None, Model] = {}

    def run(self) -> None:
        is_done, second_chances = False, 2
        while not is_done:
            setup = self.current_setup()
            with closing(Index(setup)) as index:
                index.with_repair(index.sync)
                sessions, stamps = index.with_repair(index.sessions), backlog.stamps_of(index)
                try:
                    with store.opened(setup, WAIT_SECONDS) as database:
                        is_done = Round(self, index, database, stamps).run(sessions)
                except store.Discarded:
                    if (second_chances := second_chances - 1) < 0:
                        raise
                    self.tried.clear()
                    self.prompted.clear()
                except IndexDamaged as error:
                    raise Error("the index is damaged; run `ccfind index --rebuild`") from error

    def model(self, setting: str | None) -> Model:
        if setting not in self.models:
            self.models = {setting: Model(setting, self.threads)}
        return self.models[setting]


class Round:
    def __init__(
        self, embedder: Embedder, index: Index, database: sqlite3.Connection, stamps: dict[Identity, str]
    ) -> None:
        self.embedder, self.index, self.database = embedder, index, database
        self.model = embedder.model(index.setup.settings.model)
        self.stamps = stamps
        self.seconds_left: float = ROUND_SECONDS
        self.seen: set[int] = set()  # the digests of the session in hand

    def run(self, sessions: list[Session]) -> bool:
        """Embed for one round, and return whether every session is done."""
        index, database, tried = self.index, self.database, self.embedder.tried
        self._claim()
        backlog.forget_what_is_gone(index, database)
        waiting = backlog.waiting(self.stamps, database) - tried
        todo = [s for s in sessions if (s.agent, s.id) in waiting and index.text_id(s)]
        total = sum(session.message_count for session in sessions)
        done = total - sum(session.message_count for session in todo)
        # Titles and prompts are a small share of the text and say most, so every session's come first.
        for session in todo:
            if (session.agent, session.id) in self.embedder.prompted:
                continue
            for _ in self._embed(session, with_replies=False):
                if self._must_stop():
                    return False
            self.embedder.prompted.add((session.agent, session.id))
            self.embedder.progress("Embedding", done, total)
        for session in todo:
            for messages in self._embed(session, with_replies=True):
                self.embedder.progress("Embedding", done + min(messages, session.message_count), total)
                if self._must_stop():
                    return False
            tried.add((session.agent, session.id))
            done += session.message_count
            self.embedder.progress("Embedding", done, total)
        index.release()
        query = "SELECT agent, id, project FROM sessions WHERE project != ''"
        in_setup = {(session.agent, session.id) for session in sessions}
        for project in {project for agent, id, project in database.execute(query) if (agent, id) in in_setup}:
            self._embed_specs(project)
        self._link()
        return True

    def _must_stop(self) -> bool:
        return self.seconds_left <= 0 or self.embedder.current_setup().settings != self.index.setup.settings

    def _claim(self) -> None:
        """Record this model in the vector store, and discard the vectors of any other."""
        setup, fingerprint = self.index.setup, self.model.fingerprint
        state = store.state_of(self.database)
        if state.get("model", fingerprint) != fingerprint:
            self.model.load()  # a broken one must not cost the vectors that there are
            raise store.discard(setup, "were of another model")
        store.set_state(self.database, model=fingerprint, setting=setup.settings.model or "", fault="")

    def _embed(self, session: Session, with_replies: bool) -> Iterator[int]:
        """Embed a session, and yield the number of messages done at each safe place to stop."""
        database, who = self.database, (session.agent, session.id)
        yield 0
        with database:
            database.execute("INSERT OR IGNORE INTO sessions (agent, id, project) VALUES (?, ?, '')", who)
            (number,) = database.execute(
                "SELECT session FROM sessions WHERE agent = ? AND id = ?", who
            ).fetchone()
        self.seen.clear()
        passages, messages = self._passages(session, with_replies), 0
        try:
            while batch := list(islice(passages, BATCH)):
                messages += len({passage.message for passage in batch})
                if self._save(number, batch):
                    yield messages
            if with_replies:
                self._finish(number, session)
            else:
                self._save_gists(number)
        except sqlite3.IntegrityError:
            pass  # a command has found the session gone

    def _passages(self, session: Session, with_replies: bool) -> Iterator[EmbeddedText]:
        try:
            yield from passages_of(self.index, session, with_replies)
        except (Damaged, sqlite3.Error) as error:
            raise IndexDamaged(error) from error

    def _save(self, number: int, batch: list[EmbeddedText]) -> bool:
        """Save a batch, and return whether it had news. The model runs outside the transaction."""
        database, new, moved = self.database, [], []
        same = "session = ? AND lane = ? AND digest = ?"
        for passage in batch:
            digest = passage.digest
            if digest in self.seen:  # of equal passages, the first stands for all
                continue
            self.seen.add(digest)
            key, place = (number, passage.lane, digest), (passage.message, passage.weight)
            stored = database.execute(f"SELECT message, weight FROM passages WHERE {same}", key).fetchone()
            if stored is None:
                new.append((key, place, self._embedding(passage.text)))
            elif stored != place:
                moved.append((*place, *key))
        with database:
            database.executemany(f"UPDATE passages SET message = ?, weight = ? WHERE {same}", moved)
            for key, place, (vector, words) in new:
                database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", (*key, *place, vector))
                database.execute("INSERT INTO words VALUES (?, ?, ?, ?)", (*key, words))
        return bool(new or moved)

    def _embedding(self, text: str) -> Embedding:
        began = time.monotonic()
        embedding = self.model.embed(text)
        self.seconds_left -= time.monotonic() - began
        return embedding

    def _finish(self, number: int, session: Session) -> None:
        database = self.database
        stored = database.execute("SELECT rowid, digest FROM passages WHERE session = ?", (number,))
        stale = [(rowid,) for rowid, digest in stored if digest not in self.seen]
        with database:
            database.executemany("DELETE FROM passages WHERE rowid = ?", stale)
        self._save_gists(number)
        stamp = self.stamps[session.agent, session.id]
        project = "" if self.index.is_remote(session) else session.cwd or ""
        with database:
            database.execute(
                "UPDATE sessions SET stamp = ?, project = ? WHERE session = ?", (stamp, project, number)
            )

    def _save_gists(self, number: int) -> None:
        database = self.database
        query = f"SELECT vector FROM passages WHERE session = ?1 AND ?2 IN (lane, {store.WHOLE})"
        gists = [
            (number, lane, gist)
            for lane in (store.WHOLE, *LANES)
            if (gist := gist_of(vector for (vector,) in database.execute(query, (number, lane))))
        ]
        with database:
            database.execute("DELETE FROM gists WHERE session = ?", (number,))
            database.executemany("INSERT INTO gists VALUES (?, ?, ?)", gists)

    def _embed_specs(self, project: str) -> None:
        database, specs = self.database, specs_in(project)
        known = dict(database.execute("SELECT spec, stamp FROM specs WHERE project = ?", (project,)))
        for name in known.keys() - specs.keys():
            with database:
                database.execute("DELETE FROM specs WHERE project = ? AND spec = ?", (project, name))
        for name, spec in specs.items():
            if known.get(name) != spec.stamp:
                pieces = (piece for text in spec.texts() for piece in pieces_of(text))
                gist = gist_of(self.model.embed(piece).vector for piece in pieces)
                with database:
                    database.execute(
                        "REPLACE INTO specs VALUES (?, ?, ?, ?)", (project, name, spec.stamp, gist)
                    )

    def _link(self) -> None:
        """Links are worked out here, once, so that both directions read the same rows."""
        pairs = self.database.execute(
            "SELECT session, spec, gists.vector, specs.vector FROM sessions JOIN specs USING (project) "
            "JOIN gists USING (session) WHERE lane = ? AND specs.vector IS NOT NULL",
            (store.WHOLE,),
        )
        links = [
            (spec, round(min(closeness, 0.99), 2), session)
            for session, spec, gist, vector in pairs
            if (closeness := float(unpacked(gist) @ unpacked(vector))) >= LINKED
        ]
        with self.database:
            self.database.execute("DELETE FROM links")
            self.database.executemany(
                "INSERT INTO links SELECT session, ?, ? FROM sessions WHERE session = ?", links
            )
