import json
import sqlite3
from contextlib import closing

import pytest

from ccfind.agents import load
from readers import find_sources, read_all
from running import ccfind
from stores import START_MS
from stores.crush import Session, part, write_index


@pytest.fixture
def project(home):
    folder = home / "bob's 100% #1"
    write_index(home, (folder, folder / ".crush"))
    return folder


def only(root=None):
    (read,) = read_all("crush", root).values()
    return read


def stamps():
    return {id: source.stamp for id, source in find_sources("crush").items()}


@pytest.mark.parametrize("migrations", [0, 1, 2])
def test_every_schema(project, migrations):
    Session(project / ".crush", migrations=migrations).user("\n\n<div>").reply("one").reply("two")
    read = only()
    assert [(m.text, m.timestamp_ms) for m in read.messages] == [
        (t, START_MS) for t in ("<div>", "one", "two")
    ]
    assert (read.facts.cwd, read.resume) == (str(project), ["crush", "--session", "c0ffee"])


def test_an_old_summary_is_known_by_its_id(project):
    session = Session(project / ".crush", migrations=1).user("hi").reply("digest")
    session.sql("UPDATE sessions SET summary_message_id = ?", session.last_id)
    assert only().texts("reply") == []


def test_what_crush_adds_is_dropped(project):
    session = Session(project / ".crush", title="New Session")
    session.user("Analyze this codebase and create/update AGENTS.md")
    session.user("The previous session was interrupted because it got too long, the request was: x")
    session.tool("bash", {"command": "ls"}, "a.py\n\n<cwd>/src</cwd>")
    session.message("user", part("shell_command", command="pwd", output="/src"), part("binary", Data="AAAA"))
    read = only()
    assert (read.facts.title, read.texts("prompt"), read.texts("command")) == (None, [], ["!pwd"])
    assert [(c.input, c.output) for c in read.calls] == [({"command": "ls"}, "a.py"), (None, "/src")]


def test_children_fold_into_their_session(project):
    Session(project / ".crush").user("ask")
    Session(project / ".crush", "m$$call", parent="c0ffee").user("brief").reply("found")
    Session(project / ".crush", "title-c0ffee", parent="c0ffee").user("Generate a title")
    assert (only().texts("prompt"), only().texts("subagent")) == (["ask"], ["brief", "found"])


def test_a_shared_folder_belongs_to_the_project_that_holds_it(home, project):
    folder = project / ".crush"
    write_index(
        home, (project, folder, "2025-01-01T00:00:00Z"), (project / "sub", folder, "2026-01-01T00:00:00Z")
    )
    Session(folder).user("hi")
    read = only()
    assert read.facts.cwd == str(project)
    assert load("crush").may_be_in(read.source, str(home))
    assert not load("crush").may_be_in(read.source, str(project)[:-1])


def test_a_deleted_project_is_not_created(project):
    assert read_all("crush") == {}
    assert not project.exists()


@pytest.mark.parametrize("folder", ["", ".crush"])
def test_accepts_a_project_or_its_data_folder(project, folder):
    Session(project / ".crush").user("hi")
    assert only(project / folder).facts.cwd == str(project)


def test_growth_within_a_second_changes_only_that_session(project):
    Session(project / ".crush", "other").user("hi")
    session = Session(project / ".crush").reply("par")
    with closing(sqlite3.connect(session.path, isolation_level=None)) as client:
        client.execute("PRAGMA journal_mode = WAL")
        before = stamps()
        parts = json.dumps([part("text", text="partial")])
        client.execute("UPDATE messages SET parts = ? WHERE id = ?", [parts, session.last_id])
        assert [id for id, stamp in stamps().items() if stamp != before[id]] == ["c0ffee"]
        assert read_all("crush")["c0ffee"].texts("reply") == ["partial"]


def test_doctor_names_a_listed_database_that_is_gone(project):
    report = ccfind("doctor", status=None).out
    assert "listed, but not there" in report and "#1/.crush/crush.db" in report
    assert "understood" not in report
