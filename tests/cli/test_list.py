import os
import re
import shutil
import subprocess
import time

import pytest

from ccfind.index.keys import lengths_of
from running import PROGRAM, ccfind, write_settings
from stores import START_MS
from stores.claude import Chat

DAY = 86_400_000


@pytest.fixture
def chats(home):
    old = Chat(home, "a0000000-1", "/src/api", "feat/auth-flow").user("Add the middleware").reply("Added.")
    new = Chat(home, "a0000000-2", "/src/api2", "", START_MS + DAY).user("Café\tmenu\nis late").reply("Yes.")
    return old.title("Tokens"), new


def test_rows_are_the_contract_newest_first(chats):
    rows = ccfind("list").rows
    assert [row[1:] for row in rows] == [
        ["2026-03-02", "api2", "Café menu is late", "claude", "-"],
        ["2026-03-01", "api", "Tokens", "claude", "feat/auth-flow"],
    ]
    assert all(re.fullmatch("[a-z0-9]{7}", row[0]) for row in rows)
    assert ccfind("list", "--color", "always").out != ccfind("list").out
    assert re.sub("\x1b.*?m", "", ccfind("list", "--color", "always").out) == ccfind("list").out


def test_json_is_the_contract(chats):
    (found,) = ccfind("list", "tokens", "--robot").objects
    assert found == {
        "key": "2z1x6ta",
        "agent": "claude",
        "id": "a0000000-1",
        "title": "Tokens",
        "first_prompt": "Add the middleware",
        "cwd": "/src/api",
        "project": "api",
        "branch": "feat/auth-flow",
        "created_ms": START_MS,
        "updated_ms": START_MS + 1000,
        "message_count": 2,
        "path": str(chats[0].path),
        "resume": ["claude", "-r", "a0000000-1"],
        "yolo": None,
        "lost": False,
        "kept": False,
        "model": None,
        "bytes": chats[0].path.stat().st_size,
        "automated": False,
        "thread": "2z1x6ta",
        "tags": [],
        "pinned": False,
        "hidden": False,
        "host": None,
    }


def test_fields(chats):
    assert ccfind("list", "--fields", "id,branch,resume", "--last", 1).rows == [
        ["a0000000-2", "-", "claude -r a0000000-2"]
    ]
    assert "'size' is not one of key" in ccfind("list", "--fields", "size", status=2).err


def test_the_date_is_local_and_that_of_the_last_real_message(chats):
    chats[0].clock += 9 * DAY
    chats[0].user("<command-name>/exit</command-name>")
    assert [row[1] for row in ccfind("list", TZ="Pacific/Kiritimati").rows] == ["2026-03-03", "2026-03-02"]


@pytest.mark.parametrize("words", ["TOKENS", "middleware api", "auth-flow add"])
def test_words_are_sought_in_title_prompt_project_and_branch(chats, words):
    done = ccfind("list", *words.split())
    assert (done.titles, done.err) == (["Tokens"], "")


@pytest.mark.parametrize("words", ["athflow", "midleware", "mdidleware tokens"])
def test_fuzzy_matches_are_announced(chats, words):
    done = ccfind("list", words)
    assert done.titles == ["Tokens"]
    assert "fuzzy" in done.err


def test_nothing_found(chats):
    assert ccfind("list", "cafe").titles == ["Café menu is late"]
    assert ccfind("list", "kangaroo", status=1).err == "ccfind: no sessions found\n"
    assert "the filters leave none of 2" in ccfind("list", "--since", "2030-01-01", status=1).err


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ("--since 2026-03-02", "2"),
        ("--until 2026-03-01", "1"),
        ("--until 2026-03-01T11:00+00:00", "1"),
        ("--workspace /src/api", "1"),
        ("--workspace /src/", "21"),
        ("--branch feat/auth-flow --last 1", "1"),
        ("--agent codex,claude", "21"),
    ],
)
def test_filters(chats, filters, ids):
    for command in (["list"], ["grep", "-E", "added|yes"], ["search", "api"]):
        found = ccfind(*command, *filters.split(), "--fields", "id").rows
        assert {id[-1] for (id,) in found} == set(ids)


def test_by_created(chats):
    chats[0].clock += 5 * DAY
    chats[0].user("And later")
    assert ccfind("list").titles[0] == "Tokens"
    assert ccfind("list", "--by", "created").titles[1] == "Tokens"
    assert "Tokens" not in ccfind("list", "--by", "created", "--since", "2026-03-02").titles


def test_relative_times(home):
    for hours in (1, 30, 24 * 20, 24 * 40):
        Chat(home, start_ms=int(time.time() - hours * 3600) * 1000).user(f"{hours}")
    counts = {
        since: len(ccfind("list", "--since", since).rows) for since in ("90min", "2d", "3w", "1m", "1y")
    }
    assert counts == {"90min": 1, "2d": 2, "3w": 3, "1m": 3, "1y": 4}
    assert "'soon' is not a time; use 90min" in ccfind("list", "--since", "soon", status=2).err


def test_here_is_the_repository_with_its_worktrees(home):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", home / "app"]
    (home / "app" / "lib").mkdir(parents=True)
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", home / "tree"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    for folder in ("app", "tree", "app2"):
        Chat(home, cwd=home / folder).user(folder)
    for folder in ("app/lib", "tree"):
        assert sorted(ccfind("list", "--here", cwd=home / folder).titles) == ["app", "tree"]


