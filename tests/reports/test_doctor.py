"""`ccfind doctor` answers "where is my session?"."""

import os
import re

import stores
from ccfind.agents import TABLE
from running import ccfind, write_settings
from stores import write_jsonl
from stores.claude import Chat


def examine(*arguments, **options):
    (report,) = ccfind("doctor", "--json", *arguments, **options).objects
    return report | {agent["agent"]: agent for agent in report["agents"]}


def skipped(agent):
    return {(os.path.basename(each["path"]), each["reason"], each["count"]) for each in agent["skipped"]}


def test_with_no_store_it_names_every_folder_checked(home):
    shown = ccfind("doctor").out
    assert re.findall(r"(?m)^(\S+): no store$", shown) == list(TABLE)
    assert f"  {home}/.codex: not there\n" in shown
    assert f"settings: {home}/.config/ccfind/config.toml (not there: the defaults apply)" in shown
    assert "\x1b" not in shown


def test_sessions_are_counted_for_each_folder(home):
    for profile in (".claude", ".claude", ".claude-work"):
        Chat(home, profile=profile).user("hello")
    assert f"claude: 3 sessions\n  {home}/.claude: 2\n  {home}/.claude-work: 1\n" in ccfind("doctor").out
    claude = examine()["claude"]
    assert (claude["sessions"], [folder["sessions"] for folder in claude["folders"]]) == (3, [2, 1])


def test_every_fixture_is_healthy(home):
    for agent in TABLE:
        stores.build(agent, home)
    ccfind("config", "--auto")
    for agent in examine()["agents"]:
        assert (agent["agent"], agent["sessions"], agent["skipped"]) == (agent["agent"], 1, [])
        assert not any(folder["not_understood"] for folder in agent["folders"])


def test_it_says_why_a_folder_is_not_read(home):
    for agent in ("vscode", "cursor", "codex"):
        stores.build(agent, home)
    write_settings("agents.cursor.editor = false\nagents.codex.enabled = false\n")
    shown = ccfind("doctor").out
    assert f"{home}/.config/Code/User: not read until you run `ccfind config`" in shown
    assert f"{home}/.config/Cursor/User: not read: you declined" in shown
    assert f"{home}/.codex: disabled" in shown


def test_skipped_files_and_lines_have_reasons_that_outlast_the_reading(home):
    chat = Chat(home, "torn").user("hello")
    with chat.path.open("a") as file:
        file.write("{oops\n[1]\n{oops again\n")
    Chat(home, "idle").user("<command-name>/exit</command-name>")
    os.mkfifo(chat.path.with_name("pipe.jsonl"))
    expected = {
        ("torn.jsonl", "line is not valid JSON", 2),
        ("torn.jsonl", "line is not a JSON object", 1),
        ("pipe.jsonl", "not a regular file", 1),
        ("idle.jsonl", "no prompt and no reply, or a subagent's: not a session", 1),
    }
    assert skipped(examine()["claude"]) == expected
    chat.reply("and on it goes")
    assert skipped(examine()["claude"]) == expected
    assert f"skipped in {chat.path}: line is not valid JSON (2 times)" in ccfind("doctor").out
    chat.path.unlink()
    Chat(home, "torn").user("mended")
    assert {name for name, *_ in skipped(examine()["claude"])} == {"pipe.jsonl", "idle.jsonl"}


def test_a_long_list_is_cut_and_names_are_safe_for_the_terminal(home):
    for number in range(12):
        Chat(home, f"\x1b[2J{number}").raw(type="mode")
    shown = ccfind("doctor").out
    assert (shown.count("skipped in"), "and 2 more skipped" in shown, "\x1b" in shown) == (10, True, False)
    assert len(examine()["claude"]["skipped"]) == 12


def test_a_store_in_which_nothing_is_understood_is_pointed_out(home):
    Chat(home).raw(type="turn.v9", said="hello")
    write_jsonl(home / ".gemini/tmp/app/chats/session-1.jsonl", [{"format": 9}])
    (home / ".local/share/opencode").mkdir(parents=True)
    (home / ".local/share/opencode/opencode.db").write_text("not a database " * 100)
    (home / ".codex/sessions").mkdir(parents=True)
    agents = examine()["agents"]
    puzzling = [a["agent"] for a in agents if any(folder["not_understood"] for folder in a["folders"])]
    assert puzzling == ["claude", "opencode", "gemini"]
    assert f"{home}/.claude: has files, but nothing in them was understood" in ccfind("doctor").out


def test_it_ends_with_fzf_clipboard_index_and_settings(home):
    stores.build("claude", home)
    path = write_settings("quick = true\n")
    ccfind("index")
    report = examine()
    assert os.access(report["fzf"]["path"], os.X_OK)
    index = report["index"]
    assert (index["sessions"], index["waiting"], index["fault"], index["bytes"] > 0) == (1, 0, None, True)
    ending = ccfind("doctor").out.partition("\n\n")[2]
    assert re.match(r"fzf: \d+\.\d+.*\nclipboard: \S.*\nindex: .*, up to date\n", ending)
    assert f"settings: {path}\n  workspace_only = false\n  quick = true\n" in ending


def test_a_cache_that_cannot_be_written_is_reported(home):
    stores.build("claude", home)
    (home / ".cache").write_text("in the way")
    shown = ccfind("doctor").out
    assert "claude: 1 session\n" in shown
    assert re.search("index: .*cannot be written", shown)


def test_it_says_when_it_counts_one_workspace(home):
    Chat(home, cwd=home).user("here")
    Chat(home, cwd="/elsewhere").user("there")
    write_settings("workspace_only = true\n")
    assert ccfind("doctor").out.startswith(f"Only the sessions of {home} are counted; --all")
    assert (examine()["claude"]["sessions"], examine("--all")["claude"]["sessions"]) == (1, 2)
