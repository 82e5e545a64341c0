"""The git repository of one made-up project, so that there is something to blame."""

import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ccfind.model import Error

NAME = "shop-api"
HINT = "; in the demo, try shop/webhooks/client.py:3, HEAD or '#42'"
# The sessions quote the commits' hashes, so this time is fixed; and they move with the clock, so it is late.
COMMITTED = "Demo <demo@example.com> 4000000000 +0000"


def project(home: str) -> str:
    """Return the project's folder, which lasts as long as the demo's `home`."""
    path = os.path.join(home, NAME)
    if os.path.isdir(path):
        return path
    with open(os.path.join(os.path.dirname(__file__), "project.toml"), "rb") as file:
        stream = "".join(_for_fast_import(tomllib.load(file)["commit"])).encode()
    draft = tempfile.mkdtemp(dir=home)
    variables = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        for command in ("init --template= --initial-branch=main", "fast-import", "checkout --force"):
            argv = ["git", *command.split()]
            subprocess.run(argv, input=stream, cwd=draft, env=variables, capture_output=True, check=True)
        with suppress(OSError):  # another call got there first
            os.rename(draft, path)
    except (FileNotFoundError, NotADirectoryError, subprocess.CalledProcessError):
        raise Error("blame needs git 2.31 or later on the PATH") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return path


def _for_fast_import(commits: list[dict[str, Any]]) -> Iterator[str]:
    for commit in commits:
        yield f"commit refs/heads/main\ncommitter {COMMITTED}\ndata <<END\n{commit['subject']}\nEND\n"
        for name, text in commit["files"].items():
            yield f"M 644 inline {name}\ndata <<END\n{text}END\n"
