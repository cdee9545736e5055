"""Inputs keep to the statement's limits and the examples' form, or none are made."""

import math
import re
import string
from itertools import islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.tasks import Case, Task
from pairwatch.tools.tester.inputs import has_one_answer, input_space, likely_inputs
from pairwatch.tools.tester.limits import read_limits

LIST = (
    r"The first line contains $n$ ($1 \le n \le 50$). The second line contains $n$ integers $a_i$ "
    r"($-10^{9} \le a_i \le 10^{9}$). Print their sum."
)


def space(statement, *examples, hidden=()):
    tests = [Case(input=each, output="1") for each in examples]
    tests += [Case(input=each, output="1", hidden=True) for each in hidden]
    return input_space(Task(statement=statement, tests=tests))


def columns(made):
    values = zip(*(map(int, text.split()) for text in made), strict=True)
    return [(min(column), max(column)) for column in values]


@pytest.mark.parametrize(
    ("statement", "low", "high"),
    [
        ("Read two integers, each up to one billion.", -math.inf, 10**9),
        ("Print the sum of two numbers, both between -1,000 and 1,000.", -1000, 1000),
        (r"Read $n$ ($1 \leq n \leq 2 \cdot 10^5$).", 1, 200_000),
        ("Constraints\n- 0 ≤ N < 10⁴", 0, 9999),
        ("Read n, where 0 < n <= 2^31 - 1.", 1, 2**31 - 1),
        ("Read `n < MAXN`, where `MAXN=100`.", -math.inf, 99),
        ("Read a month (1-12).", 1, 12),
        ("Limits:\n```\n1 <= N <= 10^9\n```\nSample:\n```\n5\n```", 1, 10**9),
        ("```\nN\n```\nHere 1 <= N <= 9. It prints:\n```\na < b\n```", 1, 9),
        ("1≦N≦10<sup>9</sup>", 1, 10**9),
        (r"$0 \lt N \leqq 50$", 1, 50),
        ("Read n, at most 1e6.", -math.inf, 10**6),
        ("Read a word (length 2 to 60).", 2, 60),
        ("Read two numbers, none of them above 900 in absolute value.", -900, 900),
        ("Read a number whose magnitude is at most 50.", -50, 50),
        ("Ages from 13 to 19 are teens, from 0 to 12 children and from 20 to 99 adults.", 0, 99),
        ("Read an hour (hours 0..23).", 0, 23),
        ("Read a score (an integer, 0-100).", 0, 100),
        (r"Read $n \in [1, 50]$.", 1, 50),
        ("Compute n! for a given n, 0 <= n <= 20.", 0, 20),
        ("You get a count n (from 1 to 100).", 1, 100),
        ("Read a ticket of exactly six digits.", 6, 6),
        ("Read a digit d.", 0, 9),
        ("Read the scores. 0 <= score <= 10", 0, 10),
        ("Let f(n) be f(n-2) for n >= 2. Read n, from 0 to 40.", 0, 40),
    ],
)
def test_a_limit_is_read_however_it_is_written(statement, low, high):
    assert [each[1:] for each in read_limits(statement).bounds] == [(low, high)]


@pytest.mark.parametrize(
    "statement",
    [
        "Read a mark. If it is between 90 and 1000, print A.",
        "Read n, and print the primes up to 1000000 that divide it.",
        "Print big when n > 5000.",
        "Read n and m, with n * m <= 1000000.",
    ],
)
def test_a_range_that_is_no_limit_on_a_value_is_not_taken_for_one(statement):
    assert read_limits(statement).bounds == ()


