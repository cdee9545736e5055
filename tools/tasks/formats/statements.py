"""Finds a task's statement among its files, and the samples inside a statement.

A label may be a heading, bold or a TeX section. Its text may be fenced, indented or on the label's
line. A bare "Input" or "Output" counts under a heading "Example", or with a colon before a fenced
block that holds a digit. Elsewhere it is taken to describe the format.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from ..task import MAX_STATEMENT
from .bundle import Bundle

STATEMENT_ENDINGS = (".md", ".markdown", ".txt", ".tex")
_NAMES = ("statement", "problem", "task", "description", "instructions", "readme")

_LABEL = re.compile(
    r"[\s#>*_-]*(?:\\(?:sub)*section\*?\{|\\textbf\{)?"
    r"(?P<marked>(?:sample|example|test(?: case)?)[ #\d:]*)?(?:expected )?"
    r"(?P<part>input|output)(?: for (?:the )?sample input)?(?P<number> ?#?\d+)?"
    r"[ *_`}]*(?:(?P<colon>:)[*_}]*(?P<rest>.*))?",
    re.I,
)
_EXAMPLES = re.compile(
    r"[\s#*_]*(?:\\\w+\*?\{)?(?:examples?|samples?)\b[\w #]{0,12}[\s:*_}]*", re.I
)
_HEADING = re.compile(
    r"#+ \w|\\(?:sub)*section"
    r"|[*_]*(?:explanation|notes?|constraints?|hints?)\b[\w ]{0,12}[*_]*(?::|$)",
    re.I,
)
_OPENS = re.compile(r"\s*(?:```|~~~|\\begin\{(?:verbatim|lstlisting)\}|<pre>\s*$)")
_CLOSES = re.compile(r"\s*(?:```|~~~|\\end\{(?:verbatim|lstlisting)\}|</pre>)\s*")
_TEX_SAMPLE = re.compile(r"\\exmp\{([^{}]*)\}%?\s*\{([^{}]*)\}")


def find_statement(bundle: Bundle) -> str | None:
    """The name of the statement's file."""
    return bundle.find(*(name + ending for name in _NAMES for ending in STATEMENT_ENDINGS))


def read_statement(bundle: Bundle, name: str) -> str:
    """TeX is left as it is, which models read well, but for its comments."""
    text = bundle.text(name)
    return (re.sub(r"(?m)(?<!\\)%.*", "", text) if name.lower().endswith(".tex") else text).strip()


def read_samples(statement: str) -> list[dict[str, Any]]:
    """Each input that is followed by its output. "Input" alone heads a description."""
    statement = statement[:MAX_STATEMENT]  # A longer one is refused in any case.
    statement = statement.replace("\xa0", " ")  # Text copied from a web page has no-break spaces.
    pairs = [(a.lstrip("\n"), b.lstrip("\n")) for a, b in _TEX_SAMPLE.findall(statement)]
    given = None
    for part, text in _labelled([line.rstrip() for line in statement.splitlines()]):
        if part == "output" and given is not None and text is not None:
            pairs.append((given, text))
        given = text if part == "input" else None
    return [
        {"name": f"sample-{number}", "input": _ended(given), "output": _ended(wanted)}
        for number, (given, wanted) in enumerate(pairs, 1)
    ]


def _ended(text: str) -> str:
    """Without the white space at the ends of lines, which nobody can see in a statement."""
    lines = text.rstrip().split("\n")
    return "".join(f"{line.rstrip()}\n" for line in lines) if text.strip() else ""


def _labelled(lines: list[str]) -> Iterator[tuple[str, str | None]]:
    """Each label's part, and its text, or None if that is no sample."""
    in_examples, at = False, 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if not (label := _label(line)):
            is_heading = _HEADING.match(line) and line.startswith(("#", "\\"))
            in_examples = _is_examples(line) or (in_examples and not is_heading)
            continue
        is_sample = in_examples or bool(label["marked"] or label["number"])
        if rest := (label["rest"] or "").strip():
            text, is_set_off = rest.strip("`"), False
        else:
            text, is_set_off, at = _block(lines, at)
        # A fence under a bare heading may well show the format, as in "N M".
        is_sample |= is_set_off and bool(label["colon"]) and any(map(str.isdigit, text))
        yield label["part"].lower(), text if is_sample else None


def _label(line: str) -> re.Match[str] | None:
    return _LABEL.fullmatch(line) if len(line) < 500 else None


def _is_examples(line: str) -> bool:
    return len(line) < 80 and bool(_EXAMPLES.fullmatch(line))


def _block(lines: list[str], at: int) -> tuple[str, bool, int]:
    """The text from this line on, whether it is fenced, and the line after it."""
    while at < len(lines) and lines[at].strip() in ("", "Copy"):  # A web page's button.
        at += 1
    fenced = at < len(lines) and bool(_OPENS.match(lines[at]))
    indent = len(lines[at]) - len(lines[at].lstrip()) if fenced else 0
    start = end = at + fenced
    while end < len(lines) and not _ends_block(lines[end], fenced):
        end += 1
    if fenced:
        return (
            "\n".join(each.removeprefix(" " * indent) for each in lines[start:end]),
            True,
            end + 1,
        )
    text = "\n".join(lines[start:end]).strip("\n")
    # Blank lines belong to an input, which its output's label ends. After an output comes prose.
    following = _label(lines[end]) if end < len(lines) else None
    if not (following and following["part"].lower() == "output"):
        text = re.split(r"\n\s*\n", text)[0]
    is_indented = all(each.startswith(("    ", "\t")) for each in text.split("\n") if each)
    return (textwrap.dedent(text) if is_indented else text).strip("`"), False, end


def _ends_block(line: str, fenced: bool) -> bool:
    if fenced:
        return bool(_CLOSES.fullmatch(line))
    return bool(_label(line) or _is_examples(line) or _HEADING.match(line))
