"""Long output on a terminal. click's pager is not used when stdin is a pipe, as in `fzf | ccfind show`."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator

from ccfind.cli.app import App


def page(app: App, lines: Iterator[str]) -> None:
    variables = {**os.environ, "LESS": f"{os.environ.get('LESS', '-FX')} -R"}
    try:
        line = os.environ.get("PAGER", "less")
        # As in git, only what needs a shell gets one. Otherwise a missing pager could not be noticed.
        needs_shell = bool(re.search("[|&;<>$`]", line))
        command = line if needs_shell else shlex.split(line) or ["cat"]
        pager = subprocess.Popen(
            command, shell=needs_shell, stdin=subprocess.PIPE, encoding="utf-8", env=variables
        )
    except (OSError, ValueError):
        app.print(lines)
        return
    assert pager.stdin
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the pager handles Ctrl-C
    with pager:
        pager.stdin.writelines(f"{line}\n" for line in lines)
