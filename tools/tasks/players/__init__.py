"""The Python players of the built-in tasks."""

import re


def visible(output: str) -> str:
    """The text without the codes that set colours or move the cursor."""
    return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", output)