def test_file(home):
    (home / "app" / "src").mkdir(parents=True)
    Chat(home, cwd=home / "app").user("edits").tool("Edit", {"file_path": f"{home}/app/src/a.py"}, "ok")
    Chat(home, cwd=home / "lib").user("reads").tool("Read", {"file_path": "src/a.py"}, "ok")
    Chat(home, cwd=home / "app").user("names src/a.py").tool("Read", {"file_path": "src/data.py"}, "a.py")
    assert sorted(ccfind("list", "--file", "a.py").titles) == ["edits", "reads"]
    assert ccfind("list", "--file", home / "lib/src/a.py").titles == ["reads"]
    assert ccfind("list", "--file", "src/a.py", cwd=home / "app").titles == ["edits"]
    ccfind("list", "--file", "./a.py", cwd=home / "app", status=1)


@pytest.mark.parametrize("option", ["--file", "--spec", "--branch", "--workspace"])
def test_an_empty_filter_is_refused(chats, option):
    assert f"'{option}': it is empty" in ccfind("list", option, "", status=2).err


def test_keys_survive_a_rebuild(chats, home):
    before = ccfind("list").out
    shutil.rmtree(home / ".cache")
    assert ccfind("list").out == before


def test_keys_grow_only_as_far_as_a_collision_needs():
    digests = ["aaaaaaa000", "aaaaaaa100", "aaaaaaa110", "bbbbbbb000"]
    assert lengths_of(digests) == {"aaaaaaa000": 8, "aaaaaaa100": 9, "aaaaaaa110": 9}


def test_no_store_at_all(home):
    (home / ".claude").mkdir()
    for command in (["list"], ["grep", "x"], []):
        error = ccfind(*command, status=2).err
        assert all(
            part in error for part in ("No Claude projects directory found", f"{home}/.claude", "--demo")
        )
    (home / ".claude" / "projects").mkdir()
    ccfind("list", status=1)


def test_profiles(home):
    for profile in (".claude", ".claude-work", "elsewhere"):
        Chat(home, profile=profile).user(profile)
    assert sorted(ccfind("list").titles) == [".claude", ".claude-work"]
    assert sorted(ccfind("list", CLAUDE_CONFIG_DIR=home / "elsewhere").titles) == [
        ".claude-work",
        "elsewhere",
    ]
    assert sorted(ccfind("list").titles) == [".claude", ".claude-work"]


def test_a_pipe_gets_the_true_title_before_there_is_an_index(home):
    write_settings("background_index = false")
    chat = Chat(home).user("The opening").title("The real title")
    for _ in range(60):
        chat.tool("Bash", {"command": "make"}, "x" * 100_000)
    chat.reply("Done.")
    assert ccfind("list").titles == ["The real title"]


def test_hostile_text_stays_in_its_cell(home):
    nasty = "a\tb\nc\x1b[31md\x1b]0;t\x07e\x9bm\u2028f\u202eg\r"
    Chat(home, f"id{nasty}", f"/src/{nasty}", nasty).user(f"{nasty} needle").title(nasty)
    for command in (
        ["list"],
        ["grep", "needle"],
        ["search", "needle"],
        ["list", "--fields", "id,cwd,path,resume"],
    ):
        (row,) = ccfind(*command).rows
        assert all(cell.isprintable() for cell in row)
        assert len(row) == (4 if "--fields" in command else 6 if command == ["list"] else 7)
    done = ccfind("list", "--json")
    assert done.out[:-1].isprintable()
    assert done.objects[0]["branch"] == nasty
    assert (
        ccfind("show", "--tools", done.objects[0]["key"])
        .out.replace("\n", "")
        .replace("\t", "")
        .isprintable()
    )


def test_a_closed_pipe_is_a_silent_success(chats):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([PROGRAM, "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_demo_has_its_own_history_and_cache(chats, home):
    done = ccfind("--demo", "list")
    assert len(done.rows) >= 10
    assert "Tokens" not in done.titles
    assert "demo" in done.err
    assert [path.name for path in (home / ".cache/ccfind").iterdir()] == ["demo"]
    assert ccfind("grep", "ECONNRESET", "--demo").titles == ["Warehouse webhooks fail now and then"]


def test_a_first_list_has_the_right_dates_and_order_whatever_the_files_end_in(home):
    write_settings("background_index = false")
    for number in range(320):
        chat = Chat(home, start_ms=START_MS - number * DAY).user(f"chat {number}")
        chat.clock = START_MS + number * DAY
        chat.tool("Bash", {}, "x" * [21_000, 90_000][number % 40 == 0]).user(
            "<command-name>/exit</command-name>"
        )
        os.utime(chat.path, (0, chat.clock / 1000))
    first = ccfind("list")
    assert first.titles == [f"chat {number}" for number in reversed(range(320))]
    assert first.rows == ccfind("list", "--last", 999).rows


def test_a_title_kept_in_another_file_is_there_on_a_first_show_and_goes_with_that_file(home):
    write_settings("background_index = false")
    named = Chat(home, "named").user("The opening")
    holder = (
        Chat(home, "holder").raw(type="summary", summary="The label", leafUuid=named.last_uuid).user("Later")
    )
    assert ccfind("show", "named", "--json").objects[0]["title"] == "The label"
    holder.path.unlink()
    assert ccfind("list").titles == ["The opening"]


def test_here_in_a_deleted_folder(chats, home, monkeypatch):
    (gone := home / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert ccfind("list", "--here", status=2).err == "ccfind: the current folder is gone\n"


def test_a_short_form_says_what_it_looked_for(chats):
    assert "no sessions found for 'deploy --here'" in ccfind("-s", "deploy --here", status=1).err
