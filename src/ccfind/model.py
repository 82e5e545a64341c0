"""What every layer talks about: sessions, their messages, and tool calls."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

Role = Literal["user", "assistant", "system"]
Kind = Literal["prompt", "command", "reply", "tool", "summary", "subagent"]
Action = Literal["read", "edit", "run"]
Status = Literal["done", "failed", "refused"]

Identity = tuple[str, str]  # a session's agent and native id, unique on one machine
Progress = Callable[[str, int, int], object]  # the task, how much of it is done, and how much there is

DAY_MS = 86_400_000
FIRST_PROMPT_LENGTH = 4000  # a Session holds this many characters of its first prompt
CLOSE_TOGETHER = 80  # characters


class Error(Exception):
    """Something the user can put right. The message names the cause; a command exits with status 2."""


class NoSuchSession(Error):
    """No session on this machine has the given key or id."""


class Cancelled(Exception):
    """The user backed out. Nothing is printed; the exit status is 130."""


class FileTouch(NamedTuple):
    path: str  # as the agent wrote it: absolute, or relative to the session's folder
    changed: bool


class Edit(NamedTuple):
    """One change to a file. Both texts are as the tool got them, so they may share unchanged lines."""

    path: str
    removed: str
    added: str


class ToolCall(NamedTuple):
    """A tool that the agent called."""

    name: str
    input: object = None
    output: str | None = None
    status: Status = "done"
    action: Action | None = None
    about: str | None = None  # the key of the argument that says most
    # These two serve while a session is read. The index keeps neither with the call.
    id: str | None = None
    files: Sequence[FileTouch] = ()

    @property
    def took_effect(self) -> bool:
        """Whether the call may have changed something. A command that fails has still run."""
        return self.status == "done" or (self.status == "failed" and self.action == "run")


class Message(NamedTuple):
    """One message of a session: a whole turn, or one step of a turn."""

    role: Role
    kind: Kind
    text: str
    timestamp_ms: int | None = None
    tool_calls: Sequence[ToolCall] = ()
    # Its place in the session, which `History.messages` fills in.
    index: int = 0  # type: ignore[assignment]

    def texts(self) -> list[str]:
        """Return a message's searchable texts: its own, then the input and the output of each call."""
        return [self.text, *(t for call in self.tool_calls for t in (leaves(call.input), call.output or ""))]


class Session(NamedTuple):
    """One conversation with an agent, as it is listed. `History.messages` gives its text."""

    key: str
    agent: str
    id: str
    title: str
    first_prompt: str | None
    cwd: str | None
    branch: str | None
    created_ms: int
    updated_ms: int
    message_count: int
    path: str
    yolo: bool | None = None  # did it run with approvals off? None where the store does not say
    lost: bool = False  # the transcript is gone and only its prompts or subagents survive
    kept: bool = False  # only the archive has it
    model: str | None = None  # the last that answered
    bytes: int = 0  # on disk
    automated: bool = False  # nobody typed in it
    tags: Sequence[str] = ()
    pinned: bool = False
    hidden: bool = False
    thread: str | None = None  # the key of the first session of its piece of work
    resume: list[str] | None = None  # the argv that reopens it, if any can
    host: str | None = None  # None for this machine

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def project(self) -> str | None:
        return project_of(self.cwd)


@cache
def project_of(cwd: str | None) -> str | None:
    """Return the last part of a folder's path, whichever system recorded it."""
    return composed(cwd.replace("\\", "/").rstrip("/").rpartition("/")[2] or cwd) if cwd else None


class Hit(NamedTuple):
    """A session that a search found, and why."""

    session: Session
    snippet: str
    spans: Sequence[tuple[int, int]] = ()  # the matched parts of the snippet
    matched_messages: Sequence[int] = ()  # indexes into the session's messages
    score: float | None = None
    missing: Sequence[str] = ()  # the words of the query that the session lacks, stop words aside
    by_meaning: bool = False  # the session has none of the query's words, only a close meaning


