"""The commands in docs/guide.md print what the page shows, and the manual's links lead somewhere.

With CCFIND_TEST_WRITE_GUIDE=1, the outputs that differ are rewritten in the page.
"""

import calendar
import os
import re
import subprocess
from itertools import zip_longest
from pathlib import Path

import pytest

from running import PROGRAM

TOP = Path(__file__).parents[2]
GUIDE = TOP / "docs/guide.md"
CONSOLE = re.compile(r"(?ms)^```console\n\$ ([^\n]+)\n(.*?)^```$")  # one command, and its output
MORE = "..."
NAMES = "|".join([*calendar.day_name, *calendar.day_abbr, *calendar.month_name[1:], *calendar.month_abbr[1:]])
AGE = r"\d+ ?(?:[mhdwy]|min|mo) ago"
MOMENT = rf"\d{{4}}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?|{AGE}|(?:\d\d? )?(?:{NAMES})(?: \d+)?"
MOMENTS = re.compile(rf"\b(?:{MOMENT})(?:,? (?:{MOMENT}|\d{{4}}))*\b")


def normalised(text):
    """Return the text without what depends on the clock or on the widths of columns."""
    return "".join(MOMENTS.sub("TIME", " ".join(line.split())) + "\n" for line in text.splitlines())


def agrees(shown, printed):
    lines = normalised(shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)+" if line.strip() == MORE else re.escape(line) for line in lines)
    return bool(re.fullmatch(pattern, normalised(printed)))


def for_the_page(printed, shown):
    """Align rows, and cut the output to the old one's length if that ended in `...`."""
    lines, old = printed.splitlines(), shown.splitlines()
    if old[-1:] == [MORE] and len(lines) > len(old):
        lines = [*lines[: len(old) - 1], MORE]
    rows = [line.split("\t") for line in lines]
    columns = zip_longest(*(row for row in rows if len(row) > 1), fillvalue="")
    widths = [max(map(len, column)) for column in columns] or [0]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def output_of(command):
    path = os.pathsep.join([os.path.dirname(PROGRAM), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-c", command],
        env=os.environ | {"PATH": path},
        input="",
        capture_output=True,
        encoding="utf-8",
        start_new_session=True,
    )
    assert done.returncode == 0 and done.stdout, (command, done.stderr)
    return done.stdout


@pytest.mark.needs("blame", "labels")
def test_the_guide_shows_what_its_commands_print(midday):
    def refreshed(block):
        command, shown = block.groups()
        printed = output_of(command)
        if agrees(shown, printed):
            return block[0]
        return f"```console\n$ {command}\n{for_the_page(printed, shown)}```"

    page = GUIDE.read_text("utf-8")
    current, count = CONSOLE.subn(refreshed, page)
    assert count == page.count("\n$ ") > 0
    if os.environ.get("CCFIND_TEST_WRITE_GUIDE") == "1":
        GUIDE.write_text(current, "utf-8")
    assert GUIDE.read_text("utf-8") == current


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("k3x9a1b  2026-03-01  shop\n", "k3x9a1b\t2027-11-30\tshop\n", True),
        ("# Friday 1 May 2026, 5m ago\n", "# Monday 30 November 2027, 2h ago\n", True),
        ("one\n...\n", "one\ntwo\nthree\n", True),
        ("one\n...\n", "two\nthree\n", False),
        ("one\n", "one\ntwo\n", False),
        ("14 passed\n", "15 passed\n", False),
    ],
)
def test_only_times_spacing_and_marked_cuts_may_differ(shown, printed, expected):
    assert agrees(shown, printed) is expected


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_leads_somewhere():
    broken = []
    for page in [TOP / "README.md", TOP / "CHANGELOG.md", *(TOP / "docs").glob("*.md")]:
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
