"""What version 0.1.0 offered keeps working. Rows may gain columns at the end, and objects may gain fields.

That version wrote answers.json, config.toml and links.db from the stores in home/. Never edit them.
"""

import json
import os
import re
import shutil

import pytest

from released_answers import HERE, answer, assert_extends, flags_in, names_in, parsed
from running import ccfind, write_settings
from terminal import Stubs, Terminal

pytestmark = pytest.mark.needs("archive", "blame", "digest", "hosts", "mcp", "secrets", "specs")

RELEASED = json.loads((HERE / "answers.json").read_text("utf-8"))
SHOP = "aaaaaaaa-0000-4000-8000-000000000001"
MENU = "bbbbbbbb-0000-4000-8000-000000000002"


@pytest.fixture(autouse=True)
def stores(home):
    shutil.copytree(HERE / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    write_settings("background_index = false")


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_commands_and_flags(command):
    assert RELEASED["flags"][command].items() <= flags_in(ccfind(*command.split(), "--help").out).items()


@pytest.mark.parametrize("line", RELEASED["rows"])
def test_rows_and_objects(line):
    assert_extends(list(map(parsed, RELEASED["rows"][line])), list(map(parsed, answer(line, 0))))


@pytest.mark.parametrize("line", RELEASED["ranked"])
def test_search_still_puts_these_first(line):
    """Scores and snippets are the ranker's to choose, and it may find more."""

    def steady(printed):
        loose = ("score", "snippet", "matched_messages", 6)
        return {name: type(v).__name__ if name in loose else v for name, v in parsed(printed).items()}

    old = RELEASED["ranked"][line]
    assert_extends(list(map(steady, old)), list(map(steady, answer(line, 0)))[: len(old)])


@pytest.mark.parametrize("line", RELEASED["statuses"])
def test_exit_statuses(line):
    assert answer(line, RELEASED["statuses"][line]) == []


def test_the_fields_of_doctor():
    assert set(RELEASED["doctor"]) <= names_in(ccfind("doctor", "--json").objects)


@pytest.mark.parametrize(
    ("options", "shown", "hidden"),
    [
        ("", "The backoff was never reset.", "wrapper"),
        ("--prompts", "pile up", "backoff"),
        ("--prompts 1", "design.md", "backoff"),
        ("--tools", "ECONNRESET after 30 ms", "wrapper"),
        ("--markdown", "# Webhook retries", "wrapper"),
        ("--match backoff -C 0", "backoff", "Done."),
        ("--brief --width 60 --no-pager", "pile up", "wrapper"),
    ],
)
def test_show_in_whatever_layout(options, shown, hidden):
    text = ccfind("show", SHOP, *options.split()).out
    assert shown in text
    assert hidden not in text


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_row_or_object_names_a_session(form):
    row = ccfind("list", "webhook", *form).out
    assert ccfind("resume-cmd", input=row).out == f"cd '/home/dev/shop' && claude -r {SHOP}\n"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_shell_functions(shell):
    script = ccfind("--shell-setup", "--shell", shell).out
    assert {"ccf", "ccs", "ccfind-widget"} <= set(re.findall(r"[\w-]+", script))


def test_its_settings_file(home):
    shutil.copy(HERE / "config.toml", home / ".config/ccfind")
    assert {row[4] for row in ccfind("list").rows} == {"claude"}
    ccfind("config", "--enable", "codex")
    assert {row[4] for row in ccfind("list").rows} == {"claude", "codex"}
    assert ccfind("doctor", "--json").objects[0]["settings"]["agents"]["cursor"]["editor"] is True


def test_its_links(home):
    os.makedirs(folder := home / ".local/share/ccfind")
    shutil.copy(HERE / "links.db", folder)
    assert ccfind("list", "--spec", "支付", "--fields", "id").rows == [[MENU]]
    rows = ccfind("links", MENU, "--add", "new", "--remove", "支付").rows
    assert [row[:3] for row in rows] == [["menu-redesign", "manual", "1.00"], ["new", "manual", "1.00"]]


@pytest.fixture
def picker(home, tmp_path, monkeypatch):
    Stubs(tmp_path, monkeypatch)
    with Terminal(100, 30) as terminal:
        yield terminal


def test_the_keys_of_the_browse_style(picker):
    picker.run('ccfind --style browse; echo "status=$?"')
    picker.wait_for("▌ the café", "Webhook retries")
    for key, title in [("j", "Faster"), ("Down", "Webhook"), ("k", "Faster"), ("Up", "the café")]:
        picker.press(key)
        picker.wait_for(f"▌ {title}")
    picker.press("Enter")
    picker.wait_for("▌ Copy to clipboard")
    picker.press("Tab")
    picker.wait_for("▌ Back")
    picker.press("Enter")
    picker.wait_for("▌ the café", without="Copy to clipboard")
    picker.press("q")
    picker.wait_for("status=130")


def test_the_keys_that_filter_search_and_copy(picker):
    picker.run('ccfind --style browse; echo "status=$?"')
    picker.wait_for("▌ the café")
    picker.type("/faster")
    picker.wait_for("▌ Faster", without="Webhook retries")
    picker.press("Escape")
    picker.wait_for("Webhook retries")
    picker.press("C-g")
    picker.wait_for("search>")
    picker.type("backoff")
    picker.wait_for("▌ Webhook", without="Faster")
    picker.press("C-y")
    picker.wait_for(f"claude -r {SHOP}", "status=0", joined=True)


@pytest.mark.parametrize(
    ("command", "key"), [("pick --style quick", "Enter"), ("pick --style browse", "C-o")]
)
def test_the_keys_that_resume(picker, command, key):
    picker.run(f"ccfind {command} webhook")
    picker.wait_for("▌ Webhook")
    picker.press(key)
    picker.wait_for("is gone", "the current folder")
    picker.press("1")
    picker.wait_for("claude stub ran")
