"""Reads what compilers and sanitizers print, for a program and for a project alike."""

import re
from collections.abc import Iterator

from ..results import Evidence, Place, Stack
from ..text import clip
from ..workspace.workspace import Workspace

_MESSAGE, _CODE = 240, 160
# Later warnings often follow from the first, and a model has to read them all.
MAX_WARNINGS, _MAX_FRAMES, _MAX_FAULTS = 3, 4, 200
_PLACE = r"^([^\n:]+\.(?:[chyl]|inc|def)):(\d{1,9}):(?:\d+:)? "
COMPILE_ERROR = re.compile(rf"{_PLACE}(?:fatal )?error: (.*)", re.MULTILINE)
LINK_ERROR = re.compile(
    r"undefined (?:reference to|symbol:) [`']?(\w+)|\"_(\w+)\", referenced from"
    r"|(?:multiple definition of|duplicate symbol:) [`']?(\w+)"
)
_FAULT = re.compile(
    r"ERROR: AddressSanitizer: (?:attempting )?(?P<misuse>[\w-]{1,40})"
    r"|^Direct leak of (?P<bytes>\d+) byte"
    r"|(?<![^\s:])(?P<file>[^\s:]+):(?P<line>\d{1,9})(?::\d+)?: runtime error: (?P<undefined>.*)"
    r"|^Indirect leak of|^SUMMARY: ",
    re.MULTILINE,
)
_STACK = re.compile(r"^(.*)\n((?: *#\d+ .*(?:\n|\Z))+)", re.MULTILINE)
_FRAME = re.compile(r"#\d+ \S+ in (\w+)\S* +([^\n:(]+):(\d{1,9})")


def place_at(workspace: Workspace, path: str, line: int, function: str = "") -> Place | None:
    """The line that a tool means, whichever folder it ran in. None if the file is not ours."""
    parts = [part for part in path.strip().split("/") if part not in (".", "")]
    while ".." in parts:
        parts = parts[parts.index("..") + 1 :]
    wanted = "/" + "/".join(parts)
    found = [n for n in workspace.files if f"/{n}".endswith(wanted) or wanted.endswith(f"/{n}")]
    if not found:
        return None
    name = min(found, key=lambda name: abs(len(name) + 1 - len(wanted)))
    code = "".join(workspace.text(name).split("\n")[line - 1 : line]).strip()
    return Place(file=name, line=line, function=function, code=clip(code, _CODE))


def build_error(log: str, workspace: Workspace) -> Evidence | None:
    """The compiler's first error, or else the linker's."""
    if error := COMPILE_ERROR.search(log):
        place = place_at(workspace, error[1], int(error[2]))
        place = place or Place(file=error[1], line=int(error[2]))
        return Evidence(message=f"Compile error: {clip(error[3], _MESSAGE)}", place=place)
    if error := LINK_ERROR.search(log):
        fault = "defined twice" if error[3] else "never defined"
        function = error[error.lastindex or 1]
        return Evidence(message=f"Link error: the function {function} is {fault}.")
    return None


def warnings(log: str, workspace: Workspace) -> Iterator[Evidence]:
    """The compiler's warnings, each with its line. Those on unused things come last."""
    found = dict.fromkeys(re.findall(rf"{_PLACE}warning: (.*?)(?: \[-W.*)?$", log, re.MULTILINE))
    for path, line, text in sorted(found, key=lambda each: "unused" in each[2])[:_MAX_FAULTS]:
        if place := place_at(workspace, path, int(line)):
            yield Evidence(message=f"Compiler warning: {clip(text, _MESSAGE)}", place=place)


def missing_headers(log: str) -> tuple[str, ...]:
    """The headers that the compiler itself suggests including."""
    notes = "\n".join(re.findall(r"note: .*include.*", log))
    return tuple(dict.fromkeys(re.findall(r"<([\w/]+\.h)>", notes)))


def sanitizer_faults(log: str, workspace: Workspace) -> Iterator[Evidence]:
    """Each memory error, leak or undefined behaviour, with the project's frames of its stacks."""
    faults = [*_FAULT.finditer(log)][:_MAX_FAULTS]
    for fault, end in zip(faults, [*(each.start() for each in faults[1:]), len(log)], strict=False):
        stacks = tuple(_stacks(log[fault.start() : end], workspace))
        if fault["misuse"] == "ABRT":
            yield Evidence(message="The program aborted, as a failed assert does", stacks=stacks)
        elif fault["misuse"]:
            yield Evidence(message=f"Memory error: {fault['misuse']}", stacks=stacks)
        elif fault["bytes"]:
            message = f"Memory leak: {fault['bytes']} bytes are never freed."
            yield Evidence(message=message, stacks=stacks)
        elif fault["undefined"]:
            message = f"Undefined behaviour: {re.sub(r' 0x[0-9a-f]+', '', fault['undefined'])}"
            place = None if stacks else place_at(workspace, fault["file"], int(fault["line"]))
            yield Evidence(message=clip(message, _MESSAGE), place=place, stacks=stacks)


def is_leak(fault: Evidence) -> bool:
    return bool(fault.stacks) and all(stack.role == "Allocated at" for stack in fault.stacks)


def _stacks(report: str, workspace: Workspace) -> Iterator[Stack]:
    for number, (title, lines) in enumerate(_STACK.findall(report)):
        role = "Allocated at" if "allocated" in title else "At"
        role = "Freed at" if "freed by" in title else role
        found = (place_at(workspace, p, int(n), name) for name, p, n in _FRAME.findall(lines))
        frames = tuple(filter(None, found))[:_MAX_FRAMES]
        # A later stack with no such title only says which thread or frame was involved.
        if frames and (role != "At" or not number):
            yield Stack(role=role, frames=frames)
