"""Finds the program among one student's files: its `main`, its other sources and its headers."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath

from ..bytes_as_text import as_bytes
from ..c.find import find_program
from ..errors import InputError
from ..syntax.lexer import tokens
from ..syntax.outline import definitions
from ..tasks.program import Source
from ..text import listed, quote
from .uploads import ARCHIVE_ENDINGS, File, is_archive

_EARLIER = r"old|backup|bak|orig(?:inal)?|draft"
_LATER = r"late|final|new|fixed|updated|corrected|second|resubmi\w+|copy"
VERSION = rf"(?i)(?:(?:^|[-_. ]+)(?:{_EARLIER}|{_LATER}|v\d+)| ?\(\d+\))+$"
# Canvas calls a student's second main.c main-1.c. Between students, such a number tells them apart.
_OWN_VERSION = rf"{VERSION}|-\d$"
_TESTS = re.compile(r"(?i)(?:^|[/_-])(?:unit[-_]?)?tests?(?![a-z])|(?:^|/)CMakeFiles/")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)', re.MULTILINE)
_SYSTEM_HEADER = re.compile(r"(?:std\w+|string|math|ctype|time|limits|assert|errno|float)\.h")
# Files that were saved within this time of each other came together.
_SAME_TIME_SECONDS = 60
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Choice:
    """`names` are those of a file that is likely to hold `main`. `pattern` is a rule for it."""

    names: tuple[str, ...] = ("main",)
    pattern: str = ""

    def allows(self, file: File) -> bool:
        if not self.pattern:
            return True
        paths = ("/".join(parts).lower() for parts in (file.parts, _unversioned(file)))
        return any(fnmatch(f"/{path}", f"*/{self.pattern.lower()}") for path in paths)

    def prefers(self, file: File) -> bool:
        parts = *file.parts[-2:], *_unversioned(file)[-2:]
        return any(stem(part).lower() in self.names for part in parts if part)


def stem(name: str) -> str:
    """Without the ending of a source or an archive."""
    ending = next((each for each in (*ARCHIVE_ENDINGS, ".c") if name.lower().endswith(each)), "")
    return name[: len(name) - len(ending)]


def is_test(file: File) -> bool:
    return bool(_TESTS.search("/".join(_inside_upload(file))))


def choose_main(files: Sequence[File], choice: Choice) -> File:
    """That of the latest upload which has one. A student who has none is refused with the cause."""
    sources = [file for file in files if file.is_c and choice.allows(file)]
    mains = [file for file in sources if file.has_main]
    faults = [file.fault for file in files if file.fault]
    if faults and not mains:
        raise InputError(faults[0])
    if not sources:
        names = [file.parts[-1] for file in files if not file.parts[-1].startswith(".")]
        found = f", only {listed(names, 4)}" if names else ""
        raise InputError(f"No {choice.pattern or '.c file'} was handed in{found}.")
    mains = [file for file in mains if not is_test(file)] or mains or sources
    if len(mains) == 1:
        return mains[0]
    latest = _upload(max(mains, key=_upload_order))

    def rank(file: File) -> tuple[object, ...]:
        return choice.prefers(file), _version(file.parts)

    rivals = [file for file in mains if _upload(file) == latest]
    best = max(rivals, key=lambda file: (*rank(file), file.modified))
    tied = [
        file
        for file in rivals
        if file.has_main and rank(file) == rank(best) and file.text != best.text
        if best.modified - file.modified < _SAME_TIME_SECONDS or _are_numbered(file, best)
    ]
    if tied:
        names = listed(sorted("/".join(_inside_upload(file)) for file in (best, *tied)), 4)
        raise InputError(f"Several programs were handed in: {names}. Choose one with --main.")
    return best


def sources_of(main: File, files: Sequence[File], *, only_needed: bool = False) -> list[File]:
    """`main`, and each other source that defines nothing twice. The nearest and latest come first.

    A source of another upload, or any with `only_needed`, has to define something that is used.
    """
    included = {each for file in files for _, each in _includes(file, files)}
    others = [f for f in files if f.is_c and not (f.has_main or f is main or f in included)]
    others.sort(key=lambda file: _nearness(file, main), reverse=True)
    chosen = [main]
    for _ in others:  # Each may be needed by one that was added before it.
        count, defined = len(chosen), set[str]().union(*map(exported, chosen))
        for file in (each for each in others if each not in chosen):
            own = exported(file)
            is_beside = _upload(file) == _upload(main) and not (only_needed or is_test(file))
            is_needed = any(own.intersection(each.code.split()) for each in chosen)
            if not own & defined and (is_needed or (is_beside and _version(file.parts) >= (0, 0))):
                chosen.append(file)
                defined |= own
        if len(chosen) == count:
            break
    return chosen


def assemble(sources: Sequence[File], files: Sequence[File]) -> tuple[Source, list[File]]:
    """The program, and the files that went into it. A lone source needs no name."""
    used, wanted = list(sources), list[tuple[File, str, File]]()
    for file in used:
        if "\0" in (file.text or ""):
            raise InputError(f"{file.path}: not a text file. Save it as UTF-8.")
        for spelling, header in _includes(file, files):
            wanted.append((file, spelling, header))
            used += [] if header in used else [header]
    if len(used) == 1:
        if (text := program_in(used[0].text or "")) is None:
            raise InputError(f"{used[0].path.name} holds no C program.")
        return text, used
    shared = len(posixpath.commonprefix([file.parts[:-1] for file in used]))
    names = {file: _name(file, shared, file in sources) for file in used}
    program = {names[file]: as_bytes(file.text or "") for file in used}
    # A student's editor finds a header in another folder, or in other capitals. So do these.
    for file, spelling, header in wanted:
        place = posixpath.normpath(posixpath.join(posixpath.dirname(names[file]), spelling))
        place = spelling.removeprefix("<") if spelling.startswith("<") else place
        is_free = not any(
            f"{n}/".startswith(f"{place}/") or place.startswith(f"{n}/") for n in program
        )
        if is_free and not place.startswith(("..", "/")):
            target = posixpath.relpath(names[header], posixpath.dirname(place) or ".")
            if place.endswith(".c"):  # It would be compiled a second time.
                program[names[file]] = program[names[file]].replace(
                    as_bytes(f'"{spelling}"'), as_bytes(f'"{target}"')
                )
            else:
                program[place] = as_bytes(f'#include "{target}"\n')
    for name in program:
        is_also_a_folder = any(other.startswith(f"{name}/") for other in program)
        if is_also_a_folder or len(as_bytes(name)) > _LONGEST_NAME or "\0" in name:
            raise InputError(f"A file cannot have the name {quote(name)}.")
    return tuple(program.items()), used


def program_in(text: str, is_c_file: bool = True) -> str | None:
    """A `.c` file is the bytes that it is. Any other, or one with a fence, is a model's reply."""
    is_fenced = re.search(r"(?m)^[ \t]*```", text) and "`" in tokens(text)
    if not is_c_file or not {*"{#;"} & {*text} or is_fenced:
        return find_program(re.sub(r"\r\n?", "\n", text))
    return text


