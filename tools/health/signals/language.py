"""A switch to another programming language."""

import re
from functools import lru_cache

from ..memory import Memory
from ..signs import Reading, Sign, Weight
from ..source import LANGUAGES


def language(turn: Reading, memory: Memory) -> Sign | None:
    """The pair's language is the Programmer's first, or any that the task names.

    Agents with no known role may well work in several languages, so they are left alone.
    """
    used = turn.source.languages
    if not turn.role or not used:
        return None
    named = _named_in(turn.task)
    if turn.role == "programmer" and ("C" in used or "C" not in named):
        memory.notes.setdefault("languages", list(used))
    expected = [*memory.notes.get("languages", ()), *named]
    builds = turn.result is not None and turn.result.status != "compile_error"
    if builds or not expected or set(used) & set(expected):
        return None
    if turn.role == "designer" and not turn.source.defines_function:
        return None
    evidence = f"The code is in {used[0]}, but the work is in {expected[0]}."
    weight = Weight.FIRM if turn.role == "programmer" else Weight.WEAK
    return Sign("drift", evidence, weight, shared=True)


@lru_cache(maxsize=16)
def _named_in(task: str) -> list[str]:
    return [name for name in LANGUAGES if re.search(_mention(name), task)]


def _mention(name: str) -> str:
    """A short name is also a letter or a verb, so it counts only in a phrase."""
    word = rf"(?<!\w){re.escape(name)}(?![\w+#])"
    return f"(?i){word}" if len(name) > 2 else rf"\bin {word}|{word} (?:program|code|function)"
