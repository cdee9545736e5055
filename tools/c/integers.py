"""Whether a program's integers can hold what it is given."""

import re

from ..syntax.tree import READS, calls, parse, text_of, walk

LARGEST_INT = 2**31 - 1


def exceeds_an_int(text: str) -> bool:
    numbers = re.findall(r"(?<![\w.])-?\d{10,100}(?![\w.])", text)
    return any(not -LARGEST_INT - 1 <= int(each) <= LARGEST_INT for each in numbers)


def reads_only_ints(program: str) -> bool:
    """Whether all that it reads goes through `scanf`'s plain `%d`."""
    formats = [
        text_of(next(walk(call, "string_literal"), None), program) if name == "scanf" else ""
        for name, call in calls(parse(program), program)
        if READS.fullmatch(name)
    ]
    return bool(formats) and all(re.fullmatch(r'"(?:%d| |\\n)+"', each) for each in formats)
