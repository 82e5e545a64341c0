"""Subagents that have outlived their session."""

import shutil

import pytest

from running import ccfind
from stores import START_MS, crush, cursor, opencode, vibe, write_jsonl


def lost():
    return [(row["id"], row["kept"]) for row in ccfind("list", "--lost", "--json", status=None).objects]


@pytest.mark.parametrize("has_prompts", [False, True])
@pytest.mark.parametrize("keep", [["keep"], ["keep", "c0ffee"], ["config", "--keep"]])
def test_they_are_kept(home, chat, has_prompts, keep):
    if has_prompts:
        line = {"display": "fix the menu", "timestamp": START_MS, "sessionId": chat.id}
        write_jsonl(home / ".claude/history.jsonl", [line])
    chat.path.unlink()
    ccfind(*keep)
    ccfind("index")
    assert lost() == [(chat.id, False)]
    assert "still has it" in ccfind("keep", "--forget", chat.id).err
    ccfind("keep")
    shutil.rmtree(chat.side)
    assert lost() == [(chat.id, True)]
    assert "a narwhal was found" in ccfind("grep", "narwhal").out
    assert ("fix the menu" in ccfind("show", chat.id, "--prompts").out) == has_prompts
    assert "gone before it was kept" in ccfind("restore", chat.id, status=2).err


def test_a_transcript_that_comes_late_is_kept_in_full(chat):
    whole = chat.path.read_bytes()
    chat.path.unlink()
    ccfind("keep")
    chat.path.write_bytes(whole)
    ccfind("keep")
    shutil.rmtree(chat.path.parent)
    ccfind("restore", chat.id)
    assert chat.path.read_bytes() == whole


def in_crush(home):
    crush.write_index(home, (home / "shop", home / "shop/.crush", "2026-01-01T00:00:00Z"))
    crush.Session(home / "shop/.crush", "title-named", parent="named").user("Generate a title")
    for id, word in [("a$$1", "quokka"), ("a$$2", "narwhal")]:
        crush.Session(home / "shop/.crush", id, parent="gone").user(word)


def in_cursor(home):
    for id, word in [("a", "quokka"), ("b", "narwhal")]:
        parent = {"parentComposerId": "gone"}
        cursor.put_rows(home, cursor.composer(id, cursor.asked(word), subagentInfo=parent))
    ccfind("config", "--auto")


def in_vibe(home):
    for id, word in [("child-1", "quokka"), ("child-2", "narwhal")]:
        said = [vibe.entry("u", "user", word)]
        vibe.write_v3(home / ".vibe/logs/session", said, id=id, kind="subagent", parent="gone")


def in_opencode(generation):
    def build(home):
        for id, word in [("ses_a", "quokka"), ("ses_b", "narwhal")]:
            generation(home, id=id, parent="gone").user(word)

    return build


@pytest.mark.parametrize(
    "build", [in_crush, in_cursor, in_vibe, *map(in_opencode, (opencode.Split, opencode.V1, opencode.V2))]
)
def test_those_of_a_database_or_snapshot_are_found_and_kept(home, build):
    build(home)
    assert lost() == [("gone", False)]
    messages = ccfind("show", "gone", "--json").objects[0]["messages"]
    assert [(m["kind"], m["text"]) for m in messages] == [("subagent", "quokka"), ("subagent", "narwhal")]
    assert "1 session in the archive" in ccfind("keep").err
