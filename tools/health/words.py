"""Which words carry content. The lists are English; in other languages every word counts."""

import re
from functools import lru_cache

from .fingerprints import short_hash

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
    """The words, in lower case."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower())


def is_figure(word: str) -> bool:
    """Whether this is a number or a name from code, which no paraphrase would bring in."""
    return not word.isalpha()


def stem(word: str) -> str:
    """The part that a word's forms share, roughly."""
    return word if is_figure(word) else _ENDING.sub("", word)[:_STEM_LETTERS]


@lru_cache(maxsize=8192)
def term(word: str) -> int:
    """The hash of a word's stem."""
    return short_hash(stem(word))
