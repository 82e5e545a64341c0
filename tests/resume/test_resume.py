"""`ccfind resume`: its checks, its questions, and what the agent is handed."""

import os
import shutil
import subprocess

import pytest

import stores
from ccfind import Error, History
from ccfind.resume.status import likely_folders
from running import ccfind, write_settings
from stores import write_json
from stores.claude import Chat
from terminal import Stubs, Terminal, eventually

MAIN, NAMESAKE, HERE = "the main repository", "a project of the same name", "the current folder"
SIMILAR = "a repository of a similar name"


@pytest.fixture(autouse=True)
def stubs(tmp_path, monkeypatch):
    return Stubs(tmp_path, monkeypatch, "claude", "gemini")


@pytest.fixture
def chat(home):
    (folder := home / "bob's app").mkdir()
    return Chat(home, "c0ffee", cwd=folder).user("fix the menu").reply("Done.")


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


def mark_running(home, chat, **note):
    write_json(home / ".claude/sessions/1.json", {"pid": os.getpid(), "sessionId": chat.id, **note})


def test_the_agent_runs_in_the_folder_and_its_status_is_ours(chat, stubs):
    stubs.add("claude", status=7)
    ccfind("resume", chat.id, "--", "--model", "a b", status=7)
    [call] = stubs.calls()
    assert (call.argv, call.cwd) == (["-r", chat.id, "--model", "a b"], chat.cwd)
    assert "CLAUDE_CONFIG_DIR" not in call.environment


def test_the_agent_gets_its_profile_and_ordinary_signals(home):
    chat = Chat(home, cwd=home, profile=".claude-work").user("hello")
    (program := home / "agent").write_text('#!/bin/sh\necho "$CLAUDE_CONFIG_DIR"\nkill -PIPE $$\n')
    program.chmod(0o755)
    write_settings('[agents.claude]\nprogram = "~/agent"\n')
    assert ccfind("resume", chat.id, status=-13).out == f"{home}/.claude-work\n"


def test_short_forms_find_the_session(home, chat, stubs):
    newer = Chat(home, cwd=home, start_ms=chat.clock).user("something else")
    for how in (["-s", "menu"], ["-g", "Done."], ["-q"]):
        ccfind("resume", *how)
    assert [call.argv[1] for call in stubs.calls()] == [chat.id, chat.id, newer.id]
    assert "takes one session" in ccfind("resume", input=ccfind("list").out, status=2).err


def test_print_gives_the_command_alone_and_starts_nothing(chat, stubs):
    assert ccfind("resume", "--print", chat.id).out == ccfind("resume-cmd", chat.id).out
    assert stubs.calls() == []


@pytest.mark.parametrize("how", [[], ["--print"]])
def test_the_demo_starts_nothing_and_prints_nothing_to_evaluate(stubs, how):
    done = ccfind("--demo", "resume", "-q", "--agent", "claude", *how)
    assert (done.out, stubs.calls()) == ("", [])
    assert "this would run: cd " in done.err


def test_a_transcript_that_is_gone(home, chat, stubs):
    stores.write_jsonl(
        home / ".claude/history.jsonl",
        [{"display": "fix the menu", "timestamp": chat.clock, "project": chat.cwd, "sessionId": chat.id}],
    )
    row = ccfind("list").out
    chat.path.unlink()
    done = ccfind("resume", "--print", input=row, status=2)
    assert done.out == "" and "transcript" in done.err and "is gone" in done.err
    (home / ".claude/history.jsonl").unlink()
    assert "no session has" in ccfind("resume", input=row, status=2).err
    assert stubs.calls() == []


def test_a_transcript_that_goes_while_the_user_chooses(chat):
    write_settings("background_index = false\n")
    with History(live=False) as history:
        [session] = history.sessions()
        chat.path.unlink()
        with pytest.raises(Error, match="the transcript is gone"):
            history.resume_plan(session, ask=lambda *_: None)


@pytest.mark.parametrize("how", [[], ["--print"]])
def test_an_agent_that_is_not_on_path(home, chat, how):
    done = ccfind("resume", chat.id, *how, status=2, PATH=home)
    assert done.out == "" and "claude is not on PATH" in done.err and "[agents.claude]" in done.err


def test_a_program_that_cannot_start(chat, stubs):
    (stubs.folder / "claude").write_text("#!/no/such/interpreter\n")
    assert "cannot start claude" in ccfind("resume", chat.id, status=2).err


def test_without_a_terminal_a_folder_that_is_gone_needs_cwd(home, chat, stubs):
    os.rmdir(chat.cwd)
    done = ccfind("resume", chat.id, status=2)
    assert f"{chat.cwd} is gone" in done.err and "--cwd DIR" in done.err
    assert stubs.calls() == []
    ccfind("resume", chat.id, "--cwd", home)
    assert stubs.wait_for_call().cwd == str(home)


def test_an_agent_that_is_tied_to_its_folder_is_said_to_be(home):
    done = ccfind("resume", stores.build("gemini", home).id, status=2)
    assert "Gemini CLI cannot resume a session from another folder" in done.err


def test_on_a_terminal_likely_folders_are_offered(home, chat, stubs):
    (moved := home / "moved" / "bob's app").parent.mkdir()
    os.rename(chat.cwd, moved)
    Chat(home, cwd=moved).user("later work")
    with Terminal(columns=200) as terminal:
        terminal.run(f"ccfind resume {chat.id}; echo status $?")
        terminal.wait_for("bob's app is gone", f"1 ~/moved/bob's app  ({NAMESAKE})", f"2 ~  ({HERE})")
        terminal.press("Escape")
        terminal.wait_for("status 130")
        assert stubs.calls() == []
        terminal.run(f'eval "$(ccfind resume --print {chat.id})"')
        terminal.wait_for(NAMESAKE)
        terminal.press("1")
        assert stubs.wait_for_call().cwd == str(moved)


