"""What search by meaning costs. This downloads the model, unless HF_HUB_CACHE has it."""

import os
import resource
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from statistics import median

from scratch import Scratch

SENTENCE = "the page keeps hammering the server with one call"
POLL_SECONDS = 0.5


def report(scratch: Scratch, rounds: int) -> Iterator[str]:
    kept = ("HF_", "SSL_CERT_", "REQUESTS_CA_")
    scratch.variables |= {name: value for name, value in os.environ.items() if name.startswith(kept)}
    scratch.run(["ccfind", "index"])
    before = _cpu_seconds()
    with ThreadPoolExecutor(1) as pool:
        began, running = time.perf_counter(), pool.submit(scratch.run, ["ccfind", "index", "--semantic"])
        while not (wait([running], POLL_SECONDS).done or _has_replies(scratch)):
            pass
        prompts_seconds, embedding = time.perf_counter() - began, running.result()
    cpu_seconds = _cpu_seconds() - before
    search = ["ccfind", "search", SENTENCE]
    pairs = [(scratch.run(search), scratch.run([*search, "--no-semantic"], worst=1)) for _ in range(rounds)]
    ratio = median(both.seconds / words.seconds for both, words in pairs)
    yield from ("| cost of meaning | |", "|---|--:|")
    yield f"| download, and embed every title and prompt | {prompts_seconds:.0f} s |"
    yield f"| download and embed everything | {embedding.seconds:.0f} s, {cpu_seconds:.0f} s of CPU |"
    yield f"| a sentence, as a ratio to words alone | {ratio:.1f} |"
    yield f"| memory to embed | {embedding.megabytes:.0f} MB |"
    yield f"| memory to search | {max(both.megabytes for both, _ in pairs):.0f} MB |"


def _has_replies(scratch: Scratch) -> bool:
    """Return whether any session is finished, which happens only after all titles and prompts."""
    address = (scratch.cache("ccfind") / "vectors/vectors.db").as_uri() + "?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        return bool(database.execute("SELECT 1 FROM sessions WHERE stamp IS NOT NULL").fetchone())
    return False


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
