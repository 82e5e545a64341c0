"""`ccfind config`: consent for the editors' folders, --path and --disable."""

import shutil
import tomllib

import pytest

import stores
from auditing import audited, cache_bytes
from running import ccfind, write_settings
from stores import kiro, write_json, write_jsonl
from stores.claude import Chat
from terminal import Terminal

EDITORS = {"vscode": ".config/Code", "kiro": ".config/Kiro", "cursor": ".config/Cursor"}


def saved(home):
    path = home / ".config/ccfind/config.toml"
    return tomllib.loads(path.read_text("utf-8")).get("agents", {}) if path.exists() else {}


def agents_listed(*arguments):
    return sorted(row[4] for row in ccfind("list", *arguments).rows)


def build_editors(home):
    for agent in EDITORS:
        stores.build(agent, home)
    shutil.rmtree(home / ".kiro")


def cursor_transcript(home, id="t1"):
    line = {"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>hi</user_query>"}]}}
    return write_jsonl(home / f".cursor/projects/src-app/agent-transcripts/{id}.jsonl", [line])


@pytest.mark.parametrize("arguments", [["list"], ["grep", "menu"], ["search", "menu"], ["index"], ["doctor"]])
def test_an_editors_folder_is_not_opened_before_consent(home, arguments):
    build_editors(home)
    stores.build("claude", home)
    _, opened = audited(*arguments)
    assert opened.within(home / ".claude/projects")
    assert not [path for folder in EDITORS.values() for path in opened.within(home / folder)]


def test_a_store_shared_with_the_cli_needs_no_consent(home):
    kiro.Chat(home, "sess_1").user("hello")
    cursor_transcript(home)
    assert agents_listed() == ["cursor", "kiro"]


def test_config_asks_about_each_editor_and_saves_the_answers(home):
    build_editors(home)
    stores.build("claude", home)
    done, opened = audited("config", input="what?\nY\nno\n\n")
    assert not [path for folder in EDITORS.values() for path in opened.within(home / folder)]
    assert all(str(home / folder) in done.err for folder in EDITORS.values())
    states = [["claude", "read"], ["vscode", "read"], ["kiro", "declined"], ["cursor", "declined"]]
    assert [row[:2] for row in done.rows] == states
    assert saved(home) == {"vscode": {"editor": True}, "kiro": {"editor": False}, "cursor": {"editor": False}}
    done, opened = audited("list")
    assert sorted(row[4] for row in done.rows) == ["claude", "vscode"]
    assert [agent for agent, folder in EDITORS.items() if opened.within(home / folder)] == ["vscode"]


def test_enter_keeps_an_earlier_answer_and_no_withdraws_it(home):
    build_editors(home)
    ccfind("config", "--auto")
    assert agents_listed() == ["cursor", "kiro", "vscode"]
    ccfind("config", input="n\n\nn\n")
    assert b"Fix the menu" not in cache_bytes()  # the title that only the other two have
    assert agents_listed() == ["kiro"]


def test_with_no_answer_nothing_is_saved(home):
    build_editors(home)
    assert "--auto" in ccfind("config", input="y\n", status=2).err
    assert saved(home) == {}


def test_auto_enables_only_the_editors_that_are_there(home):
    stores.build("cursor", home)
    assert "?" not in ccfind("config", "--auto").err
    assert saved(home) == {"cursor": {"editor": True}}


def test_auto_with_no_store_lists_the_places_and_shows_path(home):
    complaint = ccfind("config", "--auto", status=2).err
    assert all(str(home / place) in complaint for place in (".claude", ".codex", *EDITORS.values()))
    assert "--path DIR" in complaint


def test_help_lists_the_places_of_this_system(home):
    shown = ccfind("config", "--help", CODEX_HOME="/srv/codex").out
    assert all(place in shown for place in (f"{home}/.claude", "/srv/codex", f"* {home}/.config/Cursor/User"))
    assert "Library" not in shown


def test_asking_for_an_editor_before_consent_names_config(home):
    build_editors(home)
    assert "ccfind config" in ccfind("list", "--agent", "kiro", status=2).err
    stores.build("claude", home)
    for arguments in (["list"], ["grep", "menu"], ["search", "menu"]):
        done = ccfind(*arguments, "--agent", "kiro", status=2)
        assert (done.out, "ccfind config" in done.err) == ("", True)
    assert ccfind("list").err == ""
    kiro.Chat(home, "sess_1").user("hello")
    done = ccfind("list", "--agent", "kiro")
    assert (done.titles, "ccfind config" in done.err) == (["hello"], True)


def test_the_picker_names_the_editors_that_were_not_asked_about(home):
    build_editors(home)
    stores.build("claude", home)
    write_settings("agents.cursor.editor = false\n")
    with Terminal() as terminal:
        terminal.run("ccfind")
        screen = terminal.wait_for("Fix the menu", "ccfind config")
    (notice,) = [line for line in screen.split("\n") if "ccfind config" in line]
    assert ("vscode, kiro" in notice, "cursor" in notice) == (True, False)


