"""What `run` and `resume` do with a result: print it, and write it where the user has asked."""

import difflib
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from rich.syntax import Syntax

from ..graph.policy import GOOD_ENDS
from ..graph.projects import apply_run
from ..tools.errors import InputError
from ..tools.text import read_text
from .terminal import complain, out, print_json, printable, say, tell

_KEYS = ("status", "reason", "program", "rounds", "tokens", "seconds", "findings", "run_dir")


def require_writable(file: Path | None) -> None:
    """So that no run ends with nowhere to put its result."""
    if file and (file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK)):
        raise InputError(f"-o {file}: not a file that can be written. Does its folder exist?")


def deliver(result: dict[str, Any], given: str | None, flags: dict[str, Any]) -> None:
    """The result is printed first, so that a refusal to write does not lose it."""
    status, is_project = result["status"], "files" in result
    if given and result["program"]:
        names = ", ".join(map(str, flags.get("originals") or ["given"]))
        result = result | {"diff": _diff(given, result["program"], names)}
    if status == "error":
        complain(result["reason"])
    if flags["as_json"]:
        print_json({key: result[key] for key in (*_KEYS, "diff", "files") if key in result})
    else:
        _print(result)
    if status == "solved" and given and given == result["program"] and not result["rounds"]:
        tell("It passed as it was. To have something done to it, add --change.")
    if flags.get("output"):
        _write(flags["output"], result["diff" if is_project else "program"], status)
    if is_project and result["diff"]:
        _apply(result, flags.get("apply", False))


def _print(result: dict[str, Any]) -> None:
    status, tokens = result["status"], result["tokens"]
    if code := result.get("diff", result["program"]):
        if out.is_terminal:
            language = "diff" if "diff" in result else "c"
            out.print(Syntax(printable(code), language, theme="ansi_dark"), soft_wrap=True)
        elif "files" in result:
            sys.stdout.flush()
            sys.stdout.buffer.write(code.encode())  # For `git apply`, which needs every byte.
        else:
            say(code)
    colour = {"solved": "green", "unverified": "yellow"}.get(status, "red")
    say(status if status == "error" else f"{status}: {result['reason']}", f"bold {colour}")
    say(
        f"rounds: {result['rounds']}, tokens: {tokens['input']} in and {tokens['output']} out, "
        f"seconds: {result['seconds']:.0f}\nrun folder: {result['run_dir']}"
    )
    if (task := Path(result["run_dir"], "task.toml")).exists():
        if "[[tests]]" in read_text(task):
            say(f"To verify it, correct the tests in {task} and remove `proposed = true`.")
        else:
            say(f"To verify it, add tests to {task}, or give --example INPUT OUTPUT.")


def _write(file: Path, text: str | None, status: str) -> None:
    if not text:
        tell(f"There is nothing to write to {file}.", "yellow")
    elif file.is_file() and status not in GOOD_ENDS:
        tell(f"{file} is left as it is, since the run did not succeed.", "yellow")
    else:
        file.write_bytes(text.encode())
        tell(f"Wrote {file}.")


def _apply(result: dict[str, Any], is_wanted: bool) -> None:
    if result["status"] not in GOOD_ENDS:
        if is_wanted:
            tell("Nothing was applied, since the run did not succeed.", "yellow")
    elif is_wanted:
        tell(f"Changed {', '.join(apply_run(result['run_dir']))}.")
    else:
        tell(f"To write these changes: pairwatch resume {shlex.quote(result['run_dir'])} --apply")


def _diff(before: str, after: str, name: str) -> str:
    old, new = ((text.rstrip("\n") + "\n").splitlines(keepends=True) for text in (before, after))
    return "".join(difflib.unified_diff(old, new, name, "program.c"))
