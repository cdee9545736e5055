"""Watches a streaming reply for the point after which it is not worth waiting for."""

import re

from ..tools.c.find import program_is_complete
from ..tools.c.gap import Gap
from ..tools.c.reply import split_thinking
from ..tools.health.loops import find_loop
from ..tools.models.completion import Watch
from ..tools.transcripts.events import Ending

_LOOP_CHECK_EVERY = 100
_LOOP_CHECK_TAIL = 12_000
_HINT_WORDS = 12
_PROGRAM_START = re.compile(r"^[ \t]*(?:#include\s*[<\"]|(?:int|void)\s+main\s*\()", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<!\d)[.!?]\s*\Z")


def watch_for(prompt: str, designer_words: int, thinking: bool, gap: Gap | None = None) -> Watch:
    """The watch over a reply to the named prompt, which may be filling a `gap`."""
    words = min(designer_words, _HINT_WORDS) if prompt == "hint" else designer_words

    def watch(text: str, piece: str) -> Ending | None:
        is_due = len(text) // _LOOP_CHECK_EVERY > (len(text) - len(piece)) // _LOOP_CHECK_EVERY
        if is_due and find_loop(text[-_LOOP_CHECK_TAIL:]):
            return "loop"
        if thinking and "</think" not in text:
            return None  # Some servers leave out the opening tag.
        if gap:
            is_filled = ("}" in piece or "`" in piece) and gap.is_filled(text)
            return "program_complete" if is_filled else None
        if prompt in ("draft", "repair"):
            return "program_complete" if "`" in piece and program_is_complete(text) else None
        if prompt in ("plan", "diagnose", "hint"):
            return _designer_cut(split_thinking(text)[0], words)
        return None

    return watch


def _designer_cut(answer: str, words: int) -> Ending | None:
    if _PROGRAM_START.search(answer):
        return "designer_code"
    in_fence = answer.count("```") % 2
    if not in_fence and _SENTENCE_END.search(answer[-8:]) and len(answer.split()) >= words:
        return "enough"
    return None
