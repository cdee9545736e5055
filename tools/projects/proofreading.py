"""Has a model type suspect lines from memory. Where it parts from the code may be the fault.

A small model that is shown a wrong line copies it. Shown only what comes before, it often writes
the right one. So its reply is started with the code so far, and again after each difference.
"""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..bytes_as_text import spelt_out
from ..results import Place
from ..syntax.lexer import tokens
from ..syntax.outline import functions
from ..workspace.workspace import Workspace

_LINES_BEFORE, _LINES_OF_A_STATEMENT = 14, 4
_TOKEN = re.compile(
    r"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))"
    r"|(?P<literal>(?<=[\s(,])-\d[\w.]*|\d[\w.]*|\"(?:\\.?|[^\"\\\n])*\"?|'(?:\\.?|[^'\\\n])*'?)"
    r"|(?P<keyword>(?:if|else|for|while|do|switch|case|return|goto|sizeof|struct)\b)|(?P<name>\w+)"
    r"|->|(?P<step>\+\+|--)|(?P<operator>&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?)|\S"
)
_OPERANDS = {"name", "literal"}

_Tokens = Sequence[re.Match[str]]
GoOn = Callable[[str, Callable[[str], object]], Awaitable[str]]
"""Given the start of a reply, and what tells that enough has followed, returns what follows."""


class Statement(NamedTuple):
    """It spans `start` to `end` of its file's `source`, and is shown after the text `before`."""

    file: str
    source: str
    start: int
    end: int
    before: str


class _Parting(NamedTuple):
    """The model leaves the code at its token `at`. `new` stands for `removed` tokens, if any."""

    at: int
    removed: int = 0
    new: str = ""


def statements(workspace: Workspace, places: Sequence[Place]) -> Iterator[Statement]:
    """In the order of the text. Each `before` goes on from the last, for the server's cache."""
    shown, ends = "", dict[str, int]()
    for file, line in sorted({(each.file, each.line) for each in places}):
        source, end = workspace.text(file), ends.get(file, 0)
        starts = [0, *(each.end() for each in re.finditer(r"\n|\Z", source))]
        start = starts[min(line, len(starts)) - 1]
        function = next((f for f in functions(source).values() if f.body <= start < f.end), None)
        if not function or start < end:
            continue
        if end <= function.start:
            shown += "\n/* ... */\n}\n\n" * bool(shown) + source[function.start : function.body]
            end = function.body
        first = max(starts[max(line - 1 - _LINES_BEFORE, 0)], end)
        shown += "\n/* ... */\n" * (first > end) + source[first:start]
        later = starts[line : line + _LINES_OF_A_STATEMENT]
        end = ends[file] = next((n for n in later if _is_whole(source[start:n])), later[0])
        yield Statement(file, source, start, end, shown)
        shown += source[start:end]


async def proofread(statement: Statement, go_on: GoOn) -> list[str]:
    """Each small change that the model makes, as an edit of one numbered line."""
    _, source, start, end, before = statement
    real, found = _tokens(source[:end], start), list[str]()

    async def next_parting(at: int, space: str = "") -> _Parting:
        typed = f"```c\n{spelt_out(before + source[start : real[at].start()]).rstrip()}{space}"
        parting = partial(_parting, real, at, typed)
        return parting(f"{await go_on(typed, parting)}\n") or _Parting(at)

    # A statement's first word is given, or the model would write another statement.
    at = next((n + each[0][0].isalpha() for n, each in enumerate(real) if each[0] != "}"), 0)
    while any(each.lastgroup for each in real[at:]):
        partings = [await next_parting(at)]
        at = partings[0].at
        # The model would end the expression here. A space tells it that an operator follows.
        if at < len(real) and real[at].lastgroup == "operator" and not partings[0].new:
            partings.append(await next_parting(at, " "))
        found += (_edit(statement, real, each) for each in partings if _is_a_change(each, source))
        at = partings[-1].at + 1
    return [*dict.fromkeys(found)]


def _is_a_change(parting: _Parting, source: str) -> bool:
    """A name that the file does not have is only the model's guess at how things are called."""
    names = re.findall(r"^[^\W\d]\w*", parting.new)
    return bool(parting.removed or parting.new) and all(name in source for name in names)


def _edit(statement: Statement, real: _Tokens, parting: _Parting) -> str:
    (at, removed, new), source = parting, statement.source
    start = real[at].start()
    *above, head = source[:start].split("\n")
    rest = source[real[at + removed - 1].end() if removed else start :].partition("\n")[0]
    line = head + new + rest if new or removed == 1 else head.rstrip(" ") + rest
    return f"{statement.file}\n{len(above) + 1}| {spelt_out(line)}"


def _parting(real: _Tokens, at: int, typed: str, written: str) -> _Parting | None:
    """None until it can be told. The last token written may still grow, and does not count."""
    text = typed + written
    wrote = [each for each in _tokens(text, len(typed)) if each.end() < len(text)]
    while wrote and at < len(real) and wrote[0][0] == real[at][0]:
        at, wrote = at + 1, wrote[1:]
    if at == len(real) or not wrote:
        return _Parting(at) if at == len(real) else None
    old, new = real[at].lastgroup, wrote[0].lastgroup
    if {old, new} <= _OPERANDS or (old == new and old in ("operator", "step")):
        return _Parting(at, 1, wrote[0][0])
    # A `!` or a `+ 1` may be too many, or be missing.
    for count in (1, 2):
        if old == "operator" and _spans(real[at:], count, wrote[0][0]):
            return _Parting(at, count)
        if new == "operator" and _spans(wrote, count, real[at][0]):
            added = text[wrote[0].start() : wrote[count - 1].end()]
            return _Parting(at, 0, f" {added}" if count > 1 else added)
    return None if new == "operator" and len(wrote) < 3 else _Parting(at)


def _spans(longer: _Tokens, count: int, following: str) -> bool:
    """Whether it opens with a `!`, or an operator and a number, and then has the other's token."""
    if len(longer) <= count or longer[count][0] != following:
        return False
    is_one_line = "\n" not in longer[0].string[longer[0].start() : longer[count - 1].end()]
    return is_one_line and (longer[0][0] == "!" if count == 1 else longer[1][0].isdigit())


def _tokens(text: str, start: int) -> _Tokens:
    return [each for each in _TOKEN.finditer(text, start) if not each["comment"]]


def _is_whole(code: str) -> bool:
    found = tokens(code)
    return found.count("(") <= found.count(")") and found[-1:] in ([";"], ["{"], ["}"], [")"])
