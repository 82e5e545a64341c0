"""The printed command, run in real shells. PowerShell is run too where `pwsh` is on PATH."""

import json
import os
import random
import shlex
import shutil
import subprocess

import pytest

import stores
from ccfind.agents import TABLE
from ccfind.resume.plan import Plan
from ccfind.resume.quoting import command_line
from running import ccfind, write_settings
from stores import gemini
from stores.claude import Chat
from terminal import Stubs, require

SHELLS = {
    "sh": ["sh", "-eu"],
    "bash": ["bash", "-eu"],
    "zsh": ["zsh", "--no-rcs", "-eu", "-o", "extendedglob"],
    "fish": ["fish", "--no-config"],
}
PIECES = [
    *"'\"\\\n\r\t\x01\x1b\x7f\x85\x9b\u2028\u202e !#$%&()*,;<=>?@[]^`{|}~+-aé修😀‘’“\uf600",
    *("$(touch ran)", "`touch ran`", "(touch ran)", "; touch ran", "\x1b[31m", "\x1b]0;x\x07"),
    *("\\'", "\\\\", "\\n", "\\033", "%s", "$HOME", "{a,b}", "!!", "--"),
]
NOT_UTF8 = os.fsdecode(b"\xe9")
RECORDER = '#!/bin/sh\nprintf \'%s\\0\' "$PWD" "${PROFILE-unset}" "$#" "$@"\n'


def awkward_words(count, pieces):
    rng = random.Random(5)
    return [*pieces, *("".join(rng.choices(pieces, k=rng.randint(2, 7))) for _ in range(count))]


def awkward_plans(home, words):
    """Each word is a folder, a variable and an argument. Every other folder is given as a relative path."""
    (recorder := home / "the recorder").write_text(RECORDER)
    recorder.chmod(0o755)
    for number, word in enumerate(words):
        (folder := home / "folders" / word).mkdir(parents=True, exist_ok=True)
        yield Plan(
            [str(recorder), word, "", f"-{word}"], word if number % 2 else str(folder), {"PROFILE": word}
        )


def recorded(home, plans):
    records = ([home / "folders" / plan.cwd, plan.argv[1], "3", *plan.argv[1:]] for plan in plans)
    return [os.fsencode(field) for record in records for field in record]


