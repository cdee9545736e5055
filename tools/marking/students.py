"""Tells whose each file is, as Moodle, Canvas, GitHub Classroom and people lay them out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .programs import VERSION, Choice, exported, is_test, stem
from .uploads import File, is_archive

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>.+?)_(?P<late>(?i:late)_)?(?P<id>\d+)_"
    r"(?:(?P<upload>\d{1,18})_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
# A contest package sorts its programs by their verdicts.
_VERDICT = re.compile(r"(?:\w+_)?accepted|rejected|wrong_answer|time_limit_exceeded|run_time_error")
_PROJECT_FILE = re.compile(r"(?i)readme(?:\.\w+)?|makefile|cmakelists\.txt")
# A folder with only these in it holds one program, and no class.
_PROGRAM_FOLDERS = {"src", "source", "include", "inc", "headers", "lib"}
_BY_PRODUCTS = {"test", "tests", "build", "bin", "obj", "doc", "docs"}
_MOST_OF_ONE_STUDENT = 3


@dataclass
class Student:
    """The first part of each file's name stands for the delivery that it came in."""

    name: str
    id: str = ""
    files: list[File] = field(default_factory=list)


@dataclass
class Level:
    """One folder of a class: its `students`, and the `loose` files that have no owner yet."""

    students: list[Student]
    loose: list[File]
    prefix: str


def levels(files: Sequence[File], choice: Choice, prefix: str = "") -> Iterator[Level]:
    """The folder whose files these are, and then each folder in it that holds several students."""
    entries = defaultdict[str, list[File]](list)
    for file in files:
        entries[file.parts[0]].append(file)
    students = _named_by_a_site(entries)
    entries = {name: own for name, own in entries.items() if name[0] != "." or own[0].fault}
    folders = {name.lower() for name, own in entries.items() if len(own[0].parts) > 1}
    is_program = bool(folders & _PROGRAM_FOLDERS) or any(
        len(f.parts) == 1 and f.has_main for f in files
    )
    is_program &= folders <= _PROGRAM_FOLDERS | _BY_PRODUCTS
    loose, groups, stems = list[File](), defaultdict[str, list[File]](list), set(map(stem, entries))
    for name, own in entries.items():
        if (own[0].fault and len(own[0].parts) == 1) or (
            name.lower() in folders and not is_program
        ):
            groups[first_name(name, stems)] += own
        else:
            loose += own
    is_alone = len(groups) == 1 and not students and not any(file.has_main for file in loose)
    several = [name for name, own in groups.items() if not _is_one_student(own, choice, is_alone)]
    for name, own in groups.items():
        # Where most folders are one student's, so is one with a second upload or a second program.
        if name in several and not (2 * len(several) < len(groups) and _may_be_one_student(own)):
            yield from levels(_inside(own), choice, prefix if is_alone else f"{prefix}{name}/")
            continue
        # A student may have sent a source first, and an archive later.
        twins = [file for file in loose if file.is_c and first_name(file.parts[0], {name}) == name]
        loose = [file for file in loose if file not in twins]
        students.append(Student(prefix + name, files=[*own, *map(delivered, twins)]))
    yield Level(students, loose, prefix)


def first_name(name: str, stems: set[str]) -> str:
    """`ann` for `ann (1).zip`, if there is an `ann`."""
    first = re.sub(VERSION, "", stem(name))
    return first if first in stems else stem(name)


def delivered(file: File, delivery: str = "") -> File:
    return replace(file, parts=(delivery, *file.parts))


def _inside(files: Sequence[File]) -> list[File]:
    return [replace(file, parts=file.parts[1:] or file.parts) for file in files]


def _named_by_a_site(entries: dict[str, list[File]]) -> list[Student]:
    """Takes their entries out. Each file gets back the name that the student gave it."""
    students: dict[tuple[str, str], Student] = {}
    for entry, found in _site_names(entries).items():
        key, said = (found["name"], found["id"]), found.groupdict()
        student = students.setdefault(key, Student(*key))
        for file in entries.pop(entry):
            name = (
                []
                if found["file"] in ("", ".zip") and len(file.parts) > 1
                else [found["file"] or entry]
            )
            file = replace(file, parts=(*name, *file.parts[1:]))
            if order := said.get("upload"):  # Canvas's times are all that of the download.
                file = replace(file, uploaded=int(order), modified=file.modified + int(order))
            student.files.append(delivered(file, "late" if said.get("late") else ""))
    return list(students.values())


