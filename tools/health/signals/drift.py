"""Leaving the work's language, or its subject: the task's words that the agents took up."""

import re
from functools import lru_cache

from ..fingerprints import cosine, overlap, pack, sample, short_hash, unpack
from ..memory import Memory
from ..signs import Reading, Sign, Weight, quote
from ..source import LANGUAGES
from ..wording import COURTESY, FILLER, GENERIC, is_figure, stem, words

_MAX_TASK_WORDS = 40
_DISTINCT_LETTERS = 5
# Silence about the subject means something only where most messages used to name it.
_HABIT = 0.6
# A program with most of the names of the last one on the subject is a version of that one.
_SAME_PROGRAM = 0.7


def subject(turn: Reading, memory: Memory) -> Sign | None:
    """Several messages in a row that neither name the subject nor carry its program on."""
    task_words = _task_words(turn.scene.task)
    if not task_words or not (turn.prose or turn.source.size or turn.uses_tools):
        return None
    if turn.text == turn.scene.task:  # A person sets the task, or a new one: the habits begin here.
        memory.notes.update(subject_uses={}, subject_habit=[0, 0])
        memory.streak("away", False)
        return None
    uses: dict[str, int] = memory.notes.get("subject_uses", {})
    text = (turn.text.strip() or turn.source.text).lower()
    present = [each for each in task_words if _mentions(text, each)]
    # One of the task's words that the agents never cared for does not make the subject.
    usual = [each for each in task_words if 2 * uses.get(each, 0) >= max(uses.values(), default=0)]
    named = len(present) > 1 or any(each in usual for each in present)
    if named:
        memory.notes["subject_uses"] = uses | {each: uses.get(each, 0) + 1 for each in present}
    related = cosine(turn.vector, turn.scene.task_vector) >= turn.limits.embedding_relevance
    away = memory.streak("away", not (_carries_on(turn, memory, named) or named or related))
    naming, seen = memory.notes.get("subject_habit", (0, 0))
    if away < turn.limits.drift_messages:
        memory.notes["subject_habit"] = [naming + named, seen + 1]
        return None
    if naming < _HABIT * (seen - turn.limits.drift_messages + 1) or not naming:
        return Sign("drift", "", Weight.DOUBT) if away == turn.limits.drift_messages else None

    missing = " or ".join(f"'{task_words[each]}'" for each in usual[:3])
    shown = quote(turn.prose or turn.text)
    evidence = f"{away} messages in a row do not mention the task's {missing}: {shown}"
    # Words alone cannot tell a new subject from a part of the old one. Another program can.
    weight = Weight.WEAK if memory.has_program else Weight.ADVICE
    if turn.role == "programmer" and turn.source.has_main:
        weight = Weight.FIRM
    return Sign("drift", evidence, weight, shared=True)


def _carries_on(turn: Reading, memory: Memory, named: bool) -> bool:
    if not turn.source.size or turn.role == "designer":
        return turn.uses_tools
    names = sample(map(short_hash, filter(str.isidentifier, set(turn.source.text.split()))))
    earlier = memory.notes.get("subject_program")
    holds = bool(turn.result and memory.best and turn.result.rank >= memory.best.rank)
    tested = turn.gain or (holds and bool(turn.result and turn.result.passed_names))
    if named or tested or earlier is None or overlap(names, unpack(earlier)) >= _SAME_PROGRAM:
        memory.notes["subject_program"] = pack(names)
        return True
    return False


def _mentions(text: str, word_stem: str) -> bool:
    """A long stem may be part of an identifier. A short one is part of too many other words."""
    if word_stem not in text:
        return False
    return len(word_stem) >= _DISTINCT_LETTERS or bool(re.search(f"(?<![a-z]){word_stem}", text))


@lru_cache(maxsize=16)
def _task_words(task: str) -> dict[str, str]:
    common = FILLER | GENERIC | COURTESY
    telling = [w for w in words(task) if w not in common and not is_figure(w)]
    stems = {stem(word): word for word in telling if len(word) > 2}
    return dict(list(stems.items())[:_MAX_TASK_WORDS])


def language(turn: Reading, memory: Memory) -> Sign | None:
    """The pair's language is the Programmer's first, or any that the task names.

    Agents with no known role may well work in several languages, so they are left alone.
    """
    used = turn.source.languages
    if not turn.role or not used:
        return None
    named = _named_in(turn.scene.task)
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
