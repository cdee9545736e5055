"""Reads the samples inside a statement: whole, or not at all and with the cause.

A label may be a heading, bold or a TeX section. Its text may be fenced, indented or on the label's
line. A bare "Input" or "Output" counts under a heading "Example", or with a colon before a fenced
block that holds a digit. Elsewhere it is taken to describe the format.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, takewhile
from typing import Any

from ...errors import InputError
from ...text import quote
from ..task import MAX_STATEMENT

_LABEL = re.compile(
    r"[\s#>*_|-]*(?:\\(?:sub)*section\*?\{|\\textbf\{)?"
    r"(?P<marked>(?:sample|example|test(?: case)?)[ #\d:]*)?(?:expected )?"
    r"(?P<part>input|output)(?: for (?:the )?sample input)?(?P<number>[ -]?#?\d+)?"
    r"(?:(?<=\d) \([^()]*\))?"
    r"(?P<beside>[\s|*]+(?:sample |example |expected )?output[ #\d|*]*)?"
    r"[ *_`}]*(?:copy|(?P<colon>:)[*_}]*(?P<rest>.*))?",
    re.I,
)
_EXAMPLES = re.compile(
    r"[\s#*_]*(?:\\\w+\*?\{)?(?:(?:for )?examples?|samples?)\b[\w #]{0,12}[\s:*_}]*", re.I
)
_NUMBERED_EXAMPLE = re.compile(r"(?i)[\s#*_]*(?:example|sample|test case) #?\d+\b.{0,70}")
_RULE = re.compile(r"[-=]{3,}")
_SECTION = re.compile(r"#+ [^\W\d]|\\(?:sub)*section")
_TITLE = re.compile(
    r"[*_]*((?P<sure>explanation|constraints?|problem ?setter|time limit)"
    r"|notes?|hints?|scoring|source|author|input|output)"
    r"\b[\w ]{0,12}[*_]*(?::[*_]*(?P<rest>.*)|$)",
    re.I,
)
_SENTENCE = re.compile(r"[^a-z\s]\S*(?:(?: +\S+){1,6}(?<=[\w)$`][.!?])|(?: +\S+){7,})")
_EXPLAINS = re.compile(
    r"\b(?:th(?:at|is) is|because|since|thus|therefore|so the|we|note that|for instance"
    r"|(?:example|sample|test case)s?|(?:should|must) (?:be|print|output)|your program)\b",
    re.I,
)
_OPENS = re.compile(r"(\s*)(```+|~~~+|\\begin\{(?:verbatim|lstlisting)\}|<pre>$)")
_TEX_SAMPLE = re.compile(r"\\exmp\{([^{}]*)\}%?\s*\{([^{}]*)\}")
_LONGEST_LABEL = 500


@dataclass
class _Block:
    """What stands under a label, up to the next. `start` is the label's line."""

    part: str
    start: int
    lines: list[str] = field(default_factory=list)
    fenced: bool = False


def read_samples(statement: str) -> list[dict[str, Any]]:
    """Each sample as a case's keys."""
    lines = _lines(statement)
    tex = _TEX_SAMPLE.findall("\n".join(lines))
    pairs = [[each.lstrip("\n").split("\n") for each in pair] for pair in tex]
    blocks = [*_blocks(lines)]
    description = "\n".join(lines[: blocks[0].start - 1]) if blocks else ""
    is_paired = {"input", "output"} <= {block.part for block in blocks}
    waiting = iter(blocks)
    for block in waiting:
        if block.part == "both":
            pairs += _side_by_side(block)
        elif is_paired:
            output = next(waiting, block)
            if (block.part, output.part) != ("input", "output"):
                raise _refusal(block, f"this {block.part} is not part of an input with its output")
            pairs.append(_pair(block, output, description))
    return [
        {"name": f"sample-{number}", "input": _text(given), "output": _text(wanted)}
        for number, (given, wanted) in enumerate(pairs, 1)
    ]


def before_the_samples(statement: str) -> str:
    with suppress(InputError):
        for block in _blocks(_lines(statement)):
            return "\n".join(statement.split("\n")[: block.start - 1])
    return statement


