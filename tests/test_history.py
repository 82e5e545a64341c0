"""`History` gives a script the answers that the commands print."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from ccfind import Error, History
from running import ccfind, index_folder, write_settings
from stores import START_MS
from stores.claude import Chat
from stores.codex import Rollout

DAY_MS = 86_400_000


@pytest.fixture
def chat(home):
    write_settings('background_index = false\n[agents.claude]\nargs = ["--model", "opus"]')
    Rollout(home, cwd="/src/infra", start_ms=START_MS + 2 * DAY_MS).user("Speed up the webhook tests")
    chat = Chat(home, cwd="/src/shop", branch="fix").user("Why do webhook retries pile up?")
    return chat.tool("Edit", {"file_path": "/src/shop/hooks.py"}, "ECONNRESET").reply("The webhook backoff.")


@pytest.fixture
def history(chat):
    with History() as history:
        yield history


def assert_same(values, objects):
    """Also of type: 0 is not false."""
    assert len(values) == len(objects) > 0
    for value, printed in zip(values, objects, strict=True):
        owners = {name: value if hasattr(value, name) else value.session for name in printed}
        assert json.dumps({name: getattr(owners[name], name) for name in printed}) == json.dumps(printed)


def test_attributes_are_those_of_the_json(history, chat):
    assert_same(history.sessions(), ccfind("list", "--json").objects)
    assert_same(history.grep("webhook"), ccfind("grep", "webhook", "--json").objects)
    assert_same(history.search("webhook"), ccfind("search", "webhook", "--json").objects)
    assert history.session(chat.id).resume == ["claude", "-r", chat.id, "--model", "opus"]
    printed = ccfind("show", chat.id, "--json").objects[0]["messages"]
    fields = ("index", "role", "kind", "text", "timestamp_ms")
    assert_same(history.messages(chat.id), [{name: message[name] for name in fields} for message in printed])


def test_a_session_a_key_or_an_id(history, chat):
    [session] = history.sessions("retries")
    for name in (session, session.key, chat.id, chat.id[:8]):
        assert history.resume_command(name) + "\n" == ccfind("resume-cmd", chat.id).out
        assert history.messages(name)[1].tool_calls[0].output == "ECONNRESET"


def test_values_are_frozen_and_outlive_the_history(history):
    sessions = history.sessions()
    history.close()
    assert len({*sessions, *sessions}) == 2
    with pytest.raises(AttributeError):
        sessions[0].title = "another"


@pytest.mark.parametrize(
    ("filters", "projects"),
    [
        ({"since": "2026-03-02"}, ["infra"]),
        ({"since": START_MS + DAY_MS}, ["infra"]),
        ({"since": datetime(2026, 3, 2, tzinfo=UTC)}, ["infra"]),
        ({"until": date(2026, 3, 2)}, ["shop"]),
        ({"agent": "codex"}, ["infra"]),
        ({"agent": "codex,claude", "branch": None}, ["infra", "shop"]),
        ({"agent": ["claude"]}, ["shop"]),
        ({"branch": "fix"}, ["shop"]),
        ({"workspace": Path("/src/infra")}, ["infra"]),
        ({"file": Path("hooks.py")}, ["shop"]),
        ({"here": True}, []),
        ({"lost": None}, ["infra", "shop"]),
        ({"limit": 0}, []),
        ({"limit": None, "last": 0}, []),
    ],
)
def test_filters(history, filters, projects):
    assert [session.project for session in history.sessions(**filters)] == projects
    for ask in (history.grep, history.search):
        assert sorted(hit.session.project for hit in ask("webhook", **filters)) == projects


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda h: h.sessions(since="soon"), "'soon' is not a time"),
        (lambda h: h.sessions(agent="nobody"), "'nobody' is not one of claude"),
        (lambda h: h.sessions(by="size"), "'size' is not one of updated"),
        (lambda h: h.sessions(colour="red"), "'colour' is not a filter"),
        (lambda h: h.sessions(branch=""), "empty"),
        (lambda h: h.sessions(limit=-1), "-1 is not a count"),
        (lambda h: h.grep("(", regex=True), "not a regular expression"),
        (lambda h: h.grep("x", parts="titles"), "'titles' is not one of prompts"),
        (lambda h: h.messages("zzzzzzz"), "no session has"),
        (lambda h: h.messages(""), "no session has"),
        (lambda h: h.resume_command(h.sessions()[0], shell="csh"), "'csh' is not one of"),
        (lambda h: h.resume_command(h.sessions()[0], cwd="/no/such"), "/no/such is not a folder"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(history, ask, cause):
    with pytest.raises(Error, match=cause):
        ask(history)
    assert len(history.sessions()) == 2


def test_no_store_and_bad_settings_are_errors_each_time():
    with History() as history:
        for _ in range(2):
            with pytest.raises(Error, match="no other agent's store"):
                history.sessions()
        write_settings("quick = 3")
        with pytest.raises(Error, match="line 1: quick"):
            history.sessions()


def test_each_question_sees_what_has_changed(history, chat, home):
    [session] = history.sessions(agent="claude")
    assert history.grep("quokka") == []
    chat.user("a quokka")
    assert history.messages(session)[-1].text == "a quokka"
    Chat(home).user("another quokka")
    assert len(history.grep("quokka")) == 2
    chat.path.unlink()
    with pytest.raises(Error, match="deleted"):
        history.messages(session)
    write_settings("background_index = false\nagents.claude.enabled = false")
    assert [session.agent for session in history.sessions()] == ["codex"]


def test_unless_it_is_live_only_refresh_does(chat, home):
    with History(live=False) as history:
        assert (len(history.sessions()), history.refresh()) == (2, False)
        Chat(home).user("a third")
        assert (len(history.sessions()), history.refresh(), len(history.sessions())) == (2, True, 3)


def test_a_checkpoint_cancels_one_question(history):
    def cancel():
        raise TimeoutError

    history.local.checkpoint = cancel
    with pytest.raises(TimeoutError):
        history.search("webhook")
    history.local.checkpoint = lambda: None
    assert len(history.search("webhook")) == 2


def python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_it_prints_nothing_and_leaves_the_process_as_it_was(chat):
    script = f"""
