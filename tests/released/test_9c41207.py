"""What commit 9c41207 offered keeps working. Rows may gain columns at the end, and objects may gain fields.

That commit wrote archive/, and then answers-9c41207.json from that archive and home/. Never edit them.
"""

import inspect
import json
import shutil
from pathlib import Path

import click
import pytest

import ccfind as package
from ccfind import History
from ccfind.cli.main import BARE, load_command
from keeping import archive, archived_text
from released_answers import HERE, answer, assert_extends, flags_in, names_in, parsed
from running import ccfind, write_settings

pytestmark = pytest.mark.needs("archive", "blame", "digest", "hosts", "mcp", "secrets", "specs")

RELEASED = json.loads((HERE / "answers-9c41207.json").read_text("utf-8"))
REWRITTEN = "dddddddd-0000-4000-8000-000000000004"
WITH_SCRAPS = "eeeeeeee-0000-4000-8000-000000000005"


@pytest.fixture(autouse=True)
def stores(home, monkeypatch):
    monkeypatch.delenv("CCFIND_NO_KEEP", raising=False)
    shutil.copytree(HERE / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    shutil.copytree(HERE / "archive", archive(), copy_function=shutil.copyfile)
    write_settings("background_index = false")


@pytest.mark.parametrize("name", RELEASED["flags"])
def test_commands_and_flags(name):
    command = load_command(name or BARE)
    help = command.get_help(click.Context(command, help_option_names=["-h", "--help"]))
    assert RELEASED["flags"][name].items() <= flags_in(help).items()


def test_rows_and_objects():
    for line, rows in RELEASED["rows"].items():
        assert_extends({line: list(map(parsed, rows))}, {line: list(map(parsed, answer(line, 0)))})


def test_exit_statuses():
    for line, status in RELEASED["statuses"].items():
        assert answer(line, status) == []


def test_the_fields_of_doctor():
    assert set(RELEASED["doctor"]) <= names_in(ccfind("doctor", "--json").objects)


def test_python_names():
    for name, parameters in RELEASED["methods"].items():
        now = inspect.signature(getattr(History, name)).parameters
        assert [parameter for parameter in now if parameter in parameters] == parameters, name
    for name, fields in RELEASED["values"].items():
        assert set(fields) <= set(dir(getattr(package, name))), name


@pytest.mark.parametrize(("earlier", "word"), [(0, "wombat"), (1, "quokka")])
def test_each_generation_in_its_archive_is_restored(earlier, word):
    with History() as history:
        session = history.restore(REWRITTEN, earlier=earlier)
    assert f"The {word} left the hatch open." in Path(session.path).read_text()


def test_its_scraps_stay_when_the_session_is_kept_again():
    with History() as history:
        path = Path(history.restore(WITH_SCRAPS).path)
        path.write_text(path.read_text().replace("take 3", "take 4"))
        assert not history.keep([WITH_SCRAPS], verify=True).failures
    assert all(f"Millstones, take {number}" in archived_text() for number in (0, 1, 2, 4))
