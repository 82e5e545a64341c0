"""Another process writes to the index at the worst moment."""

import os

import pytest

from ccfind.index import ledger, updates, writer
from ccfind.search.exact import Grep
from ccfind.search.filters import Selection
from ccfind.search.pattern import Pattern
from inprocess import open_library
from running import ccfind
from stores.claude import Chat


def once_before(monkeypatch, owner, name, action, when=lambda *_: True):
    original, pending = getattr(owner, name), [action]

    def interrupted(*arguments, **options):
        if pending and when(*arguments):
            pending.pop()()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)
    return pending


def grep(text):
    with open_library() as library:
        return [hit.session.id for hit in Grep(Pattern(text)).run(Selection(library))]


def test_a_builder_removes_the_first_half_of_what_a_command_is_storing(home, monkeypatch):
    chat = Chat(home, "long").user("hello")
    for number in range(4):
        chat.tool("Bash", {}, f"needle{number}x {os.urandom(40_000).hex(' ', 16)}")
    monkeypatch.setattr(writer, "BUFFER_SIZE", 1000)
    is_half_done = lambda self: self.drafts and self.drafts[0].text  # noqa: E731
    pending = once_before(monkeypatch, writer.Writer, "_flush", lambda: ccfind("index"), is_half_done)
    grep("hello")
    assert not pending
    assert [len(ccfind("grep", f"needle{number}x").rows) for number in range(4)] == [1] * 4


def test_a_builder_finishes_between_the_proposals_and_their_confirmation(home, monkeypatch):
    grown = Chat(home, "grown").user("hello").tool("Bash", {}, "Q" * 70_000)
    ccfind("index")
    grown.user("more")
    Chat(home, "new").user("needleword")
    monkeypatch.setattr(updates, "SMALL_CHANGE", 0)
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

    pending = once_before(monkeypatch, ledger.Ledger, "store_now", rewrite)
    assert (grep("needleword"), pending) == (["live"], [])
