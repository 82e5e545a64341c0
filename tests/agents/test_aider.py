import pytest

from ccfind import History
from ccfind.agents import command_of, edits_of
from ccfind.index import sync
from readers import find_sources, read_all
from running import ccfind
from stores import claude
from stores.aider import Chat, edit


def aider_titles():
    with History() as history:
        return sorted(session.title for session in history.sessions() if session.agent == "aider")


def test_only_lines_with_two_spaces_are_not_the_models(home):
    chat = (
        Chat(home, arguments="--message go\n\non").user("go\n\non").reply("#### Style\n> short").user("/exit")
    )
    read = read_all("aider")[chat.id]
    assert [message.text for message in read.messages] == ["go\n\non", "#### Style\n> short", "/exit"]
    assert (read.facts.cwd, read.facts.automated, read.facts.model) == (str(home), True, "m-1")


def test_a_file_whose_lines_were_trimmed(home):
    chat = Chat(home).user("go").reply("Done.")
    chat.path.write_text(chat.path.read_text().replace("  \n", "\n"))
    read = read_all("aider")[chat.id]
    assert (read.texts("prompt"), read.texts("reply")) == (["go"], ["Done."])


def test_applied_edits_and_commands_become_calls(home):
    chat = Chat(home).user("go").reply(f"Two.\n\n{edit('f')}\n\n{edit('g')}")
    chat.notice("Applied edit to f", "Running make test")
    read = read_all("aider")[chat.id]
    applied, ran = read.calls
    assert (edits_of("aider", applied), command_of("aider", ran)) == ([("f", "a", "b")], "make test")
    assert read.texts("reply")[0].endswith(edit("g"))


def test_a_new_run_leaves_the_earlier_unchanged(home):
    id = Chat(home).user("go").id
    before = find_sources("aider")[id].stamp
    Chat(home).user("in the same second")
    after = find_sources("aider")
    assert (after[id].stamp, sorted(after)) == (before, [id, f"{id}-2"])


def test_files_are_found_in_this_repository_and_in_the_folders_of_sessions(home, monkeypatch):
    for name in ("here", "shared", "unknown"):
        Chat(home / name).user(name)  # all in one second
    for folder in ("here/.git", "here/lib"):
        (home / folder).mkdir()
    claude.Chat(home, cwd=home / "shared").user("hello")
    monkeypatch.chdir(home / "here/lib")
    assert aider_titles() == ["here", "shared"]
    monkeypatch.chdir(home)
    assert aider_titles() == ["here", "shared"]


@pytest.mark.parametrize("small_change", [0, sync.SMALL_CHANGE])
def test_the_first_grep_finds_files_in_the_folders_of_sessions(home, monkeypatch, small_change):
    monkeypatch.setattr(sync, "SMALL_CHANGE", small_change)
    Chat(home / "shared").user("quokka in aider")
    claude.Chat(home, cwd=home / "shared").user("hello")
    claude.Chat(home).user("quokka in claude")
    with History() as history:
        titles = sorted(hit.session.title for hit in history.grep("quokka"))
    assert titles == ["quokka in aider", "quokka in claude"]


def test_projects_below_an_added_folder(home):
    Chat(home / "src/team/api").user("deep")
    claude.Chat(home).user("hello")
    ccfind("config", "--add-path", str(home / "src"))
    assert aider_titles() == ["deep"]
    ccfind("config", "--remove-path", str(home / "src"))
    assert aider_titles() == []