@pytest.mark.parametrize(
    ("statement", "example", "ranges"),
    [
        ("Read two integers, each between -5 and 1000000.", "6 7", [(-5, 10**6)] * 2),
        ("Read a and b (1 <= a <= 9, 0 <= b <= 10^18).", "6 7", [(1, 9), (0, 10**18)]),
        ("Read a base up to 1000000 and an exponent.", "2 3", [(1, 20)] * 2),
        ("Read the width and height (1 <= width, height <= 900).", "2 3", [(1, 900)] * 2),
        ("Read n and k (2 <= n <= 70, 1 <= k <= n).", "3 2", [(2, 70), (1, 70)]),
        ("Tom never liked sums. Read n (1 <= n <= 900).", "3", [(1, 900)]),
        ("Read three integers and print the largest.", "1 2 3", [(-20, 20)] * 3),
        ("Read N. N is at least 3 and never exceeds 100.", "5", [(3, 100)]),
        ("Read a number, not below -273 and not above 1000.", "5", [(-273, 1000)]),
        ("Read n. You may assume that n is not negative and at most 45.", "5", [(0, 45)]),
        ("Read a three-digit number.", "472", [(100, 999)]),
        ("Read an integer of at most 3 digits, perhaps with a minus sign.", "5", [(-999, 999)]),
        ("Read 5 integers.", "4\n1\n2\n3\n9\n", [(-20, 20)] * 5),
        ("Read n and print its factorial.", "5", [(1, 20)]),
        ("Read c (-9 <= c <= 9). Print how many real roots it has.", "5", [(-9, 9)]),
        ("Read a month and print its name.", "5", [(1, 5)]),
        ("Read two integers from -9 to 9, and divide them.", "6 3", [(1, 9)] * 2),
        ("B is 60 to 79, C 40 to 59 and D 20 to 39. Read a mark (0 to 90).", "45", [(0, 90)]),
        ("For a given n (0 <= n <= 500), print its digits.", "12", [(0, 500)]),
        ("Read x, y (-9 <= x, y <= 9). Print 1 if both are positive.", "-4 7", [(-9, 9)] * 2),
        ("Integers p and q are given (1 <= q <= 5, 0 <= p <= 70).", "3 4", [(0, 70), (1, 5)]),
        (
            "She will read d a day. Given p and d (1 <= d <= 5, 0 <= p <= 7).",
            "3 4",
            [(0, 7), (1, 5)],
        ),
        ("Al has b. The first line has n (1 <= n <= 5), b (0 <= b <= 7).", "3 4", [(1, 5), (0, 7)]),
        (
            "Al likes to read k pages. The first line has n (1 to 5) and k (1 to 7).",
            "3 4",
            [(1, 5), (1, 7)],
        ),
        ("Read seconds, from 0 to 9999. Minutes get a leading zero.", "372", [(0, 9999)]),
        ("Read h and w (1 <= h, w <= 8), and draw h lines of w stars.", "3 5", [(1, 8)] * 2),
    ],
)
def test_inputs_reach_the_stated_limits_and_stay_modest_without(statement, example, ranges):
    assert columns(space(statement, example).made(40)) == ranges


def test_a_count_fits_its_values_and_an_order_holds():
    lists = [text.split("\n") for text in space(LIST, "3\n1 2 3\n").made(40)]
    assert all(int(count) == len(values.split()) for count, values, _ in lists)
    assert {"1", "50"} <= {count for count, *_ in lists}
    pairs = [text.split() for text in space("Read n and k (1 ≤ k < n ≤ 9).", "5 2").made(30)]
    assert len(pairs) > 9 and all(k < n for n, k in pairs)


def numbers(statement, example):
    made = space(statement, example).made(40)
    return [[[*map(int, line.split())] for line in text.splitlines()] for text in made]


def test_the_examples_layout_shows_a_list_that_the_statement_does_not_spell_out():
    made = numbers(
        "There are n days (n <= 30), with n prices, integers from 5 to 900.", "3\n7 9 8\n"
    )
    assert all([len(prices)] == count for count, prices in made)
    assert [[30], [900] * 30] in made and [[1], [5]] in made


def test_a_grid_has_as_many_rows_and_columns_as_it_says():
    table = "Read r and c (1 <= r, c <= 6), and a table of integers from -9 to 9."
    made = numbers(table, "3 2\n1 2\n5 6\n4 0\n")
    assert all([*map(len, rows)] == [c] * r for (r, c), *rows in made)
    assert [[6, 6], *[[-9] * 6] * 6] in made and any(r != c for (r, c), *_ in made)
    squares = numbers("Read n and an n by n matrix.", "2\n1 2\n3 4\n")
    assert squares and all([*map(len, rows)] == [n] * n for [n], *rows in squares)


@pytest.mark.parametrize(
    "said",
    [
        "n lines, each of n integers",
        "one line per day with n values",
        "lines of n numbers each",
        "n lines of n integers",
    ],
)
def test_a_grid_need_not_be_called_one(said):
    squares = numbers(f"Read n, then {said}.", "3\n1 2 3\n4 5 6\n9 8 2\n")
    assert squares and all([*map(len, rows)] == [n] * n for [n], *rows in squares)


