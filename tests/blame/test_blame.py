import shutil
import subprocess
from pathlib import Path

import pytest

from ccfind import Error, History
from ccfind.blame import proposals
from ccfind.blame.target import spelled_as_on_disk
from repositories import HOUR_MS, Repository
from running import PROGRAM, ccfind, write_settings
from stores import START_MS, iso, write_jsonl
from stores.claude import Chat
from terminal import Terminal

FILE = "src/retry.py"
OLD = "import random\n\n\ndef give_up(attempts):\n    return attempts > MOST_ATTEMPTS\n"
NEW = "def backoff_seconds(attempt):\n    return min(ceiling, base_delay * 2**attempt)\n"
LINE = f"{FILE}:7"
URL = "https://github.com/acme/shop/pull/7"


@pytest.fixture
def repository(home, monkeypatch):
    write_settings("background_index = false")
    repository = Repository(home / "shop")
    repository.commit({FILE: OLD}, hours=-100)
    monkeypatch.chdir(repository.folder)
    return repository


@pytest.fixture
def chat(home, repository):
    def start(prompt="add backoff", hours=0, cwd=repository.folder):
        return Chat(home, cwd=cwd, start_ms=int(START_MS + hours * HOUR_MS)).user(prompt)

    return start


@pytest.fixture(params=["store", "index", "narrowed"])
def blamed(request, home, monkeypatch):
    """The ids that `blame` gives: with a cache that cannot be written, and from a small or a large index."""

    def ask(target, **filters):
        if request.param == "store" and not (home / ".cache").exists():
            (home / ".cache").write_text("")
        monkeypatch.setattr(proposals, "FEW_PASSAGES", 30 * (request.param != "narrowed"))
        with History() as history:
            if request.param != "store":
                history.local.build()
            return [found.session.id for found in history.blame(target, **filters)]

    return ask


def edit(chat, new=NEW, old="    return attempts > MOST_ATTEMPTS\n", path=None, keep=True):
    arguments = {"old_string": old, "new_string": old * keep + new}
    return chat.tool("Edit", {"file_path": path or f"{chat.cwd}/{FILE}", **arguments}, "ok")


def read(chat, text=OLD + NEW):
    numbered = "".join(f"{n:6}\t{line}\n" for n, line in enumerate(text.splitlines(), 1))
    return chat.tool("Read", {"file_path": f"{chat.cwd}/{FILE}"}, numbered)


def run(chat, command, output=""):
    return chat.tool("Bash", {"command": command}, output)


def test_the_writer_is_told_from_those_who_read_or_kept_the_line(repository, chat, blamed):
    writer = edit(chat())
    read(chat(hours=0.1))
    edit(chat(hours=0.2), "# a remark of its own\n", old=NEW)
    rewrite = {"file_path": f"{writer.cwd}/{FILE}", "content": OLD + NEW}
    read(chat(hours=0.3)).tool("Write", rewrite, "ok")
    run(chat(hours=0.4), f"git diff {FILE}", NEW).reply(NEW)
    repository.write({FILE: OLD + NEW})
    assert blamed(LINE) == [writer.id]
    commit = repository.commit({})
    run(chat(hours=2), "git show", f"commit {commit}\n{NEW}").tool("Write", rewrite, "ok")
    for target in (LINE, f"{FILE}:5-7", FILE, commit, "HEAD", "HEAD~..main"):
        assert blamed(target) == [writer.id]
    assert blamed(f"{FILE}:5") == blamed("HEAD~") == blamed(LINE, agent="codex") == []


def test_each_line_of_a_file_has_the_time_of_its_own_commit(repository, chat, blamed):
    text, writers = "", []
    for number in range(9):
        text += (line := f"worker_{number} = spawn_worker({number})\n")
        writers.append(edit(read(chat(hours=2 * number), text), line).id)
        repository.write({FILE: text})
        if number < 8:
            repository.commit({}, hours=2 * number + 1)
    assert blamed(FILE) == writers[::-1]


def test_an_edit_that_failed_or_went_to_another_file_wrote_nothing(repository, chat, blamed):
    repository.commit({FILE: OLD + NEW, f"vendor/{FILE}": NEW})
    failed = chat()
    failed.call("Write", {"file_path": f"{failed.cwd}/{FILE}", "content": NEW}, "a")
    failed.user([{"type": "tool_result", "tool_use_id": "a", "content": "Read it first", "is_error": True}])
    for path in (f"vendor/{FILE}", "lib/retry.py", "src/no_retry.py"):
        edit(chat(), path=f"{repository.folder}/{path}")
    assert blamed(LINE) == []


