"""Puts code that a reply gives again, such as one function, in the place of its old version."""

from collections.abc import Sequence
from dataclasses import replace

from .joining import join
from .omissions import commented, filled, omissions
from .outline import defined_names, definitions, functions, missing_names
from .patches import Unplaced
from .reply import Block
from .syntax import spliced
from .tokens import is_balanced, tokens

_Span = tuple[int, int]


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
        raise Unplaced("The program's braces do not match, so its functions cannot be told apart.")
    if not all(is_balanced(block.code) for block in blocks):
        raise Unplaced("Its braces do not match.")
    code = "\n".join(block.code for block in blocks)
    result = _with_definitions(source, code, {f'"{block.file_name}"' for block in blocks})
    if lost := defined_names(source) - defined_names(result):
        raise Unplaced(f"It would remove `{min(lost)}`, which is declared in the same statement.")
    offered, words = functions(code), tokens(result)
    strangers = [name for name in offered if words.count(name) == 1 and name not in tokens(source)]
    if offered and strangers == [*offered] and "main" not in offered:
        raise Unplaced(f"The program has no function `{strangers[0]}`, and nothing calls it.")
    return result


def _with_definitions(source: str, code: str, joined_files: set[str]) -> str:
    """Of two versions in `code` the later counts. What is new goes before its first user."""
    old = {(each.kind, each.name): each for each in definitions(source)}
    texts: dict[_Span, str] = {(d.start, d.end): source[d.start : d.end] for d in old.values()}
    added: dict[_Span, tuple[str, str]] = {}  # By span, since a declaration may have many names.
    for key, new in {(each.kind, each.name): each for each in definitions(code)}.items():
        text = code[new.start : new.end]
        if earlier := old.get(key):
            span, before = (earlier.start, earlier.end), source[earlier.start : earlier.end]
            texts[span] = filled(text, before, new.name)
            added[new.start, new.end] = "", ""
            if new.kind == "function" and (prototype := old.get(("prototype", new.name))):
                texts[prototype.start, prototype.end] = f"{code[new.start : new.body - 1].strip()};"
        elif new.name not in joined_files:
            ending = "\n\n" if new.kind == "function" else "\n"
            added.setdefault((new.start, new.end), (new.name, filled(text, "", new.name) + ending))
    top = min((each.start for each in functions(source).values()), default=len(source))
    first_use = {word: span[0] for span in sorted(texts)[::-1] for word in tokens(texts[span])}
    insertions = [
        (at := 0 if text.startswith("#include") else first_use.get(name, top), at, text)
        for name, text in added.values()
    ]
    return spliced(source, *insertions, *((*span, text) for span, text in texts.items()))