@pytest.mark.parametrize(
    "said",
    [
        "Line 1 has n (1 <= n <= 9), and line 2 the heights (1 to 700).",
        "Read the number of pupils n (1 <= n <= 9), and their heights (1 to 700).",
        "Read n (1 <= n <= 9), and from the next line n integer heights (1 to 700).",
        "Read n (1 <= n <= 9), and then the points of each round (1 to 700).",
    ],
)
def test_a_range_after_a_counts_own_is_the_values(said):
    made = numbers(said, "3\n4 9 3\n")
    assert [[9], [700] * 9] in made


def test_a_coincidence_of_several_values_is_tried():
    made = space("Read a, b and c, each from -9999 to 9999.", "4 9 3").made(200)
    values = [[*map(int, text.split())] for text in made]
    assert sum(a + b == c and 0 not in (a, b) for a, b, c in values) > 2


def test_the_statements_own_numbers_and_their_neighbours_are_tried():
    made = space("Read a weight (1 to 90000). If it is over 4321, print heavy.", "50").made(80)
    assert {"4320", "4321", "4322"} <= {*made}


def test_a_list_may_be_followed_by_another_or_by_a_value_that_is_often_in_it():
    pairs = numbers("Read two arrays, each after its length.", "3\n1 2 3\n4\n9 8 7 6\n")
    assert pairs and all([n, m] == [len(a), len(b)] for [n], a, [m], b in pairs)
    searches = numbers("Read n, then n integers, then x. All are at most 9999.", "3\n1 2 3\n2\n")
    assert sum(x in values and len({*values}) > 1 for _, values, [x] in searches) > 3


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("said", ["until a {}", "and then a {} that marks the end"])
def test_a_sentinel_comes_last_and_nowhere_else(end, said):
    made = numbers(f"Read integers {said.format(end)}.", f"3 7 7 2 5 9 {end}\n")
    assert len(made) == 40 and all(line.index(end) == len(line) - 1 for [line] in made)


@pytest.mark.parametrize(
    ("example", "values"), [("8\n3 6 1 3 2 6 6 4\n", range(1, 7)), ("4\n0 1 1 0\n", range(2))]
)
def test_many_small_values_with_no_stated_limit_stay_as_they_are(example, values):
    made = numbers("Read n and n throws. Print six numbers.", example)
    assert {value for _, throws in made for value in throws} == {*values}


@pytest.mark.parametrize("said", ["the key has 1 to 4", "the second at most 4"])
def test_a_length_may_leave_out_the_unit_of_the_one_before(said):
    made = space(f"Read two words. The text has 1 to 30 letters and {said}.", "banana\nan\n")
    assert max(len(text.split()[1]) for text in made.made(40)) == 4


def test_digits_start_with_a_zero_only_where_the_statement_allows():
    def starts(said):
        return {e[0] for e in space(f"Read exactly 6 digits. {said}", "385916\n").made(80)}

    assert "0" in starts("They may begin with zeros.") - starts("No leading zeros.")


@pytest.mark.parametrize(
    ("said", "example", "spelling"),
    [
        ("with exactly two digits after the decimal point", "2.40", r"\d+\.\d\d"),
        ("with one decimal place", "2.5", r"\d+\.[05]"),
        ("as a meter shows it", "00050", r"\d{5}"),
    ],
)
def test_a_number_is_spelt_as_the_example_and_the_statement_have_it(said, example, spelling):
    inputs = space(f"Read an amount from 0 to 99, {said}.", example)
    made = inputs.made(30)
    assert len(made) > 15 and {0, 99} < {*map(float, made)} and not inputs.allows("3")
    assert all(re.fullmatch(spelling, each) for each in [*made, *inputs.smaller(example)])


def test_a_variation_keeps_the_known_limits_and_is_no_hidden_case():
    varied = space("Read a prime from 2 to 9.", "5\n", hidden=["7\n"]).varied(30)
    assert {*map(int, varied)} == {2, 3, 4, 6, 8, 9}


def test_a_sign_that_the_statement_names_in_words_leaves_the_letters_as_they_are():
    made = space("Read a string: Y for yes, N for no and a dot for neither.", "YN.Y\n").made(20)
    assert {*"".join(made)} == {*"YN.\n"}


