"""Measures how much of a message's prose has been said before.

The lists of words that carry no content are English. In other languages every word counts.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from .fingerprints import MAX_HASHES, overlap, pack, sample, short_hash, unpack, word_pairs
from .memory import Said

_SENTENCE_END = re.compile(r"\n|[.!?](?<!\d\.) ")
# A summary uses only the words of the long text that it draws on, and yet does not repeat it.
_COMPARABLE_SIZE = 3
# An edit keeps most pairs of neighbouring words, as a paraphrase does not.
_PAIRS_OF_AN_EDIT = 0.6
# Chinese and Japanese put no spaces between words, so there each character stands for one.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_ASCII_WORD = re.compile(r"[a-z0-9_]+")  # Three times as fast.
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|ly|(?<!s)s|e)$")
_STEM_LETTERS = 6


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = _listed("""
    a about above after again all already also always am an and another any anything are around as
    at be because been before being below between both but by can could d did do does doing don
    done each either else even ever every few for from further get go going got had has have having
    he her here him his how however i if in indeed into is isn it its just let like ll m make many
    may me might more most much must my need no not now of off oh ok okay on once one only or other
    our out over own please quite rather re really right s same she should so some something still
    such sure t than that the their them then there these they thing things this those though
    through to too truly up us ve very want was way we well were what when where whether which
    while who why will with would yes yet you your
""")
COURTESY = _listed("""
    absolutely agree agreed amazing anytime appreciate appreciated assist assistance awesome best
    brilliant bye care cheers collaborating collaboration congratulations day delighted
    encouragement enjoy enjoyed excellent fantastic farewell feel free genuinely glad good goodbye
    grateful great guidance happy hear help helpful hesitate hope journey kind likewise lovely luck
    nice patience perfect perfectly pleased pleasure questions reach soon support thank thanks
    thrilled welcome wish wishes wonderful
""")
# What any programming task says, whatever it is about.
GENERIC = _listed("""
    build code create develop file function given implement input language line number numbers
    output print prints program read reads return simple standard task test use user using value
    write
""")


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower())


def is_figure(word: str) -> bool:
    """Whether this is a number or a name from code, which no paraphrase would bring in."""
    return not word.isalpha()


def stem(word: str) -> str:
    return word if is_figure(word) else _ENDING.sub("", word)[:_STEM_LETTERS]


@lru_cache(maxsize=8192)
def term(word: str) -> int:
    return short_hash(stem(word))


class Wording:
    """Sentences said before are set aside, so a restated plan is judged by what changed in it.

    A term is the hash of a content word's stem. `fresh` is of the sentences that are left, and
    `new` is what no recent message of like size had among its own fresh terms.
    """

    def __init__(self, prose: str, recent: Sequence[Said]) -> None:
        parts = (part.strip().rstrip(".!?") for part in _SENTENCE_END.split(prose.lower()))
        sentences = {short_hash(part): part for part in parts if part}
        recent = [said for said in recent if sentences and said.sentences]
        old = frozenset[int]().union(*(unpack(said.sentences) for said in recent))
        fresh_text = "\n".join([text for key, text in sentences.items() if key not in old])
        copied_text = "\n".join([text for key, text in sentences.items() if key in old])
        in_order = words(fresh_text)
        fresh_words = set(in_order) - FILLER
        all_words = fresh_words.union(words(copied_text)) - FILLER
        self.sentences, self.pairs = sample(sentences), word_pairs(in_order)
        self.terms = sample(map(term, all_words - COURTESY))
        self.fresh = fresh = sample(map(term, fresh_words - COURTESY))
        self.copied_share = len(copied_text) / (len(copied_text) + len(fresh_text) or 1)
        self.courtesy_share = len(all_words & COURTESY) / len(all_words) if all_words else 1.0
        # A long message is not kept whole, so a small change in it may not show.
        self.sampled = max(len(sentences), len(fresh_words)) > MAX_HASHES

        pasts = (unpack(said.fresh) for said in recent)
        self.new = fresh.difference(*(p for p in pasts if len(p) <= _COMPARABLE_SIZE * len(fresh)))
        self.new_figure = any(term(word) in self.new for word in filter(is_figure, fresh_words))
        self.edited = any(overlap(self.pairs, unpack(s.pairs)) >= _PAIRS_OF_AN_EDIT for s in recent)
        scored = [(overlap(self.terms, unpack(said.terms)), said) for said in reversed(recent)]
        self.similarity, self.closest = max(scored, key=lambda each: each[0], default=(0.0, None))

    def packed(self) -> dict[str, str]:
        return {key: pack(getattr(self, key)) for key in ("sentences", "terms", "fresh", "pairs")}
