"""What the Programmer is shown of a Designer's reply."""

import re

from ..tools.c.reply import split_thinking

_CODE = re.compile(r"```.*?(?:```|\Z)|^#include", re.DOTALL | re.MULTILINE)


def designer_note(reply: str) -> str:
    """Its words and any lines that it quotes, without thinking and without a program."""
    answer = split_thinking(reply)[0]
    for code in _CODE.finditer(answer):
        if "#include" in code[0] or "main(" in code[0] or code[0].count("```") < 2:
            words = answer[: code.start()].strip()
            if words.endswith(":"):  # "Here is the code:" now leads nowhere.
                words = words[: max(words.rfind(mark) for mark in ".!?\n") + 1]
            return words.strip()
    return answer.strip()