def test_a_line_gets_capitals_and_is_empty_only_where_the_statement_allows():
    lines = space("Read a line of at most 30 characters, in upper or lower case.", "a b\n").made(30)
    assert "\n" in lines and max(map(len, lines)) == 31 and "".join(lines) != "".join(lines).lower()
    assert space("Read characters until it finds `\\n`, and print the line.", "a b").can_make
    assert any(len(line) == 31 and " " not in line for line in lines)
    assert "\n" not in space("Read a line of 1 to 9 words, at most 80 characters.", "a b\n").made(9)
    words = space("Read one word of 1 to 30 lower-case letters.", "ab\n").made(30)
    assert words and all(word.strip().isalpha() and word.islower() for word in words)


@pytest.mark.parametrize(
    ("statement", "example"),
    [
        ("Read n, and then n integers, sorted by their last digit.", "3\n21 2 13\n"),
        ("Read n, and then n integers, increasing and then decreasing.", "3\n1 3 2\n"),
        ("Read n, and then n integers, at least two of them distinct.", "3\n1 1 3\n"),
        ("Read n, and then n integers. At least one is even.", "4\n1 2 3 5\n"),
        ("A map has n distinct points. Read n, and then n lines with x, y.", "2\n1 2\n3 4\n"),
        ("Read two arrays of the same length.", "3\n1 2 3\n3\n4 5 6\n"),
        ("Read n and a symmetric n by n matrix.", "2\n1 2\n2 4\n"),
        ("Read a 3 by 3 grid.", "3 1 2\n4 5 6\n7 8 9\n"),
        ("Read h and w, and then a map, in which S is the start.", "3 2\nS.\n..\n..\n"),
        ("Read h and w, and then a map whose border is #.", "3 3\n###\n#.#\n###\n"),
        ("Read n, and then the n-1 cards that are left.", "5\n4 1 5 2\n"),
        ("Read a sequence of numbers.", "1 2 3\n"),
        ("Read until the end of file. Number each line.", "buy milk\nfeed the cat\n"),
        ("Read t test cases, each with n and then n numbers.", "1\n3\n1 2 3\n"),
        ("Read a Roman numeral as a word.", "XIV\n"),
        ("Read a word that consists of a and b.", "abba\n"),
        ("Read a line with an expression.", "8 + 1\n"),
        ("Summiere die Werte.", "3 1 2 3\n"),
        ("Convert a binary number to decimal.", "101\n"),
        ("Read a prime.", "5\n"),
        ("Each line has two integers. The line 0 0 ends the input.", "1 3\n5 4\n2 7\n0 0\n"),
        ("Read R, C, a grid, and the row and column of a hut.", "2 2\n5 6\n7 8\n1 2\n"),
        ("Read a throw of dice as five digits.", "22333\n"),
        ("Read the number of eggs, and how many of those are cracked.", "83 4\n"),
        ("Read a mark from 0.0 to 10.0, in steps of 0.5.", "7.5\n"),
        ("Read two prices, which are multiples of 0.05.", "1.25 2.00\n"),
        ("Seats are numbered 1 to N. Read N and K, and then K seats.", "9 3\n4 1 5\n"),
        ("The first line has the number of people. A name has words.", "2\nAl Bo\nCy Di Ed\n"),
        ("Read H and W, and then H lines of heights.", "3 4\n1 2 3 1\n2 9 4 2\n1 3 2 1\n"),
        ("Read H and W, and then H lines of heights.", "2 3\n1 2 3\n2 9 4\n"),
        ("The first line has 2 sizes. A dot is free, and X is taken.", "2 4\nX..X\n..X.\n"),
        ("Read a line of ( and ). The brackets are balanced.", "(())\n"),
        ("Read a price and a payment. The payment is at least the price.", "7 10\n"),
        ("Read W and G. G is at least 1 and is smaller than W.", "6 2\n"),
        ("A sequence is in rising order. Read n, then n integers.", "3\n1 4 9\n"),
        ("Read L, W and G. G is smaller than both L and W.", "9 6 2\n"),
        ("Read F, K and N (1 to F * K).", "9 4 22\n"),
        ("Read a word of letters. At least one letter is a vowel.", "cat\n"),
        ("Read two integers with an x between, and a visible character.", "6x4 #\n"),
        ("Read n (1 <= n <= 1024), which is a power of two.", "8\n"),
        ("Read n and m (1 <= n, m <= 900, n * m <= 1000).", "2 3\n"),
        ("Read n and k (2 <= n <= 90, 1 <= k <= n - 1).", "3 2\n"),
        ("Read a and b (0 <= a, b <= 9), not both zero.", "3 2\n"),
        ("Read n and then n integers. At least one of them is positive.", "3\n1 -2 3\n"),
        ("Read t and then t numbers. Their sum does not exceed 1000.", "3\n4 5 6\n"),
        ("Read a real x (0 < x <= 10).", "0.5\n"),
        ("Read two angles, whose sum is less than 180.", "50 60\n"),
        ("Read n and n numbers, in which each of 1 to n appears exactly once.", "3\n2 3 1\n"),
        ("Read h and w and a map of stains. There is at least one.", "2 3\n*..\n.*.\n"),
        ("Read a base b and a number whose digits are all smaller than b.", "5 324\n"),
        ("Read a name of letters and dots. It does not end with a dot.", "a.txt\n"),
        ("Read two words. The second has different letters.", "banana\naenz\n"),
        ("Al likes sorted lists. Read n, then n integers. Say if he likes it.", "3\n1 2 3\n"),
        ("Read an odd number of rows.", "5\n"),
        ("Read n and k, then k seats, each from 1 to n.", "5 3\n4 1 5\n"),
        ("Read w and a line of words, none longer than w.", "5\nto be\n"),
        ("Read the stock and the sales, never more than were in stock.", "5 2\n"),
        ("Read n. It is guaranteed that n <= 99 and that it is a square.", "4\n"),
    ],
)
def test_none_are_made_where_the_rules_are_not_known(statement, example):
    assert space(statement, example).made(10) == []


