import json
import time

import pytest

from running import ccfind
from sshd import SSHD, Sshd
from stores.claude import Chat
from terminal import Stubs

# Stands in for a ccfind: it greets, and answers each question with what the script prints.
ANSWERING = """printf '\\n\\036ready\\n'
while read -r question; do
  {script}
  printf '\\n\\037\\n\\0360\\n'
done"""


class Far:
    def __init__(self, name, home, monkeypatch):
        self.name, self.home, self.program = name, home, home / ".local/bin/ccfind"
        self.stubs = Stubs(home, monkeypatch)
        monkeypatch.undo()  # they are not on this machine's PATH
        for agent in ("claude", "codex"):
            self.program.with_name(agent).symlink_to(self.stubs.folder / agent)

    def chat(self, prompt, hours=1, project="shop", **how):
        return chat_in(self.home, prompt, hours, project, **how)

    def runs(self, script):
        """In place of ccfind."""
        self.program.unlink()
        self.program.write_text(f"#!/bin/sh\n{script}\n")
        self.program.chmod(0o755)
        return self

    def answers(self, script):
        return self.runs(ANSWERING.format(script=script))

    def prints(self, *records):
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        (self.home / "printed").write_text("".join(f"{line}\n" for line in lines))
        return self.answers("cat ~/printed")


def chat_in(home, prompt, hours=1, project="shop", **how):
    (folder := home / project).mkdir(exist_ok=True)
    return Chat(home, cwd=folder, start_ms=int(time.time() - hours * 3600) * 1000, **how).user(prompt)


@pytest.fixture
def chat(home):
    return lambda *arguments, **how: chat_in(home, *arguments, **how)


@pytest.fixture
def sshd(tmp_path, monkeypatch):
    server = Sshd(tmp_path.resolve() / "sshd") if SSHD else pytest.skip("sshd is not installed")
    monkeypatch.setenv("CCFIND_SSH", server.command)
    yield server
    server.close()


@pytest.fixture
def host(sshd, home):
    """Adds one, with time enough for a busy machine."""

    def add(name="box", *options, timeout=60, **how):
        far = Far(name, sshd.add(name, *options, **how), pytest.MonkeyPatch())
        ccfind("config", "--add-host", name)
        with (home / ".config/ccfind/config.toml").open("a") as settings:
            settings.write(f"timeout = {timeout}\n")
        return far

    return add
