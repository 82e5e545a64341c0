"""The builder: `ccfind index`, in the foreground or as a detached process."""

import os
import subprocess
from contextlib import suppress
from typing import TYPE_CHECKING

from ccfind.index import Index
from ccfind.system import private
from ccfind.system.machine import own_argv

if TYPE_CHECKING:
    from ccfind.local import Local


def run(local: "Local", rebuild: bool, in_background: bool) -> None:
    """Build the index, and let each part follow. In the background, give way to another builder."""
    if in_background:
        with suppress(AttributeError, OSError):
            os.nice(15)
    elif private.is_locked(local.setup().index_folder):
        local.note("waiting for the indexing that is going on in the background")
    if Index.build(lambda: local.setup(reread=True), local.progress, rebuild, in_background):
        for extension in local.extensions:
            extension.build(in_background)


def start(everywhere: bool) -> None:
    """Start a builder that outlives this call."""
    argv = [*own_argv(), "index", "--background"]
    if everywhere:
        argv.append("--all")
    subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # if it held our streams, a pipeline would wait
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