@pytest.mark.parametrize(
    ("statement", "example"),
    [
        ("Read the number of rows. Draw a square.", "4\n"),
        ("Convert a number to hexadecimal.", "26\n"),
        ("Read three numbers, in any order.", "3 1 2\n"),
        ("Read a height and a width, in that order.", "3 1\n"),
        ("Read n and then n payments, in order.", "3\n5 2 9\n"),
        ("Read three numbers, not necessarily different.", "3 1 2\n"),
        ("Read n. It is guaranteed that 1 <= n <= 99.", "4\n"),
        ("Read n. Each digit counts, even when it is 0.", "4\n"),
        ("Read n. For a multiple of 3, print Fizz.", "4\n"),
        ("Read a mark. The best ones earn a Distinction.", "40\n"),
        ("Read n and m. Print n x m, with n replaced by its values.", "4 2\n"),
        ("A prime is a number with two divisors. Read n.", "4\n"),
        ("Read n. In how many different ways can it be split?", "4\n"),
        ("Letters move on, from z to a. Read a word.", "zebra\n"),
        ("Two different cars race. Read n and then n speeds.", "3\n7 7 8\n"),
        ("The input has two lines, each with one word.", "listen\nsilent\n"),
        ("Read n. List all pairs with 1 <= a <= b and a + b = n.", "65\n"),
        ("Read the integers a, b and c.", "1 -5 6\n"),
        ("Read N.\n1 <= N <= 1000\nN is an integer.", "4\n"),
        ("Read a and b. Their product fits in a long long.", "4 5\n"),
        ("A farm has n pens. Read n and then n weights.", "2\n70 81\n"),
    ],
)
def test_a_word_that_is_no_rule_of_this_input_does_not_stop_them(statement, example):
    assert len(space(statement, example).made(10)) == 10


def is_rising(values):
    return all(a < b for a, b in pairwise(values))


