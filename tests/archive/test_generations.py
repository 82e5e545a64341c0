"""A source that is emptied, cut short, rewritten or moved."""

import json
import shutil

import pytest

from ccfind import History
from keeping import archive, archive_size, archived_text, files_in, listed, noise
from running import ccfind
from stores import START_MS, iso, write_json
from stores.claude import Chat


def keep():
    with History() as history:
        assert not history.keep(history.sessions()).failures


@pytest.mark.parametrize("left", [b"", b"\n", b'{"type":"ai-title","aiTitle":"x"}\n', b"\0" * 5000])
def test_an_emptied_transcript_shows_as_kept_and_is_not_overwritten(chat, left):
    whole = chat.path.read_bytes()
    ccfind("config", "--keep")
    chat.path.write_bytes(left)
    ccfind("keep")
    assert listed() == {chat.id: True}
    assert "quokka" in ccfind("show", chat.id).out
    assert "move it away" in ccfind("restore", chat.id, status=2).err
    assert chat.path.read_bytes() == left
    chat.path.unlink()
    ccfind("restore", chat.id)
    assert chat.path.read_bytes() == whole


def test_a_transcript_that_is_cut_short_comes_back_whole(chat):
    whole = chat.title("Its name").path.read_bytes()
    ccfind("keep")
    chat.path.write_bytes(whole[: whole.index(b"quokka")])
    assert "cut short" in ccfind("keep").err
    assert "cut short" not in ccfind("keep").err
    chat.path.unlink()
    assert ccfind("grep", "quokka").titles == ["[kept] Its name"]
    ccfind("restore", chat.id)
    assert chat.path.read_bytes() == whole


@pytest.mark.parametrize("then", ["", "and it went on"])
def test_both_generations_of_a_rewritten_transcript_are_searched_and_can_be_restored(chat, then):
    first = chat.path.read_bytes()
    ccfind("keep")
    chat.path.write_bytes(first.replace(b"quokka", b"wombat"))
    second = (chat.user(then) if then else chat).path.read_bytes()
    assert "rewritten" in ccfind("keep").err
    chat.path.unlink()
    texts = [message["text"] for message in ccfind("show", chat.id, "--json").objects[0]["messages"]]
    assert texts.count("fix the menu") == 1 and "The wombat did it." in texts
    assert "rewritten" in texts[-2] and texts[-1] == "The quokka did it."
    assert "1 earlier generation" in ccfind("restore", chat.id, "--earlier", 2, status=2).err
    for back, data in ((1, first), (0, second)):
        ccfind("restore", chat.id, "--earlier", back)
        assert chat.path.read_bytes() == data
        chat.path.unlink()


def test_a_change_in_the_middle_of_a_large_file_is_kept(chat):
    for seed in range(6):
        chat.reply(noise(1 << 20, seed))
    keep()
    with chat.path.open("r+b") as file:
        file.seek(40_000)
        file.write(b"wombat")
    data = chat.user("more").path.read_bytes()
    keep()
    chat.path.unlink()
    ccfind("restore", chat.id)
    assert chat.path.read_bytes() == data


def test_doctor_names_a_ruined_transcript_that_a_copy_stands_in_for(chat):
    ccfind("keep", chat.id)
    chat.path.write_bytes(b"\xff garbage\n")
    assert f"{chat.path}: no message in it can be read" in ccfind("doctor", status=None).out


def test_a_side_file_outlives_its_deletion_or_emptying(home, chat):
    before = files_in(home / ".claude")
    keep()
    shutil.rmtree(chat.side / "subagents")
    (chat.side / "tool-results/shot.png").write_bytes(b"")
    keep()
    shutil.rmtree(home / ".claude")
    ccfind("restore", chat.id)
    assert files_in(home / ".claude") == before


def test_a_session_that_moved_is_kept_once_and_comes_back_to_one_place(home, chat):
    chat.reply(noise(50_000))
    keep()
    size = archive_size()
    chat.path.parent.rename(home / ".claude/projects/-renamed")
    before = files_in(home / ".claude")
    keep()
    assert archive_size() < size + 100
    shutil.rmtree(home / ".claude")
    ccfind("restore", chat.id)
    assert files_in(home / ".claude") == before


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("loses_a_word", [False, True])
def test_a_document_that_is_rewritten_at_every_message_does_not_fill_the_disk(home, indent, loses_a_word):
    path = write_json(home / ".gemini/tmp/shop/chats/session-2026-03-01T10-00-5e55104a.json", {})
    messages = []
    for turn in range(40):
        time = iso(START_MS + turn * 1000)
        messages.append({"id": f"m{turn}", "timestamp": time, "type": "user", "content": noise(4000, turn)})
        document = {"sessionId": "5e55104a", "lastUpdated": time, "tokens": turn, "messages": messages}
        document["summary"] = f"summary {turn * loses_a_word}."
        path.write_text(json.dumps(document, indent=indent))
        keep()
    assert archive_size() < path.stat().st_size * 0.7
    text = archived_text()
    assert all(noise(4000, turn) in text for turn in range(40)) and f"summary {39 * loses_a_word}." in text
    assert not list(archive().rglob("*scraps*"))


@pytest.mark.parametrize(("loss", "times"), [(0, 11), (3000, 11)])
def test_a_rewrite_that_loses_a_message_always_leaves_a_generation(home, loss, times):
    for turn in range(times):
        chat = Chat(home, "c0ffee")
        chat.path.unlink(missing_ok=True)
        chat.user(f"wish{turn} {noise(loss, turn)}")
        keep()
    chat.path.unlink()
    shown = ccfind("show", chat.id).out
    assert all(f"wish{turn}" in shown for turn in range(times))
    ccfind("restore", chat.id, "--earlier", times - 1)
    assert "wish0" in chat.path.read_text()