def test_path_takes_the_place_of_every_default_location(home):
    Chat(home).user("the usual place")
    Chat(home, profile=".claude-work").user("a second profile")
    Chat(home, profile="back up/é").user("the backup")
    stores.build("codex", home)
    assert len(ccfind("list").rows) == 3
    assert f"Claude Code is read from {home}/back up/é," in ccfind("config", "--path", "back up/é/").err
    assert b"the usual place" not in cache_bytes()
    done, opened = audited("list", cwd="/", CLAUDE_CONFIG_DIR=home / ".claude")
    assert sorted(row[4] for row in done.rows) == ["claude", "codex"]
    assert "the backup" in done.titles
    assert not opened.within(home / ".claude") | opened.within(home / ".claude-work")
    ccfind("config", "--enable", "claude")
    assert sorted(ccfind("list", "--agent", "claude").titles) == ["a second profile", "the usual place"]


def test_path_to_an_editors_folder_is_consent_for_that_folder_alone(home):
    stores.build("vscode", home)
    shutil.copytree(home / ".config/Code", home / "copy")
    ccfind("config", "--path", home / "copy")
    done, opened = audited("list", "--fields", "path")
    assert done.out.startswith(f"{home}/copy/")
    assert not opened.within(home / ".config/Code")


@pytest.mark.parametrize(
    ("agent", "named"),
    [
        ("kiro", ".config/Kiro/User/globalStorage/kiro.kiroagent/workspace-sessions"),
        ("antigravity", ".gemini/antigravity-cli/brain"),
    ],
)
def test_path_saves_and_names_the_folder_that_is_really_read(home, agent, named):
    stores.build(agent, home)
    folder = home / named
    assert f"is read from {folder.parent} (its sessions need more" in ccfind("config", "--path", folder).err
    assert saved(home)[agent]["path"] == str(folder.parent)
    assert ccfind("grep", "quokka", "--fields", "cwd").rows == [[stores.CWD]]
    write_settings(f"agents.{agent}.path = '{folder}'\n")  # by hand, it is taken at its word
    done, opened = audited("list")
    assert len(done.rows) == 1
    assert opened.within(folder.parent) == opened.within(folder)


def test_a_folder_shared_by_an_editor_and_its_cli_serves_both_unless_one_is_named(home):
    stores.build("cursor-cli", home / "old")
    cursor_transcript(home / "old")
    ccfind("config", "--path", "old/.cursor", "--agent", "cursor-cli")
    assert agents_listed() == ["cursor-cli"]
    ccfind("config", "--path", "old/.cursor")
    assert agents_listed() == ["cursor", "cursor-cli"]


def test_path_is_refused_with_the_reason(home):
    (home / "empty").mkdir()
    Chat(home, profile="commands").user("<command-name>/exit</command-name>")
    Chat(home, profile="good").user("hello")
    Chat(home, profile="damaged").user("hello").path.write_text("{not json\n")
    write_jsonl(home / "history/history.jsonl", [{"display": "hi", "timestamp": stores.START_MS}])
    reasons = {
        ("missing",): "does not exist",
        (write_json(home / "file.json", {}),): "is a file",
        ("empty",): "no transcript files",
        ("commands",): "no file has a prompt or a reply",
        ("damaged",): "not valid JSON",
        ("history",): "no valid session",
        ("good", "--agent", "codex"): "no valid session of codex",
        ("good", "--agent", "clyde"): "'clyde' is not one of",
    }
    for arguments, reason in reasons.items():
        assert reason in ccfind("config", "--path", *arguments, status=2).err
    assert saved(home) == {}


def test_disable_removes_an_agent_from_the_index_at_once(home):
    chat = Chat(home).user("a private matter").reply("axolotl")
    stores.build("codex", home)
    ccfind("index")
    assert b"a private matter" in cache_bytes()
    assert ["claude", "disabled", f"{home}/.claude"] in ccfind("config", "--disable", "claude").rows
    assert not [word for word in (b"a private matter", b"axolotl", chat.id.encode()) if word in cache_bytes()]
    _, opened = audited("grep", "axolotl", status=1)
    assert not opened.within(home / ".claude")
    assert "--enable claude" in ccfind("list", "--agent", "claude", status=2).err
    ccfind("config", "--auto")
    assert agents_listed() == ["codex"]
    ccfind("config", "--enable", "claude")
    assert ccfind("grep", "axolotl").titles == ["a private matter"]


def test_disable_closes_both_of_an_editors_stores_and_enable_is_consent(home):
    stores.build("kiro", home)
    stores.build("claude", home)
    ccfind("config", "--enable", "kiro")
    assert audited("list")[1].within(home / ".config/Kiro")
    ccfind("config", "--disable", "kiro")
    _, opened = audited("list")
    assert not opened.within(home / ".config/Kiro") | opened.within(home / ".kiro")


def test_disabling_and_enabling_keeps_the_folder_and_gives_no_consent(home):
    Chat(home / "backup").user("the backup")
    ccfind("config", "--path", home / "backup/.claude")
    ccfind("config", "--disable", "claude", "--disable", "kiro")
    assert "claude is disabled: run `ccfind config --enable claude`" in ccfind("list", status=2).err
    ccfind("config", "--enable", "claude", "--enable", "kiro")
    assert ccfind("list").titles == ["the backup"]
    assert saved(home)["kiro"] == {"enabled": True}


def test_a_named_folder_that_has_vanished_is_mentioned(home):
    Chat(home / "backup").user("the backup")
    stores.build("codex", home)
    ccfind("config", "--path", home / "backup/.claude")
    shutil.rmtree(home / "backup")
    assert f"{home}/backup/.claude, which the settings name for claude, is not there" in ccfind("list").err
    assert "`ccfind doctor`" in ccfind("list", "--agent", "claude", status=1).err