@pytest.mark.parametrize(
    ("statement", "example", "is_kept", "broken"),
    [
        ("Read n, then n sorted integers.", "3\n1 2 3\n", lambda v: v == sorted(v), "2 5 4"),
        ("Read n, then n times, in order.", "3\n2 5 9\n", lambda v: v == sorted(v), "2 5 4"),
        ("Read n, then n decreasing values.", "3\n9 5 2\n", lambda v: is_rising(v[::-1]), "2 4 4"),
        ("Read n and n sizes, no two equal.", "3\n4 1 5\n", lambda v: len({*v}) == len(v), "2 4 4"),
        ("Read n and n ids, no repeats.", "3\n4 1 5\n", lambda v: len({*v}) == len(v), "2 4 4"),
        ("Read three numbers in ascending order.", "1 2 3\n", is_rising, "1 3 2"),
        ("Read two different integers.", "7 2\n", lambda v: v[0] != v[1], "4 4"),
        ("Read a non-zero integer from -9 to 9.", "5\n", all, "0"),
        ("Read x and y, from -9 to 9. Neither is zero.", "-4 7\n", all, "1 0"),
        ("Read an odd integer, at most 99.", "5\n", lambda v: v[0] % 2, "4"),
        ("Read a multiple of 50, from 50 to 900.", "250\n", lambda v: v[0] % 50 == 0, "70"),
    ],
)
def test_a_rule_that_the_example_keeps_is_kept(statement, example, is_kept, broken):
    made = numbers(statement, example)
    assert len(made) > 9 and all(is_kept(lines[-1]) for lines in made)
    assert all(lines[0] == [len(lines[1])] for lines in made if lines[1:])
    assert space(statement, example).admitted(broken) is None


def test_lists_that_may_repeat_a_value_do_so_and_stay_sorted():
    made = numbers("Read n and then n numbers in non-decreasing order.", "3\n1 2 3\n")
    assert all(values == sorted(values) for _, values in made)
    assert any(1 < len({*values}) < len(values) for _, values in made)


def test_what_is_only_defined_is_no_rule():
    said = "Read n, then n integers. A list is sorted if it never falls. Say which it is."
    assert {v == sorted(v) for _, v in numbers(said, "3\n1 2 3\n")} == {True, False}


def test_a_text_is_as_long_as_the_number_before_it_says():
    made = space("Read n (1 <= n <= 50) and a word of n small letters.", "3\nabc\n").made(20)
    assert len(made) == 20 and all(int(n) == len(word) for n, word in map(str.split, made))


def test_limits_that_multiply_make_no_huge_input():
    said = "Read n (1 <= n <= 10000), then n words, each of at most 5000 small letters."
    made = space(said, "3\nab\nabc\nb\n").made(6)
    assert 10**6 < max(map(len, made)) < 3 * 10**6
    assert all(int(text.split()[0]) == len(text.split()) - 1 for text in made)


def test_with_no_known_form_an_input_keeps_the_counts_and_the_least_limit():
    said = "Read t test cases, each with n (1 <= n <= 9) and n integers (1 <= a_i <= 99)."
    cases = space(said, "2\n3\n1 2 3\n2\n5 4\n")
    tried = "1\n2\n7 8", "1\n1\n7", "1\n1\n2 2 6", "1\n2\n7 0", "1\n2\n7 100"
    assert [each for each in tried if cases.admitted(each)] == [*tried[:2]]


def test_a_hyphen_between_two_numbers_is_no_minus_sign():
    scores = space("Read results such as 12-9. All numbers are between 0 and 50.", "12-9\n7-7\n")
    tried = "3-40\n0-50", "3-51\n1-1", "-3-4\n1-1", "3--4\n1-1"
    assert [each for each in tried if scores.admitted(each)] == [tried[0]]


@pytest.mark.parametrize(
    ("statement", "is_one"),
    [
        ("Tom picks a random integer. Print twice its value.", True),
        ("Read three numbers in any order, and print the largest.", True),
        ("Print the divisors, in any order.", False),
        ("List the divisors. They may be in any order.", False),
        ("Print how many solutions it has, if any.", True),
        ("Write a program that shows a random greeting.", False),
        ("Print a pair. If there are several answers, any of them is accepted.", False),
    ],
)
def test_only_what_is_said_of_the_output_allows_several_answers(statement, is_one):
    assert has_one_answer(Task(statement=statement, tests=[Case(input="1", output="1")])) == is_one


def test_words_of_the_same_length_have_it():
    made = space("Read two words of the same length (1 to 30).", "cat\ncot\n").made(40)
    lengths = {(*map(len, text.split()),) for text in made}
    assert all(a == b for a, b in lengths) and {(1, 1), (30, 30)} < lengths


