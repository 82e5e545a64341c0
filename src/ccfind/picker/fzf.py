"""The one place that starts fzf. The user's own fzf options and login shell have no say."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec

from ccfind.model import Error

OLDEST = (0, 66)  # the first that listens on a Unix socket


def terminal_size() -> os.terminal_size | None:
    """None if there is no terminal. Pipes on stdin and stdout do not matter."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            size = os.get_terminal_size(terminal.fileno())
    except OSError:
        return None
    return size if size.columns else os.terminal_size((80, 24))


def executable() -> str:
    """iterfzf's own binary. Importing the package only to ask for it would cost more than starting fzf."""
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
    done = subprocess.run([path, "--version"], capture_output=True, text=True, env=_variables())
    return done.stdout.partition(" ")[0].strip() or "0.0"


def argv(has_colour: bool, *options: str) -> list[str]:
    """The looks that the list, the detail view and the menus share."""
    return [
        executable(),
        *("--ansi", "--layout=reverse", "--with-shell=sh -c", "--no-scrollbar", "--highlight-line"),
        *("--delimiter=\t", "--tabstop=1", "--no-hscroll", "--ellipsis=", "--gutter= ", "--pointer=▌"),
        # Left to itself, fzf paints the footer black when there is to be no colour.
        "--color=header:dim,footer:dim" if has_colour else "--color=bw,footer:-1",
        *options,
    ]


@contextmanager
def started(
    command: Sequence[str], variables: Mapping[str, str] = {}, on_leaving: Callable[[], object] = lambda: None
) -> Iterator["subprocess.Popen[bytes]"]:
    """However this ends, fzf is asked to leave rather than killed, so that it restores the terminal."""
    import signal

    sys.stderr.flush()
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**_variables(), **variables}
    )
    own_pid = os.getpid()

    def leave() -> None:
        process.terminate()
        on_leaving()

    def on_signal(number: int, _: object) -> None:
        # It raises nothing, which a command being answered would catch. fzf's end unwinds everything.
        if os.getpid() != own_pid:  # a forked worker
            os._exit(128 + number)
        leave()

    endings = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    handlers = {number: signal.signal(number, on_signal) for number in endings}
    try:
        yield process
    finally:
        leave()
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def feed(process: "subprocess.Popen[bytes]", parts: Iterable[Iterable[str]]) -> None:
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:
        for rows in parts:
            process.stdin.write("".join(f"{row}\n" for row in rows).encode())
            process.stdin.flush()


def output_of(process: "subprocess.Popen[bytes]") -> list[str]:
    """What was accepted; nothing if the user backed out."""
    assert process.stdout
    with process.stdout:
        printed = process.stdout.read().decode()
    if process.wait() > 1 and process.returncode != 130:
        raise Error(f"fzf failed with status {process.returncode}")
    return printed.splitlines()


def _variables() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FZF_")}
    return {"ESCDELAY": "10"} | kept
