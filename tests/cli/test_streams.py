"""Standard streams that are closed or full."""

import os
import resource
import subprocess

import pytest

from running import PROGRAM, write_settings
from stores.claude import Chat


@pytest.fixture(autouse=True)
def chat(home):
    return Chat(home, "c0ffee").user("hello").reply("word " * 50_000)


def run(line, **how):
    done = subprocess.run(["sh", "-c", f'exec "$0" {line}', PROGRAM], capture_output=True, text=True, **how)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("command", ["list", "show c0ffee", "show c0ffee --json", "--help", "--shell-setup"])
def test_output_that_cannot_be_written_is_named(command):
    assert run(f"{command} >&-") == (2, "", "ccfind: standard output: Bad file descriptor\n")
    if os.path.exists("/dev/full"):
        assert run(f"{command} >/dev/full") == (2, "", "ccfind: standard output: No space left on device\n")


def test_a_stream_that_is_not_needed_may_be_closed():
    assert run("index <&- >&- 2>&-") == (0, "", "")
    assert run("list --fields title <&- 2>&-") == (0, "hello\n", "")
    assert run("show nothing 2>&-") == (2, "", "")


@pytest.mark.parametrize("command", ["config --disable pi", "--shell-setup --install --shell bash"])
def test_a_file_that_cannot_be_written_is_named_and_kept(home, command):
    settings, rc = write_settings("quick = true\n"), home / ".bashrc"
    rc.write_text("# mine\n")
    status, _, err = run(command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)))
    assert (status, err) == (2, f"ccfind: {settings if 'config' in command else rc}: File too large\n")
    assert (settings.read_text(), rc.read_text()) == ("quick = true\n", "# mine\n")
