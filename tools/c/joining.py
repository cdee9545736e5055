"""Joins a reply's blocks, which may be several files or steps, into one program."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from ..errors import InputError
from ..replies import Block
from ..syntax.lexer import is_balanced, scan
from ..syntax.outline import LOCAL_INCLUDE, defined_names, definitions, functions, missing_names
from ..syntax.tree import parse, spliced, text_of, walk

_GUARD = re.compile(r"#\s*ifndef\s+_*(\w+?_H)", re.IGNORECASE)
# As deep as gcc itself follows includes.
_MAX_FILES = 200


def join(blocks: Sequence[Block]) -> str:
    """The final `main`, with the files and functions that it needs."""
    place, main = max(enumerate(blocks), key=lambda each: (_how_whole(each[1]), each[0]))
    files = {guard[1].lower(): b for b in blocks if (guard := _GUARD.search(b.code))}
    files |= {block.file_name: block for block in blocks if block.file_name}
    used = {main}

    def inlined(block: Block) -> str:
        used.add(block)
        return LOCAL_INCLUDE.sub(include, block.code)

    def include(line: re.Match[str]) -> str:
        block = files.get(line[1]) or files.get(re.sub(r"[.-]", "_", line[1].lower()))
        if block is None or block == main or len(used) > _MAX_FILES:
            return line[0]
        return "" if block in used else inlined(block)

    program = inlined(main)
    if "#include" not in main.code:
        loose = (b for b in blocks[:place] if not b.file_name and not functions(b.code))
        program = "\n\n".join([*(inlined(b) for b in loose if b not in used), program])
    spare = [b for b in blocks if b not in used and "main" not in functions(b.code)]
    providers = {name: block for block in spare for name in defined_names(block.code)}
    defined, parts = defined_names(program), list[str]()
    # Depth first, so that each part comes after those that it uses.
    waiting = [(program, iter(sorted(missing_names(program))))]
    while waiting:
        if (name := next(waiting[-1][1], None)) is None:
            parts.append(waiting.pop()[0])
        elif name not in defined and (block := providers.get(name)) and block not in used:
            code = _with_own_statics(inlined(block), defined, len(used))
            if not defined & functions(code).keys():
                defined |= defined_names(code)
                waiting.append((code, iter(sorted(missing_names(code)))))
    first = min((each.start for each in functions(program).values()), default=0)
    helpers = "".join(f"{part}\n\n" for part in parts[:-1])
    return spliced(program, (first, first, helpers)).strip("\n") + "\n"


def join_files(files: Sequence[tuple[str, str]]) -> str:
    """A person's own files, each a path and its text, as one program. Nothing is left out."""
    blocks = [Block(text, "c", PurePath(name).name) for name, text in files]
    mains = [name for name, text in files if "main" in functions(text)]
    if len(mains) != 1:
        found = f"{' and '.join(mains)} each have" if mains else "none of the files has"
        raise InputError(f"One program has one `main`, but {found} one.")
    by_name = {block.file_name: block for block in blocks}
    if len(by_name) < len(blocks):
        raise InputError("Two of the files have the same name. Use --project for such a program.")
    used = set[Block]()
    sources = (text for name, text in files if name.endswith(".c"))
    taken = {name for text in sources for name in defined_names(text) - _statics(text)}

    def inlined(block: Block | None, line: str = "") -> str:
        if block is None or block in used:
            return line * (block is None)
        used.add(block)
        return LOCAL_INCLUDE.sub(lambda found: inlined(by_name.get(found[1]), found[0]), block.code)

    parts: list[str] = []
    included = {name for block in blocks for name in LOCAL_INCLUDE.findall(block.code)}
    blocks.sort(key=lambda each: (each.file_name in included, "main" in functions(each.code)))
    for block in blocks:
        parts.append(_with_own_statics(inlined(block), taken, len(parts) + 1).strip("\n"))
        taken |= defined_names(parts[-1])
    return "\n\n".join(filter(None, parts)) + "\n"


def _how_whole(block: Block) -> tuple[bool, bool, bool, bool, int]:
    has_main = "main" in functions(block.code)
    whole = is_balanced(block.code)
    is_plain_c = not re.search(r"<iostream>|\bstd::|\busing namespace\b", block.code)
    return has_main, whole, is_plain_c, "#include" in block.code, 0 if has_main else len(block.code)


def _with_own_statics(code: str, taken: set[str], number: int) -> str:
    """A static name is private to its file, so two files may both have it."""
    clashes = _statics(code) & taken
    ends = [
        node.start_byte + word.end()
        for node in walk(parse(code), "identifier", "preproc_arg")  # A macro's body is not parsed.
        for word in scan(text_of(node, code))
        if word[0] in clashes and not word.string[: word.start()].endswith((".", "->"))
    ]
    return spliced(code, *((end, end, f"_{number}") for end in ends))


def _statics(code: str) -> set[str]:
    return {each.name for each in definitions(code) if code.startswith("static", each.start)}
