"""The tokens of text that a parser cannot take: code mixed with prose, or cut short."""

import re
from collections.abc import Iterator

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_CODE = r"""\w+|"(?:\\.|[^"\\\n])*"?|'(?:\\.[0-9a-fA-F]{0,3}|[^'\\\n])'|\S"""
_TOKEN = re.compile(f"(?P<comment>{_COMMENT})|{_CODE}", re.DOTALL)
# Taking the layout along with each token, and making no match objects, is three times as fast.
_TOKEN_TEXT = re.compile(rf"\s*+(?:{_COMMENT}|({_CODE})|\Z)", re.DOTALL)


def scan(source: str, start: int = 0) -> Iterator[re.Match[str]]:
    """Each token with its place, comments left out."""
    return (match for match in _TOKEN.finditer(source, start) if not match["comment"])


def comments(source: str) -> Iterator[re.Match[str]]:
    return (match for match in _TOKEN.finditer(source) if match["comment"])


def tokens(source: str) -> list[str]:
    """The program without its comments and layout. An operator yields a token per character."""
    return [token for token in _TOKEN_TEXT.findall(source) if token]


def is_balanced(source: str) -> bool:
    found = tokens(source)
    return found.count("{") <= found.count("}")


def block_end(source: str, start: int = 0) -> int | None:
    """Just past the brace that closes the block which is open at `start`."""
    depth = 1
    for token in scan(source, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.end()
    return None


def places_of(quoted: str, source: str) -> list[tuple[int, int]]:
    """Each (start, end) at which the quoted code stands, whatever its layout and comments."""
    wanted, found = tokens(quoted), list(scan(source))
    words, size = [token[0] for token in found], len(wanted)
    starts = (n for n, word in enumerate(words) if [word] == wanted[:1])
    matches = (n for n in starts if words[n : n + size] == wanted)
    return [(found[n].start(), found[n + size - 1].end()) for n in matches]
