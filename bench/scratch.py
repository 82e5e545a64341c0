"""A scratch HOME with a made-up history, and running programs in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

MAKE_HISTORY = Path(__file__).resolve().parents[1] / "bin" / "make-history"


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    cpu_seconds: float  # of all its processes


def make_history(home: Path, sessions: int, megabytes: int) -> None:
    # truth.json also shows that this is no real home: make-history refuses one with a .claude folder.
    if not (home / "truth.json").exists():
        size = ["--sessions", str(sessions), "--megabytes", str(megabytes)]
        subprocess.run([sys.executable, MAKE_HISTORY, home, *size], check=True)


class Scratch:
    def __init__(self, home: Path) -> None:
        self.home = home
        files = [*home.glob(".claude/projects/*/*.jsonl"), *home.glob(".codex/sessions/*/*/*/*.jsonl")]
        self.files = sorted(files, key=lambda path: path.stat().st_size)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.variables = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "TERM": "xterm-256color"}
        # A builder left behind by one run would compete with the next.
        (home / ".config/ccfind").mkdir(parents=True, exist_ok=True)
        # So would the copies that it makes by default, and which have a row of their own.
        (home / ".config/ccfind/config.toml").write_text("background_index = false\nkeep = false\n")

    @property
    def truth(self) -> dict[str, dict]:
        return json.loads((self.home / "truth.json").read_text("utf-8"))

    def run(self, argv: list[str], worst: int = 0, folder: Path | None = None) -> Run:
        """Output goes to a file: ripgrep would stop at the first match if it went to /dev/null."""
        with (self.home / "output").open("wb") as output:
            began = time.perf_counter()
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(argv, env=self.variables, cwd=folder or self.home, **streams)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if not 0 <= process.returncode <= worst:
            sys.exit(f"bench: {argv} ended with status {process.returncode}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Run(seconds, megabytes, usage.ru_utime + usage.ru_stime)

    def output(self) -> str:
        return (self.home / "output").read_text("utf-8")

    def cache(self, program: str) -> Path:
        return self.home / ".cache" / {"fr": "fast-resume"}.get(program, program)

    def forget(self, program: str) -> None:
        shutil.rmtree(self.cache(program), ignore_errors=True)
        if program == "ccfind":
            shutil.rmtree(self.home / ".local/share/ccfind", ignore_errors=True)

    def page_in(self) -> None:
        """So that whoever runs first does not pay for the disk."""
        for path in self.files:
            with path.open("rb", buffering=0) as file:
                while file.read(1 << 18):
                    pass

    def use_default_settings(self) -> None:
        (self.home / ".config/ccfind/config.toml").unlink(missing_ok=True)
