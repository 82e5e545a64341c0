"""Reading many sources at once, on every core."""

import os
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ccfind.agents import load
from ccfind.index.blocks import Block
from ccfind.index.intake import Intake, Summary
from ccfind.model import is_within
from ccfind.reading.files import reason_for
from ccfind.reading.lines import StartOver
from ccfind.reading.scan import Source
from ccfind.reading.sieve import telling_words

T = TypeVar("T")
Probe = Callable[[Iterator[Block]], T]  # must pickle: it runs in another process

BATCH_COST = 24 << 20
OPENING_COST = 20_000  # opening a session takes as long as reading this many bytes of it
MOST_WORKERS = 8


class Job(NamedTuple):
    agent: str
    source: Source
    cost: int  # in bytes
    text: int | None = None  # what the index holds of it, and where that ends
    version: int | None = None
    cursor: bytes | None = None
    hasty: bool = False


class Outcome(NamedTuple):
    summary: Summary | None
    continued: bool = False
    glanced: bool = False
    finding: Any = None
    failure: str | None = None


def confined(summary: Summary, workspace: Sequence[str]) -> Summary:
    """Of another workspace's session, only the folder is kept: enough not to open it again."""
    if not workspace or is_within(summary.cwd, workspace):
        return summary
    stamp = "" if summary.cwd else f"elsewhere {summary.stamp}"
    return Summary(summary.agent, summary.id, summary.root, summary.path, stamp, cwd=summary.cwd)


def summarise(probe: Probe[Any] | None, literals: Sequence[str], jobs: Sequence[Job]) -> list[Outcome]:
    """A session that plainly lacks one of the `literals` is passed over."""
    words = telling_words(literals)
    return [
        _summarise(probe, job) if not words or load(job.agent).may_hold(job.source, words) else Outcome(None)
        for job in jobs
    ]


def _summarise(probe: Probe[Any] | None, job: Job) -> Outcome:
    hasty = job.hasty and load(job.agent).appends
    intake = Intake(job.agent, job.source, None if probe else job.cursor, hasty)
    finding = None
    try:
        if probe:
            finding = probe(blocks := intake.blocks())
            for _ in blocks:  # the probe may have stopped early
                pass
        else:
            intake.run()
    except StartOver:
        return _summarise(probe, job._replace(cursor=None))
    except OSError as error:
        return Outcome(None, failure=reason_for(error))
    return Outcome(intake.summary(), intake.reading.continued, hasty, finding)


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


def in_parallel(
    work: Callable[[list[Job]], T], batches: list[list[Job]], may_fork: bool = True
) -> Generator[tuple[list[Job], T], None, None]:
    """Each batch with its result. Work that opens the index may not fork: SQLite's locks would not follow."""
    workers = min(_cores(), MOST_WORKERS, len(batches))
    done = 0
    if workers > 1:
        import multiprocessing
        import threading
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        forks = may_fork and sys.platform == "linux" and threading.active_count() == 1
        context = multiprocessing.get_context("fork" if forks else "spawn")
        pool = None
        try:
            pool = ProcessPoolExecutor(workers, context, _start_worker)
            for result in pool.map(work, batches):
                yield batches[done], result
                done += 1
        except (BrokenProcessPool, OSError, NotImplementedError):
            pass  # a worker was killed, or there can be none here: do the rest in this process
        finally:
            for worker in multiprocessing.active_children() if done < len(batches) else ():
                worker.kill()
            if pool:
                pool.shutdown(cancel_futures=True)
    yield from ((batch, work(batch)) for batch in batches[done:])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    import multiprocessing
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
