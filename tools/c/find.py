"""Finds the C in a model's reply, and tells when a streaming reply holds a whole program."""

import re
from collections.abc import Sequence

from ..replies import Block, c_blocks, is_source_file, split_reply
from ..syntax.lexer import tokens
from ..syntax.libc import is_standard
from ..syntax.outline import LOCAL_INCLUDE, functions, missing_names
from ..syntax.tree import parse, text_of, walk
from .joining import join

# A program may come inside a page of Markdown, or in a shell command that writes it to a file.
_WRAPPER_LABELS = {"markdown", "md", "bash", "sh", "shell"}
_BODY = re.compile(r"\)\s*\{")
# In broken code, the parser takes these for names.
_STRAY_WORDS = {"if", "else", "for", "while", "in"}
_PLACES_OF_A_FUNCTION = ("call_expression", "argument_list", "function_declarator")


def find_program(text: str) -> str | None:
    """The program that a reply (or a plain C file) offers, or None if it has no code."""
    if is_source_file(text):
        return text.rstrip() + "\n"  # Untouched, so that line numbers are the file's own.
    blocks = c_blocks(_offered_blocks(text))
    # A program too broken to parse, or in C++, is still better answered by the compiler.
    tries = (functions(b.code) or ("#include" in b.code and _BODY.search(b.code)) for b in blocks)
    return join(blocks) if any(tries) else None


def _offered_blocks(text: str) -> Sequence[Block]:
    """The blocks in which a reply gives its answer."""
    reply = split_reply(text)
    if not reply.blocks and not reply.prose:
        # Thinking that never closed holds the only answer there is.
        return split_reply(reply.thinking).blocks
    wrappers = [block.code for block in reply.blocks if block.label in _WRAPPER_LABELS]
    if not wrappers or c_blocks(reply.blocks):
        return reply.blocks
    return [block for code in wrappers for block in split_reply(code).blocks] or reply.blocks


def program_is_complete(text: str) -> bool:
    """Whether the text so far holds a program that no further block would complete."""
    blocks = c_blocks(split_reply(text).blocks)
    if not blocks or not all(block.closed for block in blocks) or "```" not in text:
        return False
    program = join(blocks)
    # A helper, a type or a header may follow. An undeclared variable is a slip, and what follows
    # that is the same program again.
    names = missing_names(program) - _variables(program) - _STRAY_WORDS
    awaited = [*LOCAL_INCLUDE.findall(program), *names]
    return "main" in functions(program) and all(map(is_standard, awaited))


def may_quote(text: str, shown: str) -> bool:
    """Whether the reply opens with words, and its code so far is only parts of what was shown."""
    rest, code = iter(tokens(shown)), tokens(find_program(text) or "")
    return not text.lstrip().startswith("```") and all(t in rest for t in code if t != ".")


def _variables(program: str) -> set[str]:
    names = walk(parse(program), "identifier")
    values = (e for e in names if e.parent and e.parent.type not in _PLACES_OF_A_FUNCTION)
    return {text_of(each, program) for each in values}
