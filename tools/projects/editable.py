"""Tells a project's own code from its tests, which a model must not change."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from ..errors import InputError, suggestion
from ..workspace.workspace import Workspace, is_c
from .checks import checks_in, holds_only_tests
from .project import Project

BUILD_FILE = re.compile(r"(?:^|/)(?:(?:GNU)?[Mm]akefile[.\w]*|CMakeLists\.txt|meson\.build)$|\.mk$")

_TEST_PLACE = re.compile(
    r"(?:^|/)(?:t|test[^/]*|specs?|[^/]*[_-]tests?|unittests?)/|(?:^|/)t\d*\.c$"
    r"|(?:^|[/_.-])(?:(?:unit|run|self)?tests?|spec)(?:[_.\d-][^/]*)$"
    r"|(?-i:[a-z]Tests?\.[ch]$|(?:^|/)Test[A-Z])",
    re.IGNORECASE,
)
_FRAMEWORK_NAME = re.compile(
    r"(?:^|[/_-])(?:unity|minunit|greatest|munit|[ac]?cutest|[uc]test|tap|cmocka|cmock|harness"
    r"|mocks?|fakes?|stubs?|fixtures?|expected|vendor|third_party|external)[/_.-]",
    re.IGNORECASE,
)
_BUNDLED = re.compile(r"(?:.*/)?(?:deps|vendor|third_party|external)/[^/]+/")
_REPORTS = re.compile('"not ok|"FAIL')
_FRAMEWORK_CODE = re.compile(
    rf"#\s*define\s+(?i:(?:\w+_)?(?:assert|expect|check|test)(?:_\w+)?|ok)\(|{_REPORTS.pattern}"
)
_MAIN = re.compile(r"\bmain\s*\([^()]*\)\s*\{")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](?:[^">\n]*/)?([^">\n/]+)[">]', re.M)
_ABOUT_TESTS = re.compile(r"test|check|spec\b", re.IGNORECASE)
# A rule with its recipe, an assignment, or a call that runs to its closing bracket.
_STATEMENT = re.compile(r"^[ \t]*\w+[ \t]*\([^()]*\)|^[^#\n].*(?:\n\t.*)*", re.MULTILINE)


def included(text: str) -> set[str]:
    """The names of the files that it includes, without their folders."""
    return set(_INCLUDE.findall(text))


def has_main(text: str) -> bool:
    return bool(_MAIN.search(text))


def choose_editable(project: Project, files: Mapping[str, bytes]) -> list[str]:
    """A glob opens tests only if it means them."""
    names, tests = [*files], find_tests(project, files)
    own = [name for name in names if is_c(name) and is_plain(name) and name not in tests]
    own = [name for name in own if b"\0" not in files[name]]  # A compiler reads no UTF-16 either.
    if not project.edit and not own:
        raise InputError(f"{project.folder}: it has no C files but tests. Name some with --edit.")
    chosen = set() if project.edit else set(own)
    for glob in project.edit:
        matches = set(GitIgnoreSpec.from_lines([_pattern(glob, project, names)]).match_files(names))
        if not matches:
            hint = suggestion(glob, names) or " Ignored files and links are left out."
            raise InputError(f"--edit {glob}: no file of {project.folder} matches.{hint}")
        chosen |= matches.intersection(own) or matches
    return sorted(chosen)


def is_plain(name: str) -> bool:
    """Whether a diff can name the file without quoting it."""
    return name.isprintable() and not {'"', "\\"} & set(name)


def find_tests(project: Project, files: Mapping[str, bytes]) -> set[str]:
    """The C files that are tests, or that only tests use."""
    texts = {name: Workspace(files).text(name) for name in files}
    code = {name: text for name, text in texts.items() if is_c(name)}
    tests = {name for name in code if _TEST_PLACE.search(name)}
    if project.is_exercise:
        return tests
    for_tests, for_product = _built(project.test, texts, code)
    others = [name for name in code if name not in tests]
    mains = [name for name in others if has_main(code[name])]
    drivers = {n for n in mains if holds_only_tests(code[n]) or _is_named_a_check(n, code[n])}
    tests |= drivers if len(drivers) < len(others) else set()
    # A header and its source are one unit, and so is a bundled library.
    units: dict[str, list[str]] = {}
    for name in code.keys() - tests:
        bundled = _BUNDLED.match(name)
        units.setdefault(bundled[0] if bundled else _stem(name), []).append(name)
    users: dict[str, set[str]] = {}
    for name, text in code.items():
        for stem in map(_stem, included(text)):
            users.setdefault(stem, set()).add(name)

    def serves_tests(stem: str, files: list[str]) -> bool:
        own_users = {user for name in files for user in users.get(_stem(name), ())}
        if own_users - tests - set(files) or for_product.intersection(files):
            return False
        if any(_FRAMEWORK_NAME.search(name) for name in files):
            return True
        is_used = bool(own_users & tests or for_tests.intersection(files))
        is_public = any("include" in PurePosixPath(name).parts for name in files)
        is_tested = any(stem in _stem(test) for test in tests)  # As list.c is by test_list.c.
        is_left_out = bool(for_product - tests) and not (is_public or is_tested)
        return is_used and (is_left_out or any(_FRAMEWORK_CODE.search(code[n]) for n in files))

    while found := [stem for stem, files in units.items() if serves_tests(stem, files)]:
        if len(found) == len(units):  # Something is under test, whatever it looks like.
            reporting = {s for s in found if any(_REPORTS.search(code[n]) for n in units[s])}
            named = {s for s in found if any(map(_FRAMEWORK_NAME.search, units[s]))}
            found = named | reporting if len(named | reporting) < len(units) else named
        if not found:
            break
        tests.update(name for stem in found for name in units.pop(stem))
    return tests


def _is_named_a_check(name: str, source: str) -> bool:
    return _stem(name).startswith("check") and any(checks_in(source))


def _built(
    command: str, texts: Mapping[str, str], code: Mapping[str, str]
) -> tuple[set[str], set[str]]:
    """The C files that the build names where it speaks of tests, and those named elsewhere."""
    words = {True: set(re.findall(r"[\w*.-]+", command)), False: set[str]()}
    for name in filter(BUILD_FILE.search, texts):
        # Backwards, since a variable is about tests if only they use it.
        for statement in reversed(_STATEMENT.findall(texts[name].replace("\\\n", " "))):
            subject = re.split(r"[:=]|(?<=\w)[ \n]", statement.replace(" (", "("), maxsplit=1)[0]
            if not subject.startswith((".PHONY", "clean", "fmt", "format", "lint")):
                is_test = bool(_ABOUT_TESTS.search(subject) or _TEST_PLACE.search(name))
                is_test |= (
                    "=" in statement and subject in words[True] and subject not in words[False]
                )
                words[is_test].update(re.findall(r"[\w*.-]+", statement))

    def named(found: set[str]) -> set[str]:
        globs = [word for word in found if "*" in word and word.endswith((".c", ".h"))]
        plain = {re.sub(r"\.o$", ".c", word) for word in found}
        bases = {name: PurePosixPath(name).name for name in code}
        return {n for n, b in bases.items() if b in plain or any(fnmatchcase(b, g) for g in globs)}

    return named(words[True]), named(words[False])


def _stem(name: str) -> str:
    return PurePosixPath(name).stem


def _pattern(glob: str, project: Project, names: Sequence[str]) -> str:
    """As in .gitignore, but a file's own path means that file alone."""
    glob = glob.removeprefix(f"{project.folder}/").removeprefix("./")
    if glob.startswith(("/", "../", "!", "#")) or not glob.strip() or glob.endswith("\\"):
        raise InputError(f"--edit {glob}: give a path or a glob inside the project.")
    return "/" + re.sub(r"([*?\[\\])", r"\\\1", glob) if glob in names else glob
