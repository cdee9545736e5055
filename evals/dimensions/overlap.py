"""BLEU and ROUGE-L of one message against another, both from 0 to 1."""

from functools import lru_cache

from rouge_score.scoring import fmeasure
from rouge_score.tokenize import tokenize
from sacrebleu.metrics.bleu import BLEU

_BLEU = BLEU(effective_order=True)


@lru_cache(maxsize=1024)  # A loop asks about the same two messages thousands of times.
def overlap(text: str, reference: str) -> tuple[float, float]:
    """sacrebleu's sentence BLEU, and rouge-score's ROUGE-L F."""
    bleu = _BLEU.sentence_score(text, [reference]).score / 100
    words, earlier = tokenize(text, None), tokenize(reference, None)
    common = _longest_common_subsequence(words, earlier)
    return min(bleu, 1.0), fmeasure(common / len(words), common / len(earlier)) if common else 0.0


def _longest_common_subsequence(words: list[str], others: list[str]) -> int:
    """Its length, a row of the table at a time in the bits of one integer.

    rouge-score fills the table cell by cell, which takes minutes on a log of long replies.
    """
    places: dict[str, int] = {}
    for index, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << index
    row = full = (1 << len(words)) - 1
    for word in others:
        matches = row & places.get(word, 0)
        row = (row + matches | row - matches) & full
    return len(words) - row.bit_count()
