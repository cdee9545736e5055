"""Finds the C in a model's reply, and tells when a streaming reply holds a whole program."""

import re
from collections.abc import Sequence

from .joining import LOCAL_INCLUDE, join
from .lexer import is_balanced, places_of, scan, tokens
from .library import is_standard
from .outline import definitions, functions, missing_names
from .reply import Block, split_reply

_C_LABELS = {"", "c", "h", "cpp", "c++", "cc", "cxx", "hpp", "c89", "c99", "c11", "c17", "objc"}
# A program may come inside a page of Markdown, or in a shell command that writes it to a file.
_WRAPPER_LABELS = {"markdown", "md", "bash", "sh", "shell"}
_C_SHAPE = re.compile(
    r"^[ \t]*#[ \t]*(?:include[ \t]*[<\"]|define\s|ifndef\s)"
    r"|^[ \t]*(?:typedef\s|struct\s+\w+\s*\{|main\s*\([^()]*\)\s*\{)"
    r"|^[ \t]*(?:(?:static|const|unsigned|long|struct)[ \t]+){0,3}"
    r"(?:void|int|long|char|float|double|bool|\w+_t)[ \t*]+\w+\s*\([^()]*\)\s*[{;]",
    re.MULTILINE,
)
_FILE_OPENING = re.compile(
    r"#[ \t]*(?:include|define|if|ifdef|ifndef|pragma)\b|main\s*\("
    r"|(?:typedef|struct|enum|union|static|extern|const|unsigned|long|int|char|void|double)\s"
)
_BODY = re.compile(r"\)\s*\{")
_OTHER_LANGUAGE = re.compile(
    r"^[ \t]*(?:public\s+(?:class|static)|import\s+\w|def\s+\w+\()", re.MULTILINE
)


def find_program(text: str) -> str | None:
    """The program that a reply (or a plain C file) offers, or None if it has no code."""
    if is_source_file(text):
        return text.rstrip() + "\n"  # Untouched, so that line numbers are the file's own.
    blocks = c_blocks(offered_blocks(text))
    # A program too broken to parse, or in C++, is still better answered by the compiler.
    tries = (functions(b.code) or ("#include" in b.code and _BODY.search(b.code)) for b in blocks)
    return join(blocks) if any(tries) else None


def offered_blocks(text: str) -> Sequence[Block]:
    """The blocks in which a reply gives its answer."""
    reply = split_reply(text)
    if not reply.blocks and not reply.prose:
        # Thinking that never closed holds the only answer there is.
        return split_reply(reply.thinking).blocks
    wrappers = [block.code for block in reply.blocks if block.label in _WRAPPER_LABELS]
    if not wrappers or c_blocks(reply.blocks):
        return reply.blocks
    return [block for code in wrappers for block in split_reply(code).blocks] or reply.blocks


def c_blocks(blocks: Sequence[Block]) -> list[Block]:
    """The blocks that hold C, judged by their content, since labels are often wrong."""
    return [block for block in blocks if _is_c(block)]


def program_is_complete(text: str, shown: str = "") -> bool:
    """Whether the text so far holds a program that needs nothing more, other than `shown`."""
    blocks = c_blocks(split_reply(text).blocks)
    if not blocks or not all(block.closed for block in blocks) or "```" not in text:
        return False
    program = join(blocks)
    awaited = [*LOCAL_INCLUDE.findall(program), *missing_names(program)]
    is_whole = "main" in functions(program) and all(map(is_standard, awaited))
    return is_whole and tokens(program) != tokens(shown)


def files_are_complete(text: str, names: Sequence[str], shown: str) -> bool:
    """Whether the text so far gives each of these files, and not only as it stands in `shown`."""
    blocks = [block for block in split_reply(text).blocks if block.closed]
    is_new = any(not places_of(block.code, shown) for block in blocks)
    return bool(names) and set(names) <= {block.file_name for block in blocks} and is_new


def is_source_file(text: str) -> bool:
    """Whether the text opens and closes as C does, with no fence or other file inside."""
    first = next(scan(text), None)
    if first is None or not _FILE_OPENING.match(text, first.start()):
        return False
    found = tokens(text)
    closes = found[-1] in ("}", ";", "endif") or not is_balanced(text)
    if not closes or "{" not in found or "`" in found:
        return False
    mains = sum((each.kind, each.name) == ("function", "main") for each in definitions(text))
    several = any(text.count(name) > 1 for name in LOCAL_INCLUDE.findall(text))
    return (mains <= 1 or "endif" in found) and not several


def _is_c(block: Block) -> bool:
    if not _C_SHAPE.search(block.code) or _OTHER_LANGUAGE.search(block.code):
        return block.label == "c" and bool(functions(block.code))
    has_includes = block.code.lstrip().startswith("#include")
    return block.label in _C_LABELS or bool(block.file_name) or has_includes