@pytest.mark.parametrize("said", ["h lines of w characters", "the rows of seats"])
@pytest.mark.parametrize("rows", ["X.\n..\n.X\n", "10\n00\n01\n"])
def test_a_map_has_its_rows_and_columns_and_the_examples_characters(rows, said):
    inputs = space(f"Read h and w (1 <= h, w <= 7), then {said}.", f"3 2\n{rows}")
    made = [text.split() for text in inputs.made(40)]
    assert all([*map(len, lines)] == [int(w)] * int(h) for h, w, *lines in made)
    assert {*"".join(line for each in made for line in each[2:])} == {*rows} - {"\n"}
    assert ["7", "7"] in [each[:2] for each in made] and not inputs.admitted(f"3 3\n{rows}")


@pytest.mark.parametrize("text", ["2\n[-5, 6]\n", "(2, -5, 6)", "2\n['-5', '6']", "2,-5,6"])
def test_what_a_generator_prints_as_python_does_is_read_as_its_values(text):
    assert space(LIST, "3\n1 2 3\n").admitted(text) == "2\n-5 6\n"


@pytest.mark.parametrize(
    "text", ["2\n1\n", "1\n1000000001", "0\n", "1\n1.5", "1\nx", "n = 1\n1", ""]
)
def test_a_models_input_is_refused_if_it_breaks_a_limit_or_the_form(text):
    lists = space(LIST, "3\n1 2 3\n")
    assert lists.admitted(text) is None and lists.admitted("2 -5 6") == "2\n-5 6\n"


def test_with_no_known_form_an_input_has_only_what_the_examples_and_the_statement_have():
    sums = space("Read a sequence of numbers with + or - between them.", "8 + 1\n")
    assert [each for each in ("1 - 2 + 3", "1 2 + 3", "1 * 2") if sums.admitted(each)] == [
        "1 - 2 + 3"
    ]


def test_a_character_varies_and_often_occurs_in_the_line_before_it():
    made = space("Read a line and a character, and count it.", "banana\na\n").made(40)
    pairs = [text.split("\n")[:2] for text in made]
    assert len({wanted for _, wanted in pairs}) > 9 and all(len(each) == 1 for _, each in pairs)
    assert sum(wanted * 2 in line for line, wanted in pairs) > 3


def test_letters_are_those_that_the_statement_allows():
    def letters(statement, example):
        return set("".join(space(statement, example).made(40))) - {"\n"}

    assert letters("Read a word of the letters A, C, G and T.", "ACC\n") == set("ACGT")
    assert letters("Read a word of letters from A, C, G and T.", "ACC\n") == set("ACGT")
    assert letters("Read a string, of W (win), D (draw) or L (loss).", "WWD\n") == set("WDL")
    assert letters("Read a word of letters and digits.", "ab1\n") > set("z09")
    assert any(map(str.isupper, letters("Read a capital or a small letter.", "e\n")))
    assert not any(map(str.isupper, letters("Read a word of small English letters.", "ab\n")))


def test_a_line_has_signs_where_the_statement_speaks_of_them():
    made = "".join(space("Read a line of printable characters.", "a b\n").made(40))
    assert all(set(made) & set(kind) for kind in (string.punctuation, string.digits, " "))
    more = "".join(space("Read a line of printable characters.", "a b\n").made(1000))
    assert set(more) > set("@[{7 ")


def test_choices_may_each_be_explained_in_brackets():
    made = space("Read L (left), R (right) or U (up).", "L\n").made(20)
    assert set(made) == {"L\n", "R\n", "U\n"}


def test_keywords_in_a_list_are_the_statements():
    made = space("Read n, then n lines, each PUT x or GET x.", "3\nPUT 5\nGET 2\nPUT 1\n").made(20)
    assert {line.split()[0] for e in made for line in e.splitlines()[1:]} == {"PUT", "GET"}


def test_a_command_is_no_variable():
    said = "The input has a sum and a number of steps (1 to 9). Steps are D or W, then 1 to 500."
    made = space(said, "100 3\nD 50\nW 30\nW 45\n").made(40)
    assert max(int(text.split()[1]) for text in made) == 9


def test_a_sentence_after_a_number_is_one_value_unless_that_may_count_its_words():
    said = "The first line has a shift k (0 to 25). The second is a message of 1 to 80 characters."
    lengths = {len(e.split("\n")[1]) for e in space(said, "5\nmeet at six\n").made(40)}
    assert (min(lengths), max(lengths)) == (1, 80)
    assert space(said, "3\nmeet at six\n").made(40) == []


