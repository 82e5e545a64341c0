import re

import pytest

from ccfind.cli.main import PUBLIC
from running import ccfind
from stores.claude import Chat


def test_help_opens_with_what_a_newcomer_needs_and_names_each_once():
    sections = re.findall(r"(?m)^(\w[\w ]+):\n((?:  .*\n)+)", ccfind("--help").out.partition("\nOptions:")[0])
    names = [re.findall(r"(?m)^  ([\w-]+) ", text) for _, text in sections]
    assert names[:2] == [["search", "pick", "resume"], ["list", "grep", "show", "resume-cmd"]]
    assert sorted(name for group in names for name in group) == sorted(PUBLIC)


@pytest.mark.parametrize("sentence", ["index out of range", "read timeout on upload", "show me the bug"])
def test_a_sentence_that_starts_with_a_command_is_pointed_to_search(home, sentence):
    Chat(home).user("Fix the menu")
    assert f"ccfind search {sentence}\n" in ccfind(*sentence.split(), status=2).err


def test_a_wrong_option_is_not_taken_for_a_sentence():
    assert "ccfind search" not in ccfind("index", "--fast", status=2).err
