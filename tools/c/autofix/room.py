"""Rewrites that give a program's arrays and integers more room. Nothing here runs a program."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from ...bytes_as_text import as_bytes
from ...syntax.outline import functions
from ...syntax.tree import Span, calls, parse, text_of, walk
from ..integers import exceeds_an_int
from .rewrites import Rewrite, over

_WIDER = {"int": "long long", "abs": "llabs", "atoi": "atoll"}
_INT_FORMAT = r"(?<!%)(%[-+0]*\d*)([di])"
_SMALLEST_BUFFER = 10  # A smaller number in a program is seldom a buffer's size.
_SPARE_ELEMENTS = 2  # For a line break and a terminator.
_LINE_BUFFER = 256
_TEXT_READS = ("scanf", "fscanf", "sscanf", "fgets", "gets")


def more_room(program: str, report: str, values: str) -> Iterator[Rewrite]:
    """For a failure on a large input, by its report and the values of its input and answer."""
    if "type 'int'" in report or exceeds_an_int(values):
        yield from _wider_integers(program)
    elif re.search("buffer-overflow|out of bounds", report) or _cuts_a_line(program, values):
        yield from _longer_arrays(program)


def _cuts_a_line(program: str, text: str) -> bool:
    """Whether `fgets` may have had no room for a line with its line break and the terminator."""
    lengths = (len(line) for line in text.splitlines() if len(line) >= _SMALLEST_BUFFER)
    sizes = {str(length + spare) for length in lengths for spare in (0, 1)}
    return "fgets" in program and not sizes.isdisjoint(re.findall(r"\d+", program))


def longer_buffers(program: str, inputs: Iterable[str]) -> Iterator[Rewrite]:
    """For each `char` array that text is read into, if a line of these inputs would not fit."""
    lengths = (len(as_bytes(line)) for text in inputs for line in text.split("\n"))
    needed = max(lengths, default=0) + _SPARE_ELEMENTS
    root, room = parse(program), str(max(_LINE_BUFFER, 2 * needed))
    read = (each for given in _arguments(root, program, *_TEXT_READS) for each in given)
    # `&grid[i][j]` takes one character.
    filled = {
        _array_name(e, program) for e in read if not re.fullmatch(r"&.*]", text_of(e, program))
    }
    for name, sizes in _string_sizes(root, program).items():
        if name in filled and (short := [e for e in sizes if 0 < _size(e, program) < needed]):
            typed = {text_of(each, program) for each in short}
            short += [
                given[1]
                for given in _arguments(root, program, "fgets")
                if given[1:] and _array_name(given[0], program) == name
                if text_of(given[1], program) in typed
            ]
            yield Rewrite([over(each, room) for each in short], f"made {name} {room} long")


def _string_sizes(root: Node, program: str) -> dict[str, list[Node]]:
    """The sizes of the `char` arrays of each name. In a list of strings, it is the last."""
    sizes = defaultdict[str, list[Node]](list)
    for each in walk(root, "declaration", "field_declaration"):
        if text_of(each.child_by_field_name("type"), program).endswith("char"):
            for array in walk(each, "array_declarator"):
                is_row = array.parent and array.parent.type == array.type
                if not is_row and (size := array.child_by_field_name("size")):
                    sizes[_array_name(array, program)].append(size)
    return sizes


def _array_name(node: Node, program: str) -> str:
    """`name`, for `people[i].name` or `name[9][20]`."""
    return re.split(r"\W", re.sub(r"\s*\[.*?]", "", text_of(node, program)))[-1]


def _size(node: Node, program: str) -> int:
    """0 unless it is a plain number."""
    return int(text) if re.fullmatch(r"[1-9]\d{0,8}", text := text_of(node, program)) else 0


def _arguments(root: Node, program: str, *names: str) -> Iterator[list[Node]]:
    for name, call in calls(root, program):
        if name in names and (arguments := call.child_by_field_name("arguments")):
            yield arguments.named_children


def _longer_arrays(program: str) -> Iterator[Rewrite]:
    """Models size an array by the stated limit, and then add a terminator or count from 1."""
    root, spans = parse(program), list[Span]()
    sizes = [*filter(None, (e.child_by_field_name("size") for e in walk(root, "array_declarator")))]
    typed = {text_of(size, program) for size in sizes}
    for given in _arguments(root, program, "fgets"):
        sizes += [each for each in given if text_of(each, program) in typed]
    for size in sizes:
        if old := _size(size, program):
            spans.append(over(size, str(old + _SPARE_ELEMENTS)))
        elif size.type == "identifier":
            spans.append(over(size, f"{text_of(size, program)} + {_SPARE_ELEMENTS}"))
    if spans:
        yield Rewrite(spans, f"made the arrays longer by {_SPARE_ELEMENTS}")


def _wider_integers(program: str) -> Iterator[Rewrite]:
    """Every `int` as `long long`, with its formats, unless the program counts on an int's size."""
    if re.search(r"\b(?:INT_M(?:AX|IN)|qsort|bsearch)\b|%\.?\*", program):
        return
    root, spans = parse(program), list[Span]()
    main = functions(program).get("main")
    for node in walk(root, "primitive_type", "string_literal", "identifier"):
        old = text_of(node, program)
        is_sized = node.parent and node.parent.type == "sized_type_specifier"
        if is_sized or (main and main.start <= node.start_byte < main.body):
            continue
        if (new := _WIDER.get(old) or re.sub(_INT_FORMAT, r"\1ll\2", old)) != old:
            spans.append(over(node, new))
    if spans:
        yield Rewrite(spans, "changed int to long long")
