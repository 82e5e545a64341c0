"""Another process writes to the index at the worst moment."""

import os

import pytest

from ccfind import History
from ccfind.index import shard_writer, sync, text_writer
from ccfind.index.catalog import Catalog
from ccfind.search.filters import Selection
from running import ccfind, index_folder, write_settings
from stores.claude import Chat


@pytest.fixture(autouse=True)
def no_builder():
    write_settings("background_index = false")


def once_before(monkeypatch, owner, name, action, when=lambda *_: True):
    original, pending = getattr(owner, name), [action]

    def interrupted(*arguments, **options):
        if pending and when(*arguments):
            pending.pop()()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)
    return pending


def grep(text):
    with History() as history:
        return [hit.session.id for hit in history.grep(text)]


def test_a_builder_removes_the_first_half_of_what_a_command_is_storing(home, monkeypatch):
    chat = Chat(home, "long").user("hello")
    for number in range(4):
        chat.tool("Bash", {}, f"needle{number}x {os.urandom(40_000).hex(' ', 16)}")
    monkeypatch.setattr(text_writer, "BUFFER_SIZE", 1000)
    is_half_done = lambda self: self.drafts and self.drafts[0].text_id  # noqa: E731
    pending = once_before(
        monkeypatch, text_writer.TextWriter, "_flush", lambda: ccfind("index"), is_half_done
    )
    grep("hello")
    assert not pending
    assert [len(ccfind("grep", f"needle{number}x").rows) for number in range(4)] == [1] * 4


def test_a_builder_finishes_between_the_proposals_and_their_confirmation(home, monkeypatch):
    grown = Chat(home, "grown").user("hello").tool("Bash", {}, "Q" * 70_000)
    ccfind("index")
    grown.user("more")
    Chat(home, "new").user("needleword")
    monkeypatch.setattr(sync, "SMALL_CHANGE", 0)
    pending = once_before(monkeypatch, Selection, "sessions", lambda: ccfind("index"))
    assert (grep("needleword"), pending) == (["new"], [])


@pytest.mark.parametrize("size", [10, 5_000_000])
def test_another_process_indexes_a_newer_version_than_the_one_surveyed(home, monkeypatch, size):
    live, other = Chat(home, "live").user("needleword").reply("z" * size), Chat(home, "other").user("hi")
    ccfind("index")
    other.user("more")

    def rewrite():
        live.path.write_bytes(b"\n" + live.path.read_bytes())
        ccfind("index")
        live.path.write_bytes(b"\n" + live.path.read_bytes())

    pending = once_before(monkeypatch, text_writer.TextWriter, "store", rewrite)
    assert (grep("needleword"), pending) == (["live"], [])


def test_a_block_is_replaced_while_the_word_index_is_being_opened(home, monkeypatch):
    live = Chat(home, "live").user("needleword")
    ccfind("index")
    pending = once_before(monkeypatch, Catalog, "engines", lambda: (live.user("more"), ccfind("index")))
    assert (grep("needleword"), pending) == (["live"], [])


def test_a_session_grows_while_its_words_are_being_written(home, monkeypatch):
    live = Chat(home, "live").user("heron")
    grow = lambda: (live.user("kingfisher"), ccfind("list"))  # noqa: E731
    pending = once_before(monkeypatch, shard_writer.ShardWriter, "_mark_indexed", grow)
    with History() as history:
        history.search("heron")
    assert not pending
    assert ccfind("search", "heron kingfisher", "--fields", "id,missing").rows == [["live", "-"]]


def test_what_a_merge_is_writing_or_has_just_deleted_is_no_damage(home):
    chat = Chat(home).user("the quokka")
    ccfind("index")
    (folder,) = index_folder().glob("words-*")
    half_written = folder / "prompts-0" / f"{'a' * 32}.idx"
    half_written.write_bytes(b"so far")
    (folder / "prompts-0" / ".tmpGone").symlink_to("nowhere")  # it is listed, and then is not there
    chat.user("and the wombat")
    ccfind("index")
    half_written.write_bytes(b"so far, and the rest")
    assert len(ccfind("search", "--all-words", "quokka wombat").rows) == 1
    assert folder.exists()