@pytest.mark.parametrize(
    "line",
    ["}", "", "import collections", "from shop.retry import backoff", "if err != nil {", "return result"],
)
def test_a_line_that_anyone_could_have_written_proves_nothing(repository, chat, line):
    edit(chat(), f"{line}\n")
    repository.commit({FILE: f"{OLD}{line}\n"})
    for target in (f"{FILE}:6", "HEAD"):
        done = ccfind("blame", target, status=1)
        assert (done.out, done.err) == ("", "")


def test_a_value_that_someone_changed_is_not_the_agents(repository, chat, blamed):
    writer = edit(chat(), "timeout_seconds = 300\npool = Pool(size=20, keepalive_expiry=120)\n")
    changer = edit(chat(hours=0.5), "keepalive_expiry=30", "keepalive_expiry=120", keep=False)
    repository.commit({FILE: f"{OLD}timeout_seconds = 30\npool = Pool(size=20, keepalive_expiry=30)\n"})
    assert blamed(f"{FILE}:6") == []
    assert blamed(LINE) == [changer.id] != [writer.id]


def test_the_last_to_write_a_line_comes_first_and_an_original_before_its_fork(repository, chat, blamed):
    first, last, fork = (edit(chat(hours=hours)) for hours in (0, 0.5, 0.5))
    fork.user("go on")
    repository.commit({FILE: OLD + NEW})
    assert blamed(LINE) == [last.id, fork.id, first.id]
    assert blamed(LINE, limit=1) == [last.id]


@pytest.mark.parametrize(
    "formatted",
    [
        '\tsend( payload,headers = "x-retry",timeout = 5 )\r\n',
        'send(\n    payload,\n    headers="x-retry",\n    timeout=5,\n)\n',
    ],
)
def test_a_formatter_changes_nothing_and_writes_nothing(repository, chat, blamed, formatted):
    writer = edit(chat(), written := "send(payload, headers='x-retry', timeout=5)\n")
    repository.commit({FILE: OLD + written})
    repository.commit({FILE: OLD + formatted}, hours=5)
    assert blamed(f"{FILE}:{6 + 2 * (formatted[0] == 's')}") == [writer.id]
    assert blamed("HEAD") == []


@pytest.mark.parametrize(
    ("cwd", "path"),
    [
        ("/Users/dev/other-clone", f"/Users/dev/other-clone/{FILE}"),
        ("/srv/shop", f"/srv/shop/.claude/worktrees/fix/{FILE}"),
        ("/srv/shop/src", "retry.py"),
        ("D:\\shop", "d:\\Shop\\Src\\Retry.py"),
    ],
)
def test_the_session_may_have_run_anywhere(repository, chat, blamed, cwd, path):
    writer = edit(chat(cwd=cwd), NEW.replace("\n", "\r\n"), path=path)
    repository.commit({FILE: OLD + NEW})
    assert blamed(LINE) == blamed("HEAD") == [writer.id]


@pytest.mark.parametrize("name", ['my docs/é "q".py', "数据.py", "note:1", "-x*.py"])
def test_any_name_of_a_file_also_after_it_has_moved(repository, chat, blamed, name):
    writer = edit(chat(), path=f"{repository.folder}/{name}")
    repository.commit({name: NEW})
    assert blamed(f"{name}:2") == blamed(name) == blamed("HEAD") == [writer.id]
    repository.git("mv", "--", f"./{name}", "moved.py")
    repository.commit({}, hours=3)
    assert blamed("moved.py:2") == [writer.id]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(repository, chat, encoding):
    edit(chat())
    repository.commit({FILE: NEW.replace("\n", "\r\n").encode(encoding)})
    assert [row[3] for row in ccfind("blame", "--annotate", FILE).rows] == NEW.splitlines()


