"""A variation keeps the example's layout, and what the statement seems to ask for."""

import re
from datetime import datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pairwatch.tools.tester.anatomy import Value, anatomy
from pairwatch.tools.tester.limits import read_limits
from pairwatch.tools.tester.variations import variations


def varied(statement, text, number=40):
    made = variations(text, read_limits(statement), number)
    assert len(made) > number / 2
    return made


def rows(text):
    return [[*map(int, line.split())] for line in text.splitlines()]


@pytest.mark.parametrize(
    ("statement", "text", "layout"),
    [
        ("Read a width and a height.", "6x4\n", r"\d+x\d+\n"),
        ("Read a heat such as 3.5C, in C or F.", "37.5C\n", r"\d+\.\d[CF]\n"),
        ("Read a ticket's code.", "AB-0042", r"[A-Z]{2}-\d{4}"),
        ("Read two times.", "09:15 11:40\n", r"(?:(?:[01]\d|2[0-3]):[0-5]\d[ \n]){2}"),
        ("Read 1 to 9 steps, each N, E, S or W.", "3N4E1S\n", r"(?:\d+[NESW])+\n"),
        ("Read a list of pages.", "1,2,7\n", r"\d+(?:,\d+)*\n"),
        ("Read PUT k or TAKE, until STOP.", "PUT 5\nTAKE\nSTOP\n", r"(?:PUT \d+\n|TAKE\n)+STOP\n"),
    ],
)
def test_values_change_and_the_layout_stays(statement, text, layout):
    assert all(re.fullmatch(layout, each) for each in varied(statement, text))


def test_a_count_follows_its_lines_however_they_differ():
    made = [each.splitlines() for each in varied("Read the events.", "3\nIN 4\nOUT\nIN 9\n")]
    assert all(int(count) == len(events) for count, *events in made)
    assert {1, 3, 5} < {len(each) - 1 for each in made}


def test_each_list_has_its_own_count():
    made = [*map(rows, varied("Read wells, and then walkers.", "3\n2 9 25\n3\n4 12 40\n"))]
    assert all([n, m] == [[len(wells)], [len(walkers)]] for n, wells, m, walkers in made)
    assert any(n != m for n, _, m, _ in made)


def test_a_row_may_count_itself():
    made = [*map(rows, varied("Read the bags.", "3\n2 7 4\n1 6\n2 6 8\n"))]
    assert all(n == [len(bags)] and all(e[0] == len(e) - 1 for e in bags) for n, *bags in made)


def test_a_picture_keeps_its_size_and_its_one_marker():
    for each in varied("Read a map.", "3 5\n..#..\n#.L..\n.....\n"):
        size, *picture = each.splitlines()
        assert {f"{len(picture)} {len(row)}" for row in picture} == {size} and each.count("L") == 1


@pytest.mark.parametrize(
    ("said", "holds"),
    [
        ("sorted by x", lambda pairs: pairs == sorted(pairs, key=lambda pair: pair[0])),
        ("all different", lambda pairs: all(x != y for x, y in pairs)),
        ("with x <= y", lambda pairs: all(x <= y for x, y in pairs)),
    ],
)
def test_what_the_example_keeps_is_kept_only_if_the_statement_asks(said, holds):
    def kept(statement):
        return [holds(rows(each)[1:]) for each in varied(statement, "3\n1 4\n5 6\n7 9\n")]

    assert all(kept(f"Read the pairs, {said}.")) and not all(kept("Read the pairs."))


@pytest.mark.parametrize(
    ("said", "text", "spelling"),
    [
        ("", "14.03.2021", "%d.%m.%Y"),
        ("MM/DD/YYYY", "03/04/2021", "%m/%d/%Y"),
        ("", "2021-03-14", "%Y-%m-%d"),
    ],
)
def test_a_date_is_real_and_often_the_last_of_february_or_of_a_year(said, text, spelling):
    days = [datetime.strptime(each, spelling) for each in varied(f"Read a date {said}", text, 100)]
    assert {(2, 28), (2, 29), (12, 31)} < {(each.month, each.day) for each in days}


def test_the_statements_own_signs_and_limits_are_tried():
    made = varied("Read a op b (0 <= a, b <= 5000), with op one of + - * ^.", "17 + 25\n", 100)
    lefts, signs, _ = zip(*map(str.split, made), strict=True)
    assert {*signs} == {*"+-*^"} and (min(map(int, lefts)), max(map(int, lefts))) == (0, 5000)


def test_a_long_example_has_none():
    assert not variations("1 " * 1000, read_limits("Read a list."), 10)


def joined(part):
    return part.text if isinstance(part, Value) else part.between.join(map(joined, part.parts))


SAID = "until 0|a list|a map|n-1|sorted|distinct|1 <= a <= b <= 9|from -5 to 99.5|printable|END"
STATEMENTS = st.lists(st.sampled_from(SAID.split("|")), max_size=4).map(", ".join)
BITS = [
    *"0123 \n\n\n.,;:_-+#aZé²٣\r\t",
    " + ",
    "END",
    "007",
    "2.50",
    "9:05",
    "31.12.2999",
    "9" * 40,
]
TEXTS = st.lists(st.sampled_from(BITS), max_size=25).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(STATEMENTS, TEXTS)
@example("", "2\n1 2\n3 4\n")
def test_any_text_is_taken_apart_whole_and_varied(statement, text):
    limits = read_limits(statement)
    assert joined(anatomy(text, limits)) == text.removesuffix("\n")
    assert all(each.endswith("\n") >= text.endswith("\n") for each in variations(text, limits, 3))
