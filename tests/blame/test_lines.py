import pytest

from ccfind.blame.lines import ShapeSet, shape_of

LINES = ["total = price", "total = price * count", "price * count", "send(total, retries=3)"]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("total = price * count", [1, 1, 1, 0]),
        ("subtotal = price\ntotal = prices", [0, 0, 0, 0]),
        ("total = total = price\ntotal = price", [2, 0, 0, 0]),
        ("send(\n    total,\n    retries=3,\n)", [0, 0, 0, 1]),
        ("", [0, 0, 0, 0]),
    ],
)
def test_lines_are_counted_as_whole_tokens_wherever_they_are_broken(text, counts):
    found = ShapeSet(map(shape_of, LINES)).count_in(shape_of(text))
    assert [found[shape_of(line)] for line in LINES] == counts


@pytest.mark.parametrize(("part", "lines"), [("* count", LINES[1:3]), ("count *", []), ("unknown", [])])
def test_part_of_a_line_leads_to_the_lines_that_have_it(part, lines):
    assert set(ShapeSet(map(shape_of, LINES)).containing(shape_of(part))) == set(map(shape_of, lines))
