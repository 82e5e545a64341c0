"""The first run: the conversation comes first, and every core writes words."""

import io
import os

import pytest

from ccfind import History
from ccfind.agents.claude import Claude
from ccfind.cli.app import App
from ccfind.cli.main import dispatch
from ccfind.index import build, jobs, shard_writer, word_writer
from ccfind.index.schema import TEXTS_IN_A_ROW, Part
from ccfind.system import workers
from running import ccfind, index_folder, write_settings
from stores import START_MS
from stores.claude import Chat

COUNT = 3 * TEXTS_IN_A_ROW


@pytest.fixture(autouse=True)
def history(home):
    write_settings("background_index = false")
    for number in range(COUNT):
        chat = Chat(home, f"chat-{number}", start_ms=START_MS + number * 60_000).user("look into it")
        chat.tool("Bash", {}, f"wombat number{number}x").reply("It was the quokka.")
        os.utime(chat.path, (0, START_MS / 1000 + number * 60 + 30))


def ids(*arguments, **how):
    return {id for (id,) in ccfind(*arguments, "--fields=id", "--last=999", **how).rows}


def test_every_shard_answers_when_workers_wrote_them(monkeypatch):
    monkeypatch.setattr(word_writer, "MANY_NOTES", 0)
    monkeypatch.setattr(workers.os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    History().local.build()
    assert len(list(index_folder().glob("words-*/tools-*"))) == 4
    assert len(ids("search", "wombat")) == len(ids("grep", "wombat")) == COUNT
    for number in (0, COUNT // 2, COUNT - 1):
        word, id = f"number{number}x", f"chat-{number}"
        assert ids("search", word) == ids("grep", word) == {id}
        assert ccfind("messages", id, "--match", word, "--fields=index").rows == [["1"]]


def test_what_sessions_were_about_is_written_a_few_at_a_time(monkeypatch):
    """The engine holds in memory all that it has been given and has not yet taken in."""
    monkeypatch.setattr(shard_writer, "ABOUT_PER_COMMIT", 3000)
    History().local.build()
    assert 1 < len(list(index_folder().glob("words-*/about-0/*.term"))) < 8


def test_a_worker_writes_one_shard_by_itself():
    with History() as history:
        history.sessions()
    with pytest.raises(OSError, match="deleted while"):
        word_writer.write_in(str(index_folder() / "gone"), (shard_writer.Shard(Part.TOOLS), {1: 1}))
    with History() as history:
        catalog = history.local.index._catalog
        changes = word_writer.WordWriter(catalog)._changes([Part.TOOLS])
        assert word_writer.write_in(str(index_folder()), changes[1]) == TEXTS_IN_A_ROW
        assert word_writer.WordWriter(catalog)._changes([Part.TOOLS]) == [changes[0], *changes[2:]]


def test_the_conversation_is_searchable_while_the_rest_is_being_stored(monkeypatch):
    monkeypatch.setattr(jobs, "BATCH_COST", 40 * jobs.OPENING_COST)
    monkeypatch.setattr(workers, "MOST_PROCESSES", 1)
    monkeypatch.setattr(build, "FIRST_WORDS_SECONDS", 0)
    monkeypatch.setattr("ccfind.index.sync.SMALL_CHANGE", 0)  # or the search would store the rest itself
    seen = []

    def look(task, done, total):
        if task == "Indexing" and done < total:
            notes = []
            with History(note=notes.append) as other:
                hits = other.search("quokka", wait=False, last=999)
                seen.append((len(hits), other.local.index.unsearchable()))

    History(progress=look).local.build()
    (_, lacking), (count, _) = seen
    assert 0 < count < COUNT
    assert lacking == "some conversations, and tool text"


def test_a_search_that_does_not_wait_says_that_tool_text_is_to_come(monkeypatch):
    write = shard_writer.ShardWriter.update

    def stop_at_tools(writer, *arguments):
        if writer.shard.part == Part.TOOLS:
            raise KeyboardInterrupt
        write(writer, *arguments)

    monkeypatch.setattr(shard_writer.ShardWriter, "update", stop_at_tools)
    with pytest.raises(KeyboardInterrupt):
        History().local.build()
    done = ccfind("search", "--no-wait", "quokka", "--last=999")
    assert len(done.rows) == COUNT
    assert done.err == "ccfind: Still indexing: results are incomplete. Not searched yet: tool text.\n"
    assert len(ids("search", "wombat")) == COUNT


def test_a_first_list_looks_through_each_file_once_for_the_titles_of_others(monkeypatch):
    monkeypatch.setattr("ccfind.index.FIRST_PART", 10)
    monkeypatch.setattr("ccfind.index.sync.SMALL_CHANGE", 0)
    looked = []
    monkeypatch.setattr(Claude, "may_label", lambda _, source: looked.append(source.id))
    with History() as history:
        parts = list(history.finder.sessions_in_parts({}, provisional=False))
    assert sum(map(len, parts)) == COUNT
    assert len(looked) == len(set(looked)) == COUNT - 10


def test_a_first_page_of_the_picker_reads_only_the_newest_sessions(monkeypatch):
    monkeypatch.setattr("ccfind.index.FIRST_PART", 10)
    monkeypatch.setattr("ccfind.index.sync.SMALL_CHANGE", 0)
    for limit, read in ((5, 10), (20, COUNT)):
        app = App(io.StringIO(), io.StringIO())
        assert dispatch(app, ["list", "--fzf=80", "--fold=all", f"--last={limit}"]) == 0
        assert (app.out.getvalue().count("\0"), len(app.local.index.sessions())) == (limit, read)
        app.close()
