"""Just enough of C's lexical grammar to compare programs and to see where one ends."""

import re
from collections.abc import Iterator

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_CODE = r"""\w+|"(?:\\.|[^"\\\n])*"?|'(?:\\.[0-9a-fA-F]{0,3}|[^'\\\n])'|\S"""
_TOKEN = re.compile(f"(?P<comment>{_COMMENT})|{_CODE}", re.DOTALL)
# Taking the layout along with each token, and making no match objects, is three times as fast.
_TOKEN_TEXT = re.compile(rf"\s*+(?:{_COMMENT}|({_CODE})|\Z)", re.DOTALL)
# The names of functions that read input, a program's own among them.
READS = re.compile(r"scanf|fgets|gets|getchar|getline|fscanf|read\w*")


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


def function_bodies(source: str) -> list[tuple[str, int, int]]:
    """Each whole function's name, and the places just after its opening and closing braces."""
    bodies: list[tuple[int, int]] = []
    depth = start = 0
    previous = ""
    for token in scan(source):
        if token[0] == "{" and depth == 0:
            start = token.end() if previous == ")" else 0
        depth = max(0, depth + (token[0] == "{") - (token[0] == "}"))
        if token[0] == "}" and depth == 0 and start:
            bodies.append((start, token.end()))
            start = 0
        previous = token[0]
    return [(name, *body) for name, body in zip(defined_functions(source), bodies, strict=False)]


def is_balanced(source: str) -> bool:
    """Whether every brace that the source opens is closed."""
    found = tokens(source)
    return found.count("{") <= found.count("}")
