"""Finds the C in a model's reply, and tells when a streaming reply holds a whole program."""

import re
from collections.abc import Sequence

from ..replies import Block, c_blocks, split_reply
from ..syntax.lexer import is_balanced, places_of, scan, tokens
from ..syntax.libc import is_standard
from ..syntax.outline import definitions, functions, missing_names
from .joining import LOCAL_INCLUDE, join

# A program may come inside a page of Markdown, or in a shell command that writes it to a file.
_WRAPPER_LABELS = {"markdown", "md", "bash", "sh", "shell"}
_FILE_OPENING = re.compile(
    r"#[ \t]*(?:include|define|if|ifdef|ifndef|pragma)\b|main\s*\("
    r"|(?:typedef|struct|enum|union|static|extern|const|unsigned|long|int|char|void|double)\s"
)
_BODY = re.compile(r"\)\s*\{")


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
