"""Windows, simulated: Python without what only Unix has. Paths and the console are still this system's."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import stores
from ccfind.agents import TABLE
from running import ccfind, index_folder
from stores.claude import Chat
from terminal import eventually

# Libraries have their own ways on Windows, which cannot run here. They are imported before anything is taken
# away, and only ccfind's own modules are told that this is win32.
WITHOUT_UNIX = """
import builtins, os, select, signal, socket, subprocess, sys, time, _signal, _socket
os.supports_dir_fd.clear()  # shutil chooses its way by this
import click._termui_impl, watchfiles

for name in "fcntl termios tty pty pwd grp resource readline syslog curses".split():
    sys.modules[name] = None
for modules, names in [
    ([os], "fork forkpty nice setsid getuid geteuid getgid getpgid killpg uname mkfifo ttyname chown fchown"),
    ([os], "fchmod pread pwrite sched_getaffinity getloadavg statvfs sysconf wait4 fdatasync lockf"),
    ([os], "O_NONBLOCK O_NOFOLLOW O_CLOEXEC O_DIRECTORY O_NOCTTY posix_fadvise"),
    ([socket, _socket], "AF_UNIX"),
    ([signal, _signal], "SIGHUP SIGALRM SIGPIPE SIGQUIT SIGWINCH SIGUSR1 SIGCHLD SIGTSTP alarm setitimer"),
    ([signal, _signal], "ITIMER_REAL pause"),
    ([time], "tzset"),
]:
    for module in modules:
        for name in names.split():
            vars(module).pop(name, None)


class Windows:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


def pretend(name, globals=None, locals=None, fromlist=(), level=0, real=__import__):
    if name == "sys" and not fromlist and (globals or {}).get("__name__", "").startswith("ccfind"):
        return Windows()
    return real(name, globals, locals, fromlist, level)


builtins.__import__ = pretend
"""


@pytest.fixture(autouse=True)
def windows(home, tmp_path, monkeypatch):
    """As sitecustomize, it also holds in the workers and the background indexer."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(WITHOUT_UNIX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")  # or numpy, which knows this is Linux, calls os.uname


def test_every_module_imports(tmp_path):
    (tmp_path / "site" / "sitecustomize.py").write_text(f"import mcp.server.mcpserver\n{WITHOUT_UNIX}")
    script = """
import importlib, os, pkgutil, ccfind
from ccfind.system.machine import Machine
for module in pkgutil.walk_packages(ccfind.__path__, "ccfind."):
    importlib.import_module(module.name)
print(Machine.current().system, hasattr(os, "fork"))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "windows False\n", done.stderr


@pytest.mark.needs("specs")
def test_the_commands_that_need_no_terminal(home):
    chat = Chat(home, cwd=r"C:\Users\dev\bob's app").user("Fix the login loop").reply("It was ECONNRESET.")
    [[key, _, project, title, *_]] = ccfind("list").rows
    assert (project, title) == ("bob's app", "Fix the login loop")
    assert ccfind("grep", "ECONNRESET").titles == [title]
    assert "1 session indexed" in ccfind("index", "--rebuild").err
    assert ccfind("grep", "-E", "ECONN.*SET").titles == ccfind("search", "logn", "loop").titles == [title]
    assert "It was ECONNRESET." in ccfind("show", key).out
    command = ccfind("resume-cmd", key, "--shell", "powershell").out
    assert r"'C:\Users\dev\bob''s app'" in command
    assert chat.id in command
    assert chat.id in ccfind("-q", "-s", "login").out
    ccfind("links", key, "--add", "auth")
    assert ccfind("list", "--spec", "auth").titles == [title]
    assert "claude" in ccfind("stats").out
    assert str(home / ".claude") in ccfind("doctor").out
    assert len(ccfind("--demo", "list").rows) >= 10
    assert "WSL" in ccfind(status=2).err
    ccfind("config", "--disable", "claude")
    assert ccfind("list", status=None).rows == []


def test_every_reader_reads(home, monkeypatch):
    # The test stores are laid out as on Linux.
    monkeypatch.setenv("APPDATA", str(home / ".config"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / ".local/share"))
    for agent in TABLE:
        stores.build(agent, home)
    ccfind("config", "--auto")
    assert {row[4] for row in ccfind("grep", "narwhal").rows} == set(TABLE)


def test_workers_and_the_background_indexer(home):
    for number in range(3):
        Chat(home).user(f"needle {number}").tool("Bash", {}, "hay " * (4 << 20))
    assert len(ccfind("grep", "needle").rows) == 3
    index = index_folder() / "index.db"
    eventually(lambda: index.exists() and is_indexed(index, 3))
    assert "3 sessions indexed" in ccfind("index").err


def is_indexed(index, count):
    with closing(sqlite3.connect(index)) as database:
        return database.execute("SELECT count(text) FROM sessions").fetchone() == (count,)
