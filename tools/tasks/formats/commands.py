"""Reads a test's command line, such as `./tool -n in.txt < keys`, without running a shell."""

import posixpath
import re
import shlex
from typing import Any

from .bundle import Bundle


def read_command(line: str, bundle: Bundle, file: str, exact: bool) -> dict[str, Any] | None:
    """A case's `args`, `input` and files. None if the line needs a shell."""
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"|\\.""", "", line)
    if re.search(r"[$`*?;&>(\n]", unquoted.strip()):
        return None
    lexer = shlex.shlex(line, posix=True, punctuation_chars="<|")
    lexer.whitespace_split = True
    if not re.search(r"\s#", unquoted):
        lexer.commenters = ""  # Unlike a shell, shlex starts a comment in the middle of a word.
    try:
        words, source = list(lexer), None
    except ValueError:
        return None
    if words[:1] == ["cat"] and words[2:3] == ["|"]:
        source, words = words[1], words[3:]
    elif words[-2:-1] == ["<"]:
        source, words = words[-1], words[:-2]
    stdin = source and _find(source, bundle, file)
    is_one_program = words and not {"<", "<<", "<<<", "|", "||"} & set(words)
    if not is_one_program or not words[0].startswith("./") or (source and not stdin):
        return None
    case = with_files(words[1:], bundle, file, exact)
    return case | {"input": bundle.text(stdin, exact) if stdin else ""}


def with_files(args: list[str], bundle: Bundle, file: str, exact: bool) -> dict[str, Any]:
    """The arguments, with the files that they name. `used` lists those by their own names."""
    case: dict[str, Any] = {"args": args, "files": {}, "output_files": {}, "used": []}
    for word in args:
        name = posixpath.normpath(word)
        # For `out/3.other`, what is due lies beside the test, as `3.other`.
        due = f"{file.rpartition('.')[0]}.other"
        if found := _find(word, bundle, file):
            case["files"][name] = bundle.text(found, exact)
        elif (found := due) in bundle and posixpath.basename(name) == posixpath.basename(due):
            case["output_files"][name] = bundle.text(found, exact)
        else:
            continue
        case["used"].append(found)
    return case


def _find(word: str, bundle: Bundle, file: str) -> str | None:
    """From the task's folder, or from the test's. If those are one, the path may name it."""
    name = posixpath.normpath(word)
    places = name, posixpath.join(posixpath.dirname(file), name)
    return next((p for p in (*places, name.removeprefix(f"{bundle.name}/")) if p in bundle), None)
