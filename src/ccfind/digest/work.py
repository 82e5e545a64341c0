"""What was asked, changed and committed within a span of time."""

import time
from collections.abc import Iterable, Iterator, Sequence

from ccfind.calls.commits import commits_by
from ccfind.calls.edits import edits_by
from ccfind.digest.links import RepositoryUrls, pull_request_urls
from ccfind.digest.open_ends import OpenEnds
from ccfind.index import Index
from ccfind.model import Error, Message, Session, SessionCommit, Work
from ccfind.search.filters import Filters, Selection, absolute
from ccfind.search.times import parse_time

HOUR_MS = 3_600_000


def spanned(filters: Filters, day: str | None) -> Filters:
    """Set the span of a digest. By default it starts with the day on which it ends."""
    since, until = filters.since, filters.until
    if day is not None:
        if (since, until) != (None, None):
            raise Error("give a day, or --since and --until, not both")
        try:
            since, end = parse_time(day), parse_time(day, end_of_day=True)
        except ValueError as error:
            raise Error(str(error)) from None
        until = end if end - since > HOUR_MS else None  # "3h" is a moment, and the span is from then on
    elif since is None:
        since = parse_time(time.strftime("%F", time.localtime(None if until is None else until // 1000)))
    return filters._replace(since=since, until=until, by="active")


def digest(selection: Selection) -> list[Work]:
    """Return each session's work: the latest project first, and within one in the order it was done."""
    seen: set[int] = set()
    originals_first = sorted(selection.sessions(), key=lambda session: session.updated_ms)
    urls = RepositoryUrls(selection.index)
    found = [_work(session, _unseen(session, selection, seen), urls) for session in originals_first]
    newest = sorted(filter(None, found), key=lambda work: -work.last_ms)[: selection.filters.last]
    projects: dict[str | None, list[Work]] = {}
    for work in newest:
        projects.setdefault(work.session.project, []).append(work)
    return [work for works in projects.values() for work in sorted(works, key=lambda work: work.first_ms)]


def _unseen(session: Session, selection: Selection, seen: set[int]) -> Iterator[tuple[int, Message]]:
    """Yield a session's messages within the span, without those that a fork and its original share."""
    origin, own = (session.cwd, session.created_ms, session.first_prompt), set()
    for moment, message in _within(selection.index, session, selection.filters):
        mark = hash((origin, moment, message.text, *(str(call.input) for call in message.tool_calls)))
        if mark not in seen or not message.timestamp_ms:
            own.add(mark)
            yield moment, message
    seen |= own


def _work(session: Session, messages: Iterable[tuple[int, Message]], urls: RepositoryUrls) -> Work | None:
    times, prompts, paths, pull_requests = [], [], [], []
    open_ends = OpenEnds()
    commits: dict[str, SessionCommit] = {}
    for moment, message in messages:
        if message.kind != "command":  # to open a chat and type /exit is no work
            times.append(moment)
        if message.kind == "prompt":
            prompts.append(message.text)
        open_ends.add(message)
        for call in message.tool_calls:
            pull_requests += pull_request_urls(session.agent, call)
            paths += [edit.path for edit in edits_by(session.agent, call)]
            for made in commits_by(session.agent, call):
                # The same subject again is the same commit: amended, or tried once more.
                if made.hash or made.subject not in commits:
                    commits[made.subject or made.hash] = made
    if not times:
        return None
    hashes = [made.hash for made in commits.values() if made.hash]
    return Work(
        session,
        prompts,
        _tidied(paths, session),
        hashes,
        [*commits.values()],
        min(times),
        max(times),
        pull_requests=list(dict.fromkeys(pull_requests)),
        left_open=open_ends.texts(),
        repository_url=urls.of(session, pull_requests) if hashes else None,
    )


def _tidied(paths: Sequence[str], session: Session) -> list[str]:
    """List paths once, with those inside the session's folder first, and none that starts with a variable."""
    folder = f"{absolute('.', session)}/"
    known = (p if p.startswith("~") else absolute(p, session) for p in paths if p[:1] != "$")
    inside_first = sorted(dict.fromkeys(known), key=lambda path: not path.startswith(folder))
    return [path.removeprefix(folder) for path in inside_first]


def _within(index: Index, session: Session, span: Filters) -> Iterator[tuple[int, Message]]:
    """Yield the messages within the span, with their times. One with no time takes that of the last."""
    since, moment, start = span.since or 0, session.updated_ms, 0
    if session.created_ms < since and index.text_id(session):
        earlier = (
            n for n, prompt in index.last_prompts(session, None) if 0 < (prompt.timestamp_ms or 0) < since
        )
        start = max(earlier, default=0)
    for _, message in index.messages(session, start):
        moment = message.timestamp_ms or moment
        if since <= moment and (span.until is None or moment <= span.until):
            yield moment, message
