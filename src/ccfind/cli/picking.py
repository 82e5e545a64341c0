"""Opening the picker, and running the commands that it asks for in this process, where the index is open."""

import io
import os
import re
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from ccfind.cli.app import DEMO_NOTICE, INCOMPLETE, App
from ccfind.cli.main import dispatch
from ccfind.cli.options import Values
from ccfind.local.polling import Poller
from ccfind.model import Error
from ccfind.picker import custom, fzf
from ccfind.picker.guard import Guard
from ccfind.picker.view import Choice, PickerView, Printed
from ccfind.picker.views.sessions import Sessions
from ccfind.picker.window import FzfWindow
from ccfind.render import syntax
from ccfind.system import settings
from ccfind.system.machine import own_argv

CHECK_SECONDS = 1.0
REDRAW_SECONDS = 60  # times such as "5m ago" go out of date


def choose(app: App, view: PickerView, instead: str) -> Choice:
    """Run the picker and return the user's choice. `instead` names what to use without a terminal."""
    if not (size := fzf.terminal_size()):
        raise Error(f"the picker needs a terminal (on Windows, WSL); use {instead}")
    own = custom.checked(app.local.settings.fzf_options, app.allows_colour, settings.settings_path())
    commands = InProcessRunner(app)
    app.history.finder.waits = False
    if isinstance(view, Sessions) and app.history.meaning.can_offer():
        view, commands.has_offer = replace(view, turn_on_meaning=app.history.meaning.accept_offer), True
    choice = FzfWindow(commands, view, size, app.allows_colour, own).run()
    if commands.uncopied is not None:
        app.note(f"there is no clipboard here; this was not copied:\n{commands.uncopied}")
    return choice


def as_arguments(filters: Values) -> Iterator[str]:
    """Yield the filters as command-line options, each in one word."""
    for name, given in filters.items():
        for value in given if isinstance(given, tuple) else [given]:
            if name in ("since", "until") and value is not None:
                value = datetime.fromtimestamp(value / 1000, UTC).isoformat()
            if name == "automated" and value is False:
                yield "--no-automated"
            elif value is not None and value is not False:
                yield f"--{name}" if value is True else f"--{name}={value}"


class Output(io.StringIO):
    def __init__(self, on_output: Callable[[str], object]) -> None:
        super().__init__()
        self.on_output = on_output

    def write(self, text: str) -> int:
        self.on_output(text)
        return super().write(text)


