"""What each session did that bears on a target."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ccfind.blame.git import Commit
from ccfind.blame.proposals import SKEW_MS, proposed
from ccfind.blame.target import Target, is_one_of
from ccfind.blame.traces import Trace, Tracer
from ccfind.calls.commits import PullRequest, commits_by, pull_requests_by
from ccfind.index import Index, Lane
from ccfind.model import Made, Message, Session, is_within
from ccfind.search.filters import Selection

Kind = Literal["lines", "commit", "pull_request"]
LONGEST_CALL_MS = 900_000  # it may wait for consent, and then for the hooks
FAR = 100  # messages: it is cheaper to seek than to read through so many


class Deed(NamedTuple):
    kind: Kind
    session: Session
    message: int
    time_ms: int | None
    lines: dict[int, float]  # as in a Trace
    commit: Commit | None = None


def deeds_for(selection: Selection, target: Target) -> Iterator[Deed]:
    if not (target.lines or target.commits or target.pull_request):
        return
    index, tracer = selection.index, Tracer(target)
    scanned = selection.scan(tracer.may_hold)
    by_text = index.blocks_by_text(proposed(index, target), [Lane.TOOLS])
    keys = {*(outline.key for outline in index.outlines(by_text)), *filter(scanned.get, scanned)}
    for session in selection.sessions(keys):
        if (text := index.text_id(session)) and not scanned.get(session.key):
            blocks = filter(None, map(index.block, by_text.get(text, ())))
            found = tracer.traces(session, blocks)
        else:
            found = tracer.traces(session, index.blocks(session, [Lane.TOOLS]))
        traces: dict[int, list[Trace]] = {}
        for trace in found:
            traces.setdefault(trace.message, []).append(trace)
        for number, message in _messages_at(index, session, sorted(traces)):
            yield from _deeds_in(target, session, message._replace(index=number), traces[number])


def _messages_at(index: Index, session: Session, numbers: Iterable[int]) -> Iterator[tuple[int, Message]]:
    stream, at = None, 0
    for number in numbers:
        if stream is None or (number - at > FAR and index.text_id(session)):
            stream = index.messages(session, number)
        for at, message in stream:
            if at == number:
                yield at, message
                break


def _deeds_in(target: Target, session: Session, message: Message, traces: list[Trace]) -> Iterator[Deed]:
    time, where = message.timestamp_ms, (session, message.index, message.timestamp_ms)
    for call in (call for call in message.tool_calls if call.took_effect):
        written = next((trace.lines for trace in traces if trace.lines and trace.input == call.input), {})
        # What was written after a commit is not what it holds.
        if lines := {
            place: sureness
            for place, sureness in written.items()
            if not (commit := target.lines[place].commit)
            or (time or session.created_ms) <= commit.committed_ms + SKEW_MS
        }:
            yield Deed("lines", *where, lines)
        for made in commits_by(session.agent, call):
            yield from (Deed("commit", *where, {}, c) for c in target.commits if _is_it(made, time, c))
        if target.pull_request and any(
            _is_wanted(opened, target.pull_request, target, session)
            for opened in pull_requests_by(session.agent, call)
        ):
            yield Deed("pull_request", *where, {})


def _is_it(made: Made, time_ms: int | None, commit: Commit) -> bool:
    """A rebase changes the hash, but neither the subject nor the author's time."""
    if made.hash and commit.hash.startswith(made.hash):
        return True
    is_then = time_ms is not None and -SKEW_MS <= commit.authored_ms - time_ms <= LONGEST_CALL_MS
    return is_then and made.subject == commit.subject


def _is_wanted(opened: PullRequest, wanted: PullRequest, target: Target, session: Session) -> bool:
    if wanted.repository or opened.number != wanted.number:
        return opened == wanted
    # Every repository has a #1.
    return (
        not target.root
        or is_one_of(opened.repository, target.remotes)
        or is_within(session.cwd, [target.root])
    )