def _lines(statement: str) -> list[str]:
    """Text copied from a web page has no-break spaces, and nobody can see those at a line's end."""
    statement = statement[:MAX_STATEMENT]  # A longer one is refused in any case.
    return [line.rstrip() for line in statement.replace("\xa0", " ").split("\n")]


def _text(lines: list[str]) -> str:
    text = "\n".join(lines).rstrip()
    return text and f"{text}\n"


def _refusal(block: _Block, cause: str) -> InputError:
    return InputError(
        f"The sample at line {block.start} of the statement: {cause}. "
        "Put each input and each output under its own label, between two lines of ```."
    )


def _blocks(lines: list[str]) -> Iterator[_Block]:
    in_examples, is_asking, at = False, False, 0
    level, enclosing = 0, None  # Of the examples' heading; and what closes a fence around labels.
    while at < len(lines):
        line, at = lines[at], at + 1
        if not (label := _label(line)):
            depth = len(line) - len(line.lstrip("#"))
            if _is_examples(line) or _opens_an_example(lines, at - 1):
                in_examples, level = True, depth
            elif _SECTION.match(line) and not 0 < level < depth:
                in_examples = False
            if line.strip() == enclosing:
                enclosing = None
            elif (fence := _OPENS.match(line)) and any(map(_label, lines[at : at + 1])):
                enclosing = _closer(fence)
            continue
        block = _Block("both" if label["beside"] else label["part"].lower(), at)
        is_answer = is_asking and block.part == "output"
        is_sample = in_examples or is_answer or bool(label["marked"] or label["number"])
        rest, first = (label["rest"] or "").strip(), at
        while first < len(lines) - 1 and lines[first].strip() in ("", "Copy"):
            first += 1
        if not rest and first < len(lines) and (fence := _OPENS.match(lines[first])):
            closer = _closer(fence)
            inside = takewhile(lambda each, end=closer: each.strip() != end, lines[first + 1 :])
            block.lines, block.fenced = [each.removeprefix(fence[1]) for each in inside], True
            at = first + len(block.lines) + 2
            # A fence under a bare heading may well show the format, as in "N M".
            is_sample |= bool(label["colon"] and re.search(r"\d", "".join(block.lines)))
            if is_sample and at > len(lines):
                raise _refusal(block, f"its {fence[2]} is never closed")
        elif is_sample:
            block.lines = [rest] if rest else []
            while at < len(lines) and not _is_next_part(lines, at, block, in_examples):
                if lines[at].strip() == enclosing:
                    break
                block.lines.append(lines[at])
                at += 1
        is_asking = is_sample and block.part == "input"
        if is_sample:
            yield block


def _closer(fence: re.Match[str]) -> str:
    return fence[2].replace("begin", "end").replace("<", "</")


def _opens_an_example(lines: list[str], at: int) -> bool:
    """A program may print "Test case 2", but not with an input's label below it."""
    if not _NUMBERED_EXAMPLE.fullmatch(lines[at]):
        return False
    label = _label(next(filter(None, lines[at + 1 : at + 3]), ""))
    return bool(label and label["part"].lower() == "input")


def _label(line: str) -> re.Match[str] | None:
    return _LABEL.fullmatch(line) if len(line) < _LONGEST_LABEL else None


def _is_examples(line: str) -> bool:
    return len(line) < 80 and bool(_EXAMPLES.fullmatch(line))


def _is_next_part(lines: list[str], at: int, block: _Block, in_examples: bool) -> bool:
    """A line such as "Example" or "Output: 5" may also be one that the program prints."""
    if label := _label(lines[at]):
        return in_examples or block.part == "input" or bool(label["marked"] or label["number"])
    is_set_off = not lines[at - 1] or any(map(_label, lines[at + 1 : at + 3]))
    is_heading = (_is_examples(lines[at]) and is_set_off) or _opens_an_example(lines, at)
    return block.part != "input" and is_heading


def _side_by_side(block: _Block) -> list[list[list[str]]]:
    """A Markdown table, or Kattis's two columns, which are pasted one below the other."""
    text = "\n".join(block.lines).strip("\n")
    if rows := re.findall(r"(?m)^\|(.*)\|(.*)\|$", text.partition("\n\n")[0])[1:]:
        cells = ([re.split(r"<br ?/?>", cell) for cell in row] for row in rows)
        return [[[line.strip(" `") for line in cell] for cell in row] for row in cells]
    parts = re.split(r"\n\n+" if "\n\n" in text else "\n", text)
    if len(parts) != 2:
        raise _refusal(block, "its two columns do not show where the input ends")
    return [[part.split("\n") for part in parts]]


