"""One submission for each student, from the files, folders and archives that the teacher names."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..bytes_as_text import as_bytes, as_text
from ..errors import InputError
from ..tasks.program import Source
from ..tasks.task import with_constants
from ..text import listed, natural_order, read_bytes, unmarked
from .programs import Choice, assemble, choose_main, is_test, program_in, sources_of, stem
from .students import Level, Student, delivered, first_name, levels
from .uploads import File, is_archive, read_uploads

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    """`file` holds its `main`. With a `fault` it cannot be built. `note` says what is unused."""

    student: str
    file: Path
    program: Source | None = None
    id: str = ""
    fault: str = ""
    note: str = ""


def find_submissions(
    paths: Sequence[Path], task_name: str = "", main: str = ""
) -> list[Submission]:
    """Of a student's several programs, the one that counts is `main`, or is named like the task."""
    choice, found = Choice(("main", task_name.lower()), main), list[Submission]()
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        try:
            found += _in_class(path, choice) if is_collection(path) else [_in_file(path)]
        except InputError as error:
            if len(paths) == 1:
                raise
            found.append(Submission(stem(path.name), path, fault=str(error)))
    found = [*{(each.file, each.id): each for each in found}.values()]
    namesakes = Counter((each.student, each.id) for each in found)
    return [
        replace(each, student=stem(str(each.file)))
        if namesakes[each.student, each.id] > 1 and not each.id
        else each
        for each in found
    ]


def as_judged(submission: Submission, package: Path, constants: Mapping[str, str]) -> Submission:
    """A contest package's own submissions may use its constants. In any other, braces are C."""
    program = submission.program
    if not (
        program and submission.file.resolve().is_relative_to(package.resolve() / "submissions")
    ):
        return submission
    if isinstance(program, str):
        return replace(submission, program=with_constants(program, constants))
    files = ((name, as_bytes(with_constants(as_text(data), constants))) for name, data in program)
    return replace(submission, program=tuple(files))


def is_collection(path: Path) -> bool:
    return path.is_dir() or is_archive(path.name)


def _in_file(path: Path) -> Submission:
    text = unmarked(read_bytes(path))
    if "\0" in text:
        raise InputError(f"{path}: not a text file. Save it as UTF-8.")
    return Submission(stem(path.name), path, program_in(text, path.suffix.lower() == ".c"))


def _in_class(path: Path, choice: Choice) -> list[Submission]:
    files, found = read_uploads(path), list[Submission]()
    if not any(file.is_c or file.fault for file in files):
        raise InputError(f"{path}: it holds no .c file.")
    for level in levels(files, choice):
        found += [_submission(student, choice) for student in level.students]
        found += _loose(level, choice, path.resolve())
    if len(found) == 1 and path.is_file() and found[0].student == found[0].file.stem:
        return [replace(found[0], student=stem(path.name))]
    return sorted(found, key=lambda each: natural_order(each.student))


def _loose(level: Level, choice: Choice, root: Path) -> Iterator[Submission]:
    """Each source is a student's, unless it is part of the only program or has a later version."""
    files = [delivered(file) for file in level.loose]
    sources = [f for f in files if f.is_c and not _is_in_tests(f)]
    sources = [*filter(choice.allows, sources)] or sources
    stems, groups = {stem(f.parts[-1]) for f in sources}, defaultdict[str, list[File]](list)
    for file in sources:
        groups["/".join([*file.parts[1:-1], first_name(file.parts[-1], stems)])].append(file)
    programs = [name for name, own in groups.items() if any(file.has_main for file in own)]
    shared = [file for file in files if file.text is not None and not file.has_main]
    used = set[Path]()
    for name in [*programs, *(name for name in groups if name not in programs)]:
        if used.isdisjoint(file.path for file in groups[name]):
            is_only = programs == [name]
            student = level.prefix + name
            # A name such as main.c says nothing of whose it is.
            if is_only and not level.students and choice.prefers(groups[name][0]):
                student = level.prefix.rstrip("/") or stem(root.name)
            yield _submission(Student(student, files=groups[name]), Choice(), shared, is_only, used)
    others = [f.path for f in files if f.path not in used and (f.is_c or f.text is None)]
    if others := [path for path in others if not path.name.startswith(".")]:
        _log.warning("Not checked, being no student's program: %s.", listed(sorted(others)))


def _is_in_tests(file: File) -> bool:
    return is_test(replace(file, parts=(*file.parts[:-1], "")))


def _submission(
    student: Student,
    choice: Choice,
    shared: Sequence[File] = (),
    may_link_shared: bool = False,
    used: set[Path] | None = None,
) -> Submission:
    """`shared` files may be anybody's. The paths of those that are accounted for go into `used`."""
    own, used = student.files, set() if used is None else used
    used.update(file.path for file in own)
    place = Path(os.path.commonpath([file.path for file in own]))
    try:
        main = choose_main(own, choice)
        at_hand = [*own, *shared]
        sources = sources_of(main, at_hand if may_link_shared else own, only_needed=bool(shared))
        program, taken = assemble(sources, at_hand)
    except InputError as error:
        return Submission(student.name, place, id=student.id, fault=str(error))
    used.update(file.path for file in taken)
    unused = [
        os.path.relpath(f.path, place)
        for f in own
        if f.is_c and f not in taken and not _is_in_tests(f)
    ]
    notes = [f"Not used: {listed(unused, 4)}."] if unused else []
    notes += [file.fault for file in own if file.fault][:2]
    if any(file.parts[0] == "late" for file in taken):
        notes.insert(0, "Late.")
    return Submission(student.name, main.path, program, student.id, note=" ".join(notes))
