"""Finds the file that a reply names, and the place of the text that it quotes."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from ..bytes_as_text import spelt_out
from ..syntax.lexer import comments, places_of, scan, tokens
from ..text import clip
from .workspace import Edit, EditRejected, Workspace, is_c, unspelt

_WORD = re.compile(r"\w+")
_NEAREST_FILES, _LINES_AROUND = 3, 1


def files_called(workspace: Workspace, name: str) -> list[str]:
    """The files that a name may mean. Models leave out folders, and keep a diff's `a/`."""
    path = PurePosixPath(name.replace("\\", "/"))
    if ".." in path.parts or path.is_absolute():
        raise EditRejected(f"{name} is outside the project.")
    for wanted in (str(path), re.sub(r"^[ab]/", "", str(path))):
        if wanted in workspace.files:
            return [wanted]
        if found := [n for n in workspace.files if f"/{n}".lower().endswith(f"/{wanted}".lower())]:
            return found
    return []


def only(names: Sequence[str], subject: str) -> str:
    if len(names) != 1:
        listed = ", ".join(names[:5])
        raise EditRejected(f"{subject} may belong to any of {listed}, and it does not name one.")
    return names[0]


def files_for(workspace: Workspace, name: str) -> list[str]:
    """Those that an edit of existing text may be for. A lone file goes by any name."""
    if not name or len(workspace.files) == 1:
        return [*workspace.files]
    if found := files_called(workspace, name):
        return found
    raise EditRejected(f"It does not name a file of the project: there is no {name}.")


def is_quoted(workspace: Workspace, code: str) -> bool:
    """Whether a file holds the code already, apart from its layout."""
    words = " ".join(code.split())
    texts = (workspace.text(name) for name in _holding(workspace, [*workspace.files], code))
    return any(words in spelt_out(" ".join(text.split())) for text in texts)


def is_restated(then: Workspace, now: Workspace, name: str, old: str, new: str) -> bool:
    """Whether another part of the reply has already put `new` wherever `old` stood."""
    touched = now.changes_since(then).keys()

    def count(workspace: Workspace, code: str) -> int:
        texts = (workspace.text(each) for each in touched & {*files_for(now, name)})
        return sum(spelt_out(" ".join(t.split())).count(" ".join(code.split())) for t in texts)

    if not (touched and new.strip()):
        return False
    present, kept_in_each = count(now, new), " ".join(new.split()).count(" ".join(old.split()))
    is_gone = count(now, old) <= present * kept_in_each
    return is_gone and present - count(then, new) >= max(count(then, old), 1)


def replacement(
    workspace: Workspace, name: str, old: str, new: str, line: int = 0, under: str = ""
) -> list[Edit]:
    """Puts `new` for the quoted `old`, which is matched to the letter or else by its tokens.

    The `line` at which `old` starts, or a line that it stands `under`, only chooses among equals.
    """
    names = files_for(workspace, name)
    if not old.strip():
        if len(names) == 1 and not workspace.text(names[0]).strip():
            return [workspace.rewritten(names[0], f"{new}\n")]
        raise EditRejected("It quotes no code, so its place is not known.")
    for find in (_whole_lines, _tokens, _anywhere):
        found = [
            (each, start, end)
            for each in _holding(
                workspace, names, old if find is not _tokens else " ".join(tokens(old))
            )
            for start, end in find(unspelt(old, workspace.text(each)), workspace.text(each), each)
        ]
        if found := [each for each in found if each[0] not in workspace.locked] or found[:1]:
            break
    else:
        raise EditRejected(f"{_said(old)} is not there. {nearest_lines(workspace, names, old)}")
    name, start, end = _chosen(workspace, found, old, line, under)
    source = workspace.text(name)
    if find is _tokens:
        return [*_changed_lines(name, source, start, unspelt(old, source), unspelt(new, source))]
    end += find is _whole_lines and not new and end < len(source)
    return [Edit(name, source[start:end], new, start)]


def nearest_lines(workspace: Workspace, names: Sequence[str], quoted: str) -> str:
    """The real lines that are most like the quoted ones, for a model to quote instead."""
    words = set(_WORD.findall(quoted))
    texts = {name: workspace.text(name) for name in names if name not in workspace.locked}
    likeliest = sorted(texts, key=lambda name: -sum(word in texts[name] for word in words))
    size = min(quoted.strip().count("\n") + 1, 6)
    windows = [
        (len(words & own) / (len(words | own) or 1), -at, name, lines)
        for name in likeliest[:_NEAREST_FILES]
        for lines in [texts[name].removesuffix("\n").split("\n")]
        for at in range(len(lines))
        for own in [set(_WORD.findall(" ".join(lines[at : at + size])))]
    ]
    likeness, at, name, lines = max(windows, key=lambda each: each[:2], default=(0, 0, "", []))
    if not likeness:
        return "No line is like it."
    first = max(-at - _LINES_AROUND, 0)
    shown = "\n".join(clip(line, 160) for line in lines[first : -at + size + _LINES_AROUND])
    return f"The nearest lines, from line {first + 1} of {name}, are:\n{spelt_out(shown)}"


def _said(old: str) -> str:
    return f"The text `{clip(' '.join(old.split()), 120)}`"


def _holding(workspace: Workspace, names: Sequence[str], code: str) -> list[str]:
    """A quick sieve, so that a large project is not scanned token by token."""
    words = set(re.findall(r"[A-Za-z_]\w*", re.sub(r"(?:\\x\w\w)+", " ", code), re.ASCII))
    return [n for n in names if all(word.encode() in workspace.files[n] for word in words)]


