"""The variables of the user's shell, for a call that cron, a hook, ssh or MCP starts without them."""

import os
import sys
from contextlib import suppress

SWITCH = "CCFIND_SHELL_ENV"  # 0 turns this off, and 1 asks for it
UNATTENDED_COMMANDS = ("mcp", "keep")
PATIENCE_SECONDS = 8  # Codex waits ten for a server
OF_ONE_SHELL = ("PWD", "OLDPWD", "SHLVL", "_", "PS1")
PRINT = r'printf "\000"; /usr/bin/env -0'  # the first NUL ends whatever the start-up files printed


def is_wanted(command: str) -> bool:
    """Return whether this call may lack what the user's start-up files set."""
    if sys.platform == "win32" or os.environ.get(SWITCH) == "0":
        return False
    if os.environ.get(SWITCH) == "1":
        return True
    # An MCP client may hand its own terminal on as stderr.
    if any(map(os.isatty, (0, 1) if command == "mcp" else (0, 1, 2))):
        return False
    is_cron = os.environ.get("SHELL") == "/bin/sh" and "TERM" not in os.environ
    return is_cron or command in UNATTENDED_COMMANDS


def adopt() -> str | None:
    """Add the shell's variables that this process lacks, and its PATH. Return any trouble."""
    import subprocess
    import tempfile

    os.environ[SWITCH] = "0"  # for children, and for a start-up file that runs ccfind
    shell, trouble = _users_shell(), None
    # bash reads its profile only as a login shell, and .bashrc only as an interactive one that is not.
    script = f"{PRINT}; exec \"$SHELL\" -i -c '{PRINT}'"
    # A pipe would be held open by any daemon that a start-up file starts.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                [shell, "-l", "-c", script],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"SHELL": shell},
                start_new_session=True,
                timeout=PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = error.strerror if isinstance(error, OSError) else "it took too long"
            trouble = f"cannot ask {shell} for its variables ({reason}); settings or stores may be missed"
        output.seek(0)
        entries = [entry.partition("=") for entry in os.fsdecode(output.read()).split("\0")]
    found = {name: value for name, sign, value in entries if sign and name.isidentifier()}
    # The shell's folders come first, so that an agent under nvm also gets nvm's node.
    folders = [*found.get("PATH", "").split(":"), *os.environ.get("PATH", "").split(":")]
    os.environ["PATH"] = ":".join(dict.fromkeys(filter(None, folders)))
    for name in found.keys() - OF_ONE_SHELL:
        os.environ.setdefault(name, found[name])
    return trouble


def _users_shell() -> str:
    import pwd

    shell = os.environ.get("SHELL") or "/bin/sh"
    if shell == "/bin/sh":  # which cron sets for everyone
        with suppress(KeyError):
            return pwd.getpwuid(os.getuid()).pw_shell or shell
    return shell
