"""Finds the file that each part of a reply is meant for, where there are several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ..replies import Block
from ..syntax.lexer import places_of, tokens
from ..syntax.outline import Definition, definitions, functions
from ..syntax.tree import spliced
from .files import File
from .merging import guard_of, is_whole_file, merged_part, similarity
from .patches import PATH, EditRejected, Patch

_SHELLS = {"sh", "bash", "shell", "console"}
_NOT_C = {"make", "makefile", "cmake", "python", "json"}
_SECTION = re.compile(r"^(?=(?://|/\*)\W*(?:[Ff]ile:\s*)?[\w./-]+\.[ch]\W*$)", re.MULTILINE)
_DECLARES = re.compile(r"#|typedef |extern |(?:struct|enum|union) (?:\w+ )?\{")
# A line that only names a file, as in "**src/list.c**" or "Updated Makefile:".
_WORDS_OF_A_TITLE = 3


def place_blocks(files: Sequence[File], blocks: Sequence[Block]) -> dict[str, str]:
    """The new texts of the files that the blocks change. Blocks that only quote are skipped."""
    texts: dict[str, str] = {}
    strays: list[str] = []
    for block in (section for each in blocks for section in _sections(each)):
        title, mention = _names(block)
        if block.label in _SHELLS and not title.endswith(".sh"):
            continue
        named = _called(files, title or PurePosixPath(mention).name)
        named = [file for file in named if file.name == mention] or named
        if title and named and not named[0].is_c:
            texts[_editable(_only(named, title)).name] = f"{block.code}\n"
        elif block.label in _NOT_C or not is_top_level(files, block.code, bool(title)):
            continue
        elif title.endswith((".c", ".h")) and not named:
            strays.append(title)
        elif not is_quoted(files, block.code):
            for file, code in _parts(files, block.code, [f for f in named if f.is_c], bool(title)):
                source = texts.get(_editable(file).name, file.text)
                is_whole = file.shown_whole and is_whole_file(code, source)
                texts[file.name] = f"{code.strip()}\n" if is_whole else merged_part(source, code)
    # Beside a real edit, such a file is a demonstration that nobody asked for.
    if strays and not texts:
        raise EditRejected(f"It does not name a file of the project: there is no {strays[0]}.")
    return texts


def place_patch(files: Sequence[File], patch: Patch) -> File:
    """The file that the patch names, or else the one that holds what it changes."""
    found = _called(files, patch.file)
    if not found and (patch.file.endswith((".c", ".h")) or "/" in patch.file):
        raise EditRejected(f"It does not name a file of the project: there is no {patch.file}.")
    if len(found) != 1:
        found = [file for file in found or files if is_quoted([file], patch.old)]
        found = [file for file in found if file.editable] or found[:1]
    if not found:
        raise EditRejected("The text that it replaces is not in the project.")
    return _editable(_only(found, "The text that it replaces"))


def is_quoted(files: Sequence[File], code: str) -> bool:
    """Whether one of the files holds the code, whatever its layout."""
    words = sorted(set(tokens(code)), key=len, reverse=True)
    return any(all(w in f.text for w in words) and places_of(code, f.text) for f in files)


def is_top_level(files: Sequence[File], code: str, is_named: bool = False) -> bool:
    """Out of its function, a statement such as `int n;` looks like a global's definition."""
    if functions(code) or tokens(code)[:1] in (["#"], ["typedef"]):
        return True
    found = definitions(code)
    only_prototypes = {each.kind for each in found} == {"prototype"}
    if is_named and (only_prototypes or _DECLARES.match(" ".join(tokens(code)))):
        return True
    return bool(found) and all(_holders(files, each) for each in found if each.kind == "data")


def _sections(block: Block) -> Iterator[Block]:
    """One fence may hold several files, each under a comment with its name."""
    first, *others = _SECTION.split(block.code)
    yield from [replace(block, code=first)] * bool(first.strip())
    for code in others:
        title, _, rest = code.partition("\n")
        yield Block(rest.strip("\n"), block.label, heading=title.strip("/* "))


