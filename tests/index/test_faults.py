"""After each of these, answers are exact, with no traceback and no repair by hand."""

import errno
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

import stores
from ccfind import History
from ccfind.reading import files
from running import PROGRAM, ccfind, index_folder, write_settings
from stores import START_MS
from stores.claude import Chat
from terminal import eventually

QUESTIONS = (
    ["grep", "eedle7", "--json"],
    ["search", "needle3 output"],
    ["list", "--json"],
    ["show", "chat-3", "--json"],
)


def write_history(home, sessions, words):
    rng = random.Random(1)
    for number in range(sessions):
        chat = Chat(home, f"chat-{number}", start_ms=START_MS + number * 60_000).user(f"question {number}")
        for _ in range(3):
            chat.tool("Bash", {"command": "make"}, " ".join(f"w{rng.randrange(999)}" for _ in range(words)))
        chat.tool("Bash", {"command": "check"}, f"needle{number % 10} output").reply("Done.")


def answers(**options):
    return [ccfind(*question, **options).out for question in QUESTIONS]


@pytest.fixture
def truth(home):
    write_settings("background_index = false")  # a builder would mend the index while a test harms it
    write_history(home, 20, 300)
    ccfind("index")
    found = answers()
    assert [answer.count("\n") for answer in found] == [2, 20, 20, 1]
    return found


def wait_until_under_way(home, builder):
    log = index_folder() / "index.db-wal"
    eventually(lambda: builder.poll() is not None or (log.exists() and log.stat().st_size > 1_000_000))


def index_state():
    return ccfind("doctor", "--json").objects[0]["index"]


# Kills the whole process group at the Nth SQL statement, with batches and transactions made small.
KILLED_AT = """
import os, signal, sqlite3, sys
from ccfind.cli.main import run
from ccfind.system import workers
from ccfind.index import build, jobs, shard_writer, text_writer
jobs.BATCH_COST, workers.MOST_PROCESSES, text_writer.BUFFER_SIZE = 100_000, 1, 5_000
shard_writer.ITEMS_PER_COMMIT, build.FIRST_WORDS_SECONDS = 8, 0
left, connect = int(sys.argv[1]), sqlite3.connect
def count(statement):
    global left
    if (left := left - 1) == 0:
        os.killpg(0, signal.SIGKILL)
def traced(*arguments, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(count)
    return database
sqlite3.connect = traced
run(["index"])
print(-left)
"""


def test_sigkill_at_any_moment_of_indexing(home, truth):
    def index_until(statement):
        shutil.rmtree(home / ".cache")
        command = [sys.executable, "-c", KILLED_AT, str(statement)]
        return subprocess.run(command, capture_output=True, start_new_session=True)

    statements = int(index_until(0).stdout)
    for statement in (
        3,
        12,
        30,
        *random.Random(1).sample(range(statements), 7),
        *range(statements - 200, statements, 45),
    ):
        assert index_until(statement).returncode == -signal.SIGKILL
        assert answers() == truth
    ccfind("index")
    assert answers() == truth


def test_a_builder_killed_among_its_workers_leaves_none_behind(home):
    write_history(home, 12, 300_000)
    builder = subprocess.Popen([PROGRAM, "index"], stdout=subprocess.PIPE, start_new_session=True)
    wait_until_under_way(home, builder)
    builder.kill()
    builder.communicate(timeout=60)  # returns once no worker holds the pipe
    write_settings("background_index = false")
    assert ccfind("grep", "needle1 output").titles == ["question 11", "question 1"]


def test_the_cache_is_deleted_under_a_builder(home):
    write_settings("background_index = false")
    write_history(home, 12, 300_000)
    with subprocess.Popen([PROGRAM, "index"], stderr=subprocess.PIPE, text=True) as builder:
        wait_until_under_way(home, builder)
        (home / ".cache").rename(home / "deleted")
        assert ccfind("grep", "needle1 output").titles == ["question 11", "question 1"]
        assert "Traceback" not in builder.communicate(timeout=120)[1]
    assert ccfind("grep", "needle1 output").titles == ["question 11", "question 1"]


@pytest.mark.parametrize("words", [300, 30_000])
def test_eight_commands_at_once_on_an_empty_cache(home, words):
    write_history(home, 20, words)
    with ThreadPoolExecutor(8) as pool:
        at_once = list(pool.map(lambda question: ccfind(*question), QUESTIONS * 2))
    ccfind("index")
    assert [done.out for done in at_once] == answers() * 2
    assert [done.err for done in at_once] == [""] * 8


def test_several_searches_at_once_on_an_empty_cache(home):
    write_history(home, 130, 30)
    with ThreadPoolExecutor(4) as pool:
        at_once = list(pool.map(lambda _: ccfind("search", "needle3 output").out, range(4)))
    assert [out.count("needle3") for out in at_once] == [13] * 4


