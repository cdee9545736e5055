"""Turns untrusted text into HTML: a reply's Markdown, C with colours, and diffs."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import format as format_tokens
from pygments.formatters import HtmlFormatter
from pygments.lexers.c_cpp import CLexer
from pygments.token import Name, Operator, Punctuation, Text, Whitespace

from ...tools.replies import split_reply

# Above this, text is shown plain: colouring and comparing it would take seconds a message.
MAX_STYLED_CHARACTERS = 40_000

_C_LABELS = ("", "c", "h", "cpp", "c++")
_LEXER = CLexer()
# Most tokens have no colour, and an element for each would slow the page severalfold.
_UNCOLOURED = {Name, Operator, Punctuation, Whitespace}
_FORMATTER = HtmlFormatter(nowrap=True)
_FILE_HEADER = re.compile(
    r"^--- (?:a/|/dev/null\n\+\+\+ b/)([^\t\n]*).*\n(?:\+\+\+ .*\n)?(?=@@)", re.M
)


@lru_cache(maxsize=256)
def code(text: str, label: str = "c") -> Markup:
    """A block of code, coloured if it is C."""
    if label.strip().lower() in _C_LABELS and len(text) <= MAX_STYLED_CHARACTERS:
        tokens = ((Text if kind in _UNCOLOURED else kind, s) for kind, s in _LEXER.get_tokens(text))
        text = Markup(format_tokens(tokens, _FORMATTER))
    return Markup('<pre class="code">{}</pre>').format(text)


def prose(text: str) -> Markup:
    """A reply as a reader expects it. HTML, links and images in it stay text."""
    if len(text) > MAX_STYLED_CHARACTERS:
        return Markup('<div class="plain">{}</div>').format(text)
    if "```" not in text and "~~~" not in text:
        for bare in {block.code for block in split_reply(text).blocks}:
            text = text.replace(bare, f"\n```c\n{bare}\n```\n", 1)
    return Markup(_MARKDOWN.render(text))


def diff(before: str, after: str) -> list[tuple[str, str]]:
    """The lines of a unified diff, each with its class: `added`, `removed`, `hunk` or none."""
    old, new = (text[:MAX_STYLED_CHARACTERS].splitlines() for text in (before, after))
    return _marked(list(difflib.unified_diff(old, new, lineterm="", n=2))[2:])


def by_file(project_diff: str) -> dict[str, list[tuple[str, str]]]:
    """The lines of each file's part of a diff, with their classes."""
    _, *parts = _FILE_HEADER.split(project_diff)
    files = zip(parts[::2], parts[1::2], strict=True)
    return {name: _marked(hunks.removesuffix("\n").split("\n")) for name, hunks in files}


def _marked(lines: list[str]) -> list[tuple[str, str]]:
    return [({"+": "added", "-": "removed", "@": "hunk"}.get(line[:1], ""), line) for line in lines]


def _fence(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    # A plain string, since Markup would escape the HTML that the renderer adds it to.
    return str(code(tokens[index].content, tokens[index].info))


def _emphasis(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Only `**` is emphasis: `a*b*c` and `__LINE__` are C."""
    token = tokens[index]
    if token.markup != "**":
        return str(escape(token.markup))
    return "<strong>" if token.nesting > 0 else "</strong>"


_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["fence", "list", "heading", "blockquote", "table", "newline", "backticks", "emphasis"]
)
_MARKDOWN.add_render_rule("fence", _fence)
for _rule in ("em_open", "em_close", "strong_open", "strong_close"):
    _MARKDOWN.add_render_rule(_rule, _emphasis)
