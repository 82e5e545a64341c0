"""What ssh is told to run. Each word is quoted alike for sh, bash, zsh and fish: any may be the far shell."""

import os
import re
import shlex
from collections.abc import Sequence

from ccfind.hosts.frames import ASKED
from ccfind.resume.quoting import BARE, quoted
from ccfind.system.settings import HostSettings
from ccfind.system.shell_environment import SWITCH

# ssh starts no login shell. ccfind is mostly in one of these folders, and then asks that shell for the rest.
ENVIRONMENT = f'env {SWITCH}=1 PATH="$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin"'
# Nobody is there to type a password, and a question needs no way back to this machine. A connection that
# others shared would end with ours, so one is joined but never offered.
UNATTENDED = (
    "BatchMode=yes", "ClearAllForwardings=yes", "ForwardAgent=no", "ForwardX11=no",
    "PermitLocalCommand=no", "RemoteCommand=none", "ControlMaster=no",
)  # fmt: skip
# See `frames` for the format. A ccfind that can answer returns only when there are no more questions.
ANSWERING = (
    'command -v "$1" >/dev/null || { printf "\\n\\036absent\\n"; exit; }; '
    'if [ -d "$2" ]; then home=$2; else home=$HOME; fi; '
    '"$1" __answer "$home"; '
    'test $? = 2 && printf "\\n\\036refused\\n"'
)


def for_questions(name: str, own: HostSettings) -> list[str]:
    limit = f"ConnectTimeout={2 * own.timeout}"  # for when we are no longer there to end it
    options = [word for option in (*UNATTENDED, limit) for word in ("-o", option)]
    script = f"sh -c {quoted(ANSWERING)} sh {_program(own)} {quoted(os.path.expanduser('~'))}"
    return [*_ssh(), "-T", *options, "--", name, f"{ENVIRONMENT} {ASKED}=1 {script}"]


def with_terminal(name: str, own: HostSettings, arguments: Sequence[str]) -> list[str]:
    words = (word if re.fullmatch(BARE, word) else quoted(word) for word in arguments)
    command = " ".join([ENVIRONMENT, _program(own), *words])
    return [*_ssh(), "-t", "-o", "RemoteCommand=none", "--", name, command]


def _program(own: HostSettings) -> str:
    if not own.program:
        return "ccfind"
    return f"~/{quoted(own.program[2:])}" if own.program.startswith("~/") else quoted(own.program)


def _ssh() -> list[str]:
    """Return the argv of ssh. $CCFIND_SSH is a command for the shell, as $GIT_SSH_COMMAND is."""
    command = os.environ.get("CCFIND_SSH", "").strip() or "ssh"
    if re.fullmatch(r"[\w./-]+( [\w ./:=,@+-]*)?", command):
        return shlex.split(command)
    return ["sh", "-c", f'{command} "$@"', "ssh"]
