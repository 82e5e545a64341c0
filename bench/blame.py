"""`blame` beside `search`, on a repository whose files hold what the made-up sessions wrote."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from commands import row
from scratch import Scratch

EDITS = 20


def rows(scratch: Scratch, rounds: int) -> Iterator[str]:
    """Every project has the same 400 names of files, so very many sessions changed each."""
    folder = scratch.home / "project"
    name = _commit_edits(scratch, folder)
    search = ["ccfind", "search", "thread"]
    for label, arguments in (
        ("`blame FILE:LINE`", ["blame", f"{name}:1"]),
        ("`blame --annotate FILE`", ["blame", "--annotate", name]),
        (f"`blame COMMIT`, of {EDITS} edits", ["blame", "HEAD"]),
        ("`digest`, of a week", ["digest", "--since", "2w", "--until", "1w"]),
    ):
        ours = ["ccfind", *arguments]
        runs = [(scratch.run(ours, folder=folder), scratch.run(search)) for _ in range(rounds + 1)]
        yield row(label, "`search WORD`", runs[1:])


def _commit_edits(scratch: Scratch, folder: Path) -> str:
    """The result is the name of one of the files."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "src").mkdir(parents=True)
    with scratch.files[-1].open(encoding="utf-8") as session:
        calls = (json.loads(line)["message"]["content"][0] for line in session if '"name":"Edit"' in line)
        for _, call in zip(range(EDITS), calls, strict=False):
            name = f"src/{Path(call['input']['file_path']).name}"
            (folder / name).write_text(call["input"]["new_string"] + "\n", "utf-8")
    for command in ("init", "add .", "-c user.name=Dev -c user.email=dev@example.com commit -m Edits"):
        git = ["git", *command.split()]
        subprocess.run(git, cwd=folder, env=scratch.variables, capture_output=True, check=True)
    return name
