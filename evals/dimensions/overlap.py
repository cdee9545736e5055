"""BLEU and ROUGE-L of one message against another, both from 0 to 1.

Tests hold them equal to sacrebleu's and rouge-score's, which would add 100 MB to an install.
"""

import math
import re
import string
from collections import Counter
from functools import lru_cache
from itertools import chain
from statistics import geometric_mean

_LONGEST_NGRAM = 4
_MARKUP = {"<skipped>": "", "-\n": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_SYMBOLS_APART = {ord(mark): f" {mark} " for mark in string.punctuation if mark not in "'-.,"}


@lru_cache(maxsize=1024)  # A loop asks about the same two messages thousands of times.
def overlap(text: str, reference: str) -> tuple[float, float]:
    return bleu(text, reference), rouge_l(text, reference)


def bleu(text: str, reference: str) -> float:
    """Sentence BLEU with NIST's smoothing, over the n-grams that the text is long enough for."""
    ours, theirs = _ngrams(text), _ngrams(reference)
    length = ours[0].total()
    shared = list(map(_in_common, ours[:length], theirs))
    if not any(shared):
        return 0.0
    # The first size without a match counts as half a match, the next as a quarter, and so on.
    precisions = [
        (count or 0.5 ** shared[:size].count(0)) / (length - size + 1)
        for size, count in enumerate(shared, 1)
    ]
    return geometric_mean(precisions) * math.exp(min(0, 1 - theirs[0].total() / length))


def rouge_l(text: str, reference: str) -> float:
    """The F-measure of the longest common subsequence of words, without stemming."""
    words, earlier = (re.findall("[a-z0-9]+", each.lower()) for each in (text, reference))
    common = _longest_common_subsequence(words, earlier)
    return 2 * common / (len(words) + len(earlier)) if common else 0.0


def _bleu_words(text: str) -> list[str]:
    """By the rules of NIST's mteval-v13a: punctuation stands alone, except inside a number."""
    text = text.rstrip()
    for markup, meaning in _MARKUP.items():
        text = text.replace(markup, meaning)
    return list(chain.from_iterable(map(_split_word, text.split())))


@lru_cache(maxsize=2**15)
def _split_word(word: str) -> list[str]:
    text = f" {word} ".translate(_SYMBOLS_APART)
    text = re.sub(r"[^0-9][.,]", lambda pair: " ".join(pair[0]) + " ", text)
    text = re.sub(r"[.,][^0-9]", lambda pair: " " + " ".join(pair[0]), text)
    return re.sub(r"(?<=[0-9])-", " - ", text).split()


@lru_cache(maxsize=8)  # A message is compared with the two before it and the two after.
def _ngrams(text: str) -> list[Counter[int]]:
    """Those of each size, from single words up. As hashes they are far quicker to compare."""
    words = _bleu_words(text)
    shifted = [words[start:] for start in range(_LONGEST_NGRAM)]
    return [
        Counter(map(hash, zip(*shifted[: size + 1], strict=False)))
        for size in range(_LONGEST_NGRAM)
    ]


def _in_common(one: Counter[int], other: Counter[int]) -> int:
    both = one.keys() & other.keys()
    return sum(map(min, map(one.__getitem__, both), map(other.__getitem__, both)))


def _longest_common_subsequence(words: list[str], others: list[str]) -> int:
    """Its length, a row of the table at a time in the bits of one integer.

    Cell by cell, it would take minutes on a log of long replies.
    """
    places: dict[str, int] = {}
    for index, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << index
    row = full = (1 << len(words)) - 1
    for word in others:
        matches = row & places.get(word, 0)
        row = (row + matches | row - matches) & full
    return len(words) - row.bit_count()