def _site_names(entries: dict[str, list[File]]) -> dict[str, re.Match[str]]:
    moodle = {name: found for name in entries if (found := _MOODLE.fullmatch(name))}
    canvas = {name: found for name in entries if (found := _CANVAS.fullmatch(name))}
    # Names such as lab_2024_0115_ann.c have Canvas's form, but start alike or share a number.
    programs = sum(any(file.has_main for file in entries[name]) for name in canvas)
    people = {(found["name"], found["id"]) for found in canvas.values()}
    names, ids = ({each[at] for each in people} for at in (0, 1))
    is_canvas = programs <= 2 or (len(names) > 1 and len(ids) > len(people) / 2)
    uploads = {(f["name"], f["upload"]): stem(f["file"]) for f in canvas.values() if f["upload"]}
    is_canvas &= all(
        uploads[f["name"], f["upload"]] == stem(f["file"]) for f in canvas.values() if f["upload"]
    )
    return (canvas if is_canvas else {}) | moodle


def _is_one_student(own: Sequence[File], choice: Choice, is_alone: bool) -> bool:
    """A folder of several programs is taken for several students, so that nobody loses a row."""
    files, entry = _inside(own), own[0].parts[0]
    names = {part for file in files for part in file.parts}
    if {file.parts[0] for file in own} != {entry} or {".git", ".github"} & {
        f.parts[0] for f in files
    }:
        return True
    named_by_a_site = sum(
        bool(_MOODLE.fullmatch(each) or _CANVAS.fullmatch(each)) for each in names
    )
    if named_by_a_site > 1 or _VERDICT.fullmatch(entry):
        return False
    stems = set(map(stem, names))
    archives = {_first_version(file, stems) for file in files if _is_an_upload(file)}
    if is_archive(entry) and not is_alone:
        return len(archives) <= 2
    programs = [f for f in files if _is_a_program(f, files) and choice.allows(f)]
    # A whole class may have a name such as test-1 in its paths.
    is_spread = is_alone or len({file.parts[0] for file in programs if file.parts[1:]}) > 1
    programs = [file for file in programs if not is_test(delivered(file))] or programs * is_spread
    at_top = (f for f in programs if len(f.parts) == 1 or f.parts[0].lower() in _PROGRAM_FOLDERS)
    distinct = archives | {_first_version(file, stems) for file in programs}
    is_class = is_alone and len(distinct) > _MOST_OF_ONE_STUDENT  # One of them may be a main.c.
    return len(distinct) <= 1 or (not is_class and any(map(choice.prefers, at_top)))


def _may_be_one_student(own: Sequence[File]) -> bool:
    files = _inside(own)
    entries = {file.parts[0] for file in files if file.has_main}
    is_project = any(_PROJECT_FILE.fullmatch(file.parts[0]) for file in files)
    is_named = re.sub(VERSION, "", own[0].parts[0])  # A folder called `late` is nobody's.
    return bool(is_named) and len(entries) == 2 and (is_project or all(map(is_archive, entries)))


def _is_an_upload(file: File) -> bool:
    return bool(file.is_c or file.fault) and any(map(is_archive, file.parts))


def _is_a_program(file: File, files: Sequence[File]) -> bool:
    """A source that has nothing to do with the others may be a program that lacks its `main`."""
    if file.has_main or not file.is_c:
        return file.has_main
    others = {word for each in files if each is not file for word in each.code.split()}
    is_included = any(f'{file.parts[-1]}"' in word for word in others)
    return not (is_included or '# include "' in file.code or exported(file) & others)


def _first_version(file: File, stems: set[str]) -> tuple[str, ...]:
    """The same for `ex.zip`, `ex (1).zip`, `ex2.c` and `late/ex.c`."""
    names: list[str] = []
    for part in file.parts:
        name = re.sub(VERSION, "", stem(part))
        unnumbered = re.sub(r"[-_ ]?\d$", "", name)
        names.append(unnumbered if unnumbered in stems and not unnumbered[-1:].isdigit() else name)
        if is_archive(part):
            break
    return tuple(filter(None, names))
