"""Finds the C program in a model's reply, joining several files into one text."""

import re
from collections.abc import Sequence

from .lexer import defined_functions, is_balanced, scan, tokens
from .reply import Block, split_reply

_C_LABELS = {"", "c", "h", "cpp", "c++", "cc", "cxx", "hpp", "c89", "c99", "c11", "c17", "objc"}
# A program may come inside a page of Markdown, or in a shell command that writes it to a file.
_WRAPPER_LABELS = {"markdown", "md", "bash", "sh", "shell"}
_C_SHAPE = re.compile(
    r"^[ \t]*#[ \t]*(?:include[ \t]*[<\"]|define\s|ifndef\s)"
    r"|^[ \t]*(?:typedef\s|struct\s+\w+\s*\{)"
    r"|^[ \t]*(?:(?:static|const|unsigned|long|struct)[ \t]+){0,3}"
    r"(?:void|int|long|char|float|double|bool|\w+_t)[ \t*]+\w+\s*\([^()]*\)\s*[{;]",
    re.MULTILINE,
)
_FILE_OPENING = re.compile(
    r"#[ \t]*(?:include|define|if|ifdef|ifndef|pragma)\b"
    r"|(?:typedef|struct|enum|union|static|extern|const|unsigned|long|int|char|void|double)\s"
)
_OTHER_LANGUAGE = re.compile(r"^\s*(?:public\s+(?:class|static)|import\s+\w|def\s+\w+\()", re.M)
_LOCAL_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"(?:[\w./-]*/)?([\w-]+\.[ch])".*$', re.M)
# Models sometimes put a system header in quotes; no reply is expected to supply one.
_SYSTEM_HEADER = re.compile(r"(?:std\w+|string|math|time|ctype|limits|assert|errno|unistd)\.h")


def find_program(text: str) -> str | None:
    """The program that a reply (or a plain C file) offers, or None if it has no code."""
    if _is_source_file(text):
        return text.rstrip() + "\n"  # Untouched, so that line numbers are the file's own.
    reply = split_reply(text)
    blocks = c_blocks(reply.blocks)
    if not blocks and not reply.prose:
        # Thinking that never closed holds the only answer there is.
        blocks = c_blocks(split_reply(reply.thinking).blocks)
    if not blocks:
        wrappers = (block.code for block in reply.blocks if block.label in _WRAPPER_LABELS)
        blocks = [block for code in wrappers for block in c_blocks(split_reply(code).blocks)]
    if not any(defined_functions(block.code) for block in blocks):
        return None
    return _assemble(blocks).strip("\n") + "\n"


def c_blocks(blocks: Sequence[Block]) -> list[Block]:
    """The blocks that hold C, judged by their content, since labels are often wrong."""
    return [block for block in blocks if _is_c(block)]


def program_is_complete(text: str) -> bool:
    """Whether a reply that is still streaming already holds a whole program."""
    blocks = c_blocks(split_reply(text).blocks)
    if not blocks or not all(block.closed for block in blocks) or "```" not in text:
        return False
    program = _assemble(blocks)
    defined = set(defined_functions(program))
    awaited = [n for n in _LOCAL_INCLUDE.findall(program) if not _SYSTEM_HEADER.fullmatch(n)]
    return "main" in defined and not awaited and _prototypes(program) <= defined


def _is_source_file(text: str) -> bool:
    """Whether the text opens and closes as C does, with no fence or other file inside."""
    first = next(scan(text), None)
    if first is None or not _FILE_OPENING.match(text, first.start()):
        return False
    found = tokens(text)
    closes = found[-1] in ("}", ";", "endif") or not is_balanced(text)
    once = defined_functions(text).count("main") <= 1 or "ifdef" in found
    several = any(text.count(name) > 1 for name in _LOCAL_INCLUDE.findall(text))
    return closes and once and "{" in found and "`" not in found and not several


def _is_c(block: Block) -> bool:
    if not _C_SHAPE.search(block.code) or _OTHER_LANGUAGE.search(block.code):
        return block.label == "c" and bool(defined_functions(block.code))
    has_includes = block.code.lstrip().startswith("#include")
    return block.label in _C_LABELS or bool(block.file_name) or has_includes


def _prototypes(source: str) -> set[str]:
    declared = re.findall(r"^(?!typedef|return|else)\w[\w \t*]*[ *](\w+)\([^()]*\);", source, re.M)
    return set(declared)


def _assemble(blocks: list[Block]) -> str:
    """Choose the final `main`, then add the files and functions that it needs."""
    main = max(reversed(blocks), key=_how_whole)
    files = {block.file_name: block for block in blocks if block.file_name}
    used = [main]

    def inline(include: re.Match[str]) -> str:
        block = files.get(include[1]) or _unnamed_header(blocks, include[1])
        if block is None or block is main:
            return include[0]
        if block in used:
            return ""
        used.append(block)
        return _LOCAL_INCLUDE.sub(inline, block.code)

    program = _LOCAL_INCLUDE.sub(inline, main.code)
    while part := _next_needed(program, [block for block in blocks if block not in used]):
        used.append(part)
        code = _LOCAL_INCLUDE.sub(inline, part.code)
        # Without a prototype, a definition has to come before its use.
        declared = _prototypes(program) & set(defined_functions(code))
        includes = "".join(re.findall(r"^#\s*include\s*<.*\n", program, re.MULTILINE))
        program = f"{program}\n\n{code}" if declared else f"{includes}{code}\n\n{program}"
    preambles = [
        block.code
        for block in blocks[: blocks.index(main)]
        if block not in used and not block.file_name and not defined_functions(block.code)
    ]
    return program if "#include" in main.code else "\n\n".join([*preambles, program])


def _how_whole(block: Block) -> tuple[bool, bool, bool, bool, int]:
    has_main = "main" in defined_functions(block.code)
    whole = is_balanced(block.code)
    is_plain_c = not re.search(r"<iostream>|\bstd::|\busing namespace\b", block.code)
    return has_main, whole, is_plain_c, "#include" in block.code, 0 if has_main else len(block.code)


def _unnamed_header(blocks: list[Block], name: str) -> Block | None:
    guard = re.compile(rf"#\s*ifndef\s+_*{re.sub(r'[.-]', '_', name)}", re.IGNORECASE)
    return next((block for block in reversed(blocks) if guard.search(block.code)), None)


def _next_needed(program: str, spare: list[Block]) -> Block | None:
    defined, mentioned = set(defined_functions(program)), set(tokens(program))
    for block in reversed(spare):
        offered = set(defined_functions(block.code))
        if offered & mentioned and not offered & defined:
            return block
    return None
