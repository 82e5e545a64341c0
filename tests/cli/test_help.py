import re

from ccfind.cli.main import PUBLIC
from running import ccfind


def test_help_opens_with_the_four_basic_commands_and_names_each_once():
    sections = re.findall(r"(?m)^(\w[\w ]+):\n((?:  .*\n)+)", ccfind("--help").out.partition("\nOptions:")[0])
    names = [re.findall(r"(?m)^  ([\w-]+) ", text) for _, text in sections]
    assert (sections[0][0], names[0]) == ("The basic commands", ["list", "grep", "show", "resume-cmd"])
    assert sorted(name for group in names for name in group) == sorted(PUBLIC)