def test_here_documents_patches_and_files_that_git_does_not_track(home, repository, chat, blamed):
    by_shell = run(chat(), f"cd src && cat > new.py <<'EOF'\n{NEW}EOF")
    patch = f"*** Begin Patch\n*** Add File: b.py\n+{NEW.splitlines()[0]}\n*** End Patch"
    id = "0199c0de-0000-7000-8000-000000000001"
    records = [
        ("session_meta", {"id": id, "cwd": str(repository.folder)}),
        ("event_msg", {"type": "user_message", "message": "patch it"}),
        (
            "response_item",
            {"type": "custom_tool_call", "name": "apply_patch", "input": patch, "call_id": "a"},
        ),
    ]
    write_jsonl(
        home / f".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl",
        [{"timestamp": iso(START_MS), "type": type, "payload": payload} for type, payload in records],
    )
    repository.write({"src/new.py": NEW, "b.py": NEW})
    assert (blamed("src/new.py:1"), blamed("b.py:1")) == ([by_shell.id], [id])


def test_a_subagents_edit_belongs_to_its_parent_and_to_the_prompt_of_its_time(repository, chat):
    parent = chat("delegate the backoff")
    child = Chat(Path.home(), parent.id, parent.cwd, start_ms=parent.clock)
    child.path = parent.path.with_suffix("") / "subagents/agent-a1.jsonl"
    edit(child.user("write it", isSidechain=True))
    parent.clock += 60_000
    parent.user("now something else").reply("Done.")
    repository.commit({FILE: OLD + NEW})
    assert ccfind("blame", LINE, "--fields", "id,snippet").rows == [[parent.id, "delegate the backoff"]]


def test_a_commit_is_known_by_its_hash_or_after_a_rebase_by_its_subject_and_time(repository, chat, blamed):
    commit = repository.commit({"logo.png": b"\0\1"}, "Add the logo", hours=0)
    loud = run(chat(), "git commit -a", f"[main {commit[:7]}] Add the logo\n 1 file changed")
    run(chat(), "git log --oneline", f"{commit[:7]} Add the logo")
    repository.git("tag", "--annotate", "--message", "One", "v1")
    assert blamed(commit[:9]) == blamed("v1") == [loud.id]

    quiet = run(chat(hours=3), "git commit -qam 'Shrink the logo'")
    run(chat(hours=1), "git commit -qam 'Shrink the logo'")
    repository.commit({"logo.png": b"\0"}, "Shrink the logo", authored=3, hours=50)
    assert blamed("HEAD") == [quiet.id]


def test_who_wrote_a_commit_comes_before_who_ran_it(repository, chat, blamed):
    writer, commit = edit(chat()), repository.commit({FILE: OLD + NEW})
    committer = run(chat(hours=1), "git commit -a", f"[main {commit[:8]}] Change things\n 1 file changed")
    assert blamed("HEAD") == blamed(LINE) == [writer.id, committer.id]
    assert [row["evidence"] for row in ccfind("blame", "HEAD", "--json").objects] == [["lines"], ["commit"]]


def test_a_commit_that_only_takes_lines_out(repository, chat, blamed):
    remover = edit(chat(), "", keep=False)
    repository.commit({FILE: OLD.rpartition("    return")[0]})
    assert blamed("HEAD") == [remover.id]


def test_a_pull_request_by_who_opened_it_and_by_what_merged_it(home, repository, chat, blamed):
    repository.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    opener = run(chat(cwd="/srv/clone"), "gh pr create --fill", URL)
    linked = chat().raw(type="pr-link", prNumber=8, prUrl=f"{URL[:-1]}8", prRepository="acme/shop")
    other = run(chat(cwd="/srv/site"), "gh pr create", URL.replace("shop", "site"))
    run(chat(), "gh pr view 7", URL)
    run(chat(), "gh pr create", f"{URL}0")
    assert blamed("#7") == blamed("7") == blamed(f"{URL}/files") == [opener.id]
    assert (blamed("#8"), blamed("#9")) == ([linked.id], [])

    writer = edit(chat())
    repository.commit({FILE: OLD + NEW}, "Add backoff (#7)", hours=30)
    assert set(blamed("#7")) == {opener.id, writer.id}
    assert blamed(URL.replace("shop", "site")) == [other.id]
    assert blamed(URL, cwd=home) == [opener.id]


def test_a_merge_is_all_that_it_brings_in(repository, chat, blamed):
    writer = edit(chat())
    repository.git("switch", "--create", "topic")
    repository.commit({FILE: OLD + NEW})
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "topic", "--message", "Merge pull request #3 from acme/topic", hours=2)
    assert blamed("HEAD") == blamed("#3") == [writer.id]


