"""POSIX character classes in `grep -E`."""

import pytest

from ccfind import Error
from ccfind.search.pattern import Pattern


@pytest.mark.parametrize(
    ("name", "matched"),
    [
        ("print", "aÉ5 -¿"),
        ("graph", "aÉ5-¿"),
        ("cntrl", "\t"),
        ("alpha", "aÉ"),
        ("alnum", "aÉ5"),
        ("upper", "É"),
        ("lower", "a"),
        ("punct", "-¿"),
        ("blank", " \t"),
    ],
)
def test_a_class_matches_what_it_does_for_grep(name, matched):
    text = "aÉ5 -¿\t"
    spans = Pattern(f"[[:{name}:]]", is_regex=True).spans(text)
    assert "".join(text[start:end] for start, end in spans) == matched


def test_an_unknown_class_is_an_error():
    with pytest.raises(Error, match="not a character class; use one of alnum"):
        Pattern("[[:letter:]]", is_regex=True)
