"""What a person would read of a program's output."""

import re

_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def visible(output: str) -> str:
    """The text without the codes that set colours or move the cursor."""
    return _TERMINAL_CODE.sub("", output)
