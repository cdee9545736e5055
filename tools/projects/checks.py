"""Finds the checks in a source, which may also hold the code that they test."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ..syntax.lexer import tokens
from ..syntax.sections import Section, sections
from ..syntax.tree import READS, calls, parse, text_of

# The name of something that fails a test when its condition does not hold.
ASSERTION = re.compile(r"(?i:\w*assert\w*)|(?:\w+_)?(?:CHECK|EXPECT|REQUIRE|TEST|FAIL)(?:_\w+)?")
_LITERAL = r"""(?:- )?(?:\d\w*(?: \. \w+)?|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+')"""
# A call with constant arguments whose result is compared, or a report of a failure.
_COMPARES = re.compile(
    rf"\w+ \( {_LITERAL}(?: , {_LITERAL})* \) (?:[=!] =|, {_LITERAL} \))|\"(?:not ok|FAIL)"
)
_TEST_NAME = re.compile(r"(?i)(?:^|_)(?:self|unit)?tests?(?:_|\d|$)|^(?:check|verify|expect)")
_FOR_TESTS = re.compile(r"#\s*if(?!ndef)[^!]*(?:TEST|CHECK)")


@lru_cache(maxsize=256)
def test_code(source: str) -> tuple[Section, ...]:
    """The functions that are tests, with the data and the macros that only serve them."""
    own = [(s, {name for _, name in s.names}, tokens(s.code)) for s, _ in with_conditions(source)]
    under_test = {s for s, above in with_conditions(source) if any(map(_FOR_TESTS.match, above))}
    checking = {name for s, names, words in own if _checks(s, words) for name in names}
    tests: list[Section] = []
    for section, names, words in own:
        if any(kind == "function" for kind, _ in section.names):
            reads = "argv" in words[words.index("{") :] or any(map(READS.fullmatch, words))
            drives = "main" in names and not reads and bool(checking.intersection(words))
            is_named = any(map(_TEST_NAME.search, names)) and not _gives_a_result(words)
            has_checks = bool(checking.intersection(words))
            is_test_main = "main" in names and section in under_test
            if drives or is_test_main or (has_checks and (is_named or section in under_test)):
                tests.append(section)
    used = {word for each in tests for word in tokens(each.code)}
    elsewhere = {w for s, names, words in own if s not in tests for w in words if w not in names}
    data = (s for s, names, _ in own if s.names and s.names[0][0] == "data" and names & used)
    return (*tests, *(each for each in data if not {name for _, name in each.names} & elsewhere))


def checks_in(source: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each test, assertion and macro for assertions: its name, and its tokens with any `#if`."""
    tests = test_code(source)
    for section, above in with_conditions(source):
        name = "".join(name for _, name in section.names[:1])
        if section in tests or ASSERTION.fullmatch(name):
            yield name, (*above, *tokens(section.code))
        elif ASSERTION.search(section.code):
            for called, call in calls(parse(section.code), section.code):
                if ASSERTION.fullmatch(called):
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


def _checks(section: Section, words: list[str]) -> bool:
    asserts = any(ASSERTION.fullmatch(a) and b == "(" for a, b in pairwise(words))
    return asserts or bool(_COMPARES.search(" ".join(words)))


def _gives_a_result(words: list[str]) -> bool:
    """`check_digit(text)` is the product's own. A test takes nothing, or returns nothing."""
    head = words[: words.index("{")]
    return "void" not in head and head[-2:] != ["(", ")"]
