"""Other machines: homes behind an sshd of the test's own, on loopback. Neither side sees a real home."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("ccfind")
SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
SERVER = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/key.pub
PidFile none
StrictModes no
UsePAM no
PermitUserRC no
PrintLastLog no
MaxStartups 100
SetEnv HOME={folder} ZDOTDIR={folder}
AcceptEnv FAR_NAME
ForceCommand /bin/sh {folder}/enter
"""
CLIENT = """
Host *
HostName 127.0.0.1
Port {port}
User {user}
IdentityFile {folder}/key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
UpdateHostKeys no
LogLevel ERROR
"""
ENTER = """
cd {folder}/"$FAR_NAME" || exit
echo >> logins
exec env -i CCFIND_NO_KEEP=1 HOME="$PWD" PATH=/usr/bin:/bin LANG=C.UTF-8 TZ=UTC TERM="$TERM" \
  SHELL="$(cat shell)" "$(cat shell)" -c "$SSH_ORIGINAL_COMMAND"
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Sshd:
    """`command` is the value for $CCFIND_SSH."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        folder.mkdir()
        for name in ("host_key", "key", "other_key"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", "", "-f", folder / name], check=True
            )
        facts = {"folder": folder, "port": self.port, "user": getpass.getuser()}
        for name, text in {"sshd_config": SERVER, "ssh_config": CLIENT, "enter": ENTER}.items():
            (folder / name).write_text(text.format(**facts))
        (folder / "known_hosts").write_text(
            f"[127.0.0.1]:{self.port} {(folder / 'host_key.pub').read_text()}"
        )
        self.command = shlex.join(["ssh", "-F", str(folder / "ssh_config")])
        if os.getuid() == 0:  # the empty folder that its unprivileged half runs in, as the service makes it
            Path("/run/sshd").mkdir(exist_ok=True)
        argv = [SSHD, "-D", "-e", "-f", folder / "sshd_config"]
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=log)
        while "Server listening" not in (said := (folder / "log").read_text()):
            try:
                self.process.wait(0.01)
            except subprocess.TimeoutExpired:
                continue
            raise RuntimeError(f"sshd did not start: {said}")

    def add(self, name, *options, shell="sh", program=PROGRAM):
        """The home of a new host, with ccfind in ~/.local/bin. `options` are lines for ssh's settings."""
        (programs := self.folder / name / ".local/bin").mkdir(parents=True)
        if program:
            (programs / "ccfind").symlink_to(program)
        (self.folder / name / "shell").write_text(shutil.which(shell))
        settings = self.folder / "ssh_config"
        settings.write_text(
            "\n".join(
                [f"Host {name.rpartition('@')[2]}", f"SetEnv FAR_NAME={name}", *options, settings.read_text()]
            )
        )
        return self.folder / name

    def logins(self, name):
        path = self.folder / name / "logins"
        return len(path.read_text()) if path.exists() else 0

    def close(self):
        self.process.terminate()
        self.process.wait()
