"""Other ways to write a word."""

import pytest

from ccfind.index.terms import plain
from ccfind.search.short_forms import other_forms
from ccfind.search.words import Word


@pytest.mark.parametrize(
    ("typed", "other"),
    [("k8s", "kubernetes"), ("creds", "credential"), ("repositories", "repo"), ("pull request", "pr")],
)
def test_short_forms_go_both_ways(typed, other):
    words = [Word.loose([part]) for part in typed.split()]
    assert other in [" ".join(form.parts) for _, form in other_forms(words)]


def test_a_quoted_word_has_no_other_form():
    assert not list(other_forms([Word(["db"], is_quoted=True)]))


@pytest.mark.parametrize(("marked", "bare"), [("كَتَبَ الدَّرْسَ", "كتب الدرس"), ("كـتـب", "كتب"), ("שָׁלוֹם", "שלום")])
def test_optional_marks_are_ignored(marked, bare):
    assert plain(marked) == plain(bare) == bare.encode()
