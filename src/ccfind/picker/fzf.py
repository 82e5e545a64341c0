"""The one place that starts fzf. The user's FZF_ variables and login shell have no say."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec

from ccfind.model import Error

OLDEST = (0, 66)  # the first that listens on a Unix socket

Process = subprocess.Popen[bytes]


def terminal_size() -> os.terminal_size | None:
    """Return the terminal's size, or None if there is no terminal. Piped stdin and stdout do not matter."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            size = os.get_terminal_size(terminal.fileno())
    except OSError:
        return None
    return size if size.columns else os.terminal_size((80, 24))


def executable() -> str:
    """Return the path of fzf: iterfzf's, found without the cost of importing it, or else the one on PATH."""
    spec = find_spec("iterfzf")
    bundled = os.path.join(
        os.path.dirname(spec.origin or "") if spec else "", "fzf.exe" if os.name == "nt" else "fzf"
    )
    if spec and os.access(bundled, os.X_OK):
        return bundled
    from shutil import which

    if (installed := which("fzf")) and tuple(map(int, version(installed).split(".")[:2])) >= OLDEST:
        return installed
    raise Error(f"iterfzf has no fzf for this system: install fzf {OLDEST[0]}.{OLDEST[1]} or later")


def version(path: str) -> str:
    return run([path, "--version"]).stdout.partition(" ")[0].strip() or "0.0"


def argv(has_colour: bool, *options: str) -> list[str]:
    """Return fzf's command line, with the appearance that the picker and the menus share."""
    return [
        executable(),
        *("--ansi", "--layout=reverse", "--with-shell=sh -c", "--no-scrollbar", "--highlight-line"),
        *("--delimiter=\t", "--tabstop=1", "--no-hscroll", "--ellipsis=", "--gutter= ", "--pointer=▌"),
        "--footer-border=none",
        # Left to itself, fzf paints the footer black when there is to be no colour.
        "--color=header:dim,footer:dim" if has_colour else "--color=bw,footer:-1",
        *options,
    ]


def run(command: Sequence[str], rows: str = "") -> subprocess.CompletedProcess[str]:
    """Run an fzf that draws nothing, and capture its output."""
    return subprocess.run(
        command, input=rows, capture_output=True, env=_variables(), encoding="utf-8", errors="replace"
    )


@contextmanager
def started(
    command: Sequence[str], variables: Mapping[str, str] = {}, inherits: Sequence[int] = ()
) -> Iterator[Process]:
    """Run fzf during a block. It is then terminated rather than killed, so that it restores the terminal."""
    sys.stderr.flush()
    pipe, env = subprocess.PIPE, {**_variables(), **variables}
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, env=env, pass_fds=inherits) as process:
        try:
            yield process
        finally:
            process.terminate()
    if process.returncode == 2:
        raise Error("fzf failed with status 2")


def feed(process: Process, rows: str) -> None:
    assert process.stdin
    unsent = rows.encode(errors="replace")
    with suppress(BrokenPipeError):
        while unsent:
            unsent = unsent[process.stdin.write(unsent) :]


def _variables() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FZF_")}
    return {"ESCDELAY": "10"} | kept
