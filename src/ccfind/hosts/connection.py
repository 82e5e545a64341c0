"""The ssh process for one host, and the questions that it is asked. Nothing here waits."""

import json
import os
import re
import subprocess
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from ccfind.hosts import ssh, troubles
from ccfind.hosts.frames import END, GIVEN_UP, INCOMPLETE, NOTES
from ccfind.hosts.questions import Question
from ccfind.system.settings import HostSettings

MOST_BYTES = 64 << 20  # the limit for one answer
MOST_NOISE = 1 << 20  # from the far shell's start-up files
SLOWEST_LINK = 500_000  # bytes a second: a long answer is given more time
FRESH_SECONDS, INCOMPLETE_SECONDS = 10, 1
RETRY_SECONDS = 30
CONNECTING_SECONDS, ANSWERING_SECONDS = 1.5, 2.0
LEAST_SHARE = 0.15  # a host is waited for this share of its timeout before it is left out
MOST_ANSWERS = 12  # this many answers are cached for each command


@dataclass
class Answer:
    status: int
    printed: bytes
    notes: list[str]
    fresh_until: float = 0
    parsed: Any = None  # set by the first reader, so that parsing happens once


class HostConnection:
    def __init__(self, name: str, own: HostSettings) -> None:
        self.name, self.own = name, own
        self.trouble = ""  # why it cannot be asked just now
        self.greeted_at: float | None = None
        self.has_news = False
        self.answers: dict[Question, Answer] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._held: dict[str, Question] = {}  # the latest of each command
        self._sent: deque[Question] = deque()
        self._unsent, self._unread, self._complaint = b"", bytearray(), b""
        self._listed: Question | None = None  # the latest question for a list
        self._scanned = 0
        self._deadline = self._retry_at = self._received_at = self._asked_at = 0.0

    def ask(self, question: Question, afresh: bool = False) -> None:
        """Send a question. An old answer stays until the new one comes, unless it must be had `afresh`."""
        self.receive()
        self._listed = question if question.fields else self._listed
        if afresh:
            self.answers.pop(question, None)
        known, now = self.answers.get(question), time.monotonic()
        if (known and now < known.fresh_until) or now < self._retry_at:
            return
        self._held.pop(question.command, None)
        if question not in [sent for sent in self._sent if sent.command == question.command][-1:]:
            self._held[question.command] = question
            self._send()

    def renew(self) -> None:
        """Keep the latest list fresh."""
        if self._listed and not self.owes():
            self.ask(self._listed)
        self.receive()

    def owes(self, question: Question | None = None) -> bool:
        """Tell whether an answer is still to come: any, or the first to this question."""
        awaited = [*self._sent, *self._held.values()]
        return bool(awaited) if question is None else question in awaited and question not in self.answers

    def is_prompt(self, or_left_out: bool = False) -> bool:
        """Tell whether the host is still within the time that an answer usually takes."""
        if or_left_out and time.monotonic() < self._asked_at + LEAST_SHARE * self.own.timeout:
            return True
        if self.greeted_at is None:
            return time.monotonic() < self._asked_at + CONNECTING_SECONDS
        return time.monotonic() < max(self._asked_at, self.greeted_at) + ANSWERING_SECONDS

    @property
    def descriptor(self) -> int | None:
        """The file descriptor that is readable when there is something to `receive`."""
        return self._process.stdout.fileno() if self._process and self._process.stdout else None

    def receive(self) -> None:
        """Take in what has come, and send what can be sent."""
        if not (process := self._process):
            return
        now = time.monotonic()
        if now > self._received_at + 1:  # it may have been held up by a full pipe
            self._deadline += now - self._received_at
        self._received_at = now
        for _ in range(64):  # a host that never stops must not keep us from the others
            if not self._process or not (data := _read(process.stdout)):
                break
            self._deadline += len(data) / SLOWEST_LINK
            self._take(data)
        if not self._process:
            return
        self._complaint = (self._complaint + (_read(process.stderr) or b""))[-2000:]
        if data == b"":
            self._ended(process)
        elif self._sent and now > self._deadline:
            self._fail(troubles.too_slow(self.name, self.own.timeout, self.greeted_at is not None))
        else:
            self._send()

    def close(self) -> None:
        if process := self._process:
            # Only ssh itself: a jump host's process may be a ControlMaster that others share.
            # That one ends its part of the connection once its pipe closes.
            process.kill()
            with suppress(OSError), process:
                pass
        self._process, self.greeted_at, self._scanned = None, None, 0
        self._unsent, self._unread, self._complaint = b"", bytearray(), b""
        self._sent.clear()
        self._held.clear()

    def _send(self) -> None:
        process = self._process or self._start()
        if not process:
            return
        while self._held and (not self._sent or self.greeted_at):
            question = self._held.pop(next(iter(self._held)))
            self._unsent += f"{json.dumps(question.argv)}\n".encode()
            if not self._sent:
                self._asked_at = time.monotonic()
                self._deadline = self._asked_at + self.own.timeout
            self._sent.append(question)
        if self._unsent and process.stdin:
            with suppress(BlockingIOError, BrokenPipeError):  # that it has ended shows in its output
                self._unsent = self._unsent[os.write(process.stdin.fileno(), self._unsent) :]

    def _start(self) -> "subprocess.Popen[bytes] | None":
        argv, pipe = ssh.for_questions(self.name, self.own), subprocess.PIPE
        try:
            # In a session of its own it has no terminal, so neither it nor a jump host can prompt on ours.
            process = subprocess.Popen(
                argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            self._fail(f"cannot run {argv[0]}: {error.strerror}; install OpenSSH, or set $CCFIND_SSH")
            return None
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            os.set_blocking(stream.fileno(), False)
        self._process, self._received_at = process, time.monotonic()
        return process

    def _take(self, data: bytes) -> None:
        self._unread += data
        while self._process and (found := _end_of_answer(self._unread, self._scanned)):
            start, end, word = found
            printed, self._unread, self._scanned = bytes(self._unread[:start]), self._unread[end:], 0
            if self.greeted_at is None:
                self._greet(word)
            elif word.isdigit() and self._sent:
                printed, _, said = printed.partition(NOTES)
                notes = filter(None, said[:MOST_NOISE].decode(errors="replace").splitlines())
                self._keep(self._sent.popleft(), Answer(int(word), printed, list(notes)))
            else:
                self._fail(troubles.garbled(self.name))
        self._scanned = max(0, len(self._unread) - 16)
        if len(self._unread) > (MOST_BYTES if self.greeted_at else MOST_NOISE):
            self._fail(troubles.TOO_MUCH if self.greeted_at else troubles.garbled(self.name))

    def _greet(self, word: str) -> None:
        if word == "ready":
            self.greeted_at, self.trouble = time.monotonic(), ""
        elif word == "absent":
            self._fail(troubles.absent(self.own.program))
        elif word == "refused":
            self._fail(troubles.too_old("it cannot answer another machine"))
        else:
            self._fail(troubles.garbled(self.name))

    def _keep(self, question: Question, answer: Answer) -> None:
        now = self._asked_at = time.monotonic()
        self._deadline, answer.fresh_until = now + self.own.timeout, now + FRESH_SECONDS
        if answer.status == INCOMPLETE:
            answer.status, answer.fresh_until = 0, now + INCOMPLETE_SECONDS
        if answer.status == GIVEN_UP:
            if all(later.command != question.command for later in self._sent):  # and for no good reason
                self._fail(troubles.garbled(self.name))
            return
        known = self.answers.pop(question, None)
        if known and (known.printed, known.notes) == (answer.printed, answer.notes):
            answer.parsed = known.parsed
        else:
            self.has_news |= bool(question.fields)
        self.answers[question] = answer
        alike = [other for other in self.answers if other.command == question.command]
        for other in alike[: -MOST_ANSWERS if len(answer.printed) < 1 << 20 else -2]:
            del self.answers[other]

    def _ended(self, process: "subprocess.Popen[bytes]") -> None:
        if self.greeted_at and not self._sent:  # as after a sleep; the next question connects again
            self.close()
            return
        with suppress(subprocess.TimeoutExpired):  # ssh says why after it has closed its output
            process.wait(0.1)
        said = (self._complaint + (_read(process.stderr) or b"")).decode(errors="replace")
        is_stranger = not self.greeted_at and self._unread and not said
        self._fail(troubles.garbled(self.name) if is_stranger else troubles.ended(self.name, said))

    def _fail(self, trouble: str) -> None:
        self.close()
        self.trouble, self.has_news, self._retry_at = trouble, True, time.monotonic() + RETRY_SECONDS


def _end_of_answer(data: bytearray, start: int) -> tuple[int, int, str] | None:
    found = re.compile(END + rb"([a-z0-9]{1,8})\n").search(data, start)
    return (*found.span(), found[1].decode()) if found else None


def _read(stream: IO[bytes] | None) -> bytes | None:
    """Read without waiting. Return None if nothing has come, and no bytes once the stream has ended."""
    try:
        return os.read(stream.fileno(), 1 << 16) if stream else b""
    except BlockingIOError:
        return None
