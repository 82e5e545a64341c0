"""How the picker reads a query, and what it says when nothing is found."""

import io

import pytest

from ccfind.cli.app import App
from ccfind.cli.picking import InProcessRunner
from ccfind.picker.view import PageRequest, is_regex
from ccfind.picker.views.sessions import FILTER, MOST_AT_ONCE, Sessions
from stores.codex import Rollout


@pytest.fixture
def run(home):
    (home / ".claude/projects").mkdir(parents=True, exist_ok=True)
    app = App(io.StringIO(), io.StringIO())
    commands = InProcessRunner(app)

    def run(*argv, isolated=False):
        app.history.refresh()
        return commands.run(argv)

    yield run
    app.close()


@pytest.mark.parametrize("query", ["re:a+", "agent:codex re:a+", "re:(("])
def test_a_regex_is_known(query):
    assert is_regex(query)


@pytest.mark.parametrize("query", ["failure: timeout", "feature:cart", "mail with re: in it", '"re:x"'])
def test_other_words_with_a_colon_are_no_regex(query):
    assert not is_regex(query)


@pytest.mark.parametrize(
    ("query", "filters", "titles"),
    [
        ("codex", (), ["Compare codex output", "Port the parser"]),
        ("codex parser", (), ["Port the parser"]),
        ("cursor", (), ["Move the cursor"]),
        ("codex", ("--agent=claude",), ["Compare codex output"]),
    ],
)
def test_in_a_long_list_an_agents_name_is_a_word_too(chat, home, run, query, filters, titles):
    chat("Compare codex output")
    chat("Move the cursor")
    Rollout(home).user("Port the parser")
    view = Sessions(is_quick=False, mode=FILTER, count=MOST_AT_ONCE + 1, filters=filters)
    lines = view.page(run, PageRequest(query, 100, False, 24)).lines
    assert [line.split("\t")[2].split("  ")[0] for line in lines] == titles


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("list --since 1w --branch nowhere", "none of 3; try without --branch (or branch:)"),
        ("list zebra --branch perf/quokka", "1 of 3; try without --branch (or branch:)"),
        ("search cookie dir:nowhere", "none of 3; try without dir:"),
        ("commands make --until 2001-01-01", "none of 3; try without --until (or until:)"),
    ],
)
def test_an_empty_result_names_the_filter_to_lift(chats, run, arguments, reason):
    printed = run(*arguments.split())
    assert printed.out == ""
    assert printed.notes[-1].endswith(f"found: the filters leave {reason}")
