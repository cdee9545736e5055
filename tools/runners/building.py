"""What every runner's build has in common: the files and the flags."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from ..bytes_as_text import as_text
from ..errors import InputError
from ..syntax.outline import functions

# The flags that a task may set: those that name no file and start no program.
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
# Fills variables with a pattern, so that a program which passed on a lucky zero fails.
POISON = "-ftrivial-auto-var-init=pattern"
# Newer compilers refuse old-style C that is still taught, unless they are told otherwise.
_OLD_STYLE = ("implicit-int", "implicit-function-declaration")
_OLD_STYLE += ("incompatible-pointer-types", "int-conversion")
# A program's own headers are found with either kind of #include, and hide none of the system's.
OWN_HEADERS = ("-iquote", ".", "-idirafter", ".")
# Sanitizers are pairwatch's to add, to the second build, and colours would hide the errors.
_OURS = ("-fsanitize", "-fno-sanitize", "-fdiagnostics-color", "-static")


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


def language_flags(cflags: str, sanitized: bool = False, *tolerated: str) -> list[str]:
    """A task's flags take the place of the usual ones, since -Werror would make those errors."""
    own = [flag for flag in split_flags(cflags) if not flag.startswith(_OURS)]
    is_strict = any(flag.lstrip("-") in ("Werror", "pedantic-errors") for flag in own)
    lenient = [] if is_strict else [f"-Wno-error={name}" for name in (*_OLD_STYLE, *tolerated)]
    flags = ["-std=gnu17", *lenient, *(own if cflags else ["-Wall"])]
    # The first build has judged the warnings, and an optimiser would hide faults.
    return [*flags, "-w", "-O0"] if sanitized else flags


def write_files(files: Mapping[str, bytes], folder: Path) -> list[str]:
    """Write the files out, and return the sources as a compiler takes them."""
    for name, data in files.items():
        if name.startswith("/") or ".." in name.split("/"):
            raise InputError(f"The name {name!a} leads outside the program's folder.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    # A name that starts with - or @ would be read as an option.
    return [re.sub(r"^(?=[-@])", "./", name) for name in files if name.endswith(".c")]


def find_main(files: Mapping[str, bytes]) -> tuple[str, str]:
    """The source that defines `main`, and the definition up to its body. Both may be empty."""
    for name, data in files.items():
        text = as_text(data) if name.endswith(".c") and b"main" in data else ""
        if text and (main := functions(text).get("main")):
            return name, text[main.start : main.body]
    return "", ""


def is_void(head: str) -> bool:
    """Whether such a `main` returns no status."""
    return bool(re.match(r"void\s+main\b", head))
