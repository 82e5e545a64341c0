"""What a reader yields: messages, the outputs of their calls, and facts about the session."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccfind.model import FileTouch, Message, Status


class ToolOutput(NamedTuple):
    """The end of an earlier call, for stores that record the two apart."""

    call_id: str
    text: str
    status: Status = "done"
    files: Sequence[FileTouch] = ()  # where the client knows them better than the call did


class Facts(NamedTuple):
    """Facts about a session. None leaves an earlier fact standing, and "" takes it back."""

    title: str | None = None  # the person's name for it, else the agent's; never a placeholder
    opening: str | None = None  # stands for the first prompt in a session that has no title
    cwd: str | None = None
    branch: str | None = None
    created_ms: int | None = None  # both default to the times of the messages, then to the file's
    updated_ms: int | None = None  # used only if no message has a time
    yolo: bool | None = None
    hidden: bool | None = None  # only a copy of another session
    successor: str | None = None  # the file that the session went on in: it is listed only if that is gone
    lost: bool | None = None
    kept: bool | None = None  # its agent no longer has it, and this is a copy
    hint: str | None = None  # what the person must do after `resume`; "{title}" stands for the title
    remote: bool | None = None  # `cwd` is on another machine, so nobody changes into it
    desktop: bool | None = None  # it was started, or last continued, in the agent's desktop app
    target: Sequence[str] | None = None  # what `resume` has to name, where the id will not do
    # Titles that one session's file holds for another, by the id of a message of that other,
    # and the new ids by which this one can be given such a title, each followed by a space.
    labels: Mapping[str, str] | None = None
    anchors: str | None = None
    model: str | None = None  # the last model that answered
    automated: bool | None = None  # nobody typed in it: a headless, scheduled or review run
    parent: str | None = None  # the id of the same agent's session that it forks, continues or implements
    repository: str | None = None  # the URL of the git remote
    first_record: str | None = None  # an id of its first message, which only its forks share
    plan: str | None = None  # the text of the plan that it was opened to implement
    proposed_plan: str | None = None  # the text of a plan that it wrote, if no message shows it to be one

    def updated(self, later: "Facts") -> "Facts":
        return Facts._make(old if new is None else new for old, new in zip(self, later, strict=True))


Event = Message | ToolOutput | Facts
