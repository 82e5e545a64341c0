"""What can be done with the key of a session on another host."""

import json

import pytest

from running import ccfind
from terminal import Terminal, require

FOLDER = "it's $(touch ran) \\ é"


def key_on(name, *words):
    return ccfind("list", "--host", name, *words).rows[0][0]


def test_it_is_shown_as_it_is_on_its_own_machine(host):
    box = host()
    there = box.chat("Fix the menu", hours=30)  # "1d ago" stays the same from one call to the next
    there.tool("Edit", {"file_path": "menu.py", "new_string": "x"}, "patched")
    there.user("So far:\n\n## Menu\n> half done, ask @bob", isCompactSummary=True)
    for number in range(100):
        there.user(f"prompt {number}").tool("Bash", {"command": f"make {number}"}, "built")
    key = key_on("box")
    bare = key.partition("@")[0]
    for command, *how in (
        ["show", "--tools"],
        ["show", "--markdown", "--range", "150:160"],
        ["show", "--prompts", 3],
        ["show", "--match", "patched", "-C", 1],
        ["messages"],
        ["messages", "--match", "patched"],
        ["brief"],
    ):
        assert (
            ccfind(command, key, *how).out.replace(key, bare)
            == ccfind(command, bare, *how, HOME=box.home).out
        )
    assert "prompt 99" in ccfind("brief", key).out
    assert "Fix the menu" in ccfind("show", key, "--brief").out
    assert "no message" in ccfind("show", key, "--range", "999:", status=1).err


def test_it_is_named_by_a_row_by_json_or_by_what_its_machine_calls_it(host, chat):
    there, _ = host().chat("there"), chat("here")
    row, line = (ccfind("list", "--host", "box", *how).out for how in ([], ["--json"]))
    for given in (row, line, row.replace("\t", "  "), row.partition("@")[0], there.id, f"{there.id[:9]}@box"):
        assert ccfind("show", "--json", input=given).objects[0]["host"] == "box"
    assert "box: no session has" in ccfind("show", "nothing", status=2).err
    ccfind("show", there.id, "--host", "local", status=2)


def test_copies_of_one_session_are_told_apart(host, chat):
    first = host("box").chat("same", 3).reply("on box")
    host("lab").chat("same", 2, id=first.id).reply("on lab")
    done = ccfind("show", first.id, "--host", "lab,box")
    assert ("on lab" if "latest copy" in done.err else "on ") in done.out  # a late host is not waited for
    chat("same", 1, id=first.id).reply("on local")
    rows = ccfind("list", "--host", "all", "--last", 9).rows
    assert len(rows) == 3
    for row in rows:
        assert f"on {row[6]}" in ccfind("show", input="\t".join(row)).out
    assert "on box" in ccfind("show", rows[0][0], "--host", "box").out


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_resume_runs_the_agent_there_with_a_terminal(host, shell, home):
    require(shell)
    box = host(shell=shell)
    there = box.chat("there", project=FOLDER)
    with Terminal() as terminal:
        terminal.run("ccfind list --host box | ccfind resume --fork -- 'a \"b\" $(touch ran) \\'")
        call = box.stubs.wait_for_call()
        terminal.wait_for("claude stub ran")
    assert call.argv == ["-r", there.id, "--fork-session", 'a "b" $(touch ran) \\']
    assert (call.cwd, call.stdin_is_tty) == (str(box.home / FOLDER), True)
    assert not [*home.rglob("ran"), *box.home.rglob("ran")]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_printed_command_does_the_same(host, shell):
    box = host()
    there = box.chat("there")
    (other := box.home / FOLDER).mkdir()
    with Terminal(shell=shell) as terminal:
        terminal.run(ccfind("resume-cmd", key_on("box"), "--cwd", other).out.strip())
        call = box.stubs.wait_for_call()
    assert (call.argv, call.cwd, call.stdin_is_tty) == (["-r", there.id], str(other), True)


def test_the_shell_functions_take_a_host(host):
    there = (box := host()).chat("a rare quokka")
    with Terminal() as terminal:
        terminal.run('eval "$(ccfind --shell-setup --shell bash)"; ccs rare quokka --host box')
        assert box.stubs.wait_for_call().argv == ["-r", there.id]