def _pair(given: _Block, wanted: _Block, description: str) -> list[list[str]]:
    # A judge's page has a button above each block. What follows an output there explains it.
    has_button = "Copy" in given.lines[:1]
    skipped = ("", "Copy") if has_button else ("",)
    typed, printed = (
        each.lines if each.fenced else [*dropwhile(skipped.__contains__, each.lines)]
        for each in (given, wanted)
    )
    if not (given.fenced or wanted.fenced):
        if all(_RULE.fullmatch("".join(each.lines[:1])) for each in (given, wanted)):  # Underlines.
            given, wanted = (replace(each, lines=each.lines[1:]) for each in (given, wanted))
            return _pair(given, wanted, description)
        if all("".join(each[:1]).startswith("> ") for each in (typed, printed)):
            quoted = (takewhile(lambda line: line[:1] == ">", each) for each in (typed, printed))
            return [[line[2:] for line in each] for each in quoted]
    # Indentation marks a block only if the input has it too: an output may be aligned with spaces.
    margin = min((re.sub(r"\S.*", "", line) for line in typed if line), key=len, default="")
    if not given.fenced and len(margin.expandtabs(4)) >= 4:
        typed = [line.removeprefix(margin) for line in typed]
        inside = takewhile(lambda line: not line or line.startswith(margin), printed)
        if indented := [line.removeprefix(margin) for line in inside]:
            return [typed, indented]
    if not wanted.fenced:
        printed = printed[: _output_length(printed, wanted, description, has_button)]
        while printed[-1:] == [""] or printed[-2:] == ["", "---"]:
            printed.pop()
    pair = (given, typed), (wanted, printed)
    for block, lines in pair:
        if not block.fenced and any(re.match("```|</?pre>", line) for line in lines):
            raise _refusal(block, "it has a fence that does not follow its label")
    return [lines if block.fenced else [*map(_unquoted, lines)] for block, lines in pair]


def _unquoted(line: str) -> str:
    return re.sub(r"^`+([^`]+)`+$", r"\1", line)


def _output_length(lines: list[str], block: _Block, description: str, has_button: bool) -> int:
    """Nothing marks the end, so it is where the statement plainly goes on. Doubt is refused."""
    shapes, is_wordy = set[str](), False
    is_contest = has_button or bool(re.search(r"(?mi)^\W*constraints\W*$", description))
    for at, (above, line) in enumerate(pairwise(["", *lines])):
        shape, title = re.sub(r"\d+", "0", line), _TITLE.match(line)
        is_sentence = bool(_SENTENCE.fullmatch(line))
        is_apart = at > 0 and not above
        is_heading = _SECTION.match(line) and not line.endswith("#")  # As a frame's line does.
        if is_heading and (is_apart or _SECTION.search(description)):
            if not is_apart and line.startswith("# "):
                raise _refusal(block, f"{quote(line)} may be output, or may follow the sample")
            return at
        if is_apart and re.fullmatch(r"\*\*[A-Z][\w ]*:?\*\*:?", line):
            return at
        if shape in shapes or not (title or (is_sentence and at and (is_apart or is_contest))):
            shapes.add(shape)
            is_wordy |= is_sentence
            continue
        following = " ".join(filter(None, lines[at + 1 : at + 4]))
        if title:
            is_named = re.search(rf"(?i)[^\n#*] ?\b{title[1]}\b(?!,? that|:)", description)
            is_prose = _SENTENCE.match((title["rest"] or following).strip())
            ends = title["sure"] or (is_prose and (is_apart or not title["rest"]))
            is_printed = is_named and not is_prose
        else:
            is_named = is_printed = max(re.split(r"[\d.!?]+", line), key=len).strip() in description
            explains = (
                has_button or (is_contest and is_apart) or _EXPLAINS.search(f"{line} {following}")
            )
            ends = explains and not is_wordy and not re.search("(blank|empty) line", description)
        if at and ends and not is_named:
            return at
        if not is_printed:
            raise _refusal(block, f"{quote(line)} may be output, or may follow the sample")
    return len(lines)
