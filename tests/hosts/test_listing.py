import getpass
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

import ccfind as package
from running import PROGRAM, ccfind, write_settings
from sshd import free_port
from stores.claude import Chat
from terminal import require

ALL = ("--host", "all", "--last", 99)  # with a limit, a long timeout also keeps a busy host from being late
AWKWARD = "it's \"$(touch ran)\" `touch ran`; touch ran & * ~ {a,b} \\ \\\\' !! %s é 修 #x"


def test_lists_are_merged_by_time_and_rows_name_the_host(host, chat, sshd):
    box, lab = host("box"), host(f"{getpass.getuser()}@lab.example")
    chat("here", 2), box.chat("newest", 1), box.chat("oldest", 4), lab.chat("between", 3)
    assert ccfind("list").rows[0][3:] == ["here", "claude", "main"] and not sshd.logins("box")
    done = ccfind("list", *ALL)
    assert done.titles == ["newest", "here", "between", "oldest"] and not done.err
    assert [row[6:] for row in done.rows] == [["box"], ["local"], [lab.name], ["box"]]
    assert [o["host"] for o in ccfind("list", *ALL, "--json").objects] == [
        "box",
        None,
        lab.name,
        "box",
    ]
    assert ccfind("list", "--host", "box").titles == ["newest", "oldest"]
    assert ccfind("list", "--host", "local,box", "--last", 2).titles == ["newest", "here"]


def test_a_setting_makes_all_the_default_of_the_commands_that_take_it(host, chat, sshd):
    host().chat("there", 1), chat("here", 2)
    ccfind("config", "--all-hosts")
    assert ccfind("list", "--last", 9).titles == ["there", "here"]
    assert ccfind("list", "--host", "local").titles == ["here"]
    assert ccfind("stats", "--json").objects[0]["sessions"] == 1
    assert "1 session in the archive" in ccfind("keep").err
    assert len(ccfind("__complete", "--", "show", "").rows) == 2 and sshd.logins("box") == 1
    assert ccfind("__complete", "--", "list", "--host", "local,b").rows == [["words"], ["local,box", ""]]
    assert ccfind("doctor", "--json").objects[0]["settings"]["hosts"] == {
        "box": {"program": None, "timeout": 60}
    }


def test_a_machine_with_no_store_of_its_own_can_ask_others(host):
    host().chat("there")
    key = ccfind("list", *ALL).rows[0][0]
    assert "there" in ccfind("show", key).out and "there" in ccfind("show", key.partition("@")[0]).out
    assert ccfind("grep", "", *ALL).titles == ccfind("search", "", *ALL).titles == ["there"]
    assert "no sessions found" in ccfind("grep", "absent", *ALL, status=1).err


def test_search_ranks_by_merit_whichever_machine_has_it(host, chat):
    box = host()
    box.chat("the webhook retries pile up", 9), box.chat("a webhook only", 1)
    chat("retries are needed for the webhook", 5)
    for number in range(30):
        chat(f"something else, number {number}")
    found = ccfind("search", "webhook retries", *ALL, "--json").objects
    assert [(o["host"], int(o["score"]), o["missing"]) for o in found] == [
        ("box", 2, []),
        (None, 1, []),
        ("box", 0, ["retries"]),
    ]
    assert found[0]["matched_messages"] == [0]
    assert len(ccfind("search", "webhook retries", "--all-words", *ALL).rows) == 2
    assert "\x1b[1;31mwebhook" in ccfind("grep", "webhook", "--host", "box", "--color", "always").out


def test_near_matches_of_one_machine_do_not_join_the_exact_ones_of_another(host, chat):
    host().chat("middleware order"), chat("midleware typo")
    done = ccfind("list", "middleware", *ALL)
    assert (done.titles, done.err) == (["middleware order"], "")


def test_filters_hold_there(host, chat, home):
    box = host()
    chat("here", 1), box.chat("stale", 100), box.chat("other", 2, "blog", branch="draft")
    box.chat("editor", 3).tool("Edit", {"file_path": "src/menu.py"}, "ok")
    there = ("list", "--host", "box")
    assert ccfind(*there, "--since", "1d").titles == ["other", "editor"]
    assert ccfind(*there, "--branch", "draft").titles == ["other"]
    assert ccfind(*there, "--workspace", box.home / "blog").titles == ["other"]
    assert ccfind(*there, "--changed", "menu.py").titles == ["editor"]
    assert ccfind(*there, "--here", cwd=box.home / "blog").titles == ["other"]
    ccfind(*there, "--agent", "codex", status=1)
    key = ccfind(*there).rows[0][0]
    assert ccfind("list", *ALL, "--exclude", key, "--last", 2).titles == ["here", "editor"]
    ccfind("config", "--workspace-only")
    assert ccfind(*there, cwd=box.home / "shop").titles == ["editor", "stale"]
    assert "--all" in ccfind("show", key, cwd=box.home / "shop", status=2).err


