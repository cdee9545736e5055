"""Measures how much of a message's prose has been said before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .fingerprints import MAX_HASHES, overlap, sample, short_hash, unpack, word_pairs
from .memory import Said
from .words import COURTESY, FILLER, is_figure, term, words

_SENTENCE_END = re.compile(r"\n|[.!?](?<!\d\.) ")
# A summary uses only the words of the long text that it draws on, and yet does not repeat it.
_COMPARABLE_SIZE = 3
# An edit keeps most pairs of neighbouring words.
_PAIRS_OF_AN_EDIT = 0.6


@dataclass(frozen=True)
class Wording:
    """Sentences said before are set aside, so a restated plan is judged by what changed in it.

    A term is the hash of a content word's stem. `fresh` is of the sentences that are left, and
    `new` is what no recent message of like size had among its own fresh terms.
    """

    sentences: frozenset[int]
    terms: frozenset[int]
    fresh: frozenset[int]
    new: frozenset[int]
    pairs: frozenset[int]
    copied_share: float
    courtesy_share: float
    new_figure: bool
    edited: bool  # It keeps an earlier message's word order, as a paraphrase does not.
    sampled: bool  # It is too long to be kept whole, so a small change may not show.
    closest: Said | None
    similarity: float  # To the closest.


def measure_wording(prose: str, recent: Sequence[Said]) -> Wording:
    """Compare prose with that of the recent messages."""
    parts = (part.strip().rstrip(".!?") for part in _SENTENCE_END.split(prose.lower()))
    sentences = {short_hash(part): part for part in parts if part}
    recent = [said for said in recent if sentences and said.sentences]
    old = frozenset[int]().union(*(unpack(said.sentences) for said in recent))
    fresh_text = "\n".join([text for key, text in sentences.items() if key not in old])
    copied_text = "\n".join([text for key, text in sentences.items() if key in old])
    in_order = words(fresh_text)
    pairs = word_pairs(in_order)
    fresh_words = set(in_order) - FILLER
    all_words = fresh_words.union(words(copied_text)) - FILLER
    terms = sample(map(term, all_words - COURTESY))
    fresh = sample(map(term, fresh_words - COURTESY))

    pasts = (unpack(said.fresh) for said in recent)
    new = fresh.difference(*(past for past in pasts if len(past) <= _COMPARABLE_SIZE * len(fresh)))
    scores = [overlap(terms, unpack(said.terms)) for said in recent]
    nearest = max(reversed(range(len(recent))), key=scores.__getitem__, default=None)
    return Wording(
        sentences=sample(sentences),
        terms=terms,
        fresh=fresh,
        new=new,
        pairs=pairs,
        copied_share=len(copied_text) / (len(copied_text) + len(fresh_text) or 1),
        courtesy_share=len(all_words & COURTESY) / len(all_words) if all_words else 1.0,
        new_figure=any(term(word) in new for word in filter(is_figure, fresh_words)),
        edited=any(overlap(pairs, unpack(said.pairs)) >= _PAIRS_OF_AN_EDIT for said in recent),
        sampled=max(len(sentences), len(fresh_words)) > MAX_HASHES,
        closest=None if nearest is None else recent[nearest],
        similarity=max(scores, default=0.0),
    )