def _names(block: Block) -> tuple[str, str]:
    """The file that the block is headed with, and one that a sentence before it mentions."""
    lines = [line for line in block.heading.split("\n")[::-1] if PATH.search(line)]
    # In "```makefile" the label is the language, unless nothing else names a file.
    lines.sort(key=lambda line: line.lower() == "makefile")
    if not lines:
        return "", block.file_name
    name, words = PATH.findall(lines[0])[-1], re.findall(r"\w[\w./-]*", lines[0])
    return (name, "") if len(words) <= _WORDS_OF_A_TITLE else ("", name)


def _called(files: Sequence[File], name: str) -> list[File]:
    """The files that a name may mean. A path that leads out of the project means none."""
    path = PurePosixPath(name)
    if ".." in path.parts or path.is_absolute():
        raise EditRejected(f"{name} is outside the project.")
    for wanted in (str(path), re.sub(r"^[ab]/", "", str(path))):
        found = [file for file in files if file.name == wanted]
        if found := found or [
            f for f in files if f"/{f.name}".lower().endswith(f"/{wanted}".lower())
        ]:
            return found
    return []


def _parts(
    files: Sequence[File], code: str, named: list[File], is_titled: bool
) -> Iterator[tuple[File, str]]:
    """The code for each file. What is new goes with the first definition that has a home."""
    guard = guard_of(code)
    if not is_titled and (same := [f for f in files if guard and guard_of(f.text) == guard]):
        named, is_titled = same, True
    if is_titled and len(named) == 1:
        home, others = _editable(named[0]), [file for file in files if file.editable]
        # A public function has one definition, wherever the title would put it.
        public = (d for d in functions(code).values() if not code.startswith("static", d.start))
        strays = [d for d in public if d.name != "main" and not _holders(named, d)]
        homes = {d: found[0][0] for d in strays if len(found := _holders(others, d)) == 1}
    else:
        found = list(functions(code).values()) or definitions(code)
        homes = {d: file for d in found if (file := _home(files, named, d, code))}
        home = next(iter(homes.values()), None) or _default(files, named, code)
    moved = [each for each, file in homes.items() if file != home]
    # A `main` for a file that has none is a demonstration, and would clash with that of the tests.
    main = functions(code).get("main")
    dropped = [main] if main and main not in homes and "main" not in functions(home.text) else []
    if not (dropped and len(functions(code)) == 1):
        yield home, spliced(code, *((each.start, each.end, "") for each in moved + dropped))
    yield from ((homes[each], code[each.start : each.end]) for each in moved)


def _home(files: Sequence[File], named: list[File], new: Definition, code: str) -> File | None:
    """Of several files that define the name, the one whose version is most like the new one."""
    found = _holders(named, new) or _holders(files, new)
    editable = [(file, old) for file, old in found if file.editable]
    if new.kind == "include" or not (found := editable or found[: new.name != "main"]):
        return None
    text = code[new.start : new.end]
    alike = [(similarity(file.text[old.start : old.end], text), file) for file, old in found]
    best = max(score for score, _ in alike)
    return _only([*dict.fromkeys(f for score, f in alike if score == best)], f"`{new.name}`")


def _holders(files: Sequence[File], new: Definition) -> list[tuple[File, Definition]]:
    return [
        (file, old)
        for file in files
        if file.is_c and new.name in file.text
        for old in definitions(file.text)
        if (old.kind, old.name) == (new.kind, new.name)
    ]


def _default(files: Sequence[File], named: list[File], code: str) -> File:
    """For code that is all new: a source if it has functions, and else a header."""
    editable = [file for file in files if file.editable and file.is_c]
    suffix = ".c" if functions(code) else ".h"
    found = [file for file in named if file.editable and file.name.endswith(suffix)]
    found = found or [file for file in editable if file.name.endswith(suffix)] or editable
    # The source beside the header that declares it.
    stems = {f.name[:-2] for f in editable if any(name in f.text for name in functions(code))}
    return _only([file for file in found if file.name[:-2] in stems] or found, "Its code")


def _only(found: Sequence[File], subject: str) -> File:
    if len(found) != 1:
        names = ", ".join(file.name for file in found[:5])
        raise EditRejected(f"{subject} may belong to any of {names}, and it does not name one.")
    return found[0]


def _editable(file: File) -> File:
    if not file.editable:
        raise EditRejected(f"{file.name} may not be changed.")
    return file
