"""The setting `ignore`: a folder's sessions are not listed, indexed or kept."""

from contextlib import closing

import pytest

from ccfind import History
from ccfind.index.catalog import Catalog
from running import ccfind, index_folder, write_settings
from stores import write_jsonl
from stores.claude import Chat
from stores.codex import Rollout

ID = "019d7d08-46c9-7f73-affe-000000000000"


@pytest.mark.needs("archive")
def test_an_ignored_folder_is_erased_and_can_come_back(home):
    write_settings("background_index = false\n")
    Chat(home, cwd=home / "diary" / "2026").user("A zanzibar confession")
    Chat(home, cwd=home / "diary-app").user("Fix the menu")
    ccfind("index")
    ccfind("config", "--ignore", home / "diary")
    Chat(home, cwd=home / "diary").user("More on zanzibar")
    with History() as history:
        assert [session.title for session in history.keepable()] == ["Fix the menu"]
        assert history.grep("zanzibar") == history.search("zanzibar") == []
    files = [path for path in index_folder().rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibar" in path.read_bytes()] == []
    assert "not among the ignored" in ccfind("config", "--unignore", home, status=2).err
    ccfind("config", "--unignore", home / "diary")
    with History() as history:
        assert len(history.search("zanzibar")) == 2


@pytest.mark.parametrize("ignored", ["old", "new"])
def test_an_ignored_folder_is_followed_through_a_move(home, ignored):
    write_settings("background_index = false\n")
    (home / "new").mkdir()
    for folder in ("old", "new", "other"):
        Chat(home, cwd=home / folder).user(f"Work in {folder}")
    ccfind("config", "--ignore", home / ignored, "--moved", home / "old", home / "new")
    assert ccfind("list").titles == ["Work in other"]


def test_a_title_that_is_stored_apart_is_erased_and_can_come_back(home):
    write_settings("background_index = false\n")
    rollouts = {name: Rollout(home, f"{ID[:-1]}{len(name)}", cwd=home / name) for name in ("diary", "shop")}
    for rollout in rollouts.values():
        rollout.user("Go on")
    names = [{"id": rollout.id, "thread_name": f"About the {name}"} for name, rollout in rollouts.items()]
    write_jsonl(home / ".codex/session_index.jsonl", names)
    assert len(ccfind("list").rows) == 2
    ccfind("config", "--ignore", home / "diary")
    with closing(Catalog(str(index_folder()))) as catalog:
        memo = str(catalog.recall("codex", str(home / ".codex")))
    assert ("About the shop" in memo, "About the diary" in memo) == (True, False)
    ccfind("config", "--unignore", home / "diary")
    assert sorted(ccfind("list").titles) == ["About the diary", "About the shop"]
