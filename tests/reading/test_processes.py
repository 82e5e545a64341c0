"""Telling the process that wrote a note from a later owner of its pid, with /proc and without."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from ccfind.reading import processes
from ccfind.reading.processes import is_alive
from terminal import eventually, require


@pytest.fixture(params=["as it is", "without /proc"])
def note(request, home, monkeypatch):
    if request.param == "without /proc":
        require("ps")
        monkeypatch.setattr(processes, "open", lambda path, *_: os.open(home / "none", 0), raising=False)
    (path := home / "note").touch()
    return str(path)


def as_ps_prints(seconds):
    return time.asctime(time.gmtime(seconds))


def test_a_process_that_is_younger_than_the_note_did_not_write_it(note, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        os.utime(note)
        assert is_alive(process.pid, note)
        assert is_alive(process.pid, note, as_ps_prints(time.time()))
        assert not is_alive(process.pid, note, as_ps_prints(time.time() - 3600))
        os.utime(note, (time.time() - 3600,) * 2)
        assert not is_alive(process.pid, note)


def test_what_is_no_process(note):
    assert not any(is_alive(pid, note) for pid in (0, -1, 10**30))
    with subprocess.Popen(["true"]) as zombie:
        eventually(lambda: not is_alive(zombie.pid, note))


@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="only Linux counts ticks")
def test_ticks_must_be_the_same():
    started = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    assert is_alive(os.getpid(), __file__, started)
    assert not is_alive(os.getpid(), __file__, f"{started}1")
