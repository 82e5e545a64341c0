"""Runs the real command, with no terminal, in the test's scratch HOME."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ccfind.index import folders

PROGRAM = str(Path(sys.executable).with_name("ccfind"))


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.split("\n")[:-1]]

    @property
    def titles(self):
        return [row[3] for row in self.rows]

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]


def ccfind(*arguments, status=0, input=None, cwd=None, **variables):
    """Fails the test on a traceback or another exit status; `status=None` takes any."""
    ran = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=(input or "").encode(),
        capture_output=True,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        start_new_session=True,
        timeout=300,
    )
    done = Done(ran.returncode, ran.stdout.decode(), ran.stderr.decode())
    assert "Traceback" not in done.err, done.err
    assert status in (None, done.status), done
    return done


def index_folder():
    return Path(folders.index_folder(str(Path.home() / ".cache" / "ccfind")))


def write_settings(text):
    path = Path.home() / ".config" / "ccfind" / "config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path
