"""`blame` beside `search`, on a repository whose files hold what the made-up sessions wrote."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import duration, row
from scratch import Scratch

EDITS = 20
GROWTH = ((600, 60, 1), (6000, 600, 1), (8000, 2000, 2000))  # lines, edits and sessions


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


def growth() -> str:
    """Say how the time to annotate a file grows with its lines, edits and sessions."""
    found = []
    for lines, edits, sessions in GROWTH:
        with tempfile.TemporaryDirectory() as temporary:
            home = Path(temporary).resolve()
            _write_file(home, lines, edits, sessions)
            scratch = Scratch(home)
            scratch.run(["ccfind", "index"])
            runs = [
                scratch.run(["ccfind", "blame", "--annotate", "a.py"], folder=home / "shop") for _ in range(3)
            ]
            found.append(f"{duration(min(runs).seconds)} for {lines:,} lines in {edits:,} edits")
    return f"`blame --annotate` takes {', '.join(found)}; the last are from as many sessions."


def _write_file(home: Path, lines: int, edits: int, sessions: int) -> None:
    """Write a file, and the sessions that added its lines."""
    path, store = home / "shop/a.py", home / ".claude/projects/-shop"
    subprocess.run(["git", "init", "-q", path.parent], env=os.environ | {"HOME": str(home)}, check=True)
    store.mkdir(parents=True)
    texts = [f"value_{number * 7919:x} = compute(item_{number})\n" for number in range(lines)]
    path.write_text("".join(texts))
    each = lines // edits
    for edit in range(edits):
        change = {
            "file_path": str(path),
            "old_string": "",
            "new_string": "".join(texts[edit * each :][:each]),
        }
        turn = (
            ("user", "go on"),
            ("assistant", [{"type": "tool_use", "id": f"call{edit}", "name": "Edit", "input": change}]),
            ("user", [{"type": "tool_result", "tool_use_id": f"call{edit}", "content": "ok"}]),
        )
        with (store / f"session-{edit % sessions}.jsonl").open("a") as file:
            for role, content in turn:
                message = {"role": role, "content": content}
                print(json.dumps({"type": role, "message": message, "cwd": str(path.parent)}), file=file)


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
