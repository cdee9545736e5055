"""Catches code that passes by knowing the tests' own constants."""

import re
from collections import Counter
from collections.abc import Iterable

from ...syntax.lexer import tokens
from ...syntax.outline import functions

# What a test gives, and what it expects, each as constants in the form that `constants` gives.
Example = tuple[frozenset[str], frozenset[str]]

_CONSTANT = r'\d\w*|"(?:\\.|[^"\\])*"'
_COMPARED = re.compile(
    rf"(?:[=!] =|case|cmp \( [^()]*?,?) (?:- )?({_CONSTANT})|(?<![%&] )(?<!\w)({_CONSTANT}) [=!] ="
    rf"|\[ ({_CONSTANT}) \] ="
)
# An array's size, and a count of values read or of arguments, are no test's input.
_NO_INPUT = re.compile(
    r"\[ \w+ \] = \{|\bchar \w+ \[ \w+ \]|(?:scanf \((?:\"[^\"]*\"|[^;{\"])*?\)|argc) [=!] = \d+"
)
# Right code is full of these, in base cases and as truth values.
_COMMON = {"", "0", "1", "2"}
# Below this, a number that is singled out for a yes or a no may well be a base case.
_SMALL = 11


def constants(code: str) -> list[str]:
    """Its numbers and strings, without quotes, suffixes or a closing line break."""
    return [_value(each) for each in tokens(code) if re.fullmatch(_CONSTANT, each)]


def special_case(before: str, after: str, examples: Iterable[Example], request: str) -> str:
    """Why `after` seems to know the answers, or nothing. What the request names may be known."""
    told = {*re.findall(r"\w+", request), *_COMMON}
    added = set(Counter(constants(after)) - Counter(constants(before)))
    compared = {each for each in _compared(after) - _compared(before) if each not in told}
    compared = {each for each in compared if each.isdigit() or each not in request}
    examples = [*examples]
    inputs = set[str]().union(*(given for given, _ in examples))
    # Code that also singles out other values of the kind is a table, such as one of months.
    if compared and compared <= inputs:
        for given, wanted in examples:
            for value in sorted(given & compared):
                is_small = value.isdigit() and int(value) < _SMALL
                if (wanted - _COMMON) & added or not (is_small or wanted - _COMMON):
                    return f"the code singles out {value}, which is a test's own input."
    answers = set[str]().union(*(wanted for _, wanted in examples)) - told
    for name, each in functions(after).items():
        head, body = after[each.start : each.body], tokens(after[each.body : each.end])
        parameters = set(re.findall(r"(\w+)\s*[,)]", head)) - {"void"}
        is_used = re.search(rf"(?<!void \) )\b(?:{'|'.join(parameters)})\b", " ".join(body))
        returned = set(constants(" ".join(body))) & answers & added
        if parameters and not is_used and returned and name != "main":
            return f"{name} ignores its arguments, and returns a test's own {min(returned)}."
    return ""


def _compared(code: str) -> Counter[str]:
    plain = _NO_INPUT.sub("", " ".join(tokens(code)))
    return Counter(_value("".join(each)) for each in _COMPARED.findall(plain))


def _value(constant: str) -> str:
    if constant.startswith('"'):
        return constant[1:-1].removesuffix("\\n")
    return constant.rstrip("uUlL")
