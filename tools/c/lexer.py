"""Just enough of C's lexical grammar to compare programs and to see where one ends."""

import re
from collections.abc import Iterator

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_CODE = r"""\w+|"(?:\\.|[^"\\\n])*"?|'(?:\\.[0-9a-fA-F]{0,3}|[^'\\\n])'|\S"""
_TOKEN = re.compile(f"(?P<comment>{_COMMENT})|{_CODE}", re.DOTALL)
# Taking the layout along with each token, and making no match objects, is three times as fast.
_TOKEN_TEXT = re.compile(rf"\s*+(?:{_COMMENT}|({_CODE})|\Z)", re.DOTALL)


def scan(source: str) -> Iterator[re.Match[str]]:
    """Each token with its place, comments left out."""
    return (match for match in _TOKEN.finditer(source) if not match["comment"])


def tokens(source: str) -> list[str]:
    """The program without its comments and layout. An operator yields a token per character."""
    return [token for token in _TOKEN_TEXT.findall(source) if token]


def defined_functions(source: str) -> list[str]:
    """The names of the functions whose bodies the source opens."""
    names: list[str] = []
    depth = parens = 0
    name = previous = ""
    for token in tokens(source):
        if token == "(":
            if depth == parens == 0:
                name = previous
            parens += 1
        elif token == ")":
            parens = max(0, parens - 1)
        elif token == "{":
            if depth == 0 and previous == ")":
                names.append(name)
            depth += 1
        elif token == "}":
            depth = max(0, depth - 1)
        previous = token
    return names


def is_balanced(source: str) -> bool:
    """Whether every brace that the source opens is closed."""
    found = tokens(source)
    return found.count("{") <= found.count("}")