def test_a_large_change_is_indexed_in_the_background_and_the_builder_ends(home):
    write_history(home, 20, 30_000)
    assert len(ccfind("list").rows) == 20
    write_settings("background_index = false")  # so that only the builder that `list` started can do it
    eventually(lambda: (state := index_state())["waiting"] == 0 and not state["building"])


@pytest.mark.parametrize(
    ("harm", "which"),
    [
        *((harm, "*") for harm in ("cut short", "cut mid-page", "emptied", "middle zeroed", "page of noise")),
        *((harm, "words-*/**/*") for harm in ("emptied", "overwritten")),
        *((harm, "words-*/*/*.idx") for harm in ("cut mid-page", "middle zeroed")),
        ("overwritten", "**/*"),
    ],
)
def test_a_damaged_index(home, truth, harm, which):
    rng = random.Random(harm)
    for _ in range(2 if harm == "page of noise" else 1):
        for path in filter(Path.is_file, list(index_folder().glob(which))):
            data = bytearray(path.read_bytes()) or bytearray(b"x" * 8192)
            size, page = len(data), rng.randrange(len(data) // 4096 or 1) * 4096
            match harm:
                case "cut short":
                    del data[size // 8192 * 4096 :]
                case "cut mid-page":
                    del data[-1000:]
                case "emptied":
                    data.clear()
                case "overwritten":
                    data[:] = rng.randbytes(size)
                case "middle zeroed":
                    data[size // 3 : size // 3 * 2] = bytes(size // 3 * 2 - size // 3)
                case _:
                    data[page : page + 4096] = rng.randbytes(4096)
            path.write_bytes(data)
        assert answers() == truth
        ccfind("index")
    assert answers() == truth


def test_an_index_that_still_looks_sound_after_being_overwritten(home, truth):
    index = index_folder() / "index.db"
    index.write_bytes(index.read_bytes().replace(b"question 7", b"nonsense 7").replace(b"needle", b"noodle"))
    assert answers() == truth


@pytest.mark.parametrize(
    "which", ["words-*", "words-*/tools-0", "words-*/*/*.term", "words-*/*/*.pos", "words-*/*/meta.json"]
)
def test_files_of_the_word_index_are_missing(home, truth, which):
    for path in list(index_folder().glob(which)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert answers() == truth


def test_words_that_still_look_sound_after_being_overwritten(home, truth):
    for path in index_folder().glob("words-*/*/*.term"):
        path.write_bytes(path.read_bytes().replace(b"needle", b"noodle"))
    assert answers() == truth


@pytest.mark.parametrize(
    "question",
    [
        ["search", " ".join(f"сло{letter}во" for letter in "абвгдежзиклмнопрстуф")],
        ["search", "needle3 " + " ".join(f"w{number}" for number in range(2000))],
        ["search", "x" * 100_000],
        ["grep", "-E", "(heron|" * 40 + "needle3" + ")" * 40],
        ["grep", "-E", "(" * 200 + "needle3" + ")" * 200],
        ["grep", "-E", "(" * 2000 + "needle3" + ")" * 2000],
    ],
    ids=["Russian", "long", "a long word", "alternatives", "groups", "too many groups"],
)
def test_no_question_costs_the_index(home, truth, question):
    before = {path: path.stat().st_ino for path in (home / ".cache/ccfind").rglob("*.term")}
    done = ccfind(*question, status=None)
    assert (
        "nested too deeply" in done.err
        if done.status == 2
        else bool(done.rows) == ("needle3" in question[-1])
    )
    assert {path: path.stat().st_ino for path in (home / ".cache/ccfind").rglob("*.term")} == before
    assert index_state()["waiting"] == 0


def test_no_process_imports_from_the_current_folder(home):
    write_history(home, 12, 300_000)
    (folder := home / "project").mkdir()
    for name in ("signal", "pickle", "ccfind", "json"):
        (folder / f"{name}.py").write_text(f"open({str(home / 'ran')!r}, 'w')")
    assert "12 sessions indexed" in ccfind("index", cwd=folder).err
    assert not (home / "ran").exists()


def test_a_script_is_not_run_again_by_the_workers(home):
    write_history(home, 12, 300_000)
    (script := home / "script.py").write_text(
        "import ccfind\nprint('ran')\nprint(len(ccfind.History().search('needle1')))"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "ran\n2\n"


def test_an_unwritable_cache(home, truth):
    (home / "file").touch()
    for question, expected in zip(QUESTIONS, truth, strict=True):
        done = ccfind(*question, XDG_CACHE_HOME=home / "file")
        assert done.out == expected
        assert done.err.count("\n") == done.err.count("cannot write the index") == 1
    assert "Not a directory" in ccfind("index", XDG_CACHE_HOME=home / "file", status=2).err


@pytest.mark.parametrize("room", [0, 70_000])
def test_a_full_disk(home, truth, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    shutil.rmtree(home / ".cache")
    for question, expected in list(zip(QUESTIONS, truth, strict=True))[:3]:
        done = subprocess.run([PROGRAM, *question], capture_output=True, text=True, preexec_fn=limit_files)
        assert (done.returncode, done.stdout) == (0, expected)
        assert done.stderr.count("\n") == done.stderr.count("cannot write the index") == 1
    assert answers() == truth


def test_a_locked_index(home, truth):
    Chat(home, "chat-3", start_ms=START_MS + 10**9).user("a new needle7")
    Chat(home, "chat-17").path.unlink()
    with closing(sqlite3.connect(index_folder() / "index.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        for done in (ccfind("grep", "needle7"), ccfind("search", "needle7")):
            assert (sorted(done.titles), done.err) == (["question 3", "question 7"], "")


def test_a_locked_agent_database(home):
    stores.build("opencode", home)
    before = ccfind("grep", stores.TOOL_OUTPUT).out
    with closing(sqlite3.connect(next(home.rglob("opencode.db")), isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = DELETE; CREATE TABLE change (x); BEGIN EXCLUSIVE")
        assert ccfind("grep", stores.TOOL_OUTPUT).out == before
        assert "locked" in ccfind("doctor").out


@pytest.mark.parametrize("function", ["scandir", "stat", "open"])
def test_a_store_that_is_unreadable_for_a_moment(home, truth, monkeypatch, function):
    Chat(home, "chat-3").user("appended")
    stores.write_jsonl(
        home / ".claude/history.jsonl", [{"display": "x", "timestamp": START_MS, "sessionId": "chat-3"}]
    )
    works = getattr(os, function)

    def refusing(path, *arguments, **options):
        if "/.claude/projects/" in str(path):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return works(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, function, refusing)
        with History() as history:
            assert [session.lost for session in history.sessions()] == [False] * 20
            assert len(history.grep("output")) == len(history.search("output")) == 20
    assert ccfind("grep", "appended").titles == ["question 3"]


def test_a_fifo_and_symlink_loops_in_a_store(home, truth):
    folder = Chat(home).path.parent
    os.mkfifo(folder / "pipe.jsonl")
    os.mkfifo(folder / "agent-pipe.jsonl")
    os.mkfifo(home / ".claude/history.jsonl")
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    (folder.parent / "loop").symlink_to("loop")
    (folder / "up").symlink_to("..")
    assert answers() == truth
    reasons = {skipped["reason"] for skipped in ccfind("doctor", "--json").objects[0]["agents"][0]["skipped"]}
    assert reasons == {"not a regular file", "Too many levels of symbolic links"}


def test_a_line_past_a_limit_costs_only_itself(home):
    chat = Chat(home).user("before")
    with chat.path.open("a") as file:
        file.truncate(file.tell() + files.LINE_LIMIT + 1)
        file.write("\n" + "[" * 5000 + "]" * 5000 + "\n")
    deep = "bottom"
    for _ in range(400):
        deep = [deep]
    chat.tool("Deep", {"input": deep}, "ok").user("after")
    assert len(ccfind("grep", "bottom").rows) == 1
    ccfind("index")
    texts = [message["text"] for message in ccfind("show", chat.id, "--json").objects[0]["messages"]]
    assert texts == ["before", "", "after"]
    report = ccfind("doctor").out
    assert "line is over the limit of 256 MiB" in report
    assert "nested over the limit" in report


def test_a_file_that_unpacks_past_the_limit(home):
    stores.build("codex", home)
    path = max((home / ".codex/sessions").rglob("*.jsonl"))
    with zstandard.open(f"{path}.zst", "wb") as packed:
        packed.write(path.read_bytes())
        for _ in range(1000):
            packed.write(b"x" * files.MIB)
    path.unlink()
    assert "unpacks to over the limit" in ccfind("doctor").out
    assert len(ccfind("grep", stores.TOOL_OUTPUT).rows) == 1


def test_a_damaged_cursor(home, truth):
    with closing(sqlite3.connect(index_folder() / "index.db")) as database, database:
        database.execute("UPDATE texts SET cursor = substr(cursor, 9)")
    Chat(home, "chat-3").user("appended")
    assert ccfind("grep", "appended").titles == ["question 3"]


def test_a_kill_just_before_the_engine_commits(home):
    """Its next try takes the same steps, and so gives its files the same names."""
    write_settings("background_index = false")
    write_history(home, 20, 30_000)
    chat, cache, before = Chat(home).user("the quokka"), home / ".cache/ccfind", home / "before"
    ccfind("index")
    shutil.copytree(cache, before)
    chat.user("and the wombat")
    ccfind("search", "wombat")
    assert list(index_folder().glob("words-*/*/*.del"))
    shutil.copytree(before, cache, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".managed.json"))
    (cache / "touched").touch()
    (folder,) = index_folder().glob("words-*")
    done = ccfind("search", "wombat")
    assert (len(done.rows), done.err) == (1, "")
    ccfind("index")
    assert folder.exists()
