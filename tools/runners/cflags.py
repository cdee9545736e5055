"""The compiler flags that a task may set: those that name no file and start no program."""

import re
import shlex

_SWITCHES = (
    "common|builtin|wrapv|trapv|strict-aliasing|strict-overflow|(?:un)?signed-char|omit-frame-"
    r"pointer|stack-protector(?:-all|-strong)?|fast-math|unroll-loops|inline|asm|permissive|"
    r"gnu89-inline|analyzer|pic|PIC|pie|PIE|sanitize[\w=,-]*|diagnostics-color(?:=\w+)?"
)
_ALLOWED = re.compile(
    r"--?(?:ansi|pedantic|pedantic-errors|std=[\w:]+)|-W[\w=+-]*|-w|-O\w*|-g(?:gdb)?\d?|-pipe"
    rf"|-[DU]\w+(?:=[^\n]*)?|-l[\w+-]+|-pthread|-static|-f(?:no-)?(?:{_SWITCHES})",
    re.ASCII,
)


def split_flags(text: str) -> list[str]:
    """The flags, one a word. Raises ValueError for one that is not allowed."""
    flags = shlex.split(re.sub(r"(?<!\S)(-[DUl])\s+", r"\1", text))
    for flag in flags:
        if not _ALLOWED.fullmatch(flag):
            raise ValueError(
                f"{flag!a} is not allowed. Flags may set the standard (-ansi, -std=, -pedantic), "
                "warnings (-W), macros (-D, -U), optimisation (-O, common -f), -g and "
                "libraries (-l)."
            )
    return flags
