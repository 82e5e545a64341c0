"""What each session did that bears on a target."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ccfind.blame.git import Commit
from ccfind.blame.project import Project
from ccfind.blame.proposals import SKEW_MS, proposed
from ccfind.blame.target import Target, is_one_of
from ccfind.blame.traces import SHORT_HASH, Trace, Tracer
from ccfind.calls.commits import PullRequest, commits_by, pull_requests_by
from ccfind.index import Index, Lane
from ccfind.model import Message, Session, is_within
from ccfind.search.filters import Selection

Kind = Literal["lines", "commit", "pull_request"]
LONGEST_CALL_MS = 900_000  # a call may wait for consent, and then for git's hooks
FAR = 100  # messages: it is cheaper to seek than to read through so many


class CallEvidence(NamedTuple):
    """One call that wrote some of the target's lines, made its commit or opened its pull request."""

    kind: Kind
    session: Session
    message: int
    time_ms: int | None
    lines: dict[int, float]  # as in a Trace
    commit: Commit | None = None


class CommitTable:
    """The target's commits, to be looked up by what a session saw of one."""

    def __init__(self, commits: Sequence[Commit]) -> None:
        self._by_hash: dict[str, list[Commit]] = {}
        self._by_subject: dict[str, list[Commit]] = {}
        for commit in sorted(commits, key=_authored_ms):
            self._by_hash.setdefault(commit.hash[:SHORT_HASH], []).append(commit)
            self._by_subject.setdefault(commit.subject, []).append(commit)

    def with_hash(self, start: str) -> list[Commit]:
        return [
            commit for commit in self._by_hash.get(start[:SHORT_HASH], ()) if commit.hash.startswith(start)
        ]

    def with_subject(self, subject: str, time_ms: int) -> list[Commit]:
        """Return the commits with this subject and author time, both of which a rebase keeps."""
        commits = self._by_subject.get(subject, [])
        first = bisect_left(commits, time_ms - SKEW_MS, key=_authored_ms)
        return commits[first : bisect_right(commits, time_ms + LONGEST_CALL_MS, key=_authored_ms)]


def _authored_ms(commit: Commit) -> int:
    return commit.authored_ms


def evidence_for(selection: Selection, target: Target, project: Project | None) -> Iterator[CallEvidence]:
    """Yield the evidence of all selected sessions."""
    if not (target.lines or target.commits or target.pull_request):
        return
    index, tracer, commits = selection.index, Tracer(target, project), CommitTable(target.commits)
    scanned = selection.scan(tracer.may_hold)
    by_text = index.blocks_by_text(proposed(index, target), [Lane.TOOLS])
    keys = {*(outline.key for outline in index.outlines(by_text)), *filter(scanned.get, scanned)}
    for session in selection.sessions(keys):
        text_id = index.text_id(session)
        if text_id and not scanned.get(session.key):
            blocks = filter(None, map(index.block, by_text.get(text_id, ())))
            found = tracer.traces(session, blocks)
        else:
            found = tracer.traces(session, index.blocks(session, [Lane.TOOLS]))
        traces: dict[int, list[Trace]] = {}
        for trace in found:
            traces.setdefault(trace.message, []).append(trace)
        for number, message in _messages_at(index, session, sorted(traces)):
            numbered = message._replace(index=number)
            yield from _evidence_in(tracer, commits, session, numbered, traces[number])


def _messages_at(index: Index, session: Session, numbers: Iterable[int]) -> Iterator[tuple[int, Message]]:
    stream, at = None, 0
    for number in numbers:
        if stream is None or (number - at > FAR and index.text_id(session)):
            stream = index.messages(session, number)
        for at, message in stream:
            if at == number:
                yield at, message
                break


def _evidence_in(
    tracer: Tracer, commits: CommitTable, session: Session, message: Message, traces: list[Trace]
) -> Iterator[CallEvidence]:
    target, project = tracer.target, tracer.project
    time, where = message.timestamp_ms, (session, message.index, message.timestamp_ms)
    for call in (call for call in message.tool_calls if call.took_effect):
        written = next((trace.lines for trace in traces if trace.lines and trace.input == call.input), {})
        lines = {}
        for position, confidence in written.items():
            # What was written after a commit is not what it holds.
            commit = target.lines[position].commit
            if not commit or (time or session.created_ms) <= commit.committed_ms + SKEW_MS:
                lines[position] = confidence
        if lines:
            yield CallEvidence("lines", *where, lines)
        for made in commits_by(session.agent, call):
            found = commits.with_hash(made.hash)
            alike = [] if time is None else commits.with_subject(made.subject, time)
            # Another project may get a commit with the same subject at the same time.
            if alike and project and project.is_related(session.cwd) is not False:
                found += alike
            yield from (CallEvidence("commit", *where, {}, commit) for commit in dict.fromkeys(found))
        if target.pull_request and any(
            _is_wanted(
                opened,
                target.pull_request,
                target,
                project.moved(session.cwd or "") if project else session.cwd,
            )
            for opened in pull_requests_by(session.agent, call)
        ):
            yield CallEvidence("pull_request", *where, {})


def _is_wanted(opened: PullRequest, wanted: PullRequest, target: Target, folder: str | None) -> bool:
    if wanted.repository or opened.number != wanted.number:
        return opened == wanted
    # Every repository has a #1.
    return (
        not target.repository
        or is_one_of(opened.repository, target.remotes)
        or is_within(folder, [target.repository.root])
    )
