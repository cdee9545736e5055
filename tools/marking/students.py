"""Tells whose each file is, as Moodle, Canvas, GitHub Classroom and people lay them out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .programs import VERSION, Choice, exported, is_test, stem
from .uploads import File, is_archive

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>.+?)_(?P<late>(?i:late)_)?(?P<id>\d+)_(?P<upload>\d{1,18})_(?P<file>.+)"
)
# At the top of a download, these show that it is one program and no class.
_PROGRAM_FOLDERS = ("src", "source", "include", "inc", "headers", "lib")
_BY_PRODUCTS = ("test", "tests", "build", "bin", "obj", "doc", "docs")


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
    students, loose, groups = (
        _named_by_a_site(entries),
        list[File](),
        defaultdict[str, list[File]](list),
    )
    stems = {stem(name) for name in entries}
    has_own_main = any(file.has_main and _is_loose(file) for file in files)
    for name, own in entries.items():
        if _is_loose(own[0]) or (has_own_main and name.lower() in _BY_PRODUCTS):
            loose += own
        elif not name.startswith(".") or own[0].fault:
            first = re.sub(VERSION, "", stem(name))
            groups[first if first in stems else stem(name)] += own
    for name, own in groups.items():
        # A student may have sent a source first, and an archive later.
        twins = [f for f in loose if f.is_c and re.sub(VERSION, "", stem(f.parts[0])) == name]
        inside = [replace(file, parts=file.parts[1:] or file.parts) for file in own]
        is_alone = len(groups) == 1 and not students and not has_own_main
        is_archived = is_archive(own[0].parts[0]) and not is_alone
        if len({file.parts[0] for file in own}) > 1 or _is_one_student(inside, choice, is_archived):
            loose = [file for file in loose if file not in twins]
            students.append(Student(prefix + name, files=[*own, *map(delivered, twins)]))
        else:
            yield from levels(inside, choice, prefix if is_alone else f"{prefix}{name}/")
    yield Level(students, loose, prefix)


def delivered(file: File, delivery: str = "") -> File:
    return replace(file, parts=(delivery, *file.parts))


def _is_loose(file: File) -> bool:
    first, *rest = file.parts
    return first.lower() in _PROGRAM_FOLDERS if rest else not (file.fault or first.startswith("."))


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
    # Names such as lab_2024_0115_ann.c have Canvas's form, but all start alike.
    programs = sum(any(file.has_main for file in entries[name]) for name in canvas)
    is_canvas = programs <= 2 or len({found["name"] for found in canvas.values()}) > 1
    is_canvas &= len({(each["name"], each["upload"]) for each in canvas.values()}) == len(canvas)
    return (canvas if is_canvas else {}) | moodle


def _is_one_student(files: Sequence[File], choice: Choice, is_archived: bool) -> bool:
    """A folder of several programs is taken for several students, so that nobody loses a row."""
    names = {part for file in files for part in file.parts}
    if sum(bool(_MOODLE.fullmatch(name) or _CANVAS.fullmatch(name)) for name in names) > 1:
        return False
    if any(file.parts[0] in (".git", ".github") for file in files):
        return True
    programs = [
        file
        for file in files
        if (_is_a_program(file, files) and choice.allows(file) and not is_test(delivered(file)))
        or any(map(is_archive, file.parts))
    ]
    stems = set(map(stem, names))
    distinct = {_first_version(file, stems) for file in programs}
    if is_archived:
        return (
            len({_first_version(f, stems) for f in programs if any(map(is_archive, f.parts))}) < 3
        )
    own = (file for file in programs if len(file.parts) == 1 or _is_loose(file))
    return len(distinct) <= 1 or any(map(choice.prefers, own))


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