def test_a_folder_below_this_home_means_the_same_below_that(host, tmp_path, home):
    box = host()
    box.chat("wanted", project="it's"), box.chat("other")
    elsewhere = {"HOME": tmp_path / "not-there", "XDG_CONFIG_HOME": home / ".config"}
    assert ccfind("list", "--host", "box", "--workspace", "~/it's", **elsewhere).titles == ["wanted"]


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_text_stays_text_through_the_far_shell(host, home, shell):
    require(shell)
    box = host(shell=shell)
    box.chat(f"-n {AWKWARD}\nand\n", branch=AWKWARD), box.chat("other")
    done = ccfind("grep", "--host", "box", "--branch", AWKWARD, "--", f"-n {AWKWARD}\nand")
    assert len(done.rows) == 1
    assert "no session" in ccfind("show", "--host", "box", AWKWARD, status=2).err
    assert not [*home.rglob("ran"), *box.home.rglob("ran")]


def test_a_host_with_the_first_release_is_told_to_upgrade(host, chat):
    host().runs("echo \"Error: No such command '$1'.\" >&2; exit 2"), chat("here")
    done = ccfind("list", *ALL)
    assert done.titles == ["here"]
    assert done.err.startswith("ccfind: box: its ccfind is too old") and "upgrade it" in done.err


def test_ending_a_question_leaves_a_shared_connection_open(host, sshd):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        control = f"ssh -F {sshd.folder}/ssh_config -S {folder}/jump"
        sshd.add("jump")
        # The proxy is the master, and another user joins it before it carries the question.
        (script := Path(folder, "proxy")).write_text(
            f"{control} -M -N jump </dev/null >/dev/null 2>&1 &\n"
            f"until {control} -O check jump 2>/dev/null; do sleep 0.1; done\n"
            f"exec {control} -W 127.0.0.1:{sshd.port} jump\n"
        )
        host("box", f"ProxyCommand sh {script}").chat("there")
        try:
            assert ccfind("list", "--host", "box").titles == ["there"]
            assert subprocess.run(f"{control} jump true", shell=True).returncode == 0
            assert subprocess.run(f"{control} -O check jump", shell=True).returncode == 0
        finally:
            subprocess.run(f"{control} -O exit jump", shell=True)


def test_a_wrapper_that_hides_the_exit_status_still_answers(host):
    box = host()
    box.chat("there"), box.program.rename(box.home / "wrapped"), box.program.touch()
    box.runs('~/wrapped "$@" | cat')
    assert ccfind("list", *ALL).titles == ["there"]


def test_a_login_that_runs_something_else_is_told_from_one_that_fails(host):
    host()
    done = ccfind("list", "--host", "box", CCFIND_SSH="echo This account is closed; :", status=2)
    assert "box: what it sent is not ccfind's answer" in done.err


def test_a_host_never_asks_its_own_hosts(host):
    box = host()
    box.chat("there"), box.stubs.add("ssh")
    (box.home / ".config/ccfind").mkdir(parents=True)
    (box.home / ".config/ccfind/config.toml").write_text("all_hosts = true\nworkspace_only = true\n[hosts.x]")
    box.runs(f'export CCFIND_SSH={box.stubs.folder}/ssh\nexec {PROGRAM} "$@"')
    assert ccfind("list", *ALL).titles == ["there"]
    ccfind("show", "nothing", status=2)
    assert not box.stubs.calls("ssh")


def test_a_setting_names_the_program(host, home):
    box = host()
    box.chat("there"), box.program.rename(box.home / "my ccfind")
    assert "set this host's `program`" in ccfind("list", "--host", "box", status=2).err
    write_settings('[hosts.box]\nprogram = "~/my ccfind"\ntimeout = 60')
    assert ccfind("list", "--host", "box").titles == ["there"]


