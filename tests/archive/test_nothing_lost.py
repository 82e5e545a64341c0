"""No stub, stale copy, second copy or short name costs a turn, and no killed call leaves one behind."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from ccfind import Error, History
from ccfind.archive import Archive, keeping
from ccfind.index import digest_of
from keeping import age, archive, archived_text, manifest_path, transcript_copy
from running import PROGRAM, ccfind
from stores import START_MS, iso, write_jsonl
from stores.claude import Chat


def keep():
    with History() as history:
        assert not history.keep(history.sessions()).failures


def found(word):
    with History() as history:
        hits = history.grep(word)
        assert [hit.session.key for hit in history.search(word, semantic=False)] == [
            h.session.key for h in hits
        ]
        return [hit.session for hit in hits]


def restored(id, earlier=0):
    with History() as history:
        return Path(history.restore(id, earlier=earlier).path)


def test_a_stale_copy_leaves_the_expiry_mark_beside_any_other(chat):
    keep()
    age(chat.user("a later turn").path, 28.5)
    shutil.rmtree(chat.cwd)
    assert "gone, expires 1d" in ccfind("list", "--fzf", 150).out
    assert "has a copy" not in ccfind("show", chat.id).out


@pytest.mark.parametrize("operation", ["dequeue", "remove"])
def test_a_stub_neither_hides_the_session_nor_takes_its_place(chat, operation):
    whole = chat.path.read_bytes()
    keep()
    line = {"type": "queue-operation", "timestamp": iso(START_MS + 99_000), "sessionId": chat.id}
    write_jsonl(
        chat.path, [line | {"operation": "enqueue", "content": "go on"}, line | {"operation": operation}]
    )
    keep()
    assert [session.kept for session in found("quokka")] == [True]
    chat.path.unlink()
    assert restored(chat.id).read_bytes() == whole


def test_a_stub_that_the_archive_already_holds_is_not_restored(chat):
    whole = chat.path.read_bytes()
    keep()
    with History() as history:
        session = history.session(chat.id)
        source, store = history.local.index.source(session), history.local.setup()
    chat.path.write_text('{"type":"queue-operation","operation":"dequeue"}\n')
    keeping.keep(Archive(store.data_folder, store.cache_folder), keeping.KeepRequest(session, source))
    chat.path.unlink()
    assert restored(chat.id).read_bytes() == whole


@pytest.mark.parametrize("how", ["cut", "cut and continued", "made anew"])
def test_a_source_that_lost_turns_is_searched_with_its_copy(home, chat, how):
    keep()
    chat.path.write_text("" if how == "made anew" else chat.path.read_text().splitlines(keepends=True)[0])
    if how != "cut":
        chat.user("about the wombat").reply("It is back.")
    for _ in ("before it is kept again", "and after"):
        [session] = found("quokka")
        assert session.resume and found("wombat") == ([] if how == "cut" else [session])
        keep()


@pytest.mark.parametrize("where", [{"profile": ".claude-work"}, {"cwd": "/elsewhere"}])
def test_diverged_copies_are_both_searched_and_kept(home, where):
    first = Chat(home, "c0ffee").user("hello").reply("a quokka")
    second = Chat(home, "c0ffee", **where).user("hello").reply("a wombat").user("more")
    for step in (
        lambda: None,
        lambda: first.user("and on").reply("and on"),
        first.path.unlink,
        second.path.unlink,
    ):
        step()
        assert len(found("quokka")) == 1 and found("quokka") == found("wombat")
        keep()
    assert len(list(archive().rglob("*.zst"))) == 2
    with History() as history:
        assert history.doctor()["archive"]["damaged"] == []
        history.forget(["c0ffee"])
    assert archived_text() == ""


def test_erasing_takes_no_name_that_fits_another_session(home, chat):
    keep()
    chat.path.unlink()
    Chat(home, next(id for id in map(str, range(999)) if digest_of("claude", id)[0] == "c")).user("not kept")
    with History() as history, pytest.raises(Error, match="ambiguous"):
        history.forget(["c"])
    assert "quokka" in archived_text()


@pytest.mark.parametrize("part", [transcript_copy, manifest_path])
def test_verify_fails_on_a_damaged_only_copy(chat, part):
    keep()
    shutil.rmtree(chat.path.parent)
    os.truncate(part(chat.id), 30)
    assert "damaged" in ccfind("keep", "--verify", status=2).err


def test_restoring_an_earlier_generation_does_not_make_it_the_latest(chat):
    keep()
    chat.path.write_bytes(latest := chat.path.read_bytes().replace(b"quokka", b"wombat"))
    keep()
    chat.path.unlink()
    assert "quokka" in restored(chat.id, earlier=1).read_text()
    keep()
    chat.path.unlink()
    assert restored(chat.id).read_bytes() == latest


@pytest.mark.parametrize("neighbour_is_kept_again", [False, True])
def test_restore_follows_a_renamed_project_folder(home, chat, neighbour_is_kept_again):
    Chat(home, cwd=chat.cwd).user("a neighbour")
    keep()
    chat.path.unlink()
    renamed = chat.path.parent.rename(home / ".claude/projects/-renamed")
    if neighbour_is_kept_again:
        keep()
    assert restored(chat.id).parent == renamed


def test_an_ordinary_call_notices_a_renamed_project_folder(home, chat):
    ccfind("config", "--keep")
    renamed = chat.path.parent.rename(home / ".claude/projects/-renamed")
    ccfind("list")
    shutil.rmtree(renamed)
    assert restored(chat.id).parent == renamed


def test_a_rewrite_that_drops_a_repeated_word_leaves_a_generation(home):
    chat = Chat(home, "c0ffee").user("hello")
    yes = {"type": "user", "message": {"role": "user", "content": "yes"}}
    lines = chat.raw(**yes).raw(**yes).reply("done").path.read_text().splitlines(keepends=True)
    keep()
    chat.path.write_text("".join(lines[:1] + lines[2:]))
    keep()
    chat.path.unlink()
    assert restored(chat.id, earlier=1).read_text() == "".join(lines)


def test_any_call_clears_what_a_killed_one_left(home, chat):
    keep()
    left = [archive() / ".draft", home / ".claude/.ccfind-restore", home / "disk/.ccfind-restore"]
    for folder in left:
        shutil.copytree(manifest_path(chat.id).parent, folder)
    (left[0] / "stage").write_text(str(left[2]))
    with History() as history:
        history.sessions()
    assert not any(folder.exists() for folder in left)


def test_256_open_files_are_enough(chat):
    for number in range(300):
        shutil.copy(chat.side / "subagents/agent-1.jsonl", chat.side / f"subagents/agent-x{number}.jsonl")

    def run(*arguments):
        limit = resource.RLIMIT_NOFILE, (256, 256)
        subprocess.run([PROGRAM, *arguments], preexec_fn=lambda: resource.setrlimit(*limit), check=True)

    run("keep")
    shutil.rmtree(chat.path.parent)
    run("restore", chat.id)
    assert len(list(chat.side.glob("subagents/*.jsonl"))) == 301
