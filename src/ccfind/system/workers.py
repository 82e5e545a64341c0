"""Working through batches on every core: this process takes its share, and starts a worker for each other.

Workers are not multiprocessing's, which import from the current folder and run the caller's script again.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from ccfind.system.machine import own_argv

if TYPE_CHECKING:
    from queue import SimpleQueue
    from subprocess import Popen

B = TypeVar("B")
T = TypeVar("T")
MOST_PROCESSES = 8


def in_parallel(
    work: Callable[[B], T], batches: Sequence[B], work_here: Callable[[B], T] | None = None
) -> Generator[tuple[B, T], None, None]:
    """Yield each batch with its result as it is done. `work` must pickle, and may be begun twice.

    If `work_here` is given, this process does its own share with that.
    """
    work_here = work_here or work
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (processes := min(cores, MOST_PROCESSES, len(batches))) <= 1:
        yield from ((batch, work_here(batch)) for batch in batches)
        return
    from queue import SimpleQueue
    from subprocess import DEVNULL, PIPE, Popen
    from threading import Thread

    todo, workers = deque(batches), []
    done: SimpleQueue[tuple[B, list[T]]] = SimpleQueue()
    try:
        with suppress(OSError):  # there can be none here
            for _ in range(processes - 1):
                workers.append(Popen([*own_argv(), "__worker"], stdin=PIPE, stdout=PIPE, stderr=DEVNULL))
                Thread(target=_keep_busy, args=(workers[-1], work, todo, done), daemon=True).start()
        for _ in batches:
            if done.empty():
                with suppress(IndexError):
                    done.put((todo.popleft(), []))
            batch, result = done.get()
            yield batch, result[0] if result else work_here(batch)
    finally:
        todo.clear()
        for worker in workers:
            worker.kill()
            worker.wait()


def _keep_busy(worker: "Popen[bytes]", work: object, todo: deque[Any], done: "SimpleQueue[Any]") -> None:
    """Feed batches to a worker. A failed batch comes back with no result, for the caller to redo."""
    import pickle

    assert worker.stdin and worker.stdout
    with suppress(Exception), worker.stdin, worker.stdout:
        pickle.load(worker.stdout)  # it has started
        while True:
            batch, result = todo.popleft(), []
            try:
                pickle.dump((work, batch), worker.stdin)
                worker.stdin.flush()
                result.append(pickle.load(worker.stdout))
            finally:
                done.put((batch, result))


def serve() -> None:
    """Run as a worker, and end as soon as the parent does, even in the middle of a batch."""
    import pickle
    from queue import SimpleQueue
    from threading import Thread

    orders: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    result = None
    while True:
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        work, batch = orders.get()
        result = work(batch)
