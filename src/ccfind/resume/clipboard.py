"""Copying text, and knowing whether it worked."""

import os
import shutil
import subprocess
import sys
from base64 import b64encode
from contextlib import suppress
from typing import Literal

Outcome = Literal["copied", "sent", "failed"]  # a terminal that is sent text never says if it took it
TIMEOUT_SECONDS = 3


def copy(text: str) -> Outcome:
    for method in methods():
        if method == "pyperclip":
            if _with_pyperclip(text):
                return "copied"
        elif method == "OSC 52":
            return "sent" if _through_terminal(text) else "failed"
        elif _run(_programs()[method], text.encode("utf-16-le" if method == "clip.exe" else "utf-8")):
            return "sent" if method == "tmux" else "copied"
    return "failed"


def methods() -> list[str]:
    """Return the ways to copy from here, in the order they are tried."""
    # On Linux pyperclip ignores its program's exit status, so those programs are run directly.
    native = (
        ["pyperclip"] if sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ else []
    )
    return [*native, *(name for name, argv in _programs().items() if shutil.which(argv[0])), "OSC 52"]


def _programs() -> dict[str, list[str]]:
    found = {}
    if os.environ.get("WSL_DISTRO_NAME") or os.environ.get("WSL_INTEROP"):
        found["clip.exe"] = [shutil.which("clip.exe") or "/mnt/c/Windows/System32/clip.exe"]
    if os.environ.get("WAYLAND_DISPLAY"):
        found["wl-copy"] = ["wl-copy"]
    if os.environ.get("DISPLAY"):
        found |= {"xclip": ["xclip", "-selection", "clipboard"], "xsel": ["xsel", "--clipboard", "--input"]}
    if os.environ.get("TMUX"):
        found["tmux"] = ["tmux", "load-buffer", "-w", "-"]  # by default tmux lets no OSC 52 through
    return found


def _with_pyperclip(text: str) -> bool:
    import pyperclip

    try:
        pyperclip.copy(text)
        return bool(pyperclip.paste() == text)
    except (pyperclip.PyperclipException, OSError):
        return False


def _run(argv: list[str], data: bytes) -> bool:
    # xclip stays behind to serve the selection; holding our stdout, it would hang `$(ccfind)`.
    quiet = subprocess.DEVNULL
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            argv, input=data, stdout=quiet, stderr=quiet, timeout=TIMEOUT_SECONDS, start_new_session=True
        )
        return done.returncode == 0
    return False


def _through_terminal(text: str) -> bool:
    with suppress(OSError), open(os.open("/dev/tty", os.O_WRONLY), "wb") as terminal:
        terminal.write(b"\x1b]52;c;" + b64encode(text.encode()) + b"\x07")
        return True
    return False
