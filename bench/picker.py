"""From key to screen, in a tmux whose client runs on a terminal of ours.

Output is only time-stamped while a key is in flight, and replayed into an emulator afterwards. A key's
latency is the time of the first frame that then stays on the screen.
"""

import fcntl
import os
import pty
import select
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median, quantiles
from typing import NamedTuple

import pyte

from commands import duration
from meaning import SENTENCE
from scratch import Scratch

COLUMNS, LINES = 160, 40
LIST_COLUMNS = COLUMNS * 3 // 5  # the preview has the rest
PAUSE_SECONDS = 0.2  # rows that stay so long were an answer, and not a step in drawing one
SETTLED_SECONDS = 0.5  # longer than the pause in which the picker brings more rows
FILTERS = ["return the value", "project-12", "socket buffer", "export-csv", "thread lock"]
SEARCHES = ["zanzibar quokka", "connection refused", "thread lock", "reconcile_ledger", "flux capacitor"]
BURSTS = """thread socket buffer parser return string module object format stream
    handle header encode method number output python signal source window""".split()  # noqa: SIM905
HEADER = "| | ccfind, median | ccfind, 95th | fr, median | fr, 95th |\n|---|--:|--:|--:|--:|"
Region = Callable[[list[str]], list[str]]


class Latency(NamedTuple):
    first: float  # seconds until the first answer
    final: float  # and until the one that the picker refines it to in the pause


def rows(screen: list[str]) -> list[str]:
    return [line[:LIST_COLUMNS] for line in screen[2:-2]]


def preview(screen: list[str]) -> list[str]:
    return [line[LIST_COLUMNS:] for line in screen]


def below_input(screen: list[str]) -> list[str]:
    return screen[4:-2]


class Terminal:
    def __init__(self, scratch: Scratch) -> None:
        self.screen = pyte.Screen(COLUMNS, LINES)
        self.screen.report_device_status = lambda *_, **__: None  # pyte chokes on tmux's private form
        self.stream = pyte.ByteStream(self.screen)
        self.outer, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        self.folder = tempfile.TemporaryDirectory()  # a new socket: the last server may still be leaving
        self.tmux = ["tmux", "-u", "-S", f"{self.folder.name}/tmux", "-f", os.devnull]
        setup = ["set", "-s", "escape-time", "0", ";", "set", "-g", "status", "off", ";", "new", "sh"]
        # TERM=linux keeps tmux to sequences that pyte knows.
        variables = scratch.variables | {"TERM": "linux"}
        streams = {"stdin": inner, "stdout": inner, "stderr": inner}
        self.client = subprocess.Popen([*self.tmux, *setup], env=variables, cwd=scratch.home, **streams)
        os.close(inner)
        self.rest(0.7)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run([*self.tmux, "kill-server"], check=True)
        os.close(self.outer)
        self.client.wait()
        self.folder.cleanup()

    def rest(self, seconds: float, keys: str = "") -> None:
        os.write(self.outer, keys.encode())
        end = time.perf_counter() + seconds
        while select.select([self.outer], [], [], max(0, end - time.perf_counter()))[0]:
            self.stream.feed(os.read(self.outer, 1 << 16))

    def start(self, command: str, sign: bytes = b"project-") -> float:
        """Seconds from Enter to the first row, which has the sign."""
        self.rest(0.2, command)
        began, seen = time.perf_counter(), b""
        os.write(self.outer, b"\r")
        while sign not in seen:
            if not select.select([self.outer], [], [], 600)[0]:
                raise TimeoutError(f"{command} showed no rows")
            seen += os.read(self.outer, 1 << 16)
        seconds = time.perf_counter() - began
        self.stream.feed(seen)
        return seconds

    def press(self, key: str, region: Region) -> Latency | None:
        """Send keys, and return how long the region took to change, or None if it did not."""
        frames = [(0.0, region(self.screen.display))]
        began, chunks = time.perf_counter(), []
        os.write(self.outer, key.encode())
        for patience in (SETTLED_SECONDS, 1.0):
            while select.select([self.outer], [], [], patience)[0] and time.perf_counter() < began + 20:
                chunks.append((time.perf_counter() - began, os.read(self.outer, 1 << 16)))
                patience = SETTLED_SECONDS
            while chunks:
                seconds, chunk = chunks.pop(0)
                self.stream.feed(chunk)
                if (frame := region(self.screen.display)) != frames[-1][1]:
                    frames.append((seconds, frame))
            if frames[-1][1] != frames[0][1]:
                times = [seconds for seconds, _ in frames[1:]]
                before_a_pause = (now for now, then in pairwise(times) if then - now > PAUSE_SECONDS)
                final = next(seconds for seconds, frame in frames if frame == frames[-1][1])
                return Latency(min(next(before_a_pause, final), final), final)
        return None

    def typing(self, queries: list[str], region: Region) -> list[Latency]:
        found = []
        for query in queries:
            found += [self.press(key, region) for key in query]
            self.rest(1, "\x7f" * len(query))
        return list(filter(None, found))

    def pasting(self, words: list[str], region: Region) -> list[Latency]:
        found = []
        for word in words:
            found.append(self.press(word, region))
            self.rest(0.6, "\x15")
        return list(filter(None, found))

    def moving(self, region: Region, key: str = "\x1b[B") -> list[Latency]:
        return [latency for _ in range(60) if (latency := self.press(key, region))]


