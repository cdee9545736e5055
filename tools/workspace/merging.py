"""Puts code that a reply gives again, such as one function, in the place of its old version."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from ..replies import Block
from ..syntax.lexer import is_balanced, tokens
from ..syntax.outline import (
    Definition,
    defined_names,
    definitions,
    functions,
    missing_names,
    parsable,
)
from ..syntax.tree import spliced
from .joining import join
from .omissions import commented, filled, omissions
from .patches import EditRejected

_Span = tuple[int, int]
_GUARD = re.compile(r"^#\s*(?:ifndef\s+(\w+).*\n\s*#\s*define\s+\1[ \t]*|pragma once.*)\n", re.M)


def merged(source: str, blocks: Sequence[Block]) -> str:
    """The blocks' own program if it needs nothing of `source`; else `source` with their parts."""
    blocks = [replace(block, code=commented(block.code)) for block in blocks]
    program = join(blocks)
    is_whole = "main" in functions(program) and not omissions(program, source)
    lacks_headers = "#include" in source and "#include" not in program
    borrows = lacks_headers or missing_names(program) & defined_names(source)
    if is_whole and not (borrows and is_balanced(source) and is_balanced(program)):
        return program
    if not is_balanced(source):
        raise EditRejected(
            "The program's braces do not match, so its functions cannot be told apart."
        )
    if not all(is_balanced(block.code) for block in blocks):
        raise EditRejected("Its braces do not match.")
    code = "\n".join(block.code for block in blocks)
    result = _with_definitions(source, code, {f'"{block.file_name}"' for block in blocks})
    if lost := defined_names(source) - defined_names(result):
        raise EditRejected(
            f"It would remove `{min(lost)}`, which is declared in the same statement."
        )
    offered, words = functions(code), tokens(result)
    uncalled = [name for name in offered if words.count(name) == 1 and name not in tokens(source)]
    if offered and uncalled == [*offered] and "main" not in offered:
        raise EditRejected(f"The program has no function `{uncalled[0]}`, and nothing calls it.")
    return result


def merged_part(source: str, code: str) -> str:
    """For one file among several, whose functions other files may call."""
    code = commented(code)
    if not is_balanced(parsable(code)):
        raise EditRejected("Its braces do not match.")
    result = _with_definitions(source, code, set())
    # A helper that has just lost its last caller would fail a build with -Werror.
    before, after = Counter(tokens(source)), Counter(tokens(result))
    unused = (
        (each.start, each.end, "")
        for name, each in functions(result).items()
        if after[name] == 1 < before[name]
        and re.match(r"static\s+(?!inline)", result[each.start :])
    )
    return spliced(result, *unused)


def is_whole_file(code: str, source: str) -> bool:
    """Whether `code` is a whole new version of the file `source`, and not some of its parts."""
    old, new = definitions(source), definitions(code)
    public = {
        d.name for d in functions(source).values() if not source.startswith("static", d.start)
    }
    own_headers = {each.name for each in old if each.kind == "include" and '"' in each.name}
    return (
        tokens(code)[:1] == ["#"]
        and bool(_GUARD.search(code)) >= bool(_GUARD.search(source))
        and public | own_headers <= {each.name for each in new}
        and not omissions(commented(code), source)
        and not missing_names(code) & defined_names(source)
    )


def guard_of(code: str) -> str:
    """The macro of a header's include guard, if it has one."""
    guard = _GUARD.search(code)
    return (guard and guard[1]) or ""


def similarity(one: str, other: str) -> float:
    """From 0 to 1: how many of their tokens two pieces of code share."""
    return SequenceMatcher(None, tokens(one), tokens(other)).quick_ratio()


def _with_definitions(source: str, code: str, joined_files: set[str]) -> str:
    """Of two versions in `code` the later counts. What is new goes before its first user."""
    old: dict[tuple[str, str], list[Definition]] = {}  # There may be one for each #if.
    for each in definitions(source):
        old.setdefault((each.kind, each.name), []).append(each)
    texts = {(d.start, d.end): source[d.start : d.end] for d in definitions(source)}
    added: dict[_Span, tuple[str, str]] = {}  # By span, since a declaration may have many names.
    latest = {(each.kind, each.name): each for each in definitions(code)}
    for new in definitions(code):
        text, versions = code[new.start : new.end], old.get((new.kind, new.name), [])
        if len(versions) < 2 and new != latest[new.kind, new.name]:
            continue
        if versions:
            earlier = max(versions[::-1], key=lambda d: similarity(source[d.start : d.end], text))
            span, before = (earlier.start, earlier.end), source[earlier.start : earlier.end]
            texts[span] = filled(text, before, new.name)
            added[new.start, new.end] = "", ""
            head = code[new.start : new.body - 1].strip() if new.kind == "function" else ""
            if head and tokens(head) != tokens(source[earlier.start : earlier.body - 1]):
                for prototype in old.get(("prototype", new.name), []):
                    texts[prototype.start, prototype.end] = f"{head};"
        elif new.name not in joined_files:
            ending = "\n\n" if new.kind == "function" else "\n"
            added.setdefault((new.start, new.end), (new.name, filled(text, "", new.name) + ending))
    guard = _GUARD.search(source)
    end = source.rfind("#endif") if guard and guard[1] and "#endif" in source else len(source)
    top = min((each.start for each in functions(source).values()), default=end)
    first_use = {word: span[0] for span in sorted(texts)[::-1] for word in tokens(texts[span])}
    includes = (each.start for each in definitions(source) if each.kind == "include")
    # After any feature macro, but not inside an #if that only some systems take.
    opening = guard.end() if guard else 0
    first = next(includes, opening)
    opening = opening if "#if" in source[opening:first] else first
    insertions = [
        (at := opening if text.startswith("#include") else first_use.get(name, top), at, text)
        for name, text in added.values()
    ]
    return spliced(source, *insertions, *((*span, text) for span, text in texts.items()))
