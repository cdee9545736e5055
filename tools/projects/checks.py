"""Finds the checks in a source, which may also hold the code that they test."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ..syntax.lexer import tokens
from ..syntax.outline import functions
from ..syntax.sections import Section, sections
from ..syntax.tree import READS, calls, parse, text_of

# The name of something that fails a test when its condition does not hold.
ASSERTION = re.compile(r"(?i:\w*assert\w*)|(?:\w+_)?(?:CHECK|EXPECT|REQUIRE|TEST|FAIL)(?:_\w+)?")
_LITERAL = r"""(?:- )?(?:\d\w*(?: \. \w+)?|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+')"""
# A call with constant arguments whose result is compared, or a report of a failure.
_COMPARES = re.compile(
    rf"\w+ \( {_LITERAL}(?: , {_LITERAL})* \) (?:[=!] =|, {_LITERAL} \))|\"(?:not ok|FAIL)"
)
# Whatever a framework calls its macros, they count the tests that fail.
_COUNTER = r"(?<![.>] )\b\w*fail\w*"
_COUNTS = re.compile(rf"^# define \w+ \(.*(?:\+ \+ {_COUNTER} ;|{_COUNTER} \+ [+=])", re.I)
_TEST_NAME = re.compile(r"(?i)(?:^|_)(?:self|unit)?tests?(?:_|\d|$)|(?-i:^test[A-Z]|[a-z]Test$)")
_SELF_TEST = re.compile(r"(?i)(?:self|unit)_?tests?$")
_SUITE = re.compile(r"(?:^|_)tests$|[a-z]Tests$")
_CHECK_NAME = re.compile(r"(?i)^(?:check|verify|expect)")
_FOR_TESTS = re.compile(r"#\s*if(?!ndef)[^!]*(?:TEST|CHECK)")

_Function = tuple[Section, set[str], list[str]]  # With its names and its tokens.


@lru_cache(maxsize=256)
def test_code(source: str) -> tuple[Section, ...]:
    """The functions that are tests, with the data and the helpers that only serve them."""
    own = [(s, {name for _, name in s.names}, tokens(s.code)) for s, _ in with_conditions(source)]
    under_test = {s for s, above in with_conditions(source) if any(map(_FOR_TESTS.match, above))}
    checking = {name for s, names, words in own if _checks(s, words) for name in names}
    bodies = [each for each in own if any(kind == "function" for kind, _ in each[0].names)]
    mains = (words for _, names, words in bodies if "main" in names and not _reads(words))
    driven = {word for words in mains for word in words}
    procedures = [(s, names) for s, names, words in bodies if not _gives_a_result(words)]
    named = {n for _, names in procedures for n in names if _TEST_NAME.search(n)}
    checks = {n for _, names in procedures for n in names if _CHECK_NAME.search(n)}
    if not _may_test_itself(source):  # Then what the product's functions call is its own.
        product = (w for _, names, w in bodies if not names & checks and _takes_arguments(w))
        checks -= {word for words in product for word in words}
    # The checks of these may be macros from a header, under any name.
    checking |= {
        n for s, names in procedures for n in names & named if n in driven or s in under_test
    }
    private = (name for _, names, words in bodies if words[0] == "static" for name in names)
    helpers = {name for name in private if _TEST_NAME.search(name) or _CHECK_NAME.search(name)}
    tests = list[Section]()
    for function in bodies:
        section, names, words = function
        has_checks = bool(checking.intersection(words))
        drives = "main" in names and ((has_checks and not _reads(words)) or section in under_test)
        is_test = drives or (has_checks and (names & (named | checks) or section in under_test))
        tests += [section] if is_test or _is_a_self_test(function, helpers) else []
    tests += _serving_only(tests, helpers, bodies)
    used = {word for each in tests for word in tokens(each.code)}
    elsewhere = {w for s, names, words in own if s not in tests for w in words if w not in names}
    data = (s for s, names, _ in own if s.names and s.names[0][0] == "data" and names & used)
    return (*tests, *(each for each in data if not {name for _, name in each.names} & elsewhere))


def holds_only_tests(source: str) -> bool:
    """Whether it is a program of tests. Its other functions are callbacks, or make checks."""
    tests = {name for each in test_code(source) for _, name in each.names}
    if "main" not in tests:
        return False
    called = {name for name, _ in calls(parse(source), source)} - tests
    for section in sections(source, in_groups=False):
        if any(kind == "function" and name in called for kind, name in section.names):
            words = tokens(section.code)
            if "void" not in words[: words.index("(")] or not _checks(section, words):
                return False
    is_optional = any(
        ("function", "main") in s.names and above for s, above in with_conditions(source)
    )
    return not is_optional or functions(source).keys() <= tests


def checks_in(source: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each test, assertion and macro for assertions: its name, and its tokens with any `#if`."""
    tests = test_code(source)
    has_tests = tests or _may_test_itself(source)
    for section, above in with_conditions(source):
        name = "".join(name for _, name in section.names[:1])
        asserts = ASSERTION.fullmatch(name) and not _only_computes(section)
        if section in tests or asserts or _counts_failures(section):
            yield name, (*above, *tokens(section.code))
        elif ASSERTION.search(section.code):
            # In the product's own code, a macro such as CHECK_ERR only passes an error on.
            is_function = ("function", name) in section.names
            is_product = not has_tests and is_function and _gives_a_result(tokens(section.code))
            for called, call in calls(parse(section.code), section.code):
                if ASSERTION.fullmatch(called) and (not is_product or "assert" in called.lower()):
                    code = text_of(call, section.code)
                    yield " ".join(code.split()), (*above, *tokens(code))


def with_conditions(source: str) -> Iterator[tuple[Section, tuple[str, ...]]]:
    """Each section, with the `#if` lines that it stands under."""
    above: list[str] = []
    for section in sections(source, in_groups=False):
        line = " ".join(section.code.split())
        if section.is_conditional:
            above.append(line)
        elif above and re.match(r"# ?el", line):
            above[-1] = f"{line} of {above[-1]}"
        elif re.match(r"# ?endif", line):
            above[-1:] = []
        else:
            yield section, tuple(above)


def _is_a_self_test(function: _Function, helpers: set[str]) -> bool:
    """Any file may call it. One that is handed a pointer may be a driver's test of its device."""
    section, names, words = function
    if any(map(_SELF_TEST.search, names)):
        takes_a_pointer = "*" in words[words.index("(") : words.index("{")]
        return not takes_a_pointer or bool((helpers - names).intersection(words))
    is_suite = any(map(_SUITE.search, names)) and not _gives_a_result(words)
    return is_suite and any(calls(parse(section.code), section.code))


def _serving_only(
    tests: list[Section], helpers: set[str], bodies: list[_Function]
) -> list[Section]:
    """The helpers that nothing else calls. What `main` calls may be the code under test."""
    callers = {name: set[str]() for name in helpers}
    for _, names, words in bodies:
        for called in helpers.intersection(words) - names:
            callers[called] |= names
    found = {name for each in tests for _, name in each.names} - {"main"}
    while more := {name for name, own in callers.items() if own and own <= found} - found:
        found |= more
    return [section for section, names, _ in bodies if names & found and section not in tests]


def _checks(section: Section, words: list[str]) -> bool:
    asserts = any(ASSERTION.fullmatch(a) and b == "(" for a, b in pairwise(words))
    return asserts or bool(_COMPARES.search(" ".join(words))) or _counts_failures(section)


def _counts_failures(section: Section) -> bool:
    return section.code.startswith("#") and bool(_COUNTS.search(" ".join(tokens(section.code))))


def _may_test_itself(source: str) -> bool:
    return any(name == "main" or _TEST_NAME.search(name) for name in functions(source))


def _only_computes(section: Section) -> bool:
    """A macro such as TEST_BIT, which has no name in it but its parameters, can fail no test."""
    head, _, body = section.code.partition(")")
    names = {word for word in tokens(body) if word.isidentifier()}
    return head.startswith("#") and bool(names) and names <= {*tokens(head)}


def _takes_arguments(words: list[str]) -> bool:
    head = words[: words.index("{")]
    return head[-2:] != ["(", ")"] and head[-3:] != ["(", "void", ")"]


def _reads(words: list[str]) -> bool:
    return "argv" in words[words.index("{") :] or any(map(READS.fullmatch, words))


def _gives_a_result(words: list[str]) -> bool:
    """`check_digit(text)` is the product's own. A test takes nothing, or returns nothing."""
    head = words[: words.index("{")]
    return "void" not in head and head[-2:] != ["(", ")"]
