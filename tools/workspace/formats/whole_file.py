"""A block that holds all of a file, new or old."""

from ...syntax.lexer import is_balanced, tokens
from ...syntax.outline import defined_names, definitions, functions, guard_of, missing_names
from ..locating import files_called, only
from ..omissions import commented, omissions
from ..workspace import Edit, EditRejected, Workspace, is_c
from . import Part


def claims(part: Part, workspace: Workspace) -> bool:
    return bool(_files(part, workspace))


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    name, text = only(_files(part, workspace), "Its code"), f"{part.text}\n"
    if is_c(name) and name not in workspace.files and not is_balanced(text):
        raise EditRejected(f"The braces of {name} do not match.")
    # The old version may be quoted for comparison, which must not undo the new one.
    return [] if text == part.shown.text(name) else [workspace.rewritten(name, text)]


def _files(part: Part, workspace: Workspace) -> list[str]:
    title, code = part.title, part.text
    named = files_called(workspace, title) if title else []
    if title and not is_c(title):
        return named or ([] if part.label in ("sh", "bash", "shell", "console") else [title])
    if not part.may_be_c:
        return []
    has_main = "main" in functions(code)
    if has_main and len(part.shown.files) == 1:
        named = [*part.shown.files]  # A lone program goes by any name.
    elif title and not named:
        return [] if _belongs_elsewhere(code, workspace) else [title]
    names = named or (name for name in workspace.editable if is_c(name))
    return [name for name in names if _is_all_of(name, code, workspace, part, bool(named))]


def _belongs_elsewhere(code: str, workspace: Workspace) -> bool:
    """A lone file's functions may be given under any name, since the model was told none."""
    texts = [text for _, text in workspace.sources()]
    return len(workspace.files) == 1 and any(functions(t).keys() & functions(code) for t in texts)


def _is_all_of(name: str, code: str, workspace: Workspace, part: Part, is_named: bool) -> bool:
    """Unless it plainly is, its definitions are put in one by one, so that nothing is lost."""
    source = workspace.text(name)
    opens_alike = source.lstrip("\n").partition("\n")[0] == code.partition("\n")[0]
    if not (is_named or opens_alike):
        return False
    old, new = ({d.name for d in definitions(t) if d.kind != "include"} for t in (source, code))
    old -= {guard_of(source)}
    if omissions(commented(code), source) or guard_of(source) not in ("", guard_of(code)):
        return False
    borrowed = missing_names(code) & defined_names(source)
    elsewhere = ((n, text) for word in borrowed for n, text in workspace.sources(word))
    borrowed -= {word for n, text in elsewhere if n != name for word in defined_names(text)}
    borrows = borrowed or ("#include" in source and "#include" not in code)
    if len(part.shown.files) == 1 and "main" in new:
        return not (borrows and is_balanced(source) and is_balanced(code))
    if borrows or not is_balanced(code):
        return False
    if not old:
        return opens_alike or not source.strip()
    is_needed = any(n != name for lost in old - new for n, _ in workspace.sources(lost))
    is_one_function = [*new] == [*functions(code)][:1] and tokens(code)[0] != "#"
    return opens_alike and not is_one_function and len(old & new) > len(old) / 2 and not is_needed
