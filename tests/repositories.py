"""A git repository whose commits have chosen times."""

import os
import subprocess

from stores import START_MS
from terminal import require

HOUR_MS = 3_600_000


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, hours=1, authored=None, input=None):
        """`hours` are counted from the start of the tests' sessions."""
        variables = {"GIT_CONFIG_NOSYSTEM": "1"}
        for role, time in (("AUTHOR", hours if authored is None else authored), ("COMMITTER", hours)):
            variables |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com"}
            variables[f"GIT_{role}_DATE"] = f"{int(START_MS + time * HOUR_MS) // 1000} +0000"
        argv = [require("git"), "-C", self.folder, *arguments]
        how = {"env": os.environ | variables, "input": input, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run(argv, check=True, **how).stdout.strip()

    def write(self, files):
        for name, content in files.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, subject="Change things", **times):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", subject, **times)
        return self.git("rev-parse", "HEAD")
