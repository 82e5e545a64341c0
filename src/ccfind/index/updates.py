"""What a command does about sessions that changed: index a little itself, and summarise the rest."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from os.path import dirname
from typing import TYPE_CHECKING, TypeVar

from ccfind.agents import load
from ccfind.index.catalog import Stage
from ccfind.index.ledger import Identity, Ledger
from ccfind.reading.files import Problem

if TYPE_CHECKING:
    from ccfind.index.jobs import Job, Outcome, Probe

T = TypeVar("T")
SMALL_CHANGE = 4 << 20  # bytes that a command indexes itself; more is left to the builder
GLANCE_COST = 200_000


def catch_up(ledger: Ledger, identities: Iterable[Identity], provisional: bool) -> None:
    """Make the catalog's rows for these sessions true, or with `provisional` nearly so."""
    identities = list(identities)
    store_small_changes(ledger, identities)
    enough = Stage.GLANCED if provisional else Stage.SUMMARISED
    behind = [who for who in identities if who in ledger.stale and ledger.stage_of(who) < enough]
    summarise(ledger, behind, hasty=provisional)


def fetch_labels(ledger: Ledger, keys: Collection[str]) -> None:
    """An untitled session's title may be in a file beside its own, which has not been read yet."""
    if not ledger.stale or len(keys) != 1 or not (path := ledger.catalog.path_if_untitled(*keys)):
        return
    beside = (who for who, source in ledger.stale.items() if dirname(source.path) == dirname(path))
    unread = (who for who in beside if ledger.stage_of(who) < Stage.SUMMARISED)
    summarise(ledger, [who for who in unread if load(who[0]).may_label(ledger.stale[who])])


def store_small_changes(ledger: Ledger, identities: Iterable[Identity]) -> None:
    untried = [who for who in identities if who in ledger.stale and who not in ledger.tried]
    if not untried or ledger.catalog.refusal:
        return
    from ccfind.index.jobs import OPENING_COST

    ledger.tried.update(untried)
    jobs = ledger.jobs(untried)
    for small in (jobs, [job for job in jobs if job.cost < job.source.size]):  # all, or else the appends
        if small and sum(job.cost + OPENING_COST for job in small) <= SMALL_CHANGE:
            ledger.store_now(small)
            return


def summarise(
    ledger: Ledger,
    stale: Sequence[Identity],
    probe: "Probe[T] | None" = None,
    literals: Sequence[str] = (),
    hasty: bool = False,
) -> dict[Identity, T]:
    """Read these from their stores, and return what the probe finds in each on the way."""
    stale = [who for who in stale if who not in ledger.failures]
    if not stale:
        return {}
    from ccfind.index import jobs

    catalog, findings = ledger.catalog, {}
    todo = sorted(
        map(_glance, ledger.jobs(stale)) if hasty else ledger.jobs(stale), key=lambda job: -job.cost
    )
    catalog.release()
    try:
        for batch, outcomes in jobs.in_parallel(
            partial(jobs.summarise, probe, literals), jobs.in_batches(todo)
        ):
            catalog.write(partial(_save, ledger, outcomes))
            for job, outcome in zip(batch, outcomes, strict=True):
                if outcome.failure:
                    ledger.failures[job.agent, job.source.id] = Problem(job.source.path, outcome.failure)
                elif outcome.summary:
                    findings[job.agent, job.source.id] = outcome.finding
        catalog.write(partial(catalog.pass_on_labels, [job.source.path for job in todo]))
    finally:
        ledger.compare()
    return findings


def _glance(job: "Job") -> "Job":
    """A session that has only grown is cheap to read exactly, and so is a tiny one."""
    is_worth_it = job.cost == job.source.size and job.cost > GLANCE_COST // 10
    return job._replace(hasty=True, cursor=None, cost=GLANCE_COST) if is_worth_it else job


def _save(ledger: Ledger, outcomes: Sequence["Outcome"]) -> None:
    from ccfind.index.jobs import confined

    for summary, continued, glanced, *_ in outcomes:
        if summary:
            stage = Stage.GLANCED if glanced else Stage.SUMMARISED
            ledger.catalog.save(confined(summary, ledger.scope.workspace), stage, None, continued)