def _name(file: File, shared: int, is_compiled: bool) -> str:
    """Exactly the files whose names end in `.c` are compiled."""
    name = "/".join(part for part in file.parts[shared:] if part.strip("."))
    if not file.is_c:
        return name
    return f"{name[:-2]}.c" if is_compiled else f"{name}.inc"


def _includes(file: File, files: Sequence[File]) -> list[tuple[str, File]]:
    """The student's own files that it includes, each with its spelling and any opening `<`."""
    found: list[tuple[str, File]] = []
    for mark, spelling in _INCLUDE.findall(file.lines):
        name = PurePosixPath(spelling.replace("\\", "/")).name.lower()
        if mark == "<" and _SYSTEM_HEADER.fullmatch(name):
            continue
        named = [
            each
            for each in files
            if each.text is not None and each is not file
            if name in (each.parts[-1].lower(), _unversioned(each)[-1].lower())
        ]
        ending = f"/{spelling.lstrip('./')}"
        spelt = [each for each in named if "/".join(("", *_unversioned(each))).endswith(ending)]
        if named:
            best = max(spelt or named, key=lambda each: _nearness(each, file))
            found.append((f"<{spelling}" if mark == "<" else spelling, best))
    return found


def exported(file: File) -> set[str]:
    """The functions and variables that a second definition would clash with."""
    text = file.lines
    private = re.compile(r"#|(?:static|typedef|extern)\b|(?:struct|union|enum)\s*\w*\s*\{")
    found = (each for each in definitions(text) if each.kind in ("function", "data"))
    return {each.name for each in found if not private.match(text, each.start)}


def _nearness(file: File, to: File) -> tuple[object, ...]:
    """An archive is a whole. Of loose files, a later one replaces its namesake."""
    own, theirs = ([*filter(is_archive, _upload(each))] for each in (file, to))
    shared = posixpath.commonprefix([file.parts[1:-1], to.parts[1:-1]])
    return own == theirs, len(shared), _version(file.parts), file.modified


def _upload(file: File) -> tuple[str, ...]:
    """The archive that it came in, or else the delivery."""
    end = next((at + 1 for at, part in enumerate(file.parts) if is_archive(part)), 1)
    return file.parts[:end]


def _inside_upload(file: File) -> tuple[str, ...]:
    return file.parts[len(_upload(file)) :] or file.parts[-1:]


def _upload_order(file: File) -> tuple[object, ...]:
    return _version(_upload(file)), file.uploaded or file.modified


def _unversioned(file: File) -> tuple[str, ...]:
    split = map(posixpath.splitext, file.parts)
    return tuple(re.sub(_OWN_VERSION, "", name) + ending for name, ending in split)


def _version(parts: Sequence[str]) -> tuple[int, int]:
    """What a name says of its age: `main_old` < `main` < `main (2)` < `main_final`."""
    found = (re.search(_OWN_VERSION, posixpath.splitext(stem(part))[0]) for part in parts)
    marks = " ".join(each[0] for each in found if each).lower()
    age = -1 if re.search(_EARLIER, marks) else len(re.findall(_LATER, marks))
    return age, sum(map(int, re.findall(r"\d{1,9}", marks)))


def _are_numbered(one: File, other: File) -> bool:
    """As ex1.c and ex2.c are, whose times say nothing of which is wanted."""
    names = {"/".join(file.parts) for file in (one, other)}
    return len(names) > len({re.sub(r"\d+", "0", name) for name in names})
