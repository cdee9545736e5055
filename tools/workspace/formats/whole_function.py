"""A block of whole functions, or of other definitions. Each takes the place of its namesake."""

from difflib import SequenceMatcher

from ...syntax.lexer import is_balanced, tokens
from ...syntax.libc import is_standard
from ...syntax.outline import definitions, functions, guard_of, parsable
from ...syntax.sections import Section, sections
from ..locating import files_called, files_for, only
from ..merging import merged
from ..omissions import commented, without_outer_omissions
from ..workspace import Edit, EditRejected, Workspace, is_c
from . import Part, whole_file

_OPENS_A_DECLARATION = {"#", "typedef", "extern"}


def claims(part: Part, workspace: Workspace) -> bool:
    """Out of its function, a statement such as `int n;` looks like a global's definition."""
    code = commented(part.text)
    if not part.may_be_c or whole_file.claims(part, workspace):
        return False
    if functions(code):
        return True
    own = [each for each in sections(code) if tokens(each.code)]
    if not own or not all(each.names or each.code.startswith("#") for each in own):
        return False
    if tokens(code)[0] in _OPENS_A_DECLARATION or "{" in tokens(code)[1:3]:
        return True
    variables = (each for each in definitions(code) if each.kind == "data")
    return all(_holders(workspace, [*workspace.files], (d.kind, d.name)) for d in variables)


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    code = commented(part.text)
    if not is_balanced(parsable(code)):
        raise EditRejected("Its braces do not match.")
    named = files_called(workspace, part.mention) if part.mention else []
    if guard := guard_of(code):
        named = [n for n, text in workspace.sources(guard) if guard_of(text) == guard] or named
    named = [name for name in named if is_c(name)]
    is_titled = len(named) == 1 and bool(part.title or guard)
    own = sections(without_outer_omissions(code))
    homes = {each: _home(each, workspace, named, is_titled) for each in own}
    # What is new goes with the first function that has a home.
    placed = sorted((s for s in own if homes[s]), key=lambda s: not functions(s.code))
    home = named[0] if is_titled else homes[placed[0]] if placed else ""
    is_the_systems = is_standard(part.mention) or f"<{part.mention}>" in code
    if not home and is_c(part.mention) and not is_the_systems:
        files_for(workspace, part.mention)  # Refuses code for a file that is not there.
    home = home or _default(workspace, named, code)
    by_file: dict[str, list[Section]] = {}
    for each in own:
        name = homes[each] or home
        # The old version may be quoted for comparison, which must not undo the new one.
        if each.text not in part.shown.text(name) or workspace.text(name) == part.shown.text(name):
            by_file.setdefault(name, []).append(each)
    return [workspace.rewritten(n, merged(workspace.text(n), new)) for n, new in by_file.items()]


def _home(section: Section, workspace: Workspace, named: list[str], is_titled: bool) -> str:
    """Of several files that define the name, the one whose version is most like the new one."""
    key = next((key for key in section.names if key[0] != "include"), None)
    if key is None:
        return ""
    found = _holders(workspace, named, key)
    # A public function has one definition, wherever the title would put it.
    is_public = key[0] == "function" and not section.code.startswith("static") and key[1] != "main"
    if not found and (is_public or not is_titled):
        found = _holders(workspace, [*workspace.files], key)
        if is_titled:
            found = [each for each in found if each[0] not in workspace.locked]
    found = [each for each in found if each[0] not in workspace.locked] or found[:1]
    wanted = tokens(section.code)
    likeness = [(SequenceMatcher(None, tokens(old), wanted).quick_ratio(), n) for n, old in found]
    best = [name for score, name in likeness if score == max(likeness)[0]]
    return only([*dict.fromkeys(best)], f"`{key[1]}`") if best else ""


def _holders(workspace: Workspace, names: list[str], key: tuple[str, str]) -> list[tuple[str, str]]:
    return [
        (name, text[old.start : old.end])
        for name, text in workspace.sources(key[1])
        if name in names
        for old in definitions(text)
        if (old.kind, old.name) == key
    ]


def _default(workspace: Workspace, named: list[str], code: str) -> str:
    """For code that is all new: a source if it has functions, and else a header."""
    editable = [name for name in workspace.editable if is_c(name)]
    suffix = ".c" if functions(code) else ".h"
    found = [name for name in named if name in editable and name.endswith(suffix)]
    found = found or [name for name in editable if name.endswith(suffix)] or editable
    # The source beside the header that declares it.
    stems = {name[:-2] for function in functions(code) for name, _ in workspace.sources(function)}
    return only([name for name in found if name[:-2] in stems] or found, "Its code")