def test_the_row_has_the_prompt_and_opens_the_reader_at_the_edit(repository, chat):
    writer = chat("look around").reply("Seen.").user("add\tbackoff \x1b[31mnow").reply("Shall I?").user("yes")
    edit(writer).user("thanks").reply("Welcome.")
    repository.commit({FILE: OLD + NEW})
    [row] = ccfind("blame", "retry.py:7:12", cwd="src").rows
    assert row == [*ccfind("list").rows[0], "add backoff now → yes", "5"]
    [found] = ccfind("blame", LINE, "--json").objects
    assert (found["index"], found["matched_messages"], found["evidence"]) == (5, [5], ["lines"])
    with Terminal(120, 40) as terminal:
        terminal.run(f"cd shop; {PROGRAM} blame {repository.folder}/{LINE} | {PROGRAM} read")
        terminal.wait_for("backoff_seconds")


def test_annotate_gives_every_line_a_row(repository, chat):
    edit(chat())
    repository.commit({FILE: OLD + NEW})
    key = ccfind("list").rows[0][0]
    rows = ccfind("blame", "--annotate", FILE).rows
    assert [row[:3] for row in rows] == [[key, "1", n] if n > "5" else ["-", "-", n] for n in "1234567"]
    assert [row[3].rstrip() for row in rows] == (OLD + NEW).splitlines()
    some = ccfind("blame", "--annotate", f"{FILE}:5-6", "--json").objects
    assert [(row["line"], row["key"], row["evidence"]) for row in some] == [
        (5, None, []),
        (6, key, ["lines"]),
    ]
    titles = ccfind("blame", "--annotate", f"{FILE}:5-6", "--fields", "title,updated,yolo").rows
    assert titles == [["-", "-", "-"], ["add backoff", "2026-03-01", "-"]]
    assert ccfind("blame", "--annotate", f"{FILE}:1-5", status=1).out == ""
    with Terminal(120, 40) as terminal:
        terminal.run(f"{PROGRAM} blame --annotate {repository.folder}/{FILE}")
        terminal.wait_for(f"{key}  7      return min(")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["../outside.py:1"], "../outside.py is not in a git repository"),
        (["f00ba4"], "f00ba4: no such file, and an unknown revision"),
        (["gone.py:3"], "no such file"),
        (["--", "--output=x"], "unknown revision"),
        ([f"{FILE}:6"], f"line 6 is past the end: {FILE} has only 5 lines"),
        ([f"{FILE}:2-9"], "line 9 is past the end"),
        ([f"{FILE}:0"], "numbered from 1"),
        ([f"{FILE}:3-2"], "3-2 is not a range"),
        (["logo.png"], "logo.png is a binary file"),
        (["src"], "src is a folder"),
        ([""], "name a file"),
        (["https://example.com/a"], "not the URL of a pull request"),
        (["--annotate", "HEAD"], "only a file can be annotated"),
    ],
)
def test_bad_input_is_named(home, repository, chat, arguments, complaint):
    chat()
    repository.write({"logo.png": b"\x89PNG\0", "../outside.py": NEW})
    assert complaint in ccfind("blame", *arguments, status=2).err


def test_a_missing_git_is_named(repository, chat, monkeypatch):
    chat()
    monkeypatch.setenv("PATH", str(repository.folder))
    assert "needs git" in ccfind("blame", LINE, status=2).err
    with History() as history, pytest.raises(Error, match="needs git"):
        history.blame("HEAD")


def test_settings_that_change_gits_output_change_nothing(repository, chat):
    edit(chat())
    repository.commit({FILE: OLD + NEW})
    for setting in (
        "diff.noprefix=true", "diff.relative=true", "color.ui=always", "log.showRoot=false",
        "blame.ignoreRevsFile=gone", "format.pretty=oneline", "i18n.logOutputEncoding=UTF-16",
    ):  # fmt: skip
        repository.git("config", *setting.split("="))
    repository.write({"docs/a": ""})
    assert len(ccfind("blame", "HEAD", cwd="docs").rows) == len(ccfind("blame", LINE).rows) == 1


@pytest.fixture
def program(home):
    """It leaves a file behind when it is run."""
    path = home / "program"
    path.write_text(f"#!/bin/sh\ntouch {home}/ran\nexit 1\n")
    path.chmod(0o755)
    return path


def is_run_by(program, *command):
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    mark = program.with_name("ran")
    was_run = mark.exists()
    mark.unlink(missing_ok=True)
    return was_run


