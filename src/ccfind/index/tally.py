"""A session's messages, folded into the counts, times, files and opening words that the catalog keeps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ccfind.index.blocks import WINDOW
from ccfind.index.origins import brief_source, implemented_plan, plan_digest, plans_in
from ccfind.model import FIRST_PROMPT_LENGTH, FileTouch, Message, ToolCall
from ccfind.reading.events import ToolOutput
from ccfind.reading.files import without_verbatim_prefix
from ccfind.reading.remotes import folder_asked_about, linked_pull_request, remotes_printed

TERSE = 8  # characters: a number from a menu, or "yes"
MOST_FILES = 20_000
MOST_REMOTES = 20
MOST_PLANS = 20
MOST_AWAITED = 16 * WINDOW


@dataclass(slots=True)
class Tally:
    """Running totals over a session's messages. They are saved as JSON, for the next pass to continue."""

    messages: int = 0
    spoken: int = 0  # prompts and replies
    has_substance: bool = False
    first_prompt: str | None = None
    first_command: str | None = None
    last_command: str | None = None
    answered_command: str | None = None  # it set the model to work before any prompt did
    first_brief: str | None = None  # of a subagent
    implements: str | None = None  # see `Origin` for these three
    proposes: list[str] = field(default_factory=list)
    handed_from: str | None = None
    first_ms: int | None = None
    last_ms: int | None = None
    files: dict[str, bool] = field(default_factory=dict)
    # By the id of a call that has no output yet: its message, its place there, its action, its files.
    awaited: dict[str, list[Any]] = field(default_factory=dict)
    remotes: dict[str, list[str]] = field(default_factory=dict)  # that commands printed, by their folder
    git_calls: dict[str, str] = field(default_factory=dict)  # the folder of each that may yet print one

    def count(self, message: Message) -> None:
        _, kind, text, time, calls, _ = message
        if calls:
            self._await(calls)
        self.messages += 1
        if time and (self.first_ms is None or time < self.first_ms):
            self.first_ms = time
        if kind == "command":
            # Opening a chat to type /exit is no activity, and /clear ended the chat before this one.
            if self.first_prompt is None and text != "/clear":
                self.last_command = text[:FIRST_PROMPT_LENGTH]
                self.first_command = self.first_command or (self.last_command if text[:1] == "/" else None)
            return
        if time and time > (self.last_ms or 0):
            self.last_ms = time
        if kind in ("prompt", "reply"):
            self.spoken += 1
        if kind == "subagent":
            # A command may hand all its work to one. The client's own warm-ups begin before any command.
            self.has_substance |= self.first_brief is None and self.first_command is not None
            self.first_brief = self.first_brief or text[:FIRST_PROMPT_LENGTH]
            return
        self.has_substance = True
        for plan in plans_in(message):
            self.propose(plan)
        if self.first_prompt is None and kind == "prompt":
            self.first_prompt = text[:FIRST_PROMPT_LENGTH]
            self.implements, self.handed_from = implemented_plan(text), brief_source(text)
        elif self.first_prompt is None and (self.last_command or "").startswith("/"):
            self.answered_command = self.answered_command or self.last_command

    def propose(self, plan: str) -> None:
        """Note a plan that the session wrote."""
        digest = plan_digest(plan)
        if digest and digest not in self.proposes:
            self.proposes = [*self.proposes, digest][-MOST_PLANS:]

    def end(self, output: ToolOutput) -> list[Any] | None:
        """Record a tool's output, and return the awaited call that it belongs to, if any."""
        call = self.awaited.pop(output.call_id, None)
        if folder := self.git_calls.pop(output.call_id, None):
            self._note_remotes(folder, output.text)
        if files := output.files or (call and call[3]):
            ended = ToolCall("", status=output.status, action=call[2] if call else None)
            self._touch(files, ended.took_effect)
        return call

    def opening(self) -> str:
        """Return the prompt or command that says best what the session set out to do."""
        command, prompt = self.answered_command or "", self.first_prompt or ""
        if " " in command or (command and len(prompt) < TERSE):  # the prompt only answers what it asked
            return command
        return prompt or self.first_command or self.last_command or self.first_brief or ""

    def touched(self) -> dict[str, bool]:
        """Map each touched file to whether it was changed. An unfinished call is assumed to succeed."""
        files = dict(self.files)
        for path, changed in (file for call in self.awaited.values() for file in call[3]):
            files[path] = changed or files.get(path, False)
        return {without_verbatim_prefix(path): changed for path, changed in files.items() if "\n" not in path}

    def _await(self, calls: Sequence[ToolCall]) -> None:
        for place, call in enumerate(calls):
            folder = folder_asked_about(call) if call.action == "run" else None
            if call.action is None and (url := linked_pull_request(call)):
                self._note_remotes(".", url)
            if call.output is not None or not call.id:
                if folder:
                    self._note_remotes(folder, call.output or "")
                self._touch(call.files, call.took_effect)
                continue
            if call.id in self.awaited or len(self.awaited) >= MOST_AWAITED:
                self.end(ToolOutput(call.id if call.id in self.awaited else next(iter(self.awaited)), ""))
            self.awaited[call.id] = [self.messages, place, call.action, call.files]
            if folder:
                self.git_calls[call.id] = folder

    def _note_remotes(self, folder: str, output: str) -> None:
        if names := remotes_printed(output):
            self.remotes[folder] = sorted({*self.remotes.get(folder, ()), *names})[:MOST_REMOTES]

    def _touch(self, files: Iterable[FileTouch], took_effect: bool) -> None:
        for path, changed in files:
            if len(self.files) < MOST_FILES:
                self.files[path] = (changed and took_effect) or self.files.get(path, False)
