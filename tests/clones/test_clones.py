"""--here and --file find the sessions of other clones, and of no other repository."""

import os
import shutil

import pytest

from ccfind import History
from ccfind.index import jobs
from ccfind.reading.remotes import is_same_remote, remote_name
from running import write_settings
from stores.claude import Chat

SHOP = "git@example.com:acme/shop.git"


def checkout(folder, url):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text(f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {url}\n')
    return folder


def found(**filters):
    with History() as history:
        return {session.id for session in history.sessions(**filters)}


def pushing(home, cwd, url, command="git push"):
    return Chat(home, cwd=cwd).user("Push it").tool("Bash", {"command": command}, f"To {url}\n   1a..2b")


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    write_settings("background_index = false")
    monkeypatch.chdir(checkout(home / "shop", SHOP))
    return home / "shop"


@pytest.mark.parametrize(
    "url",
    [
        SHOP,
        "https://me:hunter2@Example.com/Acme/shop/",
        "ssh://git@example.com:2222/acme/shop.git",
        "example.com:acme/shop",
    ],
)
def test_every_spelling_has_one_name(url):
    assert remote_name(url) == "example.com:acme/shop"


def test_only_an_ssh_alias_stands_for_another_host():
    assert is_same_remote("work:acme/shop", "example.com:acme/shop")
    assert not is_same_remote("example.org:acme/shop", "example.com:acme/shop")


def test_a_clone_is_found_and_remembered_without_its_password(home):
    clone = checkout(home / "second", "https://me:hunter2@example.com/acme/shop")
    ours = Chat(home, cwd=str(clone)).user("Fix the cart")
    Chat(home, cwd=str(checkout(home / "other/shop", "git@example.com:rival/shop.git"))).user("Fix it")
    assert found(here=True) == {ours.id}
    shutil.rmtree(clone)
    ours.user("And the total")
    assert found(here=True) == {ours.id}
    assert not [f for f in (home / ".cache").rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]


def test_a_push_speaks_for_its_own_folder_only(home, shop):
    pushed = pushing(home, "/gone/store", SHOP)
    silent = Chat(home, cwd="/gone/store").user("Fix the cart")
    pushing(home, "/gone/notes", SHOP, "cd /gone/store && git push")
    pushing(home, "/gone/shop", "git@example.com:rival/shop.git")
    assert found(here=True) == {pushed.id, silent.id}
    assert found(workspace=shop) == set()


def test_a_file_is_found_at_its_place_in_a_clone(home, shop):
    (shop / "src").mkdir()
    (shop / "src/cart.py").touch()
    edited = pushing(home, "D:\\shop", SHOP).tool("Edit", {"file_path": "D:\\shop\\src\\cart.py"}, "ok")
    pushing(home, "/gone/shop", SHOP).tool("Edit", {"file_path": "/gone/shop/old/src/cart.py"}, "ok")
    assert found(file="src/cart.py") == found(changed=shop / "src/cart.py") == {edited.id}


def test_a_cold_grep_here_reads_each_session_once(home, shop, monkeypatch):
    monkeypatch.setattr("ccfind.index.sync.SMALL_CHANGE", 0)
    read, summarise = [], jobs.summarise

    def counted(probe, literals, batch):
        read.extend(job.source.id for job in batch)
        return summarise(probe, literals, batch)

    monkeypatch.setattr(jobs, "summarise", counted)
    ours, other = Chat(home, cwd=os.getcwd()).user("the cart"), Chat(home, cwd="/src/other").user("the cart")
    with History() as history:
        assert [hit.session.id for hit in history.grep("cart", here=True)] == [ours.id]
    assert sorted(read) == sorted([ours.id, other.id])
