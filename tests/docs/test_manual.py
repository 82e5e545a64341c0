"""The man pages and --help say what the program does."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ccfind.cli.main import BARE, PUBLIC, load_command, split_command
from ccfind.render.rows import COLUMNS, FIELDS
from ccfind.system import settings
from running import ccfind, write_settings
from terminal import require

TOP = Path(__file__).parents[2]


def section(page, name):
    roff = (TOP / "man" / page).read_text().replace("\\-", "-")
    return roff.partition(f".SH {name}\n")[2].partition("\n.SH ")[0]


def flags_defined_in(roff):
    """Those that head an entry, and not those that prose or an example mentions."""
    heads = re.sub(r"\\f[BR]|\\fI.*?\\fR", " ", " ".join(re.findall(r"(?m)^\.TP\n(.*)", roff)))
    flags = set(re.findall(r"(?<![\w-])--?\w[\w-]*", heads))
    return flags | flags_defined_in(section("ccfind.1", "FILTERS")) if ".BR FILTERS ." in roff else flags


@pytest.mark.parametrize("name", [BARE, *PUBLIC])
def test_the_manual_defines_exactly_the_flags_of_each_command(name):
    everywhere, _, bare = section("ccfind.1", "OPTIONS").partition("These are for")
    parts = dict(re.findall(r'(?ms)^\.SS "ccfind ([\w-]+)(.*?)(?=^\.SS|\Z)', section("ccfind.1", "COMMANDS")))
    context = click.Context(load_command(name), help_option_names=["-h", "--help"])
    options = [p for p in context.command.get_params(context) if isinstance(p, click.Option) and not p.hidden]
    flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    assert flags_defined_in(everywhere) | flags_defined_in(bare if name == BARE else parts[name]) == flags


@pytest.mark.needs("archive", "blame", "digest", "hosts", "mcp", "secrets", "specs", "labels")
def test_the_generated_parts_are_current():
    done = subprocess.run([sys.executable, TOP / "bin/make-man", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_mandoc_has_no_complaint():
    pages = [TOP / "man/ccfind.1", TOP / "man/ccfind-config.5"]
    done = subprocess.run([require("mandoc"), "-T", "lint", *pages], capture_output=True, text=True)
    # A clock that is behind the page's date is no fault of the page.
    assert [line for line in done.stdout.splitlines() if "date in the future" not in line] == []
    assert done.stderr == ""


@pytest.mark.parametrize("name", [BARE, *PUBLIC])
def test_help_explains_every_option_and_has_examples_that_parse(name):
    command = load_command(name)
    options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
    assert [option.name for option in options if not option.help] == []

    examples = ccfind(*[name] * (name != BARE), "--help").out.partition("Examples:")[2].strip().splitlines()
    calls = [shlex.split(part) for line in examples for part in line.split(" | ")]
    commands = [split_command(call[1:]) for call in calls if call[0] == "ccfind"]
    assert name in [used for used, _ in commands]
    for used, arguments in commands:
        parser = (target := load_command(used)).make_parser(click.Context(target))
        parser.parse_args(
            arguments[: arguments.index("--")] if "resume" in used and "--" in arguments else arguments
        )


def test_columns_and_fields_are_defined():
    assert re.findall(r"\.TP\n\.B (\w+)", section("ccfind.1", "COLUMNS")) == [*COLUMNS, "snippet", "host"]
    assert set(FIELDS) - set(re.findall(r"\w+", section("ccfind.1", "JSON"))) == set()


def test_every_variable_that_moves_a_store_is_named():
    sources = "".join(path.read_text() for path in (TOP / "src/ccfind/agents").rglob("*.py"))
    variables = set(re.findall(r'\.var\("(\w+)"', sources))
    assert "CODEX_HOME" in variables
    assert variables - set(re.findall(r"\w+", section("ccfind.1", "ENVIRONMENT"))) == set()


@pytest.mark.parametrize(
    ("name", "keys"), [("SETTINGS", settings.TOP_KEYS), ("AGENT SETTINGS", settings.AGENT_KEYS)]
)
def test_every_setting_is_defined(name, keys):
    assert set(re.findall(r"\.TP\n\.B[IR]? (\w+)", section("ccfind-config.5", name))) == set(keys)


def test_the_example_settings_are_valid():
    write_settings(re.sub(r"(?m)^(\.E[XE]|\\&)$", "", section("ccfind-config.5", "EXAMPLES")))
    assert settings.load(["claude", "cursor", "gemini"]).of("claude").args == ["--model", "opus"]
