"""`--shell-setup`: the files in shell/, printed or put into an rc file."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shutil import which

from ccfind.model import Error
from ccfind.system.private import replace_file

BEGIN, END = b"# >>> ccfind >>>", b"# <<< ccfind <<<"
FILES = {
    "bash": ["functions.sh", "ccfind.bash", "completion.bash"],
    "zsh": ["functions.sh", "ccfind.zsh", "completion.zsh"],
    "fish": ["ccfind.fish", "completion.fish"],
    "tmux": ["ccfind.tmux"],
}
LOGIN_FILES = (".bash_profile", ".bash_login", ".profile")  # bash reads only the first that exists
READ_BASHRC = b"case ${BASH-} in */bash) if [ -f ~/.bashrc ]; then . ~/.bashrc; fi ;; esac"


def bundled(folder: str, name: str) -> str:
    """Read a file that ships with ccfind: inside the package in a wheel, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    top = package if (package / folder).is_dir() else package.parents[1]
    return (top / folder / name).read_text("utf-8")


def script(shell: str | None) -> str:
    """Return the set-up script for a shell. The default is $SHELL, or else bash."""
    return "\n".join(bundled("shell", name) for name in FILES.get(shell or _login_shell(), FILES["bash"]))


def install(shell: str | None) -> Iterator[str]:
    """Put the script into the shell's rc file, and yield lines that say what was done."""
    if (shell := shell or _login_shell()) not in FILES:
        raise Error(f"there is no set-up for {shell}; choose with --shell bash, zsh or fish")
    for path, text in _blocks(shell).items():
        before = path.read_bytes() if path.exists() else b""
        if (after := _with_block(before, text, path)) != before:
            replace_file(str(path), after)
        reload = f"tmux source-file {path}" if shell == "tmux" else "open a new shell"
        yield f"{path} is up to date" if after == before else f"added to {path}; to use it, {reload}"
    program = "ccfind-tmux" if shell == "tmux" else "ccfind"
    if not which(program):
        yield f"warning: this needs {program} on PATH; install it, or add a checkout's bin/ to PATH"


def _login_shell() -> str:
    return os.path.basename(os.environ.get("SHELL") or "bash")


def _blocks(shell: str) -> dict[Path, bytes]:
    """Map each rc file to the text that goes into it."""
    path, text = _rc_file(shell), script(shell).encode()
    if shell != "bash" or sys.platform != "darwin" or path.exists():
        return {path: text}
    # Terminals on macOS start login shells, which do not read .bashrc.
    logins = [Path.home() / name for name in LOGIN_FILES]
    login = next(filter(Path.exists, logins), logins[0])
    if login.name != ".profile":
        return {login: text}
    # A new .bash_profile would hide this file. But sh reads it too, and cannot parse the script.
    return {path: text} if b".bashrc" in login.read_bytes() else {path: text, login: READ_BASHRC}


def _rc_file(shell: str) -> Path:
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    if shell == "zsh":
        return Path(_zdotdir() or home) / ".zshrc"
    if shell == "fish":
        return config / "fish" / "config.fish"
    if shell == "tmux":
        return (
            config / "tmux" / "tmux.conf" if (config / "tmux" / "tmux.conf").exists() else home / ".tmux.conf"
        )
    return home / ".bashrc"


def _zdotdir() -> str | None:
    """Ask zsh for its ZDOTDIR, since .zshenv may set that without exporting it."""
    zsh = os.environ["SHELL"] if _login_shell() == "zsh" and which(os.environ["SHELL"]) else "zsh"
    ask = [zsh, "-c", r'builtin printf "\0%s\0" "${ZDOTDIR-}"']  # .zshenv may print something, too
    with suppress(OSError, subprocess.TimeoutExpired, IndexError):
        said = subprocess.run(ask, stdin=subprocess.DEVNULL, capture_output=True, timeout=10).stdout
        return os.fsdecode(said.split(b"\0")[-2])
    return os.environ.get("ZDOTDIR")


def _with_block(content: bytes, script: bytes, path: Path) -> bytes:
    block = b"\n".join((BEGIN, script.strip(), END))
    begins, ends = (list(re.finditer(b"(?m)^%s(?=\r?$)" % marker, content)) for marker in (BEGIN, END))
    if not begins and not ends:
        gap = b"" if not content else b"\n" if content.endswith(b"\n") else b"\n\n"
        return content + gap + block + b"\n"
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
        raise Error(f"{path} has unpaired ccfind markers; remove them and what is between, and try again")
    return content[: begins[0].start()] + block + content[ends[0].end() :]