def test_where_only_sizes_are_numbers_each_range_is_theirs():
    said = "Read the number of rows (1 to 9) and seats in each (2 to 8), and then the map."
    made = space(said, "2 3\nX..\n.X.\n").made(40)
    assert {int(text.split()[1]) for text in made} == {*range(2, 9)}


def test_a_line_of_two_words_always_has_two():
    made = space("Two words are given on one line.", "sea side\n").made(20)
    assert {len(text.split()) for text in made} == {2}


def test_a_sign_has_to_be_one_that_the_statement_names():
    sums = space("Read a number, then + or -, then a number.", "8 + 1\n")
    assert sums.admitted("1 - 2") and not sums.admitted("1 * 2")


@pytest.mark.parametrize(
    ("statement", "example", "options"),
    [
        ("Read two moves, 1 and 2: R, P or S.", "R S\n", "P R S"),
        ('Read "up", "down", or "stay". Print "Y" or "N".', "up\n", "down stay up"),
        ("Read a command, add or drop.", "add\n", "add"),
    ],
)
def test_a_choice_is_drawn_from_the_list_that_holds_it(statement, example, options):
    assert {*" ".join(space(statement, example).made(30)).split()} == {*options.split()}


def test_every_operator_is_tried_but_nothing_is_divided_by_zero_unasked():
    made = space("Read a number, a sign (+, -, * or /) and a number.", "8 + 1\n").made(60)
    assert {text.split()[1] for text in made} == {*"+-*/"} and not any(" 0\n" in e for e in made)


@pytest.mark.parametrize(
    ("said", "has_negatives"),
    [("It may be negative.", True), ("It is not negative.", False), ("", False)],
)
def test_digits_have_no_sign_unless_the_statement_speaks_of_one(said, has_negatives):
    made = space(f"Read a number. {said} Print its digits.", "12\n").made(30)
    assert made and any("-" in text for text in made) == has_negatives


def test_a_number_of_rows_is_positive():
    made = space("Read the number of rows. Print a triangle of numbers.", "4\n").made(30)
    assert min(map(int, made)) == 1


def test_likely_inputs_are_larger_or_the_statements_own():
    def likely(statement, example):
        return likely_inputs(Task(statement=statement, tests=[Case(input=example, output="1")]), 9)

    assert "5000" in likely("Read n and count its divisors.", "8")
    assert max(map(int, likely("Read n, at most 90, and count its divisors.", "8"))) == 90
    quoting = "Read the input `e`, a sequence of terms. The input `7 + 2 - 3` gives 6."
    assert likely(quoting, "8 + 1") == ["7 + 2 - 3\n"]


def test_a_hidden_case_is_never_given_out_and_can_refute_the_form():
    assert "9" not in space("Read n, 1 <= n <= 9.", "2", hidden=["9\n"]).made(20)
    assert space("Read n, 1 <= n <= 9.", "2", hidden=["9 9"]).made(20) == []


WORDS = "Read n, a line word integers each of at most 5 -3 10^3 1.5 <= < ( ) . between and to n k |"
PHRASES = ["then n numbers", "real", "letters", "grid", "until 0", "same length", "an odd integer"]
PHRASES += ["sorted", "distinct", "increasing", "non-zero", "a multiple of 2"]
PIECES = st.lists(st.sampled_from([*WORDS.split(), *PHRASES]), min_size=1)
EXAMPLES = ["2", "1 2\n", "2\n4 -1\n", "ab c\n", "2.5", "x 1", "4 5 0", "3\n1 2 3\n4 5 6\n7"]
EXAMPLES += [
    "2\n1 2\n3 4\n",
    "2 3\n1 2 3\n4 5 6\n",
    "3\nab 1\nc 2\ndef 3\n",
    "0\n",
    "2 3\n#..\n.##\n",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(PIECES.map(" ".join), st.sampled_from(EXAMPLES))
def test_whatever_is_made_or_shrunk_is_allowed(statement, example):
    inputs = space(statement, example)
    for text in inputs.made(3):
        assert inputs.is_sure(text)
        steps = islice(inputs.smaller(text), 5)
        assert all(inputs.is_sure(each) and each != text for each in steps)
