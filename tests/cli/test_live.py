"""`watch` and `show --follow`."""

import json
import os
import signal
import subprocess
import threading
from contextlib import ExitStack, suppress

import pytest
import watchfiles

import stores
from ccfind import History
from ccfind.cli.live import changes
from running import PROGRAM, ccfind, write_settings
from stores import START_MS, gemini, write_jsonl
from stores.claude import Chat
from stores.codex import Rollout
from terminal import DEADLINE_SECONDS, eventually


class Live:
    """A command that goes on running, and what it has printed so far."""

    def __init__(self, folder, *arguments):
        self.out, self.err = folder / "out", folder / "err"
        with self.out.open("wb") as out, self.err.open("wb") as err:
            self.process = subprocess.Popen(
                [PROGRAM, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    def lines(self):
        return self.out.read_text("utf-8").split("\n")[:-1]

    def wait_for(self, text):
        eventually(
            lambda: any(text in line for line in self.lines()), lambda: (self.lines(), self.err.read_text())
        )
        return self.lines()

    def messages_up_to(self, text):
        return [(message["index"], message["text"]) for message in map(json.loads, self.wait_for(text))]


@pytest.fixture
def start(tmp_path):
    def start(*arguments):
        live = Live(tmp_path, *arguments)
        stack.callback(live.process.wait)
        stack.callback(live.process.kill)
        eventually(lambda: live.err.read_text() or live.lines())
        return live

    with ExitStack() as stack:
        yield start


@pytest.fixture
def chat(home):
    return Chat(home, cwd="/src/shop").user("first question").reply("first answer")


@pytest.fixture
def libraries(chat, monkeypatch):
    """Each call gives the titles after the next change. Only events can bring one."""
    write_settings("background_index = false\n")
    monkeypatch.setattr("ccfind.cli.live.LOOK_ANYWAY_SECONDS", 10**6)
    history = History(live=False)
    each = changes(history, lambda: True)
    give_up = threading.Timer(DEADLINE_SECONDS, os.kill, (os.getpid(), signal.SIGUSR1))
    usual = signal.signal(signal.SIGUSR1, lambda *_: pytest.fail("no change was seen"))
    give_up.start()
    yield lambda: next(each) or sorted(session.title for session in history.sessions())
    give_up.cancel()
    signal.signal(signal.SIGUSR1, usual)
    each.close()
    history.close()


def test_watch_obeys_new_settings(home, chat, start):
    rollout, live = Rollout(home).user("port the parser"), start("watch")
    ccfind("config", "--disable", "codex")
    rollout.user("and the lexer")
    chat.title("renamed")
    assert len(live.wait_for("renamed")) == 1
    ccfind("config", "--enable", "codex")
    live.wait_for("port the parser")


def test_watch_prints_what_appears_or_changes(home, chat, start):
    Chat(home).user("never touched")
    live = start("watch")
    Chat(home, cwd="/src/api").user("a new session")
    live.wait_for("a new session")
    chat.title("renamed")
    rows = [line.split("\t") for line in live.wait_for("renamed")]
    assert [row[2:] for row in rows] == [
        ["api", "a new session", "claude", "main"],
        ["shop", "renamed", "claude", "main"],
    ]
    live.process.send_signal(signal.SIGINT)
    assert live.process.wait(DEADLINE_SECONDS) == 130
    assert live.err.read_text().count("\n") == 1


def test_watch_takes_filters_json_and_last(home, chat, start):
    Chat(home, cwd="/src/shop", start_ms=START_MS - 9000).user("too old for --last")
    live = start("watch", "--json", "--workspace", "/src/shop", "--last", "1")
    live.wait_for("first question")
    Chat(home, cwd="/src/shop2").user("in another folder")
    chat.user("second question")
    rows = map(json.loads, live.wait_for('"message_count":3'))
    assert [(row["id"], row["message_count"]) for row in rows] == [(chat.id, 2), (chat.id, 3)]


def test_watch_sees_a_new_store_and_a_new_profile(home, chat, start):
    live = start("watch", "--fields", "agent,title")
    Chat(home, profile=".claude-work").user("at work")
    assert live.wait_for("at work") == ["claude\tat work"]
    stores.build("codex", home)
    live.wait_for("codex\t")


def test_events_bring_changes(home, chat, libraries):
    assert libraries() == ["first question"]
    chat.title("early")
    assert libraries() == ["early"]
    Chat(home, cwd="/a/new/project").user("new")
    assert libraries() == ["early", "new"]
    chat.path.unlink()
    assert libraries() == ["new"]


def test_a_change_just_before_the_watch_begins_is_seen(chat, libraries, monkeypatch):
    def late(*paths, watch=watchfiles.watch, **options):
        chat.title("in the gap")
        yield from watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", late)
    assert [libraries(), libraries()] == [["first question"], ["in the gap"]]


def test_a_name_that_is_not_utf8_does_not_end_the_watch(home, chat, libraries):
    libraries()
    for title in ("before", "after"):
        chat.title(title)
        assert libraries() == [title]
        with suppress(OSError):  # macOS has no such names
            (home / ".claude" / os.fsdecode(b"\xff")).touch()


def test_with_no_watches_left_it_looks_by_the_clock(chat, libraries, monkeypatch):
    def refused(*paths, **options):
        raise OSError("OS file watch limit reached")
        yield

    monkeypatch.setattr(watchfiles, "watch", refused)
    monkeypatch.setattr("ccfind.cli.live.LOOK_ANYWAY_SECONDS", 0)
    libraries()
    for title in ("one", "two"):
        chat.title(title)
        assert libraries() == [title]


@pytest.mark.parametrize("command", [["watch", "--last", "1"], ["show", "--follow", "-"]])
def test_a_closed_pipe_ends_it_without_another_message(chat, command):
    line = ["sh", "-c", 'id=$1; shift; { echo "$id" | "$@"; echo "status $?" >&2; } | head -1', "sh", chat.id]
    with subprocess.Popen(
        [*line, PROGRAM, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(timeout=DEADLINE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert "first question" in out
    assert [line for line in err.splitlines() if "watching" not in line] == ["status 0"]


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_follow_prints_each_message_once(chat, start, form):
    live = start("show", chat.id, "--follow", *form)
    live.wait_for("first answer")
    chat.user("second question").tool("Bash", {"command": "make test"}, "all passed")
    live.wait_for("make test")
    chat.reply("second answer")
    shown = "\n".join(live.wait_for("second answer"))
    counts = [shown.count(text) for text in ("first answer", "second question", "Bash", "all passed")]
    assert counts == [1, 1, 1, 0]


def test_follow_gives_a_tools_output_when_it_comes(chat, start):
    live = start("show", chat.call("Bash", {"command": "make"}, "t1").id, "--follow", "--json")
    live.wait_for("make")
    chat.result("built", "t1").reply("done")
    messages = list(map(json.loads, live.wait_for("done")))
    assert [(m["index"], [(c["input"], c["output"]) for c in m["tool_calls"]]) for m in messages[2:]] == [
        (2, [({"command": "make"}, None)]),
        (2, [(None, "built")]),
        (3, []),
    ]


@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]])
@pytest.mark.needs("secrets")
def test_follow_masks_what_arrives(chat, start, form):
    live = start(
        "show", chat.call("Bash", {"command": "env"}, "t1").id, "--follow", "--tools", "--mask", *form
    )
    live.wait_for("env")
    chat.result("DB_PASSWORD=swordfish", "t1").reply("Use redis://:swordfish@cache, done")
    shown = "\n".join(live.wait_for("done"))
    assert (shown.count("[masked]"), "swordfish" in shown) == (2, False)


@pytest.mark.needs("secrets")
def test_follow_masks_a_secret_that_arrives_in_two_parts(home, start):
    log = gemini.write_log(home, gemini.message(1, "user", "which?"), gemini.message(2, "gemini", "API_KEY="))
    live = start("show", gemini.ID, "--follow", "--json", "--mask")
    live.wait_for("API_KEY")
    write_jsonl(log, [gemini.message(2, "gemini", "API_KEY=swordfish123 it is")], "a")
    assert live.messages_up_to("it is")[-1] == (1, "[masked] it is")


def test_follow_waits_for_the_end_of_a_line(home, chat, start):
    whole = chat.path.read_bytes()
    chat.path.write_bytes(whole[:-20])
    live = start("show", chat.id, "--follow", "--json")
    with chat.path.open("ab") as file:
        file.write(whole[-20:])
    assert live.messages_up_to("first answer") == [(0, "first question"), (1, "first answer")]


def test_follow_with_prompts(chat, start):
    live = start("show", chat.user("second question").id, "--follow", "--prompts", "1", "--json")
    chat.reply("second answer").user("third question")
    assert live.messages_up_to("third") == [(2, "second question"), (4, "third question")]


def test_follow_ends_with_its_range(chat, start):
    live = start("show", chat.id, "--follow", "--range", "1:2", "--json")
    chat.user("second question").reply("second answer")
    assert live.process.wait(DEADLINE_SECONDS) == 0
    assert live.messages_up_to("second") == [(1, "first answer"), (2, "second question")]


def test_follow_keeps_up_with_a_message_that_grows(home, start):
    log = gemini.write_log(home, gemini.message(1, "user", "why?"), gemini.message(2, "gemini", "Because"))
    live = start("show", gemini.ID, "--follow", "--json")
    live.wait_for("Because")
    calls = [gemini.call("read_file", {"file_path": "a.py"}, "x = 1")]
    write_jsonl(log, [gemini.message(2, "gemini", "Because of this.", toolCalls=calls)], "a")
    assert live.messages_up_to("a.py") == [(0, "why?"), (1, "Because"), (1, " of this.")]


@pytest.mark.parametrize("turns", [1, 100])
def test_follow_goes_on_after_a_rewind(home, start, turns):
    dropped = [gemini.message(number, "user", f"turn {number - 1}.") for number in range(2, turns + 2)]
    # A turn with no reply would have been rolled back by the client, and stay.
    dropped[-1] = gemini.message(turns + 1, "gemini", f"turn {turns}.")
    log = gemini.write_log(home, gemini.message(1, "user", "kept"), *dropped)
    live = start("show", gemini.ID, "--follow", "--json")
    live.wait_for(f"turn {turns}.")
    write_jsonl(log, [{"$rewindTo": "m2"}, gemini.message(500, "user", "instead")], "a")
    assert live.messages_up_to("instead")[turns:] == [(turns, f"turn {turns}."), (1, "instead")]


def test_follow_ends_when_the_transcript_is_deleted(home, chat, start):
    write_jsonl(
        home / ".claude/history.jsonl", [{"display": "first", "timestamp": START_MS, "sessionId": chat.id}]
    )
    live = start("show", chat.id, "--follow")
    live.wait_for("first answer")
    chat.path.unlink()
    assert live.process.wait(DEADLINE_SECONDS) == 2
    assert "has been deleted" in live.err.read_text()
