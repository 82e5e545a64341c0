"""Links between sessions and specs. Those by meaning are in test_semantic.py."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from running import ccfind, write_settings
from stores import CWD
from stores.claude import Chat

ID = "5e55104a-0000-4000-8000-000000000001"
# As ccfind 0.1 wrote it. Never edit this; add the next version beside it.
VERSION_1 = f"""
CREATE TABLE links (agent TEXT, id TEXT, spec TEXT, PRIMARY KEY (agent, id, spec));
INSERT INTO links VALUES ('claude', '{ID}', 'checkout'), ('codex', '{ID}', 'of-another-agent');
PRAGMA user_version = 1;
"""


@pytest.fixture(autouse=True)
def no_builder(home):
    write_settings("background_index = false")


@pytest.fixture
def chat(home):
    return Chat(home, ID).title("Cart").user("hello").reply("hi")


def links_file():
    path = Path.home() / ".local/share/ccfind/links.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_links(script):
    with closing(sqlite3.connect(links_file())) as database:
        database.executescript(script)


def links(id=ID):
    return {spec: type for spec, type, _ in ccfind("links", id, status=None).rows}


def test_what_counts_as_naming_a_spec(chat):
    named = {
        "see .kiro/specs/user-auth/design.md.": "user-auth",
        "what about .kiro/specs/v1.2_plan.": "v1.2_plan",
        r"C:\src\app\.kiro\specs\windows\tasks.md": "windows",
        "`specs/001-photo-albums/plan.md`": "001-photo-albums",
        "(openspec/changes/add-2fa)": "add-2fa",
        "openspec/changes/archive/2026-01-31-old-change/": "old-change",
        "openspec/changes/archive-orders/": "archive-orders",
        ".kiro/specs/支付/": "支付",
    }
    others = ["specs/models/user.rb", "myspecs/001-no/", ".kiro/specs/README.md", "openspec/changes/archive/"]
    for text in (*named, *others):
        chat.user(text)
    assert links() == dict.fromkeys(named.values(), "file_ref")


def test_touching_is_surer_than_naming_and_a_listing_is_neither(chat):
    chat.user("is .kiro/specs/named done?").tool("Bash", {"command": "ls"}, ".kiro/specs/listed/design.md")
    chat.tool("Edit", {"file_path": f"{CWD}/.kiro/specs/touched/tasks.md"}, "ok")
    assert ccfind("links", ID, "--add", "by-hand").rows == [
        ["by-hand", "manual", "1.00"],
        ["touched", "file_ref", "0.90"],
        ["named", "file_ref", "0.70"],
    ]
    assert ccfind("links", ID, "--json").objects[1] == {
        "spec": "touched",
        "type": "file_ref",
        "confidence": 0.9,
    }
    assert ccfind("list", "--spec", ".kiro/specs/touched/tasks.md").titles == ["Cart"]
    assert ccfind("grep", "hello", "--spec", "named").titles == ["Cart"]
    for spec in ("listed", "touch", "Named"):
        ccfind("search", "hello", "--spec", spec, status=1)


@pytest.mark.parametrize("seed", range(3))
def test_both_directions_agree(home, seed):
    chance = random.Random(seed)
    folders = {name: f".kiro/specs/{name}" for name in ("a", "auth", "auth-2", "userAuth", "café")}
    folders |= {"001-auth": "specs/001-auth", "x_y": "openspec/changes/archive/2026-01-01-x_y"}
    chats, expected = [Chat(home).user("hello") for _ in range(5)], set()
    for _ in range(14):
        chat, (spec, folder) = chance.choice(chats), chance.choice(list(folders.items()))
        match how := chance.choice(["prompt", "reply", "tool", "output", "manual"]):
            case "prompt" | "reply":
                (chat.user if how == "prompt" else chat.reply)(f"look at {folder}/design.md, please")
            case "tool":
                chat.tool("Read", {"file_path": f"{CWD}/{folder}/tasks.md"}, "text")
            case "output":
                chat.tool("Bash", {"command": "ls"}, folder)
                continue
            case _:
                ccfind("links", chat.id, "--add", spec)
        expected.add((chat.id, spec))
    if seed:  # too much for a command to index, so the stores are read
        chats[0].tool("Bash", {"command": "cat"}, "padding " * 600_000)
    if seed == 2:
        ccfind("index")
    assert {(chat.id, spec) for chat in chats for spec in links(chat.id)} == expected
    listed = {spec: ccfind("list", "--spec", spec, "--fields", "id", status=None).rows for spec in folders}
    assert {(id, spec) for spec, rows in listed.items() for (id,) in rows} == expected


def test_manual_links_survive_the_cache_and_can_be_removed(home, chat):
    assert "linked to no spec" in ccfind("links", ID, status=1).err
    chat.user("read .kiro/specs/both")
    ccfind("links", ID, "--add", "specs/004-cart/", "--add", "both", "--add", "both")
    assert links_file().stat().st_mode & 0o777 == 0o600
    shutil.rmtree(home / ".cache")
    assert links() == {"004-cart": "manual", "both": "manual"}
    assert ccfind("list", "--spec", "004-cart").titles == ["Cart"]
    ccfind("links", ID, "--remove", "004-cart", "--remove", "both")
    assert links() == {"both": "file_ref"}
    ccfind("list", "--spec", "004-cart", status=1)


def test_a_manual_link_waits_for_a_session_that_is_away(home, chat):
    Chat(home).user("another")
    ccfind("links", ID, "--add", "cart")
    away = chat.path.rename(home / "away")
    ccfind("list", "--spec", "cart", status=1)
    away.rename(chat.path)
    assert links() == {"cart": "manual"}


def test_an_edit_with_a_mistake_changes_nothing(chat):
    ccfind("links", ID, "--add", "kept")
    assert (
        "no manual link to 'absent'"
        in ccfind("links", ID, "--remove", "kept", "--remove", "absent", "--add", "new", status=2).err
    )
    for unfit in ("", " ", "/", "a\tb", "a\nb", "\udcff"):
        assert "not the name of a spec" in ccfind("links", ID, "--add", "new", "--add", unfit, status=2).err
    assert links() == {"kept": "manual"}


def test_concurrent_edits_lose_none(chat):
    names = [f"spec-{number}" for number in range(10)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: ccfind("links", ID, "--add", name), names))
        list(pool.map(lambda name: ccfind("links", ID, "--remove", name, "--add", f"{name}b"), names[:5]))
    assert set(links()) == {*(f"{name}b" for name in names[:5]), *names[5:]}


def test_format_version_1_opens(chat):
    write_links(VERSION_1)
    ccfind("links", ID, "--add", "new")
    assert links() == {"checkout": "manual", "new": "manual"}


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda: write_links(f"{VERSION_1} PRAGMA user_version = 99"), "newer ccfind"),
        (lambda: links_file().write_bytes(b"not a database" * 100), "left as it is"),
        (lambda: write_links("CREATE TABLE notes (text)"), "left as it is"),
    ],
    ids=["newer", "damaged", "another program's"],
)
def test_a_links_file_that_cannot_be_used_is_left_alone(chat, spoil, complaint):
    spoil()
    before = links_file().read_bytes()
    for arguments in (["links", ID], ["links", ID, "--add", "x"], ["list", "--spec", "x"]):
        error = ccfind(*arguments, status=2).err
        assert complaint in error
        assert str(links_file()) in error
    assert ccfind("list").titles == ["Cart"]
    assert links_file().read_bytes() == before