import os, signal, sys
def state():
    return dict(os.environ), os.getcwd(), [signal.getsignal(number) for number in signal.valid_signals()]
before = state()
from ccfind import History
with History() as history:
    history.search("webhok"), history.sessions("retreis")
    history.resume_command({chat.id!r}), history.local.build()
print(state() == before, "click" in sys.modules)
"""
    assert python(script) == "True False\n"


def test_importing_the_package_loads_nothing():
    script = "import sys; before = set(sys.modules); import ccfind; print(set(sys.modules) - before)"
    assert python(script) == "{'ccfind'}\n"


def test_importing_any_module_leaves_the_environment_alone():
    script = """
import importlib, os, pkgutil, ccfind
before = dict(os.environ)
for module in pkgutil.walk_packages(ccfind.__path__, "ccfind."):
    importlib.import_module(module.name)
print(os.environ.items() ^ before.items())
"""
    assert python(script) == "set()\n"


def test_the_newest_of_a_long_history_come_before_the_rest_is_read(home):
    write_settings("background_index = false")
    for number in range(400):
        chat = Chat(home, f"chat-{number}", start_ms=10**12 + number * 10_000).user("hello " + "x" * 20_000)
        os.utime(chat.path, (10**9 + number * 10 + 5,) * 2)
    with History() as history:
        [newest] = history.finder.sessions_in_parts({"limit": 3}, provisional=False)
        assert [session.id for session in newest] == ["chat-399", "chat-398", "chat-397"]
        with closing(sqlite3.connect(index_folder() / "index.db")) as catalog:
            assert 0 < catalog.execute("SELECT count(*) FROM sessions").fetchone()[0] < 400
        [more] = history.finder.sessions_in_parts({"limit": 150}, provisional=False)
        assert [session.id for session in more] == [f"chat-{399 - n}" for n in range(150)]