class Match(NamedTuple):
    """The messages and the spans of text that a search matches in one session."""

    messages: Sequence[int] = ()
    spans: Callable[[str], Sequence[tuple[int, int]]] = lambda text: ()  # the matched parts of any text

    def best_place(self, texts: Sequence[str]) -> tuple[int, Sequence[tuple[int, int]], int]:
        """Find where the most matched words are close together in any of the texts.

        Return that text's position, its spans from there on, and the total length of those words.
        """
        best: tuple[int, Sequence[tuple[int, int]], int] = (0, (), 0)
        for number, text in enumerate(texts):
            spans = self.spans(text)
            for at, (start, _) in enumerate(spans):
                near = {text[a:b].lower() for a, b in spans[at : at + 8] if a - start < CLOSE_TOGETHER}
                merit = sum(map(len, near))
                # A word that soon comes again may be nearer to the others there.
                is_tighter = (
                    len(near) > 1 and number == best[0] and bool(at) and best[1][:1] == spans[at - 1 : at]
                )
                if merit > best[2] or (merit == best[2] and is_tighter):
                    best = number, spans[at:], merit
        return best


class MessageHit(NamedTuple):
    """A message of a session and, if it was searched for, the place that matched."""

    session: Session
    index: int  # type: ignore[assignment]
    message: Message
    snippet: str = ""
    spans: Sequence[tuple[int, int]] = ()
    score: float | None = None


class Command(NamedTuple):
    """A shell command, and the last time that an agent ran it."""

    session: Session
    index: int  # type: ignore[assignment]
    command: str
    updated_ms: int
    matched: Sequence[str] = ()  # the words that were asked for, as it has them
    failed: bool = False


class Blame(NamedTuple):
    """A session that wrote some lines, a commit or a pull request."""

    session: Session
    snippet: str  # of the prompt that led to the edit
    index: int  # type: ignore[assignment]  # of the message that has the edit
    evidence: Sequence[str]  # some of "commit", "lines" and "pull_request"
    matched_messages: Sequence[int]
    score: float


class BlamedLine(NamedTuple):
    """A line of a file and, if there is evidence, where it was written."""

    line: int
    text: str
    session: Session | None
    index: int | None  # type: ignore[assignment]
    evidence: Sequence[str]


class SessionCommit(NamedTuple):
    """A commit that a session made, as its tool calls show it."""

    hash: str  # as short as git printed it; empty if it printed none
    subject: str


class Work(NamedTuple):
    """The prompts, changes and commits of one session within a digest's span of time."""

    session: Session
    prompts: Sequence[str]
    changed: Sequence[str]  # the changed files; relative if inside the session's folder
    commits: Sequence[str]  # the hashes, as short as git printed them
    committed: Sequence[SessionCommit]  # all commits with their subjects, even if git printed no hash
    first_ms: int
    last_ms: int
    pull_requests: Sequence[str] = ()  # their URLs
    left_open: Sequence[str] = ()  # unfinished tasks, and a last prompt or question with no answer
    repository_url: str | None = None  # the web address under which its commits are


class Launch(NamedTuple):
    """The command and the conditions for resuming a session, as its agent's reader gives them."""

    argv: Sequence[str] = ()
    hint: str | None = None  # what is left to do by hand
    remote: bool = False  # its folder is on another machine
    desktop: bool = False  # it belongs to the agent's desktop app


def is_within(path: str | None, folders: Sequence[str]) -> bool:
    """Return whether `path` is one of the folders or below one, whichever system recorded it."""
    if not path:
        return False
    inner = comparable_path(path)
    return any(inner.startswith(comparable_path(folder)) for folder in folders)


def comparable_path(path: str) -> str:
    """Return the form, with a final slash, in which two spellings of one path are equal."""
    if path[1:2] == ":":  # Windows ignores case and takes either slash
        path = path.replace("\\", "/").lower()
    elif sys.platform == "darwin":  # and so do the usual disks of a Mac
        path = path.lower()
    return f"{composed(path).rstrip('/')}/"


def composed(path: str) -> str:
    """Return a path in NFC, for comparing: on macOS, "é" may be two characters on disk and one in a store."""
    if path.isascii():
        return path
    from unicodedata import normalize

    return normalize("NFC", path)


def leaves(value: object) -> str:
    """Return the strings and numbers in any value, one to a line and unescaped: the form that is searched."""
    found: list[str] = []
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, dict):
            stack.extend(reversed(item.values()))
        elif isinstance(item, list):
            stack.extend(reversed(item))
        elif item is not None and not isinstance(item, bool):
            found.append(str(item))
    return "\n".join(found)
