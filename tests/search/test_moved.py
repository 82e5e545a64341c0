"""Moved folders, added stores, and patterns for branches."""

import shutil

import pytest

from ccfind import History
from ccfind.system.moves import after_moves
from repositories import Repository
from running import ccfind, write_settings
from stores.claude import Chat


@pytest.fixture(autouse=True)
def no_builder(home):
    write_settings("background_index = false")


@pytest.mark.parametrize(
    ("path", "moves", "expected"),
    [
        ("/app/src", {"/app": "/new"}, "/new/src"),
        ("/apple", {"/app": "/new"}, "/apple"),
        ("d:\\Shop\\Src", {"D:/shop": "/mnt/d/shop"}, "/mnt/d/shop/Src"),
        ("/a/b/c", {"/a": "/x", "/a/b": "/y"}, "/y/c"),
        ("/a/c", {"/a": "/b", "/b": "/d"}, "/d/c"),
        ("/a/b/c", {"/a": "/a/b"}, "/a/b/c"),
    ],
)
def test_where_a_path_is_now(path, moves, expected):
    assert after_moves(path, moves) == expected


def test_a_move_serves_filters_and_resuming_until_it_is_removed(home):
    new = home / "shop"
    new.mkdir()
    chat = Chat(home, cwd="D:\\shop").user("Fix it").tool("Edit", {"file_path": "D:\\shop\\a.py"}, "ok")
    ccfind("config", "--moved", "D:\\shop", str(new))
    with History() as history:
        assert len(history.sessions(workspace=new, changed=new / "a.py")) == 1
        assert str(new) in history.resume_command(chat.id)
        assert "gone" not in [caution.word for caution in history.conversation(chat.id).cautions()]
        ccfind("config", "--remove-moved", "d:/shop")
        assert history.sessions(workspace=new) == []


def test_a_typed_folder_is_remembered(home, monkeypatch):
    monkeypatch.setattr("ccfind.resume.handover.find_program", lambda *_: "claude")
    (home / "new").mkdir()
    chat = Chat(home, cwd="/gone/shop").user("Fix it")
    with History() as history:
        plan = history.resume_plan(chat.id, lambda _, choices: len(choices) - 1 if choices else "~/new")
    with History() as history:
        assert plan.cwd == history.resume_plan(chat.id, lambda *_: None).cwd == str(home / "new")


def test_the_further_copy_wins_and_goes_with_its_store(home):
    chat = Chat(home).user("Fix the cart")
    shutil.copytree(home / ".claude", home / "earlier")
    chat.user("Ask the zebrafish")
    (home / ".claude").rename(home / "backup")
    (home / "earlier").rename(home / ".claude")
    ccfind("config", "--add-path", str(home / "backup"), "--agent", "claude")
    with History() as history:
        assert [hit.session.id for hit in history.search("zebrafish")] == [chat.id]
    ccfind("config", "--remove-path", str(home / "backup"))
    assert not [f for f in (home / ".cache").rglob("*") if f.is_file() and b"zebrafish" in f.read_bytes()]
    with History() as history:
        assert (len(history.sessions()), history.grep("zebrafish")) == (1, [])


@pytest.mark.parametrize(
    ("pattern", "expected"), [("fix/*", {"fix/a", "fix/[b]"}), ("fix/[b]", {"fix/[b]"}), ("fix", set())]
)
def test_a_branch_may_be_a_pattern(home, pattern, expected):
    for branch in ("fix/a", "fix/[b]", "main"):
        Chat(home, branch=branch).user("Fix it")
    with History() as history:
        assert {session.branch for session in history.sessions(branch=pattern)} == expected


@pytest.mark.needs("blame")
def test_blame_follows_a_move(home):
    repository = Repository(home / "shop")
    text = "def backoff_seconds(attempt):\n    return min(ceiling, base_delay * 2**attempt)\n"
    chat = Chat(home, cwd="/app").user("Add backoff")
    chat.tool("Write", {"file_path": "/app/retry.py", "content": text}, "ok")
    repository.commit({"services/api/retry.py": text})
    with History() as history:
        assert history.blame("services/api/retry.py:2", cwd=str(repository.folder)) == []
        ccfind("config", "--moved", "/app", repository.folder / "services/api")
        found = history.blame("services/api/retry.py:2", cwd=str(repository.folder))
    assert [blamed.session.id for blamed in found] == [chat.id]
