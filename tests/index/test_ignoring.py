"""The setting `ignore`: a folder's sessions are not listed, indexed or kept."""

from ccfind import History
from running import ccfind, index_folder, write_settings
from stores.claude import Chat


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