def test_each_host_in_trouble_is_named_once_with_its_cure(host, chat, sshd):
    chat("here", 1), host("good").chat("there", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host("down", f"Port {free_port()}")
        host("silent", f"Port {silent.getsockname()[1]}", timeout=1)
        host("locked", "PubkeyAuthentication no")
        host("strange", "UserKnownHostsFile /dev/null")
        host("bare", program=None), host("empty")
        done = ccfind("list", *ALL)
    assert done.titles == ["here", "there"]
    cures = {
        "down": "Connection refused; see whether `ssh down` works",
        "silent": "no answer within 1 s",
        "locked": "ssh-copy-id locked",
        "strange": "run `ssh strange` once",
        "bare": "install it there",
        "empty": "config --path",
    }
    for line, (name, cure) in zip(done.err.splitlines(), cures.items(), strict=True):
        assert line.startswith(f"ccfind: {name}: ") and cure in line
    assert "cannot run" in ccfind("list", "--host", "good", CCFIND_SSH="/no/ssh", status=2).err


def test_local_rows_go_ahead_of_a_slow_host(host, chat):
    box = host().runs(f'until [ -e ~/go ]; do sleep 0.1; done; exec {PROGRAM} "$@"')
    box.chat("there", 1), chat("here", 2)
    with subprocess.Popen([PROGRAM, "list", "--host", "all"], stdout=subprocess.PIPE, text=True) as process:
        assert "\there\t" in process.stdout.readline()
        (box.home / "go").touch()
        assert [line.split("\t")[3] for line in process.stdout] == ["there"]


def test_with_a_limit_a_late_host_is_named_and_left_out(host, chat):
    box = host(timeout=20).runs(f'until [ -e ~/go ]; do sleep 0.1; done; exec {PROGRAM} "$@"')
    box.chat("there", 1), chat("here", 2)
    done = ccfind("list", "--host", "all", "--last", 1)
    (box.home / "go").touch()
    assert done.titles == ["here"]
    assert done.err.startswith("ccfind: box: it is late, and --last") and done.err.count("box") == 1


def test_with_a_limit_the_only_host_that_has_rows_is_waited_for(host, chat):
    host(timeout=30).runs(f'sleep 5; exec {PROGRAM} "$@"').chat("a quokka"), chat("here")
    done = ccfind("list", "quokka", "--host", "all", "--last", 1)
    assert (done.titles, done.err) == (["a quokka"], "")


def test_the_ssh_variable_is_a_command_for_the_shell(host, sshd):
    host().chat("there")
    assert ccfind("list", *ALL, CCFIND_SSH='LC_ALL=C $WRAPPED -o "LogLevel QUIET"', WRAPPED=sshd.command).rows


def test_python_asks_hosts_and_sees_their_changes(host, chat, sshd):
    there = host().chat("there")
    chat("here")
    with package.History() as history:
        (session,) = history.sessions(host="box")
        assert (session.host, [m.text for m in history.messages(session)]) == ("box", ["there"])
        there.reply("A quokka.")
        assert [hit.session.key for hit in history.grep("quokka", host=["all"])] == [session.key]
        assert len(history.messages(session.key)) == 2
        with pytest.raises(package.Error, match="not one of local, box"):
            history.search("there", host="other")
    assert sshd.logins("box") == 1


@pytest.mark.parametrize(
    "name", ["-oProxyCommand=x", "me@-x", "a b", "a,b", "a;b", "$(x)", "", "all", "local"]
)
def test_a_name_must_be_a_destination(name, home):
    assert repr(name) in ccfind("config", f"--add-host={name}", status=2).err
    write_settings(f"\n[hosts.'{name}']")
    assert "config.toml, line 2" in ccfind("list", "--host", "all", status=2).err


def test_adding_and_removing_keeps_the_rest_of_the_settings(home):
    path = write_settings("# mine\nquick = true\n")
    assert ccfind("config", "--add-host", "a.example", "--add-host", "b").rows[-2:] == [
        ["host", "added", "a.example"],
        ["host", "added", "b"],
    ]
    path.write_text(f"{path.read_text()}timeout = 3\n")
    ccfind("config", "--add-host", "b", "--remove-host", "a.example")
    assert "timeout = 3" in path.read_text() and "example" not in path.read_text()
    assert "--add-host" in ccfind("list", "--host", "a.example", status=2).err
    assert "not among the hosts: b" in ccfind("config", "--remove-host", "c", status=2).err
    ccfind("config", "--remove-host", "b")
    assert path.read_text().strip() == "# mine\nquick = true"


def test_a_host_tells_what_is_automated_and_quick_passes_over_it(host):
    box = host()
    typed = box.chat("typed", 2)
    Chat(box.home, start_ms=typed.clock + 60_000).user("review", entrypoint="sdk-cli")
    found = ccfind("list", *ALL, "--json").objects
    assert [(row["automated"], row["bytes"] > 0) for row in found] == [(True, True), (False, True)]
    assert [row["thread"] for row in found] == [row["key"] for row in found]
    assert ccfind("-q", "--host", "box").out == ccfind("resume-cmd", found[1]["key"]).out


def test_a_host_keeps_its_hidden_sessions_to_itself(host):
    box = host()
    shown, hidden = box.chat("the cart", 1), box.chat("the cart again", 2)
    for chat, option in ((shown, "--tag=shop"), (hidden, "--hide")):
        ccfind("label", chat.id, option, HOME=box.home)
    for command in ("list", "grep", "search"):
        found = ccfind(command, "cart", *ALL, "--json").objects
        assert [(row["id"], row["tags"]) for row in found] == [(shown.id, ["shop"])]