def test_from_inside_a_removed_worktree_its_repository_is_offered(home, stubs):
    main = repository(home / "shop")
    (worktree := main / ".claude/worktrees/fix").mkdir(parents=True)
    chat = Chat(home, cwd=worktree).user("hello")
    with Terminal() as terminal:
        terminal.run(f"cd {worktree} && rmdir ../fix && ccfind resume {chat.id}")
        terminal.wait_for("~/shop/.claude/worktrees/fix is gone", f"1 ~/shop  ({MAIN})", without=HERE)
        terminal.press("Enter")
        assert stubs.wait_for_call().cwd == str(main)


def test_where_a_worktree_came_from(home):
    repository(home)  # dotfiles
    shop, noted = repository(home / "my-shop"), repository(home / "api")
    (noted / ".git/worktrees/hotfix").mkdir(parents=True)

    def likely(gone, *known):
        return likely_folders(str(home / gone), map(str, known))

    here = {str(home): HERE}
    assert likely("my-shop-fix-2") == likely("my-shop.worktrees/fix") == {str(shop): SIMILAR} | here
    assert likely("my-shop/trees/fix") == {str(shop): MAIN} | here
    (moved := home / "moved/api-gateway").mkdir(parents=True)
    assert list(likely("api-gateway", moved).values()) == [NAMESAKE, SIMILAR, HERE]
    assert likely("trees/hotfix", shop, noted) == {str(noted): MAIN} | here
    assert likely(".codex/worktrees/1f/api", shop, noted, home / "gone/api") == {str(noted): NAMESAKE} | here
    assert likely("my-shopping", shop) == here


def test_in_a_pipeline_the_agent_reads_the_terminal(chat, stubs):
    stubs.add("claude", reads_input=True)
    with Terminal() as terminal:
        for calls, redirection in enumerate(["", ">/dev/null 2>&1", "2>/dev/tty"], 1):
            terminal.run(f"clear; echo round $((0+{calls})); ccfind list | ccfind resume {redirection}")
            terminal.wait_for(f"round {calls}")
            terminal.type("typed\r\x04")
            call = eventually(lambda calls=calls: stubs.calls()[calls - 1 :], terminal.screen)[0]
            assert (call.stdin_is_tty, call.input) == (True, b"typed\n")
            terminal.wait_for_prompt()


def test_without_a_terminal_a_running_session_needs_fork(home, chat, stubs):
    mark_running(home, chat)
    done = ccfind("resume", chat.id, status=2)
    assert f"already running, as process {os.getpid()}" in done.err and "--fork" in done.err
    ccfind("resume", chat.id, "--fork")
    assert [call.argv for call in stubs.calls()] == [["-r", chat.id, "--fork-session"]]


@pytest.mark.parametrize(("key", "flags"), [("1", ["--fork-session"]), ("2", [])])
def test_a_running_session_can_be_forked_or_joined(home, chat, stubs, key, flags):
    mark_running(home, chat, tmux="elsewhere:@7.%7")
    with Terminal(in_tmux=True) as terminal:
        terminal.run(f"ccfind resume {chat.id}")
        terminal.wait_for("already running", "1 Fork it", "2 Resume it here", without="Switch")
        terminal.press(key)
        assert stubs.wait_for_call().argv == ["-r", chat.id, *flags]


@pytest.mark.parametrize("is_inside", [True, False])
def test_switching_to_a_running_session_needs_no_folder(home, chat, stubs, is_inside):
    shutil.rmtree(chat.cwd)
    with Terminal(in_tmux=True) as terminal:
        tmux = terminal.tmux
        tmux("new-session", "-d", "-s", "my work")
        target = "#{session_name}:#{window_id}.#{pane_id}"
        agent = tmux("new-window", "-d", "-t", "my work:", "-PF", target, "echo the live agent; cat")
        mark_running(home, chat, tmux=agent.strip())
        # Outside tmux, `tmux` has to lead to this test's server too.
        (stubs.folder / "tmux").write_text(f'#!/bin/sh\nexec {" ".join(tmux.argv)} "$@"\n')
        (stubs.folder / "tmux").chmod(0o755)
        with Terminal() as outside:
            used = terminal if is_inside else outside
            used.run(f"ccfind resume {chat.id}")
            used.wait_for("1 Switch to its tmux pane (my work:")
            used.press("Enter")
            used.wait_for("the live agent")
    assert stubs.calls() == []


def test_a_note_left_by_a_dead_process_is_ignored(home, chat, stubs):
    with subprocess.Popen(["true"]) as ended:
        pass
    mark_running(home, chat, pid=ended.pid)
    ccfind("resume", chat.id)
    assert len(stubs.calls()) == 1


def test_filters_hold_for_a_named_session(chat):
    (row,) = ccfind("list").rows
    for named in [{"arguments": [row[0]]}, {"arguments": [], "input": "\t".join(row)}]:
        call = ["resume", "--print", *named.pop("arguments"), "--agent"]
        assert "claude -r c0ffee" in ccfind(*call, "claude", **named).out
        refused = ccfind(*call, "codex", status=1, **named)
        assert (refused.out, refused.err) == ("", f"ccfind: {row[0]} does not pass --agent\n")