def run_in(shell, script):
    require(shell)
    done = subprocess.run(SHELLS[shell], input=script.encode(), capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.fixture
def chat(home):
    (folder := home / "bob's app").mkdir()
    return Chat(home, cwd=folder).user("fix the menu").reply("Done.")


@pytest.fixture
def cd(home):
    return f"cd '{home}/bob'\\''s app' &&"


@pytest.mark.parametrize("shell", SHELLS)
def test_any_folder_variable_and_argument_arrives_unchanged(home, shell, fuzz_rounds):
    odd_bytes = [NOT_UTF8] if os.uname().sysname == "Linux" else []
    plans = list(awkward_plans(home, awkward_words(fuzz_rounds, PIECES + odd_bytes)))
    script = "".join(f"cd '{home}/folders'\n{command_line(plan)}\n" for plan in plans)
    assert run_in(shell, script).split(b"\0")[:-1] == recorded(home, plans)
    assert not list(home.rglob("ran"))


def test_a_printed_line_cannot_drive_the_terminal(fuzz_rounds):
    for word in awkward_words(fuzz_rounds, PIECES):
        plan = Plan(["agent", f"{word}."], f"/{word}", {"PROFILE": f"{word}."})
        for shell in ("posix", "powershell"):
            assert command_line(plan, shell).replace("\uf600", "").isprintable()


@pytest.mark.parametrize("shell", SHELLS)
def test_the_command_starts_the_agent_in_the_folder(home, tmp_path, monkeypatch, shell):
    stubs = Stubs(tmp_path, monkeypatch)
    names = ['bob\'s "app"', "back\\slash\\", "two\nlines\n", "\x1b[2Jred", "$(touch ran)", "-rf", "修复 *"]
    chats = []
    for name in names:
        (home / name).mkdir()
        chats.append(Chat(home, cwd=home / name).user("hello"))
    done = ccfind("resume-cmd", "--shell", shell, input="".join(f"{chat.id}\n" for chat in chats))
    assert (done.out.count("\n"), done.err) == (len(names), "")
    run_in(shell, done.out)
    assert [(call.cwd, call.argv) for call in stubs.calls()] == [(c.cwd, ["-r", c.id]) for c in chats]


def test_a_program_is_not_taken_for_an_assignment():
    assert command_line(Plan(["a=b", "--c=d"], None)) == "'a=b' --c=d"


def test_powershell(home, fuzz_rounds):
    line = command_line(Plan(["claude", "-r", "it’s", "$a\n"], "C:\\bob's [app]"), "powershell")
    assert line == (
        "Set-Location -LiteralPath 'C:\\bob''s [app]' -ErrorAction Stop; "
        "& 'claude' '-r' 'it’’s' \"`$a$([char]10)\""
    )
    if pwsh := shutil.which("pwsh"):
        # PowerShell takes a backslash for a slash on every system, and even a literal path for a pattern
        # where that matches another folder: hence the numbers.
        pieces = [piece for piece in PIECES if "\\" not in piece]
        words = [f"{n} {word}" for n, word in enumerate(awkward_words(fuzz_rounds // 4, pieces))]
        plans = [plan._replace(cwd=str(home / "folders" / plan.cwd)) for plan in awkward_plans(home, words)]
        lines = [command_line(plan, "powershell") for plan in plans]
        (script := home / "all.ps1").write_text("\n".join([*lines, "& ~/'the recorder'"]), "utf-8-sig")
        quiet = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        done = subprocess.run([pwsh, "-NoProfile", script], capture_output=True, timeout=120, env=quiet)
        *fields, _, afterwards, _, _ = done.stdout.split(b"\0")
        assert fields == recorded(home, plans)
        assert (done.stderr, afterwards) == (b"", b"unset")


def test_in_powershell_a_profile_lasts_for_one_command(home):
    chat = Chat(home, "abc", cwd=home, profile=".claude-work").user("hello")
    assert ccfind("resume-cmd", chat.id, "--shell", "powershell").out == (
        f"Set-Location -LiteralPath '{home}' -ErrorAction Stop; & {{ $before0 = $env:CLAUDE_CONFIG_DIR; "
        f"try {{ $env:CLAUDE_CONFIG_DIR = '{home}/.claude-work'; & 'claude' '-r' 'abc' }} "
        "finally { $env:CLAUDE_CONFIG_DIR = $before0 } }\n"
    )


def test_fork_yolo_and_extra_arguments(chat, cd):
    assert ccfind("resume-cmd", chat.id).out == f"{cd} claude -r {chat.id}\n"
    done = ccfind("resume-cmd", "--fork", chat.id, "--yolo", "--", "--help", "two words", "--")
    flags = "--fork-session --dangerously-skip-permissions --help 'two words' --"
    assert (done.out, done.err) == (f"{cd} claude -r {chat.id} {flags}\n", "")


def test_a_session_that_ran_unchecked_is_not_resumed_so(chat, cd):
    chat.raw(type="permission-mode", permissionMode="bypassPermissions")
    assert ccfind("list", "--json").objects[0]["yolo"] is True
    assert ccfind("resume-cmd", chat.id).out == f"{cd} claude -r {chat.id}\n"


def test_every_agent_gets_the_command_that_its_reader_gives(home):
    write_settings("".join(f"[agents.{agent}]\neditor = true\n" for agent in TABLE))
    expected = {agent: stores.build(agent, home).resume for agent in TABLE}
    assert {row["agent"]: row["resume"] for row in ccfind("list", "--json").objects} == expected
    lines = ccfind("resume-cmd", input=ccfind("list").out).out.splitlines()
    commands = [shlex.split(line) for line in lines]
    assert sorted(commands) == sorted(["cd", stores.CWD, "&&", *argv] for argv in expected.values())


def test_a_fork_may_be_another_subcommand(home):
    id = stores.build("codex", home).id
    assert ccfind("resume-cmd", id, "--fork").out.endswith(f"&& codex fork {id}\n")


@pytest.mark.parametrize(("agent", "flag"), [("gemini", "--fork"), ("pi", "--yolo")])
def test_a_flag_that_the_agent_lacks_is_an_error(home, agent, flag):
    done = ccfind("resume-cmd", stores.build(agent, home).id, flag, status=2)
    assert done.out == ""
    assert TABLE[agent].label in done.err and f"leave out {flag}" in done.err


def test_settings_give_the_program_and_its_arguments(home, chat, cd):
    write_settings('[agents.claude]\nprogram = "~/my bin/cc"\nargs = ["--model", "a b"]\n')
    done = ccfind("resume-cmd", chat.id, "--", "-v")
    assert done.out == f"{cd} '{home}/my bin/cc' -r {chat.id} --model 'a b' -v\n"
    assert ccfind("list", "--json").objects[0]["resume"] == [
        f"{home}/my bin/cc",
        "-r",
        chat.id,
        "--model",
        "a b",
    ]


def test_another_profile_brings_its_variable(home):
    chat = Chat(home, cwd=home, profile=".claude-work").user("hello")
    line = f"cd '{home}' && CLAUDE_CONFIG_DIR='{home}/.claude-work' claude -r {chat.id}\n"
    assert ccfind("resume-cmd", chat.id).out == line
    (moved := home / "else where").mkdir()
    id = stores.build("codex", moved).id
    done = ccfind("resume-cmd", id, CODEX_HOME=moved / ".codex")
    assert done.out.endswith(f"&& CODEX_HOME='{moved}/.codex' codex resume {id}\n")


def test_a_folder_that_is_gone_is_a_warning_and_cwd_replaces_it(home, chat, cd):
    os.rmdir(chat.cwd)
    done = ccfind("resume-cmd", chat.id)
    assert done.out == f"{cd} claude -r {chat.id}\n"
    assert f"{chat.cwd} is gone" in done.err and "--cwd DIR" in done.err
    (home / "new").mkdir()
    done = ccfind("resume-cmd", chat.id, "--cwd", "new")
    assert (done.out, done.err) == (f"cd '{home}/new' && claude -r {chat.id}\n", "")
    assert "does not exist" in ccfind("resume-cmd", chat.id, "--cwd", "nowhere", status=2).err


def test_cwd_warns_of_an_agent_that_is_tied_to_its_folder(home):
    done = ccfind("resume-cmd", stores.build("gemini", home).id, "--cwd", home)
    assert "Gemini CLI cannot resume a session from another folder" in done.err


def test_an_id_cannot_become_an_option(home):
    Chat(home, "--dangerously-skip-permissions", cwd=home).user("from the file name")
    renamed = {"$set": {"sessionId": "--yolo"}}
    gemini.write_log(home, gemini.message(1, "user", "from a later record"), renamed)
    rows = ccfind("list", "--json").objects
    assert len(rows) == 2
    for row in rows:
        assert row["resume"] is None
        done = ccfind("resume-cmd", input=json.dumps(row), status=2)
        assert done.out == "" and "for an option" in done.err


@pytest.mark.parametrize("cwd", ["/a\0b", "/half \ud83d"])
def test_a_folder_that_no_system_has_is_never_printed_raw(home, cwd):
    record = {"type": "user", "cwd": cwd, "message": {"role": "user", "content": "hello"}}
    Chat(home, "abc").raw(type="mode").path.write_text(json.dumps(record) + "\n")
    done = ccfind("resume-cmd", "abc", status=None)
    assert (done.status, done.out) in [(2, ""), (0, "cd '/half \ufffd' && claude -r abc\n")]


def test_an_editor_is_opened_on_the_folder_with_a_hint(home):
    write_settings("[agents.vscode]\neditor = true\n")
    id = stores.build("vscode", home).id
    done = ccfind("resume-cmd", id, "--cwd", home)
    assert done.out == f"cd '{home}' && code {home}\n"
    assert 'pick "Fix the menu" in the chat history' in done.err
    assert "cannot resume a session from another folder" in done.err


def test_rows_come_from_a_pipe_and_a_cancel_is_silent(chat, cd):
    row = ccfind("list", "--color", "always").out
    assert ccfind("resume-cmd", input=row).out == f"{cd} claude -r {chat.id}\n"
    done = ccfind("resume-cmd", input="", status=130)
    assert done.out + done.err == ""
    assert ccfind("resume-cmd", chat.id, "nonesuch", status=2).out == ""
