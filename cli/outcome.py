"""What `run` and `resume` do with a result: print it, and write it where the user has asked."""

import os
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.syntax import Syntax

from ..graph.context import Context
from ..graph.host import Host
from ..graph.policy import GOOD_ENDS
from ..tools.bytes_as_text import as_bytes, spelt_out
from ..tools.errors import InputError, PairwatchError
from ..tools.projects.project import stored_project
from ..tools.results import PROGRAM_FILE
from ..tools.targets.project import ProjectTarget
from ..tools.text import read_text, write_atomically
from ..tools.transcripts.run_folder import RunFolder
from ..tools.workspace.diff import readable_diff
from ..tools.workspace.workspace import Workspace, is_c
from .exits import Exit
from .terminal import complain, out, print_json, printable, say, show_notices, tell

_KEYS = ("status", "reason", "program", "rounds", "tokens", "seconds", "findings", "run_dir")
_KEYS += ("diff", "files", "reproduced", "applied", "error", "time")
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")  # It may lead to a log, which has to stay.
_EXITS = {"solved": Exit.OK, "unverified": Exit.UNVERIFIED, "error": Exit.ENVIRONMENT}


def check_output(file: Path | None, project: str | Path | None, inputs: Iterable[Path]) -> None:
    """So that no run ends with nowhere to put its result, or puts it over its own source."""
    if not file or str(file) in _STANDARD_OUTPUT:
        return
    is_stream = file.exists() and not (file.is_file() or file.is_dir())
    # A file is replaced from within its folder. The slash shows that this is one.
    needed = [
        *filter(Path.exists, [file]),
        *([] if is_stream else [f"{file.resolve().parent}/"]),
    ]
    if file.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"-o {file}: not a file that can be written. Does its folder exist?")
    if file.exists() and any(each.exists() and file.samefile(each) for each in inputs):
        raise InputError(f"-o {file}: it is one of this run's sources. Name another file.")
    is_inside = project and file.exists() and file.resolve().is_relative_to(Path(project).resolve())
    if project and (is_c(file.name) or (is_inside and file.suffix not in (".diff", ".patch"))):
        raise InputError(
            f"-o {file}: a project's result is a diff, which must not take a source's place. "
            "Name a .diff file, or use --apply."
        )


def deliver(result: dict[str, Any], flags: dict[str, Any]) -> Exit:
    """A refusal to write does not lose the result."""
    status, is_project, folder = result["status"], "files" in result, RunFolder(result["run_dir"])
    given = folder.read_settings().get("given")
    if given and result["program"]:
        name = ", ".join(map(str, flags.get("originals") or [PROGRAM_FILE]))
        texts = given[PROGRAM_FILE], result["program"]
        result = result | {"diff": readable_diff(*(Workspace({name: as_bytes(t)}) for t in texts))}
    if status == "error":
        complain(result["reason"])
    if not flags["as_json"]:
        with suppress(BrokenPipeError):  # A reader such as `head` must not keep files unwritten.
            _print(result)
    if status == "solved" and given and not (is_project or result["diff"] or result["rounds"]):
        tell("It passed as it was. To have something done to it, add --change.")
    code = _EXITS.get(status, Exit.FAILED)
    try:
        if flags.get("output"):
            _write(flags["output"], result["diff" if is_project else "program"], status, folder)
        if is_project:
            result["applied"] = _apply(status, folder, flags) if result["diff"] or given else []
    except (PairwatchError, OSError) as error:
        complain(result.setdefault("error", str(error)))
        code = Exit.BAD_INPUT if isinstance(error, InputError) else Exit.ENVIRONMENT
    if flags["as_json"]:
        print_json({key: value for key, value in result.items() if key in _KEYS})
    return Exit.APPLIED if result.get("applied") and flags.get("if_failing") else code


def _print(result: dict[str, Any]) -> None:
    status, tokens = result["status"], result["tokens"]
    if code := result.get("diff", result["program"]):
        if out.is_terminal:
            shown, language = printable(spelt_out(code)), "diff" if "diff" in result else "c"
            out.print(Syntax(shown, language, theme="ansi_dark"), soft_wrap=True)
        elif "files" in result:
            sys.stdout.flush()
            sys.stdout.buffer.write(code.encode())  # For `git apply`, which needs every byte.
        else:
            say(spelt_out(code))
    colour = {"solved": "green", "unverified": "yellow"}.get(status, "red")
    say(status if status == "error" else f"{status}: {result['reason']}", f"bold {colour}")
    unused = f" ({tokens['unused']} more unused)" if "unused" in tokens else ""
    phases = ", ".join(f"{p} {s:.0f}" for p, s in result.get("time", {}).items() if s >= 1)
    say(
        f"rounds: {result['rounds']}, tokens: {tokens['input']} in and {tokens['output']} out"
        f"{unused}, seconds: {result['seconds']:.0f}{phases and f' ({phases})'}\n"
        f"run folder: {result['run_dir']}"
    )
    if (task := Path(result["run_dir"], "task.toml")).exists():
        if "[[tests]]" in read_text(task):
            check = shlex.join(["pairwatch", "check", str(task.with_name(PROGRAM_FILE)), str(task)])
            say(f"To verify it, correct task.toml, remove `proposed = true`, and run: {check}")
        else:
            say(f"To verify it, add tests to {task}, or give --example INPUT OUTPUT.")


def _write(file: Path, text: str | None, status: str, folder: RunFolder) -> None:
    if not text:
        tell(f"There is nothing to write to {file}.", "yellow")
    elif str(file) in _STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(as_bytes(text))
    elif file.exists() and not file.is_file():  # Such as a pipe, which cannot be replaced.
        file.write_bytes(as_bytes(text))
    elif file.exists() and status not in GOOD_ENDS:
        tell(f"{file} is left as it is, since the run did not succeed.", "yellow")
    else:
        is_replaced = file.exists() and file.read_bytes() != as_bytes(text)
        kept = f" What it held is now {folder.keep(file)}" if is_replaced else ""
        write_atomically({file.resolve(): text})
        tell(f"Wrote {file}.{kept}")


def _apply(status: str, folder: RunFolder, flags: dict[str, Any]) -> list[str]:
    project = stored_project(folder.read_settings())
    host = Host(sandbox=flags["sandbox"], compiler=flags["compiler"], project=project)
    run = host.open(folder, Context())
    best, target = run.progress.best, run.target
    assert isinstance(target, ProjectTarget)
    may_be_luck = (best and best.may_be_luck) or run.stored.get("given_by_luck")
    is_sound = best and run.progress.works(best) and not may_be_luck
    if not (status in GOOD_ENDS and is_sound and best and best.files is not None):
        if flags.get("apply"):
            why = "a change may pass by luck" if may_be_luck else "the run did not succeed"
            tell(f"Nothing was applied, since {why}.", "yellow")
    elif flags.get("apply"):
        with show_notices():
            changed = [*map(str, target.apply(best.files, run.stored.get("earlier", [])))]
        tell(f"Changed {', '.join(changed)}." if changed else "The project has these changes.")
        return changed
    elif not flags["quiet"]:
        tell(f"To write these changes: pairwatch resume {shlex.quote(str(folder.path))} --apply")
    return []