def test_it_resumes_in_a_new_tmux_window_and_with_another_agent(host):
    box = host()
    box.chat("there")
    with Terminal(in_tmux=True) as terminal:
        terminal.run(f"ccfind resume {key_on('box')} --tmux window --with codex")
        assert box.stubs.wait_for_call("codex").cwd == str(box.home / "shop")


@pytest.mark.parametrize("command", [["keep"], ["restore"], ["links"], ["show", "--follow"]])
def test_what_works_only_on_its_own_machine_says_so(host, chat, command):
    host().chat("there"), chat("here")
    assert "is on box" in ccfind(*command, key_on("box"), status=2).err


def test_nothing_that_a_host_sends_is_run_or_drives_the_terminal(host, chat, home):
    nasty = "$(touch ran)\x1b]52;c;eA==\x07\x1b[2J\n\t\0)+execute(touch ran)"
    texts = dict.fromkeys(("id", "title", "first_prompt", "cwd", "branch", "path", "snippet", "host"), nasty)
    call = {"name": nasty, "input": {"command": nasty}, "output": nasty, "status": []}
    message = {
        "index": 0,
        "role": {},
        "kind": nasty,
        "text": nasty,
        "timestamp_ms": 10**18,
        "tool_calls": [call],
    }
    good = texts | {"key": "abc", "agent": "claude", "resume": ["touch", "ran"], "messages": [message, 3]}
    odd = {"key": "odd", "agent": "codex", "title": 7, "updated_ms": -(10**30), "score": "x", "missing": 1}
    host().prints(good, odd, good | {"key": "x; touch ran"}, good | {"agent": nasty}, "[", "{" * 9999)
    chat("here")
    for command in (["list"], ["grep", "x"], ["search", "x"]):
        done = ccfind(*command, "--host", "box", "--color", "never")
        assert sorted(row[0] for row in done.rows) == ["abc@box", "odd@box"]
        assert "4 of its rows cannot be read" in done.err
        assert (
            all(cell.isprintable() for row in done.rows for cell in row)
            and len(set(map(len, done.rows))) == 1
        )
    for command in (["show", "--tools"], ["show", "--brief"], ["messages"], ["brief"]):
        assert not {"\x1b", "\x07", "\0"} & set(ccfind(*command, "abc@box").out)
    assert "touch" not in ccfind("resume-cmd", "abc@box").out + ccfind("resume", "--print", "abc@box").out
    assert "touch" not in json.dumps(
        ccfind("list", "--host", "box", "--json", "--fields", "resume,host").objects
    )
    assert not list(home.rglob("ran"))


def test_a_preview_keeps_its_colours_and_nothing_else(host):
    box = host().answers(
        """case $question in *--brief*) printf '\\033[1mbold\\033[2J\\033]0;t\\007 text\\n' ;;
        *) echo '{"key":"abc","agent":"claude"}' ;; esac"""
    )
    assert (
        ccfind("show", f"abc@{box.name}", "--brief", "--color", "always").out == "\x1b[1mbold text\x1b[0m\n"
    )


@pytest.mark.parametrize(
    ("script", "complaint"),
    [("yes", "not ccfind's answer"), (r"printf '\n\036ready\n'; yes", "more than 64 MB")],
)
def test_a_host_that_never_stops_is_cut_off(host, chat, script, complaint):
    host().runs(script), chat("here")
    done = ccfind("list", "--host", "all")
    assert done.titles == ["here"] and complaint in done.err


def test_what_the_far_shell_prints_as_it_starts_does_no_harm(host):
    require("zsh")
    box = host(shell="zsh")
    box.chat("there"), (box.home / ".zshenv").write_text("printf 'Welcome {'; echo oops >&2")
    done = ccfind("list", "--host", "box")
    assert (done.titles, done.err) == (["there"], "")


def test_a_host_has_the_stores_and_the_path_of_its_users_shell(host):
    box = host(shell="bash")
    there = box.chat("there")
    (box.home / ".claude").rename(box.home / "moved")
    box.program.with_name("claude").unlink()
    (box.home / ".profile").write_text("export CLAUDE_CONFIG_DIR=~/moved")
    (box.home / ".bashrc").write_text(f"case $- in *i*) PATH={box.stubs.folder}:/usr/bin:/bin ;; esac")
    with Terminal() as terminal:
        terminal.run(f"ccfind resume {key_on('box')}")
        assert box.stubs.wait_for_call().argv == ["-r", there.id]