def first_rows(scratch: Scratch, program: str, rounds: int, is_cold: bool) -> list[float]:
    found = []
    for _ in range(rounds):
        if is_cold:
            scratch.forget(program)
        with Terminal(scratch) as terminal:
            found.append(terminal.start(program))
    return found


def cold(scratch: Scratch, rounds: int) -> str:
    return row(
        "first rows, no cache", *(first_rows(scratch, name, rounds, True) for name in ("ccfind", "fr"))
    )


def warm(scratch: Scratch, rounds: int) -> Iterator[str]:
    yield row("first rows", *(first_rows(scratch, name, rounds, False) for name in ("ccfind", "fr")))
    with Terminal(scratch) as terminal:
        terminal.start("fr")
        terminal.rest(5)
        their_moves, their_keys = terminal.moving(below_input), terminal.typing(SEARCHES, below_input)
    with Terminal(scratch) as terminal:
        terminal.start("ccfind --style browse")
        terminal.rest(5)
        yield row("preview after a cursor move", final(terminal.moving(preview)), final(their_moves))
        terminal.rest(0.5, "/")
        yield row("filter keystroke", final(terminal.typing(FILTERS, rows)), [])
        terminal.rest(1, "\x07")
        yield from searching(terminal, final(their_keys))
        terminal.rest(2, scratch.files[-1].stem)
        # Hiding and showing the preview makes fzf ask for it again.
        largest = [(terminal.rest(0.3, "\x1f"), terminal.press("\x1f", preview))[1] for _ in range(20)]
        yield row("preview of the largest session", final(largest), [])
        yield from reading(scratch, terminal, rounds)


def real(scratch: Scratch, how: str) -> str:
    """Time the keys of a sentence in a history in which nothing was planted."""
    with Terminal(scratch) as terminal:
        terminal.start("ccfind", b" ago")
        terminal.rest(5)
        return row(f"a key to its rows, {how}", first(terminal.typing([SENTENCE], rows)), [])


def searching(terminal: Terminal, theirs: list[float]) -> Iterator[str]:
    keys = terminal.typing(SEARCHES, rows)
    yield row("a key to its rows", first(keys), theirs)
    yield row("a key to its final rows, after the pause", final(keys), [])
    yield row("six keys in a burst", first(terminal.pasting(BURSTS, rows)), [])


def reading(scratch: Scratch, terminal: Terminal, rounds: int) -> Iterator[str]:
    """The picker in the terminal has the cursor on the largest session."""
    largest, by_key, by_command = scratch.files[-1], [], []
    for _ in range(rounds):
        by_key.append(terminal.press("\x12", rows))
        terminal.rest(0.5, "\x1b")
        with Terminal(scratch) as other:
            by_command.append(other.start(f"ccfind read {largest.stem}", "●".encode()))
    size = f"{largest.stat().st_size / 1e6:.0f} MB"
    yield row(f"reader on {size}, from the picker", first(by_key), [])
    yield row(f"reader on {size}, from the shell", by_command, [])
    terminal.rest(2, "\x12")
    yield row("reader: message after a cursor move", final(terminal.moving(preview, "\x1b[A")), [])
    yield row("reader: a key to its rows", first(terminal.typing(SEARCHES[1:3], rows)), [])


def first(latencies: list[Latency | None]) -> list[float]:
    return [latency.first for latency in latencies if latency]


def final(latencies: list[Latency | None]) -> list[float]:
    return [latency.final for latency in latencies if latency]


def row(label: str, ours: list[float], theirs: list[float]) -> str:
    cells = []
    for times in (ours, theirs):
        cells.append(duration(median(times)) if times else "")
        cells.append(duration(quantiles(times, n=20, method="inclusive")[-1]) if len(times) >= 10 else "")
    return f"| {label} | {' | '.join(cells)} |"
