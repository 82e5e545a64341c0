"""Time ccfind beside fast-resume and ripgrep on a made-up history, and print the tables as Markdown."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import blame
import commands
import extremes
import first_run
import hosts
import meaning
import picker
from scratch import Scratch, make_history

PARTS = ["cold", "warm", "picker"]


def report(scratch: Scratch, parts: list[str], cold_rounds: int, rounds: int) -> Iterator[str]:
    yield f"{len(scratch.files):,} sessions, {sum(p.stat().st_size for p in scratch.files) / 1e9:.1f} GB\n"
    scratch.page_in()
    cold_picker = [picker.cold(scratch, cold_rounds)] if {"cold", "picker"} <= set(parts) else []
    yield commands.HEADER
    if "cold" in parts:
        yield from first_run.rows(scratch, cold_rounds)
    scratch.use_default_settings()
    scratch.run(["ccfind", "index"])
    scratch.run(["fr", "--json"])
    if "warm" in parts:
        yield from commands.warm(scratch, rounds)
        yield from blame.rows(scratch, rounds)
        yield from ("", commands.check_needles(scratch), commands.index_size(scratch))
        yield commands.appending(scratch, rounds)
        yield blame.growth()
    if "picker" in parts:
        yield from ("", picker.HEADER, *cold_picker)
        yield from picker.warm(scratch, rounds)


def report_real(home: Path, stores: Path, cold_rounds: int, rounds: int) -> Iterator[str]:
    for name in (".claude", ".codex"):
        (home / name).symlink_to(stores / name)
    scratch = Scratch(home)
    yield f"{len(scratch.files):,} files, {sum(p.stat().st_size for p in scratch.files) / 1e6:.0f} MB\n"
    scratch.page_in()
    yield from (
        commands.HEADER,
        *commands.real(scratch, cold_rounds, rounds),
        "",
        commands.index_size(scratch),
    )
    by_words = picker.real(scratch, "by words")
    yield from ("", *meaning.report(scratch, rounds))
    yield from ("", picker.HEADER, by_words, picker.real(scratch, "with meaning on"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bin/bench", description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--home", type=Path, help="keep the history in this folder, and use it again")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--extremes", action="store_true", help="measure memory on huge stores instead")
    parser.add_argument("--hosts", action="store_true", help="time the picker with other hosts instead")
    parser.add_argument("--real", type=Path, help="read the .claude and .codex in this folder instead")
    parser.add_argument("--cold-rounds", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if options.hosts:
        for line in hosts.report():
            print(line, flush=True)
        return
    with tempfile.TemporaryDirectory() as temporary:
        if options.real:
            lines = report_real(Path(temporary), options.real.resolve(), options.cold_rounds, options.rounds)
            print(*lines, sep="\n")
            return
        make_history(home := (options.home or Path(temporary)).resolve(), options.sessions, options.megabytes)
        scratch = Scratch(home)
        lines = report(scratch, options.only, options.cold_rounds, options.rounds)
        for line in extremes.report(scratch) if options.extremes else lines:
            print(line, flush=True)


if __name__ == "__main__":
    main()