@pytest.mark.parametrize(
    ("setting", "plain_git"),
    [
        ("diff.a=b.textconv", f"blame {FILE}"),
        ("diff.a=b.command", "diff HEAD~"),
        ("diff.external", "diff HEAD~"),
        ("core.fsmonitor", "status"),
        ("filter.a=b.clean", f"blame {FILE}"),
        ("filter.a=b.process", f"blame {FILE}"),
        ("filter.a=b.smudge", f"cat-file --filters HEAD:{FILE}"),
        ("gpg.program", "show"),
        ("core.hooksPath", "add ."),
    ],
)
def test_no_setting_of_a_repository_runs_a_program(repository, chat, program, setting, plain_git):
    edit(chat())
    repository.commit({FILE: OLD + NEW, ".gitattributes": "*.py diff=a=b filter=a=b\n"}, "Back off (#7)")
    signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n"
    signed = repository.git("cat-file", "commit", "HEAD").replace("\n\n", signature, 1)
    repository.git("reset", repository.git("hash-object", "-w", "-t", "commit", "--stdin", input=signed))
    repository.write({FILE: f"{OLD}{NEW}\n"})
    program.with_name("post-index-change").symlink_to(program)
    repository.git("config", "log.showSignature", "true")
    repository.git("config", setting, program.parent if "hooks" in setting else program)
    for target in (LINE, "HEAD", "#7"):
        assert len(ccfind("blame", target).rows) == 1
    assert not program.with_name("ran").exists()
    assert is_run_by(program, "git", *plain_git.split())


def test_no_pager_is_run_on_a_terminal(repository, chat, program):
    edit(chat())
    repository.commit({FILE: OLD + NEW})
    for setting in ("core.pager", "pager.log", "pager.blame"):
        repository.git("config", setting, program)
    with Terminal(120, 40) as terminal:
        terminal.run(f"cd {repository.folder}; {PROGRAM} blame HEAD && {PROGRAM} blame {LINE}; echo end $?")
        terminal.wait_for("end 0")
    assert not program.with_name("ran").exists()


