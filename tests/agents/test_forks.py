"""Agents and stores that the settings add."""

import pickle
import shutil
import subprocess
from functools import partial

import pytest

from ccfind import History, agents
from ccfind.index import jobs
from ccfind.model import Error
from ccfind.reading.scan import Scan
from ccfind.stores.forks import load_settings
from running import PROGRAM, ccfind, write_settings
from stores import claude, pi

FORK = '[agents.tau]\nlike = "pi"\npath = "~/.tau"\nprogram = "tau"\n'


@pytest.fixture(autouse=True)
def no_forks_afterwards():
    yield
    agents.set_forks({})


@pytest.fixture
def chat(home):
    write_settings(FORK)
    pi.Chat(home).user("menu original")
    return pi.Chat(home, folder=home / ".tau/agent/sessions/--src--").user("menu fork")


@pytest.mark.needs("archive")
def test_a_fork_is_filtered_resumed_and_kept_under_its_name(home, chat):
    assert (
        ccfind("list", "--agent", "tau").titles == ccfind("search", "menu agent:tau").titles == ["menu fork"]
    )
    assert ccfind("resume-cmd", chat.id).out.endswith(f"&& tau --session {chat.id}\n")
    ccfind("keep", chat.id)
    chat.path.unlink()
    assert [(row["agent"], row["kept"]) for row in ccfind("list", "--agent=tau", "--json").objects] == [
        ("tau", True)
    ]


def test_a_worker_process_reads_a_fork(home, chat):
    (source,) = agents.load("pi").find(Scan(str(home / ".tau/agent")))
    work, batch = partial(jobs.summarise, None, ()), [jobs.Job("tau", source, 1)]
    with subprocess.Popen([PROGRAM, "__worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        pickle.load(worker.stdout)  # it has started
        pickle.dump((work, batch), worker.stdin)
        worker.stdin.flush()
        (outcome,) = pickle.load(worker.stdout)
    assert not outcome.failure
    assert "menu fork" in repr(outcome.summary)


def test_a_fork_that_leaves_the_settings_leaves_the_list(chat):
    for text, expected in ((FORK, ["pi", "tau"]), ("", ["pi"])):
        write_settings(text)
        with History() as history:
            assert sorted(session.agent for session in history.sessions()) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (FORK.replace('"pi"', '"pie"'), "line 2: agents.tau.like must be one of: claude, codex, .*goose"),
        ('[agents.tau]\nlike = "pi"', "agents.tau needs a `path`"),
        (FORK.replace("agents.tau", 'agents."../x"'), "must be a short name"),
    ],
)
def test_a_mistake_is_named(home, text, complaint):
    write_settings(text)
    with pytest.raises(Error, match=complaint):
        load_settings()


def test_an_added_store_is_read_beside_the_usual_one(home):
    claude.Chat(home).user("old")
    shutil.move(home / ".claude", home / "backup")
    claude.Chat(home).user("new")
    ccfind("config", "--add-path", "backup")
    assert sorted(ccfind("list").titles) == ["new", "old"]
    ccfind("config", "--remove-path", "backup")
    assert ccfind("list").titles == ["new"]
    assert "not among the added folders" in ccfind("config", "--remove-path", "backup", status=2).err
