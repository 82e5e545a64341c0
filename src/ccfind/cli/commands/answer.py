"""The far end of another machine's connection: see `hosts.frames`. Starting afresh would take too long."""

import io
import json
import os
import select
import sys
from collections import deque
from contextlib import suppress

import click

from ccfind.cli.app import App
from ccfind.cli.main import dispatch
from ccfind.hosts import frames
from ccfind.local.polling import Poller
from ccfind.model import Error
from ccfind.render import syntax

QUESTIONS = ("list", "grep", "search", "show", "brief")


class Unwanted(BaseException):
    """Raised to abandon a request whose answer nobody is waiting for any more."""


class Answerer:
    def __init__(self, app: App, home: str) -> None:
        self.history, self.home = app.history, home
        self.history.local.everywhere = True
        self.history.local.checkpoint, self.history.local.progress = self._checkpoint, lambda *_: None
        self.asked: deque[list[str]] = deque()  # the first is being answered
        self.unread, self.has_ended = b"", False
        self.poller = Poller(self.history.finder)

    def run(self) -> None:
        _send(frames.greeting())
        while not self.has_ended:
            if not self.asked:
                self.history.release()
                self._listen(None)
                continue
            # Someone who is typing gets the answer first, and someone who is paging need not wait each time.
            is_provisional = "--no-wait" in self.asked[0] or "--brief" in self.asked[0]
            if not is_provisional:
                self._look(at_once=self.asked[0][0] != "show")
            _send(self._answer(self.asked[0]))
            answered = self.asked.popleft()
            if is_provisional and not self.asked:
                self._look()
            if answered[0] == "list" and not self.asked:
                self._warm_up()

    def _warm_up(self) -> None:
        """Run a search now: the list may be a picker's, whose first key should not wait for imports."""
        argv = ["search", "--no-wait", "--last=1", "warming"]
        self.asked.append(argv)
        self._answer(argv)
        self.asked.popleft()
        syntax.warm_up()

    def _answer(self, argv: list[str]) -> bytes:
        if argv[0] not in QUESTIONS:
            return frames.answer(2, notes=f"{argv[0]!r} is not a question")
        out, err = io.StringIO(), io.StringIO()
        app = App(out, err)
        app.answers_host = True
        self.history.local.note, app.history = app.local.note, self.history
        try:
            self._checkpoint()
            status = dispatch(app, argv)
            if status < 2 and "--no-wait" in argv and not self.history.local.is_indexed():
                status = frames.INCOMPLETE
        except Unwanted:
            return frames.answer(frames.GIVEN_UP)
        except OSError as error:
            return frames.answer(2, notes=str(error))
        return frames.answer(status, out.getvalue(), err.getvalue())

    def _look(self, at_once: bool = False) -> None:
        if at_once or self.poller.is_due():
            self.history.local.checkpoint = lambda: None
            with suppress(Error, OSError):  # the next question will hit the same error, and report it
                self.poller.poll()
                self.history.local.build_in_background()
            self.history.local.checkpoint = self._checkpoint

    def _checkpoint(self) -> None:
        self._listen(0)
        if self.has_ended or [argv[0] for argv in self.asked].count(self.asked[0][0]) > 1:
            raise Unwanted

    def _listen(self, seconds: float | None) -> None:
        while not self.has_ended and select.select([0], [], [], seconds)[0]:
            data, seconds = os.read(0, 1 << 16), 0
            self.has_ended = not data
            *lines, self.unread = (self.unread + data).split(b"\n")
            for argv in (json.loads(line) for line in lines if line.startswith(b"[")):
                self.asked.append([word.replace(frames.HOME, self.home) for word in argv])


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


@click.command("__answer", hidden=True)
@click.argument("home")
@click.pass_obj
def command(app: App, home: str) -> None:
    Answerer(app, home).run()
    app.local.checkpoint = lambda: None
