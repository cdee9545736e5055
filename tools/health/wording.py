"""Measures how much of a message's prose has been said before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .fingerprints import overlap, sample, short_hash, unpack
from .memory import Said
from .words import COURTESY, is_figure, term, words

_SENTENCE_END = re.compile(r"\n|(?<=[^\d][.!?]) ")
# A summary uses only the words of the long text that it draws on, and yet does not repeat it.
_COMPARABLE_SIZE = 3


@dataclass(frozen=True)
class Wording:
    """Sentences said before are set aside, so a restated plan is judged by what changed in it."""

    sentences: frozenset[int]
    terms: frozenset[int]
    fresh_terms: frozenset[int]
    copied_share: float
    new_word_share: float  # Among the fresh terms.
    new_figure: bool
    courtesy_share: float
    closest: Said | None
    similarity: float  # To the closest.


def measure_wording(prose: str, recent: Sequence[Said]) -> Wording:
    """Compare prose with that of the recent messages."""
    parts = (part.strip() for part in _SENTENCE_END.split(prose.lower()))
    sentences = {short_hash(part): part for part in parts if part}
    old = frozenset[int]().union(*(unpack(said.sentences) for said in recent))
    fresh_text = "\n".join(text for key, text in sentences.items() if key not in old)
    copied_text = "\n".join(text for key, text in sentences.items() if key in old)
    fresh_words = set(words(fresh_text))
    all_words = fresh_words.union(words(copied_text))
    terms = sample(map(term, all_words - COURTESY))
    fresh = sample(map(term, fresh_words - COURTESY))

    pasts = (unpack(said.fresh_terms) for said in recent)
    known = frozenset[int]().union(*(p for p in pasts if len(p) <= _COMPARABLE_SIZE * len(fresh)))
    new = fresh - known
    scores = [overlap(terms, unpack(said.terms)) for said in recent]
    nearest = max(reversed(range(len(recent))), key=scores.__getitem__, default=None)
    return Wording(
        sentences=sample(sentences),
        terms=terms,
        fresh_terms=fresh,
        copied_share=len(copied_text) / (len(copied_text) + len(fresh_text) or 1),
        new_word_share=len(new) / (len(fresh) or 1),
        new_figure=any(is_figure(word) and term(word) in new for word in fresh_words),
        courtesy_share=len(all_words & COURTESY) / len(all_words) if all_words else 1.0,
        closest=None if nearest is None else recent[nearest],
        similarity=max(scores, default=0.0),
    )