class InProcessRunner:
    """A CommandRunner that runs ccfind's commands in this process, where the index is open."""

    def __init__(self, app: App) -> None:
        self.history, self.colour = app.history, "always" if app.allows_colour else "never"
        self.checkpoint: Callable[[], object] = lambda: None
        self.history.local.checkpoint = lambda: self.checkpoint()
        self.poller, self.next_redraw = Poller(self.history.finder, CHECK_SECONDS), 0.0
        self.app, self.error_notice, self.incomplete_notice = app, "", ""
        self.general_notices = self._general_notices()
        self.uncopied: str | None = None
        self.has_offer = False
        self.can_refine = self.history.meaning.is_on()

    @property
    def must_index(self) -> bool:
        return not self.error_notice and not self.history.local.settings.background_index

    def run(self, argv: Sequence[str], on_output: Callable[[str], object] = lambda _: None) -> Printed:
        out, err = Output(lambda text: (on_output(text), self.checkpoint())), io.StringIO()
        app, history = App(out, err), self.history
        before = history.local.note, history.local.progress, history.finder.chosen
        history.local.note, history.local.progress = app.local.note, lambda *_: None
        app.history, app.colour = history, self.colour
        try:
            status = dispatch(app, argv)
        except OSError as error:
            return Printed("", [str(error)])
        finally:
            history.local.note, history.local.progress, history.finder.chosen = before
        if status == 130:
            raise KeyboardInterrupt
        printed = _printed(status, out.getvalue(), err.getvalue())
        for note in [note for note in printed.notes if note.startswith(INCOMPLETE)]:
            printed.notes.remove(note)  # it is said once, as of the latest look
            self.incomplete_notice = note
        return printed

    def run_isolated(self, argv: Sequence[str], guard: Guard) -> Printed:
        if self.history.finder.uses_hosts():  # the connections are in this process
            return self.run(argv)
        shared = [f"--color={self.colour}"]
        if self.history.local.demo:
            shared.append("--demo")
        if self.history.local.everywhere:
            shared.append("--all")
        command = [*own_argv(), argv[0], *shared, *argv[1:]]
        process = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, encoding="utf-8", process_group=0)
        with process, guard.watching(-process.pid):
            try:
                while True:
                    self.checkpoint()
                    with suppress(TimeoutExpired):
                        out, err = process.communicate(timeout=0.01)
                        return _printed(process.returncode, out, err)
            finally:
                if process.returncode is None:  # stop it, and its workers too
                    os.killpg(process.pid, signal.SIGKILL)

    def has_changed(self) -> bool:
        try:
            return self.poller.is_due() and self._check_for_changes()
        finally:
            self.history.release()

    def notices(self) -> list[str]:
        offer = self.history.meaning.offer_notice() if self.has_offer else ""
        own = [self.incomplete_notice, self.error_notice, offer]
        return [*self.general_notices, *self.history.finder.notices(), *own]

    def _check_for_changes(self) -> bool:
        is_first, began, said_before = not self.poller.next_time, time.monotonic(), self.incomplete_notice
        try:
            if self.poller.poll():
                self.next_redraw = 0
            self.error_notice, self.general_notices = "", self._general_notices()
            self.can_refine = self.history.meaning.is_on()
            if is_first or not self.history.local.is_indexed():
                self._catch_up()
            self.history.local.build_in_background()
            self.incomplete_notice = self.app.incomplete_notice()
        except Error as error:  # the settings are being edited, say
            self.error_notice = str(error).replace(settings.settings_path(), "config.toml")
        if is_due := began >= self.next_redraw or said_before != self.incomplete_notice:
            self.next_redraw = began + REDRAW_SECONDS
        return is_due

    def awaited(self) -> list[int]:
        return self.history.finder.descriptors()

    def has_arrivals(self) -> bool:
        return self.history.finder.has_news()

    def _catch_up(self) -> None:
        """Index what is cheap to index, and import what search needs, so that no key waits for either."""
        # With no builder, the rest is for a later pause, once the picker has said that it is missing.
        no_wait = [] if self.must_index and self.incomplete_notice else ["--no-wait"]
        self.run(["search", *no_wait, "--last=1", "--host=local", "warming"])
        syntax.warm_up()
        self.history.meaning.warm_up()
        if self.must_index:  # this corrects the titles that were guessed
            self.history.sessions(full=False, last=1, host=settings.LOCAL)

    def copy(self, text: str, what: str) -> str:
        from ccfind.resume import clipboard

        outcome = clipboard.copy(text)
        self.uncopied = text if outcome == "failed" else None
        return {
            "copied": f"Copied {what}.",
            "sent": f"Asked the terminal to copy {what}.",
            "failed": f"No clipboard here: {what} is printed when you quit.",
        }[outcome]

    def _general_notices(self) -> list[str]:
        unasked = ", ".join(self.history.local.unasked_agents())
        return [
            DEMO_NOTICE if self.history.local.demo else "",
            f"Not searched until you run `ccfind config`: {unasked}" if unasked else "",
        ]


def _printed(status: int, out: str, err: str) -> Printed:
    notes = [line.removeprefix("ccfind: ") for line in err.splitlines()]
    # The picker has its own words for "nothing found", so that note stays only if it gives a reason.
    if status == 1 and notes and not re.match(r"no \w+ found(: | in )", notes[-1]):
        notes.pop()
    return Printed(out, notes)
