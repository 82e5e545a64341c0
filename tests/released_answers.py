"""Comparing today's answers with those that a release gave."""

import json
import re
import shlex
from pathlib import Path

from running import ccfind

HERE = Path(__file__).with_name("released")


def answer(line, status):
    return ccfind(*shlex.split(line), status=status).out.replace(str(Path.home()), "~").splitlines()


def flags_in(help):
    """Each flag, and whether it takes a value."""
    entries = re.findall(r"(?m)^  (-[\w-]+(?:(?:,| /) -[\w-]+)*)( \S)?", help.partition("\nOptions:")[2])
    return {flag: bool(value) for names, value in entries for flag in re.findall(r"-[\w-]+", names)}


def cut_to(old, new):
    """Return `new` without the fields that `old` lacks, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_to(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def parsed(line):
    return json.loads(line) if line.startswith("{") else dict(enumerate(line.split("\t")))


def assert_extends(old, new):
    assert json.dumps(cut_to(old, new), indent=1) == json.dumps(old, indent=1)


def names_in(value, above=""):
    if isinstance(value, list):
        return {name for item in value for name in names_in(item, above)}
    fields = value.items() if isinstance(value, dict) else ()
    return {above} | {name for key, item in fields for name in names_in(item, f"{above}.{key}")}