def test_a_partial_clone_fetches_nothing(home, repository, chat, program):
    edit(chat())
    repository.commit({FILE: OLD + NEW})
    shutil.copytree(repository.folder, home / "origin")
    blob = repository.git("rev-parse", f"HEAD~:{FILE}")
    (repository.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    for name, value in {"url": home / "origin", "promisor": "true", "uploadpack": program}.items():
        repository.git("config", f"remote.origin.{name}", value)
    assert "git cannot show HEAD" in ccfind("blame", "HEAD", status=2).err
    assert len(ccfind("blame", LINE).rows) == 1
    assert not program.with_name("ran").exists()
    assert is_run_by(program, "git", "show")


@pytest.mark.parametrize(
    ("target", "prompt", "evidence"),
    [
        ("shop/webhooks/client.py:3", "fix it, and retry too", ["commit", "lines"]),
        ("HEAD~", "add a test so it stays that way", ["commit", "lines"]),
        ("#42", "fix it, and retry too", ["pull_request"]),
    ],
)
def test_the_demo_has_a_project_to_blame(target, prompt, evidence):
    [found] = ccfind("--demo", "blame", target, "--json").objects
    assert (found["snippet"], found["evidence"]) == (prompt, evidence)


def clone(repository, folder, *options):
    repository.git("clone", *options, f"file://{repository.folder}", str(folder))
    return folder


def test_an_inherited_git_dir_does_not_move_the_root(home, repository, chat, blamed, monkeypatch):
    edit(chat(), path=f"{repository.folder}/retry.py")
    writer = edit(chat())
    repository.commit({FILE: OLD + NEW, "retry.py": OLD + NEW})
    repository.git("worktree", "add", str(home / "tree"))
    monkeypatch.chdir(home / "tree/src")
    monkeypatch.setenv("GIT_DIR", str(repository.folder / ".git/worktrees/tree"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert blamed("retry.py:7") == [writer.id]
    (home / "retry.py").write_text(OLD + NEW)
    with pytest.raises(Error, match="not in a git repository"):
        blamed(f"{home}/retry.py:7")


def test_a_work_tree_that_only_the_environment_names(home, repository, chat, blamed, monkeypatch):
    writer = edit(chat())
    repository.commit({FILE: OLD + NEW})
    (repository.folder / ".git").rename(home / "shop.git")
    monkeypatch.setenv("GIT_DIR", "../shop.git")
    monkeypatch.setenv("GIT_WORK_TREE", ".")
    assert blamed(LINE) == blamed("HEAD") == [writer.id]


def test_the_end_of_a_shallow_clone_did_not_add_every_line(home, repository, chat, blamed):
    writer = edit(chat())
    repository.commit({FILE: OLD + NEW})
    last = repository.commit({"logo.png": b"\0"}, "Add the logo", hours=5)
    committer = run(chat(hours=5), "git commit -a", f"[main {last[:7]}] Add the logo\n 1 file changed")
    shallow = clone(repository, home / "shallow", "--depth=1")
    assert blamed("HEAD", cwd=shallow) == [committer.id]
    assert blamed(LINE, cwd=shallow) == [writer.id]


def test_a_clone_without_old_files_still_knows_commits_and_their_times(repository, chat, blamed):
    writer, commit = edit(chat()), repository.commit({FILE: OLD + NEW}, "Back off (#7)")
    committer = run(chat(hours=1), "git commit -a", f"[main {commit[:7]}] Back off (#7)\n 1 file changed")
    edit(chat(hours=9))
    blob = repository.git("rev-parse", f"HEAD~:{FILE}")
    (repository.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert blamed("HEAD") == blamed("#7") == [committer.id]
    assert blamed(LINE) == [writer.id]


def test_a_repository_on_this_machine_counts_if_it_shares_history(home, repository, chat, blamed):
    (home / "other").mkdir()
    unrelated = Repository(home / "other/shop")
    unrelated.commit({FILE: OLD + NEW}, "Start another shop")
    edit(chat(cwd=unrelated.folder))
    writer = edit(chat(cwd=clone(repository, home / "second")))
    repository.commit({FILE: OLD + NEW})
    assert blamed(LINE) == blamed("HEAD") == [writer.id]


def test_a_folder_that_is_gone_is_judged_by_the_sessions_other_work(repository, chat, blamed):
    other_files = edit(chat(cwd="/srv/blog"))
    for name in ("posts", "feeds", "themes"):
        other_files.tool("Read", {"file_path": f"/srv/blog/site/{name}.py"}, "text")
    other_lines = "".join(f"sprite_{n} = load_sprite({n})\n" for n in range(5))
    edit(chat(cwd="/srv/game"), old=other_lines)
    in_container = edit(chat(cwd="/workspace"), old=other_lines)
    in_container.tool("Read", {"file_path": "/workspace/src/orders.py"}, "text")
    repository.commit({FILE: OLD + NEW, "src/orders.py": ""})
    assert blamed(LINE) == [in_container.id]


def test_a_merge_counts_from_the_time_of_its_commits(repository, chat, blamed):
    writer = edit(chat())
    repository.git("switch", "--create", "topic")
    repository.commit({FILE: OLD + NEW})
    by_hand = "".join(f"worker_{n} = spawn_worker({n})\n" for n in range(40))
    commit = repository.commit({"pool.py": by_hand}, "Add workers", hours=5)
    committer = run(chat(hours=5), "git commit -a", f"[topic {commit[:7]}] Add workers\n 1 file changed")
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "topic", "--message", "Merge pull request #3 from a/topic", hours=200)
    assert set(blamed("HEAD")) == set(blamed("#3")) == {writer.id, committer.id}


def test_letter_case_counts_only_if_the_project_has_both_spellings(repository, chat, blamed):
    writer = edit(chat(cwd="/Users/dev/Shop"), path="/Users/dev/Shop/Src/Retry.py")
    repository.commit({FILE: OLD + NEW})
    assert blamed(LINE) == [writer.id]
    blob = repository.git("rev-parse", f"HEAD:{FILE}")
    repository.git("update-index", "--add", "--cacheinfo", f"100644,{blob},Src/Retry.py")
    repository.git("commit", "--message", "Add a twin", hours=3)
    assert blamed(LINE) == []


def test_a_typed_path_gets_the_letter_case_of_the_disk(repository):
    assert spelled_as_on_disk(f"{repository.folder}/SRC/Retry.py") == f"{repository.folder}/{FILE}"


def test_equal_lines_are_each_annotated(repository, chat):
    writer = edit(chat(), NEW + NEW)
    repository.commit({FILE: OLD + NEW + NEW})
    with History() as history:
        lines = history.annotate(f"{FILE}:6-9")
    assert [line.session.id for line in lines] == [writer.id] * 4
