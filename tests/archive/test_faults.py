"""Kills, full disks, rival writers and damage."""

import errno
import itertools
import os
import re
import resource
import shutil
import subprocess
import sys

import pytest

from ccfind import Error, History
from ccfind.archive import Archive
from ccfind.archive.health import read_back
from keeping import (
    agents_files,
    archive,
    archived_text,
    files_in,
    listed,
    manifest_path,
    noise,
    transcript_copy,
)
from running import PROGRAM, ccfind
from stores.claude import Chat

CHANGES = ("open", "os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "os.truncate")


def interrupted(work, step, how, folders):
    """Whether `work` came to its `step`th write in the folders, where it is killed or the disk is full."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, 9), "it ended with a traceback"
        return status == 9
    steps, fsync, status = itertools.count(), os.fsync, 1
    struck = []

    def strike():
        if next(steps) == step:
            struck.append(step)
            if how == "kill":
                os._exit(9)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def audit(event, arguments):
        if event in CHANGES and str(arguments[0]).startswith(folders):
            is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if not is_read and (how == "kill" or event not in ("os.remove", "os.rmdir")):
                strike()

    try:
        with History(live=False) as history:
            history.sessions()
            sys.addaudithook(audit)
            os.fsync = lambda descriptor: (strike(), fsync(descriptor))
            work(history)
        status = 0
    except Error:
        status = 0
    finally:
        if status:
            sys.excepthook(*sys.exc_info())
        os._exit(status or 9 * len(struck))


def damaged(home):
    return read_back(Archive(str(archive().parent), str(home / ".cache/ccfind")), ["claude"])["damaged"]


def restored(home, chat):
    """What the archive gives back once the store is gone."""
    (store := home / ".claude").rename(home / "aside")
    try:
        with History() as history:
            history.restore(chat.id)
        return files_in(store)
    finally:
        shutil.rmtree(store, ignore_errors=True)
        (home / "aside").rename(store)


def keep(history):
    return history.keep(history.sessions())


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize("change", ["first", "append", "rewrite"])
def test_keeping_may_stop_at_any_step(tmp_path, home, chat, how, change):
    (saved := tmp_path / "saved").mkdir()
    old = None
    if change != "first":
        ccfind("keep")
        old = agents_files()
        shutil.copytree(archive(), saved, dirs_exist_ok=True)
    if change == "rewrite":
        chat.path.write_bytes(chat.path.read_bytes().replace(b"quokka", b"wombat"))
    chat.user("more")
    (chat.side / "tool-results/new.txt").write_text("new")
    new = agents_files()
    for step in itertools.count():
        shutil.rmtree(archive(), ignore_errors=True)
        shutil.copytree(saved, archive())
        if not interrupted(keep, step, how, str(archive())):
            break
        assert damaged(home) == []
        if old or manifest_path(chat.id).exists():
            assert restored(home, chat) in (old, new)
        with History() as history:
            assert not keep(history).failures
        assert restored(home, chat) == new
        assert "quokka" in archived_text()
        assert not [*archive().rglob("*.new"), *archive().rglob(".draft")]
    assert step > 8


@pytest.mark.parametrize("how", ["kill", "full"])
def test_restoring_may_stop_at_any_step(home, chat, how):
    before = agents_files()
    ccfind("keep")
    for step in itertools.count():
        shutil.rmtree(chat.path.parent)
        if not interrupted(lambda history: history.restore(chat.id), step, how, str(home / ".claude")):
            break
        left = {path: data for path, data in agents_files().items() if ".ccfind-restore" not in path.parts}
        assert left == before if chat.path.exists() else left.items() < before.items()
        if not chat.path.exists():
            assert how == "kill" or not list((home / ".claude/projects").iterdir())
            with History() as history:
                history.restore(chat.id)
            assert agents_files() == before
    assert step > 8


def test_forgetting_may_stop_at_any_step(home, chat):
    for step in itertools.count():
        with History() as history:
            keep(history)
        if not interrupted(lambda history: history.forget([chat.id]), step, "kill", str(archive())):
            break
        assert damaged(home) == []
    assert step > 2 and archived_text() == ""


def test_a_write_that_stops_half_way_is_named_and_loses_nothing(home, chat):
    ccfind("keep")
    old = agents_files()
    chat.reply(noise(2_000_000))
    ccfind("index")
    full = subprocess.run(
        [PROGRAM, "keep"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 2 and "File too large" in full.stderr and str(archive()) in full.stderr
    assert damaged(home) == [] and restored(home, chat) == old
    ccfind("keep")
    assert restored(home, chat) == agents_files()


def test_a_wrong_size_in_a_manifest_is_named_and_cuts_no_copy_short(home, chat):
    ccfind("keep")
    path = manifest_path(chat.id)
    path.write_text(re.sub(r'("packed_size":\d+)\d', r"\1", path.read_text()))
    assert [item["reason"] for item in damaged(home)] == ["damaged: the manifest has the wrong checksum"]
    chat.user("more")
    ccfind("keep")
    assert restored(home, chat) == agents_files()


def test_a_torn_frame_at_the_end_is_no_damage(home, chat):
    ccfind("keep")
    packed = transcript_copy(chat.id).read_bytes()
    for tail in (packed[:20], b"junk" * 9):
        transcript_copy(chat.id).write_bytes(packed + tail)
        assert damaged(home) == [] and restored(home, chat) == agents_files()


def test_writers_at_once_while_the_sessions_grow(home, chat):
    chats = [chat, *(Chat(home).user(noise(20_000, seed)) for seed in range(20))]
    writers = [subprocess.Popen([PROGRAM, "keep", "--quiet"]) for _ in range(4)]
    while any(writer.poll() is None for writer in writers):
        for each in chats:
            each.reply("and on")
        os.sched_yield()
        subprocess.run([PROGRAM, "keep", "--quiet", chat.id], check=True)
    assert [writer.returncode for writer in writers] == [0] * 4
    ccfind("keep")
    before = agents_files()
    shutil.rmtree(home / ".claude")
    with History() as history:
        for each in chats:
            history.restore(each.id)
    assert agents_files() == before
    assert len(list(archive().rglob("*.zst"))) == len(before)


def flip(path):
    """As a disk would: the size and the times stay."""
    status, data = path.stat(), bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


DAMAGE = {
    "flipped": lambda id: flip(transcript_copy(id)),
    "cut": lambda id: os.truncate(transcript_copy(id), 30),
    "without its checksum": lambda id: os.truncate(
        transcript_copy(id), transcript_copy(id).stat().st_size - 2
    ),
    "missing": lambda id: transcript_copy(id).unlink(),
    "manifest flipped": lambda id: flip(manifest_path(id)),
    "manifest of another shape": lambda id: manifest_path(id).write_text('{"version": 1, "files": [3]}'),
    "manifest missing": lambda id: manifest_path(id).unlink(),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_named_spoils_no_other_and_is_never_restored(home, chat, name):
    other = Chat(home).user("another session")
    ccfind("keep")
    key = ccfind("grep", "quokka").rows[0][0]
    shutil.rmtree(home / ".claude")
    DAMAGE[name](chat.id)
    assert f"{key} (claude) in {manifest_path(chat.id).parent}: damaged" in ccfind("doctor").out
    if name.startswith("manifest"):
        assert chat.id not in listed()
    elif name != "without its checksum":  # which leaves all its bytes
        assert "damaged" in ccfind("restore", key, status=2).err
        assert agents_files() == {}
        shown = ccfind("show", key).out
        assert "[kept] fix the menu" in shown and "Its copy is damaged" in shown
    assert listed()[other.id]
    ccfind("restore", other.id)
    ccfind("keep", "--forget", key)
    assert damaged(home) == []


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_mended_while_the_source_is_there(home, chat, name):
    ccfind("keep")
    DAMAGE[name](chat.id)
    ccfind("keep", *["--verify"] * (name == "flipped"))
    assert restored(home, chat) == agents_files()
    assert [".damaged-1" in item["path"] for item in damaged(home)] == [True] * name.startswith("manifest")
