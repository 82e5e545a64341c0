"""Every recipe in docs/recipes.md, and every command of the guide for agents, is run as it is written."""

import json
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest
from iterfzf import BUNDLED_EXECUTABLE

from repositories import Repository
from running import PROGRAM, ccfind
from stores.claude import Chat
from terminal import Stubs, Terminal, require

DOCS = Path(__file__).parents[2] / "docs"
RECIPES = dict(re.findall(r"(?ms)^### ([^\n]+)\n.*?^```sh\n(.*?)^```", (DOCS / "recipes.md").read_text()))
NEW, OLD = "5e55104a-0000-4000-8000-000000000001", "5e55104a-0000-4000-8000-000000000002"

# Steps: text to wait for on the screen, then keys to press.
ROWS = ("Tidy the README", "")
INTERACTIVE = {
    "Choose a row": ([ROWS, ("2/2", "\r")], ["shop", "Fix the login loop"]),
    "Resume it": ([ROWS, ("2/2", "\r")], ["claude stub ran"]),
    "Add a preview": ([("The cookie expired", "\r")], [f"claude -r {NEW}"]),
    "Choose the columns": ([("1/1", ""), ("now add a test", "\r")], [f"claude -r {NEW}"]),
    "Search the content as you type": (
        [ROWS, ("2/2", "narwhal"), ("1/1", ""), ("logo is gone", "\r")],
        [f"claude -r {OLD}"],
    ),
    "Put it in a tmux popup": ([("The cookie expired", "\r")], []),
    "Export several sessions": ([ROWS, ("2/2", "\x1b[Z"), ("(1)", "\x1b[Z"), ("(2)", "\r")], []),
}
SCRIPTED = {
    "Go on where you stopped": r"claude stub ran\n",
    "Count where an error came up": r" +1 shop\n",
    "Find who touched a file": r"claude\tmain\tFix the login loop\n",
    "Read around a hit": r"(?s)(?!.*The test passes).*ECONNRESET.*",
    "List what you asked today": r"Fix the login loop\nnow add a test\n",
    "List the commands that an agent ran": r"make check\n",
    "Check for a leaked key": rf"claude\t\S+{OLD}\.jsonl\nThese transcripts hold an AWS access key\.\n",
}
BLAMING = ("Browse a file by who wrote it", "Add a git alias", "Ask from Vim", "Ask from VS Code")


@pytest.fixture
def stubs(home, midday, tmp_path, monkeypatch):
    shop, site = home / "shop", home / "site"
    for folder in (shop, site):
        folder.mkdir()
    monkeypatch.chdir(shop)
    new = Chat(home, NEW, shop, start_ms=int(time.time() * 1000)).user("Fix the login loop")
    new.tool("Edit", {"file_path": f"{shop}/src/auth.py"}, "done").tool("Bash", {"command": "make check"}, "")
    new.reply("The cookie expired, hence ECONNRESET.").user("now add a test").reply("The test passes.")
    old = Chat(home, OLD, site).user("Tidy the README").tool("Bash", {"command": "env"}, f"AKIA{'X' * 16}")
    old.reply("The narwhal logo is gone.")
    stubs = Stubs(tmp_path, monkeypatch, "claude")
    (stubs.folder / "fzf").symlink_to(BUNDLED_EXECUTABLE)
    (stubs.folder / "ccfind").symlink_to(PROGRAM)
    return stubs


def test_no_recipe_is_left_out():
    assert set(RECIPES) == {*BLAMING, *INTERACTIVE, *SCRIPTED}
    assert (DOCS / "recipes.md").read_text().count("```") == 2 * len(RECIPES)


@pytest.mark.parametrize("name", INTERACTIVE)
def test_a_recipe_with_fzf(name, stubs, home):
    steps, printed = INTERACTIVE[name]
    (home / "recipe").write_text(RECIPES[name])
    with Terminal(200, 40, in_tmux="tmux" in name) as terminal:
        terminal.run('sh ~/recipe; echo "status $?"')
        for awaited, keys in steps:
            terminal.wait_for(awaited)
            if keys:
                terminal.type(keys)
        terminal.wait_for("status 0", *printed, joined=True)
        if re.search(r"ccfind resume(?!-cmd)", RECIPES[name]):
            assert stubs.wait_for_call()[:2] == (["-r", NEW], str(home / "shop"))
    if "sessions.md" in RECIPES[name]:
        assert re.findall("cookie|narwhal", Path("sessions.md").read_text()) == ["cookie", "narwhal"]


@pytest.mark.parametrize("name", SCRIPTED)
def test_a_recipe_for_scripts(name, stubs):
    if "jq" in RECIPES[name]:
        require("jq")
    done = subprocess.run(["sh", "-ec", RECIPES[name]], capture_output=True, text=True, input="")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(SCRIPTED[name], done.stdout), done.stdout


@pytest.fixture
def written(stubs, home):
    """A terminal in a repository, where a session wrote the one line of src/auth.py."""
    line = "cookie.max_age = SESSION_LIFETIME\n"
    Repository(shop := home / "shop").commit({"src/auth.py": line})
    chat = Chat(home, cwd=shop).user("Keep the cookie")
    chat.tool("Write", {"file_path": f"{shop}/src/auth.py", "content": line}, "the edit was made")
    with Terminal(200, 40) as terminal:
        terminal.run(f"cd {shop}")
        yield terminal


def sh(script):
    return subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=True).stdout


@pytest.mark.needs("blame")
def test_the_annotated_file_previews_the_edit(written, home):
    (home / "recipe").write_text(RECIPES["Browse a file by who wrote it"])
    written.run("sh ~/recipe")
    written.wait_for("1/1", "the edit was made")
    written.type("\r")
    written.wait_for("prompt", "2/2")


@pytest.mark.needs("blame")
def test_the_git_alias_works_in_any_folder(written):
    assert "Keep the cookie" in sh(RECIPES["Add a git alias"])
    assert "Keep the cookie" in sh("cd src; git why auth.py:1")


@pytest.mark.needs("blame")
def test_vim_opens_the_reader(written):
    sh(RECIPES["Ask from Vim"])
    written.run(f"{require('vim')} src/auth.py")
    written.wait_for("SESSION_LIFETIME")
    written.type(":Why\r")
    written.wait_for("the edit was made")


@pytest.mark.needs("blame")
def test_the_task_for_vs_code_opens_the_reader(written):
    sh(RECIPES["Ask from VS Code"])
    [task] = json.loads(Path(".vscode/tasks.json").read_text())["tasks"]
    argv = [word.replace("${file}:${lineNumber}", "src/auth.py:1") for word in task["args"]]
    written.run(shlex.join([task["command"], *argv]))
    written.wait_for("the edit was made")


@pytest.mark.needs("blame", "digest")
def test_the_examples_of_blame_and_digest_work():
    lines = re.findall(r"(?m)^ccfind (--demo .*)", (DOCS / "blame.md").read_text())
    assert len(lines) == 5
    assert all(ccfind(*shlex.split(line)).out for line in lines)


def test_the_guide_for_agents_is_printed_and_its_commands_work_on_the_demo():
    guide = ccfind("--agent-guide").out
    assert guide == (DOCS / "for-agents.md").read_text()
    lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", guide)).splitlines()
    assert len(lines) == 6
    for line in lines:
        printed = ccfind("--demo", *line.split()[1:]).out
        assert "Warehouse webhooks fail now and then" in printed
        assert len(printed) < 4000
