"""Peak memory on the largest things that users have: a transcript, a line and a database."""

import json
import multiprocessing
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path

from scratch import Scratch

HEADER = "| store | first `list` | first `grep` | `index` | `search` | `show` |\n|---|--:|--:|--:|--:|--:|"
ID = "extreme"
COMMANDS = (
    ["list"],
    ["grep", "-E", r"\s", "--in", "prompts"],
    ["index"],
    ["search", "the"],
    ["show", "--range", ":5000", ID],
)


def huge_transcript(history: Scratch, home: Path) -> None:
    with transcript_in(home).open("wb") as file:
        for path in cycle(history.files):
            with path.open("rb") as part:
                shutil.copyfileobj(part, file)
            if file.tell() > 5e9:
                break


def huge_line(history: Scratch, home: Path) -> None:
    # One emoji makes Python keep four bytes for every character.
    pasted = "🚀 1 " + history.files[-1].read_text("utf-8")[:21_500_000]
    record = {"type": "user", "message": {"role": "user", "content": pasted}}
    transcript_in(home).write_text(json.dumps(record, ensure_ascii=False) + "\n", "utf-8")


def huge_database(history: Scratch, home: Path) -> None:
    """Crush's schema, with 1,000 sessions of 200 messages."""
    folder = home / ".local/share/crush"
    folder.mkdir(parents=True)
    text = history.files[-1].read_text("utf-8")
    with closing(sqlite3.connect(folder / "crush.db")) as database, database:
        database.executescript("""
            CREATE TABLE sessions (id PRIMARY KEY, parent_session_id, title, updated_at, created_at);
            CREATE TABLE messages (session_id, role, parts, created_at, updated_at);
            CREATE INDEX by_session ON messages (session_id)""")
        for number in range(200_000):
            id, start = (
                f"chat-{number // 200}" if number >= 200 else ID,
                number * 10_000 % (len(text) - 10_000),
            )
            parts = json.dumps([{"type": "text", "data": {"text": text[start : start + 10_000]}}])
            database.execute("REPLACE INTO sessions VALUES (?, NULL, 'A chat', 1.7e9, 1.7e9)", (id,))
            role = "assistant" if number % 2 else "user"
            database.execute("INSERT INTO messages VALUES (?, ?, ?, 1.7e9, 1.7e9)", (id, role, parts))


def transcript_in(home: Path) -> Path:
    (folder := home / ".claude/projects/-extreme").mkdir(parents=True)
    return folder / f"{ID}.jsonl"


def report(history: Scratch) -> Iterator[str]:
    yield HEADER
    for label, write in (("line", huge_line), ("transcript", huge_transcript), ("database", huge_database)):
        with tempfile.TemporaryDirectory() as temporary:
            # In a process of its own: a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=write, args=(history, home := Path(temporary)))
            writer.start()
            writer.join()
            size = sum(path.stat().st_size for path in home.rglob("*")) / 1e6
            scratch = Scratch(home)
            peaks = [f"{scratch.run(['ccfind', *command]).megabytes:.0f} MB" for command in COMMANDS]
        yield f"| a {label} of {size:,.0f} MB | {' | '.join(peaks)} |"
