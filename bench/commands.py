"""Whole commands, start-up and freshness check included, each in turn with its peer."""

import json
import os
import sys
from collections.abc import Iterator
from statistics import median

from scratch import Run, Scratch

WORD = "quokka"
REGEX = r"ConnectionRefused\w+: upstream [\d.]+"
SENTENCE = "why does the parser return the wrong value for an empty file"
BARE_REGEX = r"connection\w+qx\d"  # its one long literal is a common word
HEADER = "| | ccfind | against | its time | ratio | ccfind's peak | its peak |\n|---|--:|---|--:|--:|--:|--:|"


def warm(scratch: Scratch, rounds: int) -> Iterator[str]:
    rare, store = scratch.truth["tool_output"]["text"], str(scratch.home / ".claude")
    largest, smallest = (["ccfind", "show", "--prompts", "20", scratch.files[n].stem] for n in (-1, 0))
    for label, ours, against, theirs in (
        ("`list`", ["list"], "`fr --json --all`", ["fr", "--json", "--all"]),
        ("`search WORD`, a rare one", ["search", WORD], "`fr --json WORD`", ["fr", "--json", WORD]),
        ("`search WORD`, a common one", ["search", "thread"], "`fr --json WORD`", ["fr", "--json", "thread"]),
        ("`search SENTENCE`", ["search", SENTENCE], "`fr --json SENTENCE`", ["fr", "--json", SENTENCE]),
        ("`grep`, a rare string", ["grep", rare], "`rg -l -i -F`", ["rg", "-l", "-i", "-F", rare, store]),
        ("`grep -E`", ["grep", "-E", REGEX], "`rg -l -i`", ["rg", "-l", "-i", REGEX, store]),
        (
            "`grep -E`, a common literal",
            ["grep", "-E", BARE_REGEX],
            "`rg -l -i`",
            ["rg", "-l", "-i", BARE_REGEX, store],
        ),
        ("`commands WORD`, a rare one", ["commands", "serve"], "`grep WORD`", ["ccfind", "grep", "serve"]),
        (
            "`commands WORD`, a common one",
            ["commands", "pytest"],
            "`grep WORD`",
            ["ccfind", "grep", "pytest"],
        ),
        ("`show --prompts 20`, largest", largest[1:], "the smallest", smallest),
        (
            "`messages`, largest",
            ["messages", largest[-1]],
            "the smallest",
            ["ccfind", "messages", smallest[-1]],
        ),
    ):
        runs = [(scratch.run(["ccfind", *ours]), scratch.run(theirs)) for _ in range(rounds + 1)]
        yield row(label, against, runs[1:])


def real(scratch: Scratch, cold_rounds: int, rounds: int) -> Iterator[str]:
    """For a history in which nothing was planted, and to which nothing may be added."""
    runs = []
    for _ in range(cold_rounds):
        scratch.forget("ccfind")
        scratch.forget("fr")
        runs.append((scratch.run(["ccfind", "index"]), scratch.run(["fr", "--json"])))
    yield row("`index` from nothing", "first `fr --json`", runs)
    stores = [f"{store}/" for store in scratch.home.glob(".c*") if store.is_symlink()]
    for label, ours, theirs in (
        ("`search`, a rare word", ["search", "deadlock"], ["fr", "--json", "deadlock"]),
        ("`search`, a common word", ["search", "test"], ["fr", "--json", "test"]),
        ("`search SENTENCE`", ["search", SENTENCE], ["fr", "--json", SENTENCE]),
        ("`grep -E`, a common literal", ["grep", "-E", BARE_REGEX], ["rg", "-l", "-i", BARE_REGEX, *stores]),
    ):
        runs = [
            tuple(scratch.run(argv, worst=1) for argv in (["ccfind", *ours], theirs))
            for _ in range(rounds + 1)
        ]
        yield row(label, f"`{theirs[0]}`", runs[1:])
    for label, query in (("a rare word", "deadlock"), ("a common word", "test"), ("a sentence", SENTENCE)):
        search = ["ccfind", "search", query]
        runs = [(scratch.run([*search, "--json"]), scratch.run(search)) for _ in range(rounds)]
        yield row(f"`search --json`, {label}", "the same as rows", runs)


def check_needles(scratch: Scratch) -> str:
    for kind, needle in scratch.truth.items():
        scratch.run(["ccfind", "grep", "--fields", "id", needle["text"]])
        if sorted(scratch.output().split()) != sorted(needle["sessions"]):
            sys.exit(f"bench: grep is wrong about the {kind} needle")
    return f"`grep` finds exactly the planted sessions for all {len(scratch.truth)} needles."


def appending(scratch: Scratch, rounds: int) -> str:
    path = scratch.files[-1]
    size = path.stat().st_size
    line = json.dumps({"type": "user", "message": {"role": "user", "content": "one more line"}}) + "\n"
    extra = []
    try:
        for _ in range(rounds):
            with path.open("a") as file:
                file.write(line)
            extra.append(scratch.run(["ccfind", "list"]).seconds - scratch.run(["ccfind", "list"]).seconds)
    finally:
        os.truncate(path, size)
    scratch.run(["ccfind", "index"])
    return f"A line appended to the largest session ({size / 1e6:.0f} MB) adds {duration(median(extra))}."


def index_size(scratch: Scratch) -> str:
    index = sum(path.stat().st_size for path in scratch.cache("ccfind").rglob("*") if path.is_file())
    store = sum(path.stat().st_size for path in scratch.files)
    return f"The index is {index / 1e6:,.0f} MB, {index / store:.1%} of the store."


def row(label: str, against: str, runs: list[tuple[Run, Run]]) -> str:
    times = [duration(median(run.seconds for run in side)) for side in zip(*runs, strict=True)]
    peaks = [f"{max(run.megabytes for run in side):,.0f} MB" for side in zip(*runs, strict=True)]
    ratio = median(ours.seconds / theirs.seconds for ours, theirs in runs)
    return f"| {label} | {times[0]} | {against} | {times[1]} | {ratio:.2f}x | {peaks[0]} | {peaks[1]} |"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
