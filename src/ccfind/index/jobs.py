"""Reading sessions from their stores, in batches that any process can take."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ccfind.agents import reader_of
from ccfind.index.blocks import Block
from ccfind.index.catalog import Catalog, Stage
from ccfind.index.extract import Extract, Summary
from ccfind.index.setup import Scope
from ccfind.reading.files import Problem, reason_for
from ccfind.reading.lines import StartOver
from ccfind.reading.scan import Source
from ccfind.reading.sieve import distinctive_words

T = TypeVar("T")
Probe = Callable[[Iterator[Block]], T]  # must pickle: it runs in another process

BATCH_COST = 24 << 20
OPENING_COST = 20_000  # opening a session takes as long as reading this many bytes of it
PROVISIONAL_COST = 200_000  # reading both ends of a file counts as this many bytes


class Job(NamedTuple):
    """One session to read from its store, with what the index already has of it."""

    agent: str
    source: Source
    cost: int  # in bytes
    text_id: int | None = None  # the session's stored text, if it has one
    version: int | None = None
    cursor: bytes | None = None  # where in the files the stored text ends
    ends_only: bool = False  # read only both ends of the file, for a provisional summary


class Outcome(NamedTuple):
    """The result of reading one session: its summary and what a probe found, or a failure."""

    summary: Summary | None
    continued: bool = False
    provisional: bool = False
    finding: Any = None
    failure: Problem | None = None


def job_for(catalog: Catalog, agent: str, source: Source, text_id: int | None) -> Job:
    query = "SELECT version, cursor FROM texts WHERE text = ?"
    for version, cursor in catalog.database.execute(query, (text_id,)).fetchall() if text_id else ():
        return Job(agent, source, Extract(agent, source, cursor).cost, text_id, version, cursor)
    return Job(agent, source, source.size)


def as_provisional(job: Job) -> Job:
    """Make a job read only both ends of its file, unless the session is tiny or has only grown."""
    is_worth_it = job.cost == job.source.size and job.cost > PROVISIONAL_COST // 10
    return job._replace(ends_only=True, cursor=None, cost=PROVISIONAL_COST) if is_worth_it else job


def save(catalog: Catalog, scope: Scope, outcomes: Sequence[Outcome]) -> None:
    for summary, continued, provisional, *_ in outcomes:
        if summary:
            stage = Stage.PROVISIONAL if provisional else Stage.SUMMARISED
            catalog.save(confined(summary, scope), stage, None, continued)


def confined(summary: Summary, scope: Scope) -> Summary:
    """Return the summary to save. Outside the scope that is only the folder: enough not to open it again."""
    if scope.includes(summary.cwd):
        return summary
    stamp = "" if summary.cwd else f"elsewhere {summary.stamp}"
    return Summary(summary.agent, summary.id, summary.root, summary.path, stamp, cwd=summary.cwd)


def summarise(probe: Probe[Any] | None, literals: Sequence[str], jobs: Sequence[Job]) -> list[Outcome]:
    """Read each job's session, and run the probe on it. Skip one that plainly lacks one of the `literals`."""
    words = distinctive_words(literals)
    return [
        _summarise(probe, job)
        if not words or job.source.others or reader_of(job.agent, job.source).may_hold(job.source, words)
        else Outcome(None)
        for job in jobs
    ]


def _summarise(probe: Probe[Any] | None, job: Job) -> Outcome:
    ends_only = job.ends_only and reader_of(job.agent, job.source).appends
    extract = Extract(job.agent, job.source, None if probe else job.cursor, ends_only)
    finding = None
    try:
        if probe:
            blocks = extract.blocks()
            finding = probe(blocks)
            for _ in blocks:  # the probe may have stopped early
                pass
        else:
            extract.run()
    except StartOver:
        return _summarise(probe, job._replace(cursor=None))
    except OSError as error:
        return Outcome(None, failure=Problem(job.source.path, reason_for(error)))
    return Outcome(extract.summary(), extract.reading.continued, ends_only, finding)


def in_batches(jobs: Iterable[Job]) -> list[list[Job]]:
    batches: list[list[Job]] = []
    cost = BATCH_COST
    for job in jobs:
        if cost >= BATCH_COST:
            batches.append([])
            cost = 0
        batches[-1].append(job)
        cost += job.cost + OPENING_COST
    return batches
