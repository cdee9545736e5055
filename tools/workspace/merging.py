"""Puts the definitions that a reply gives into a file, each in the place of its namesake."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from ..syntax.lexer import is_balanced, tokens
from ..syntax.outline import parsable
from ..syntax.sections import Section, body_of, sections
from ..syntax.tree import spliced
from .omissions import filled
from .workspace import EditRejected, unspelt


def merged(source: str, given: Sequence[Section]) -> str:
    """Every section arrives as it is written, and the rest of the file stays as it is."""
    if not is_balanced(parsable(source)):
        raise EditRejected("The braces of the file do not match, so it has to be sent whole.")
    new: list[Section] = []
    for section in given:
        same = rf"^[ \t]*{re.escape(unspelt(section.text, source))}[ \t]*(?:$|/[/*])"
        if (section.is_conditional or not section.names) and re.search(same, source, re.M):
            continue
        if replaced := _replaced(source, section):
            source = replaced
        else:
            new.append(section)
    while new:
        # One that is used goes in first, so that whatever it uses can go before it.
        section = next((each for each in new[::-1] if _first_user(source, each)), new[0])
        at = _place(source, section, given)
        text = filled(section.text, "", _label(section))
        is_short = "\n" not in text and not text.endswith("}")
        before = "" if not at or source[:at].endswith("\n" if is_short else "\n\n") else "\n"
        before += "\n" if at and source[at - 1] != "\n" and not is_short else ""
        after = "\n" if is_short or not source[at:].strip() else "\n\n"
        source = spliced(source, (at, at, before + text + after))
        new.remove(section)
    return source


def _replaced(source: str, new: Section) -> str | None:
    """None if the file defines none of its names."""
    names = {key for key in new.names if key[0] != "include" or not new.is_conditional}
    head = new.code.partition("\n")[0].split()
    conditionals = (each for each in sections(source) if each.is_conditional)
    groups = [each for each in conditionals if each.code.partition("\n")[0].split() == head]
    old = [group for group in groups if set(new.names) & set(group.names)]
    if old and not set(old[0].names) <= set(new.names):  # Only some of the group is given.
        return _within(source, old[0], new)
    old = old[:1] or [s for s in sections(source, in_groups=False) if names & set(s.names)]
    if not old:
        return None
    if not new.is_conditional:  # There may be a version for each branch of an #if.
        wanted = tokens(new.code)
        likeness = {s: SequenceMatcher(None, tokens(s.code), wanted).quick_ratio() for s in old}
        old = [max(old[::-1], key=likeness.__getitem__)]
    if lost := {name for each in old for _, name in each.names} - {name for _, name in new.names}:
        raise EditRejected(
            f"It would remove `{min(lost)}`, which is declared in the same statement."
        )
    first = old[0]
    code = filled(new.code, first.code, _label(new))
    text = (new.above or first.above) + code + (new.after or first.after)
    splices = ((s.start, s.start + len(s.text), text if s is first else "") for s in old)
    return spliced(source, *splices)


def _within(source: str, group: Section, new: Section) -> str:
    if re.search(r"^[ \t]*#[ \t]*el", group.code + "\n" + new.code, re.M):
        inner = [s for s in sections(new.code, in_groups=False) if s.names]
        if all(set(each.names) <= set(group.names) for each in inner):
            return merged(source, inner)
        raise EditRejected(f"It is not clear in which branch of `{_label(new)}` its code belongs.")
    old_body, new_body = (
        each.code[each.code.find("\n") + 1 : each.code.rfind("#")] for each in (group, new)
    )
    start = group.start + len(group.above) + group.code.find("\n") + 1
    return spliced(source, (start, start + len(old_body), merged(old_body, sections(new_body))))


def _place(source: str, new: Section, given: Sequence[Section]) -> int:
    """An include goes with the others, and the rest before its first user or else at the end."""
    old, (top, end) = sections(source), body_of(source)
    includes = [each for each in old if _is_include(each) and not each.is_conditional]
    later = given[given.index(new) + 1 :]
    if includes and not _is_include(new) and any(map(_is_include, later)):
        return includes[0].start  # Such as a feature macro, which has to come first.
    code = next((each for each in old if each.names and not _is_include(each)), None)
    if _is_include(new):
        leading = [each for each in includes if not code or each.start < code.start]
        if leading:
            return min(leading[-1].start + len(leading[-1].text) + 1, len(source))
        return code.start if code else top
    if user := _first_user(source, new):
        return user.start
    # A directive or a comment stays above the definition that it was given with.
    following = [s for each in later for s in old if set(each.names) & set(s.names)]
    return following[0].start if following and not new.names else end


def _first_user(source: str, new: Section) -> Section | None:
    names = {name for kind, name in new.names if kind != "include" and name in source}
    if not names:
        return None
    users = (s for s in sections(source) if not _is_include(s) and names & set(tokens(s.code)))
    # A function that is declared already may stand anywhere.
    return next((s for s in users if not any(("prototype", n) in s.names for n in names)), None)


def _is_include(section: Section) -> bool:
    return {kind for kind, _ in section.names} == {"include"}


def _label(section: Section) -> str:
    is_named = section.names and not section.is_conditional
    return section.names[0][1] if is_named else section.code.partition("\n")[0]