def _whole_lines(old: str, source: str, name: str) -> list[tuple[int, int]]:
    return [each.span(1) for each in re.finditer(rf"^(?=({re.escape(old)})$)", source, re.M)]


def _tokens(old: str, source: str, name: str) -> list[tuple[int, int]]:
    """Of several places, those that also have the comments which are quoted around the code."""
    places = places_of(old, source) if is_c(name) else []
    widened = (_widened(source, start, end, old) for start, end in places)
    gains = [b - a - end + start for (start, end), (a, b) in zip(places, widened, strict=True)]
    return [place for place, gain in zip(places, gains, strict=True) if gain == max(gains)]


def _anywhere(old: str, source: str, name: str) -> list[tuple[int, int]]:
    """Such as in a comment or a string. `n + 1` is still not in `n + 10`."""
    return [each.span() for each in re.finditer(rf"(?<!\w){re.escape(old)}(?!\w)", source)]


def _chosen(
    workspace: Workspace, found: list[tuple[str, int, int]], old: str, line: int, under: str
) -> tuple[str, int, int]:
    name = only([*dict.fromkeys(each[0] for each in found)], _said(old))
    source = workspace.text(name)
    lines = [source.count("\n", 0, start) + 1 for _, start, _ in found]
    first_code = next((old.count("\n", 0, token.start()) for token in scan(old)), 0)
    at_line = [each for each, n in zip(found, lines, strict=True) if n in (line, line + first_code)]
    if len(found) == 1 or (line and len(at_line) == 1):
        return (at_line if len(found) > 1 else found)[0]
    # The last mention, since a function's prototype comes before its definition.
    top = source.rfind(under.strip(), 0, found[-1][2]) if under.strip() else -1
    if top >= 0:
        return next(each for each in found if each[2] > top)
    listed = ", ".join(map(str, lines[:6]))
    raise EditRejected(f"{_said(old)} stands in more than one place of {name}: lines {listed}.")


def _changed_lines(name: str, source: str, start: int, old: str, new: str) -> Iterator[Edit]:
    """The quote differs in layout or comments, so only the lines that it changes are put in."""
    old_lines, new_lines = old.split("\n"), new.split("\n") if new else []
    quoted = [*scan(old)]
    real = [token for token, _ in zip(scan(source, start), quoted, strict=False)]
    rows = [old.count("\n", 0, token.start()) for token in quoted]
    indent = _lost_indentation(source, start, old_lines[rows[0]])
    for kind, low, high, first, last in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind == "equal":
            continue
        gone, text = "\n".join(old_lines[low:high]), _indented(new_lines[first:last], indent)
        before, inside = (sum(row < edge for row in rows) for edge in (low, high))
        if inside > before:
            begin, end = _widened(source, real[before].start(), real[inside - 1].end(), gone)
            _refuse_lost_comments(source[begin:end], gone)
        elif gone.strip():  # It holds only comments.
            edge = real[before - 1].end() if before else source.rfind(gone.strip(), 0, start)
            begin = source.find(gone.strip(), max(edge, 0))
            end = begin + len(gone.strip())
            if begin < 0 or (before < len(real) and end > real[before].start()):
                raise EditRejected(f"{_said(gone)} is not at that place of {name}.")
        else:
            rest = source[real[before - 1].end() :].partition("\n")[0] if before else ""
            at = real[before - 1].end() if before else source.rfind("\n", 0, start) + 1
            at += 0 if tokens(rest) else len(rest)
            yield Edit(name, "", f"\n{text}" if before else f"{text}\n", at)
            continue
        yield _in_place_of(name, source, begin, end, text)


def _widened(source: str, start: int, end: int, quoted: str) -> tuple[int, int]:
    """Takes in the comments that are quoted at its ends."""
    own = [*scan(quoted)]
    before, after = quoted[: own[0].start()].strip(), quoted[own[-1].end() :].strip()
    if before and (head := source[:start].rstrip()).endswith(before):
        start = len(head) - len(before)
    if after and (tail := source[end:].lstrip()).startswith(after):
        end = len(source) - len(tail) + len(after)
    return start, end


def _refuse_lost_comments(real: str, quoted: str) -> None:
    for comment in comments(real):
        if " ".join(comment[0].split()) not in " ".join(quoted.split()):
            raise EditRejected(f"{_said(quoted)} leaves out the comment `{clip(comment[0], 80)}`.")


def _in_place_of(name: str, source: str, start: int, end: int, text: str) -> Edit:
    line_start, rest = source.rfind("\n", 0, start) + 1, source[end:].partition("\n")[0]
    if source[line_start:start].strip():
        text = text.lstrip()
    else:
        start = line_start
        if not text and not rest.strip():
            end = min(end + len(rest) + 1, len(source))
    if rest.strip() and any(each[0].startswith("//") for each in comments(text.split("\n")[-1])):
        text += "\n"  # Or the comment would swallow the rest of the line.
    return Edit(name, source[start:end], text, start)


def _lost_indentation(source: str, start: int, quoted_line: str) -> str:
    real = source[source.rfind("\n", 0, start) + 1 : start]
    own = quoted_line[: len(quoted_line) - len(quoted_line.lstrip())]
    return real.removesuffix(own) if real.isspace() and real.endswith(own) else ""


def _indented(lines: Sequence[str], indent: str) -> str:
    """Not after a backslash, where a space could be part of a string."""
    return re.sub(r"(?m)(?<!\\\n)^(?=.)", indent, "\n".join(lines))
