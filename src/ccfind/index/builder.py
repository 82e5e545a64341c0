"""Bringing the whole index up to date, in front or behind."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from ccfind.index import cache
from ccfind.index.catalog import Catalog
from ccfind.index.jobs import Job, in_batches, in_parallel
from ccfind.index.ledger import Identity, Ledger, Scope
from ccfind.index.library import DAMAGE
from ccfind.index.writer import Writer
from ccfind.model import Error

WAIT_SECONDS = 60
Progress = Callable[[int, int], object]  # bytes done, bytes in all


def build(current_scope: Callable[[], Scope], progress: Progress) -> None:
    """Call with the builder's lock held. `current_scope` is asked often, so new settings apply at once."""
    for is_last_try in (False, True):
        try:
            tried: set[Identity] = set()
            while _build_once(current_scope, progress, tried):
                pass
            return
        except (*DAMAGE, OSError) as error:
            folder = current_scope().folder
            if cache.is_refusal(error) or is_last_try:
                raise Error(f"cannot write the index in {folder}: {error}") from error
            cache.discard(folder)


def _build_once(current_scope: Callable[[], Scope], progress: Progress, tried: set[Identity]) -> bool:
    """Whether there may be more to do. No session is tried twice, or a live one would keep it going."""
    scope = current_scope()
    with closing((catalog := _open(scope.folder)).database):
        ledger = Ledger(scope, catalog)
        jobs = ledger.jobs(who for who in ledger.stale if who not in tried)
        catalog.release()
        if not jobs:
            _clean_up(ledger)
            return False
        jobs.sort(key=lambda job: -job.source.modified_ms)
        done, total = 0, sum(job.cost for job in jobs)
        progress(done, total)
        store = partial(_store, scope.folder, scope.workspace)
        with closing(in_parallel(store, in_batches(jobs), may_fork=False)) as batches:
            for batch, _ in batches:
                tried.update((job.agent, job.source.id) for job in batch)
                progress(done := done + sum(job.cost for job in batch), total)
                if current_scope().settings != scope.settings:
                    break
    return True


def _store(folder: str, workspace: Sequence[str], jobs: list[Job]) -> None:
    if not os.path.exists(os.path.join(folder, cache.INDEX)):
        raise Error("the index was deleted while it was being built")
    with closing((catalog := _open(folder)).database):
        Writer(catalog, workspace).store(jobs)


def _open(folder: str) -> Catalog:
    catalog = Catalog(folder, WAIT_SECONDS)
    if catalog.refusal:
        raise catalog.refusal
    return catalog


def erase_forgotten(scope: Scope) -> None:
    """Remove every trace of the sessions that the scope no longer has. A builder at work is waited for."""
    with cache.builder_lock(scope.folder, wait=True):
        try:
            with closing((catalog := _open(scope.folder)).database):
                _clean_up(Ledger(scope, catalog))
        except DAMAGE:
            cache.discard(scope.folder)


def _clean_up(ledger: Ledger) -> None:
    ledger.catalog.release()
    writer = Writer(ledger.catalog, ledger.scope.workspace)
    writer.remove(unused := writer.unused_texts())
    if unused or ledger.is_untidy(at_all=True):
        writer.tidy()
