"""What a statement says of its input: the bounds, the names, and whether it has other rules.

A bound that is read too wide would fail a right program. So a range counts only where the sentence
is about the input, and not about a condition or about what is printed.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

_SMALL = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SPELLINGS = (
    (r"<sup>(\d+)</sup>", r"^\1"),
    (r"<sub>(\w+)</sub>", r"_\1"),
    (r"[$`\u200b]|\{,\}|\*\*(?!\d)|\\[,;! ]|(?i:write an? (?:c )?program)", ""),
    (r"(?m)^[ \t]*[-*•] ", "\n"),
    (r"(?<=[_^])\{([^{}]*)\}", r"\1"),
    (r"\\leq{0,2}(?:slant)?\b|[≤⩽≦]|&le;", " <= "),
    (r"\\lt\b|&lt;", "<"),
    (r"\\gt\b|&gt;", ">"),
    (r"\\geq{0,2}(?:slant)?\b|[≥⩾≧]|&ge;", " >= "),
    (r"\\cdot|\\times|[·⋅\u00d7]", "*"),
    (r"\u2212|\b(?:minus|negative) (?=\d)", "-"),
    (r"(?<=\d)[,\u2009 ](?=000\b)|(?<=\d),(?=\d{3}\b)", ""),
    (r"(?<=\d)\*\*|(?<=\d)(?=[⁰¹²³⁴⁵⁶⁷⁸⁹])(?<![⁰¹²³⁴⁵⁶⁷⁸⁹])", "^"),
    (r"(?<=\d)[eE]\+?(?=\d)", "*10^"),
    (r"\ba (?=hundred|thousand|[mb]illion|trillion)", "1 "),
    (r"[ \t\xa0]+", " "),
    (r"(?<=less than )(-?\d+) n?or (?=more|greater)", r"\1 and not "),
    (r"\b(?:not|never) (?:be )?negative", "non-negative"),
    (r"\bnot necessarily \w+|(?<=how many )(?:different|distinct)", ""),
    (r"\b(?:a to z|a-z|z to a)\b", "lowercase"),
    (r"\b(?:A to Z|A-Z|Z to A)\b", "uppercase"),
    (r"digits? after the (?:decimal )?point", "decimal places"),
    (r"\b(\d+)-digit\b", r"exactly \1 digits"),
    (r"\b([A-Za-z]) is (?:greater|larger|more) than (?=[B-Zb-z]\b)", r"\1 > "),
    (r"\b([A-Za-z]) is (?:less|smaller) than (?=[B-Zb-z]\b)", r"\1 < "),
    (r"\b([A-Za-z]) (?:is at most|does not exceed) (?=[B-Zb-z]\b)", r"\1 <= "),
    (r"(\d ?<=? ?)[a-z]{3,}(?:, ?[a-z]{3,})+(?= ?<)", r"\1x_i, y_i"),
    (r"(\d ?<=? ?)[a-z]{3,}(?= ?<)", r"\1x_i"),
)
_POWER = re.compile(r"(?:(\d{1,9}(?:\.\d+)?) ?\* ?)?(\d{1,2}) ?\^ ?(\d{1,2})\b(?: ?- ?(1)\b)?")
_NUMBER = r"-?\d{1,200}(?:\.\d+)?(?![\d^*/%]|\.\d| ?[-+*/] ?[\w(])"
_NAME = r"\|?[A-Za-z](?:_\w+|\[\w\]|i\b|\d)?\|?(?![\w'])"
VARIABLE = re.compile(r"(?<![\w'\\-])(?:[B-HJ-Zb-hj-z]|[aA](?=,| and | [(<>A-Z]))(?![\w'[-])")
_TERM = rf"(?:{_NUMBER}|{_NAME}(?:, ?{_NAME}){{0,9}})"
_CHAIN = re.compile(rf"(?<![\w*/+^.-])(?<![-*/+] ){_TERM}(?: ?[<>]=? ?{_TERM}){{1,9}}")
_NOT = r"\b(?:no|not|none|never|neither) (?:of them )?(?:is |are |be )?"
_RANGE = re.compile(
    r"(?:between (?=\S+ and)|range (?:of )?\[?|in \[|from |of |(?:\(|, )(?=\d+-\d+\b)"
    r"|(?<![\w.-])(?=-?\d+(?: to |\.\.)))"
    rf"(?P<low>-?\d{{1,200}}(?:\.\d+)?)(?: and | to |, ?|-|\.\.)(?P<high>{_NUMBER})"
    rf"|exactly (?P<exact>\d{{1,3}})(?= (?:[a-z-]+ )?(?:digits|characters|letters)\b)"
    rf"|(?:up to|at most|{_NOT}(?:(?:more|greater|larger|longer) than|exceed(?:s|ing)?|above)"
    rf"|maximum of|less than or equal to|(?P<below>less than|below|under)) (?P<most>{_NUMBER})"
    rf"|(?:at least|{_NOT}(?:less than|below)|greater than or equal to|(?P<above>greater than))"
    rf" (?P<least>{_NUMBER})",
    re.I,
)
THINGS = r"(?:integers|numbers|values|elements|words|lines|strings|names|pairs|items|grades)"
_ADJECTIVES = r"(?:(?!and |of |by )[a-z-]+ ){0,3}?"
# "n integers" is a list anywhere, but "n metres" only where it comes after something.
_COUNTED = re.compile(
    rf"(?<![\w'])(?:(?=. {_ADJECTIVES}(?:{THINGS}|integer)\b)"
    r"|(?<=then )|(?<=followed by )|(?<=and the ))"
    rf"([B-HJ-Zb-z]) {_ADJECTIVES}[a-z]{{3,}}s\b"
)
_UNITS = (("digits", "digits"), ("length", "characters?|letters?|chars"), ("count", THINGS))
_CONDITION = re.compile(
    r"\b(?:even )?(?:if|when|whether|otherwise|unless)\b"
    r"|^For (?:an?(?! given)|any other) |\bfor \w >",
    re.I,
)
# A hint, an example or a definition.
_ASIDE = re.compile(
    r"\W*(?:Remember|Hint|Tip|For example|The following \w+ is|We (?:call|say)"
    r"|An? (?:[a-z]+ ){1,3}is (?:[a-z-]+ ){1,3}(?:if|when)\b)"
)
_READING = re.compile(
    r"(?im)^.* are given|\b(?:(?<!will )(?<!has )(?<!he )reads?|input|given|contains?|first line)\b"
)
_FIRST_LINE = re.compile(r"(?im)^.*\bfirst line\b(?! of(?: the)? *$)")
# In "one word has 1 to 9 letters and the other has 1 to 5", the unit is left out.
_SAME_UNIT = re.compile(r"\b(?:has|have|second|other) $")
_ASSURANCE = re.compile(r"(?i)(?:guaranteed|assumed?)\b(.*)")
_PLAIN_WORDS = r"that|is|are|and|an?|the|all|both|input|integers?|numbers?|positive|non|negative|\w"
_WORK = re.compile(
    r"\b(?<!until it )(?:print|output|write|display|determine|compute|calculate|find|return|show"
    r"|say|answer|report|express|decide|draw|generate|pick|sort"
    r"|(?<!\b[a-z1] )(?<!the )(?<!each )(?:count|round))s?\b(?!\))",
    re.I,
)


class Bound(NamedTuple):
    """`of` is a variable, `each` value, `some` value, or their `count`, `length` or `digits`."""

    of: str
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Limits:
    """`text` is the statement with its numbers in digits, and `given` its clauses on the input."""

    text: str
    given: str
    bounds: tuple[Bound, ...]
    orders: tuple[tuple[str, str, bool], ...]  # A lesser name, a greater, and if strictly so.
    unstated: int = 20  # How large a number may be taken to be, where nothing says.

    @property
    def names(self) -> list[str]:
        """The variables, in the order in which the statement reads them."""
        start = _FIRST_LINE.search(self.given) or _READING.search(self.given)
        named = VARIABLE.findall(self.given, start.start() if start else 0)
        return [*dict.fromkeys(named or VARIABLE.findall(self.given))]

    @property
    def story(self) -> str:
        """The clauses before the first that speaks of reading."""
        start = _READING.search(self.given)
        return self.given[: self.given.rfind("\n", 0, start.start()) + 1] if start else ""

    @property
    def highs(self) -> list[float]:
        return [each.high for each in self.bounds if each.high < math.inf]

    @property
    def lows(self) -> list[float]:
        return [each.low for each in self.bounds if each.low > -math.inf]

    @property
    def counter(self) -> str:
        """The variable that says how many values follow, as in "then n integers"."""
        found = _COUNTED.search(self.text)
        return found[1] if found else ""

    @property
    def landmarks(self) -> list[int]:
        """The statement's own numbers, at which the answer often changes."""
        return [*dict.fromkeys(map(int, re.findall(r"(?<![\w.])-?\d{1,18}\b", self.text)))]

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i)\b(?:{pattern})", self.text))


def read_limits(statement: str) -> Limits:
    text, given = _in_digits(statement), list[str]()
    bounds, bands, orders = list[Bound](), list[Bound](), list[tuple[str, str, bool]]()
    for sentence in re.split(
        r"(?<=[.;?])\s+|(?<=!)\s+(?=[A-Z])|\n\s*\n|\n(?=\W|\d|[A-Z][a-z])", text
    ):
        if _ASIDE.match(sentence):
            continue
        clause = _CONDITION.split(sentence.replace("\n", " "))[0][:1000]
        clause = _ASSURANCE.sub(_without_harmless_assurance, clause)
        work = _WORK.search(clause)
        ends = work.start() if work else len(clause)
        # "Print the product of two integers, each up to 100" comes back to the input.
        resumes = re.compile(r"[,(] ?(?:each|both)\b(?! with)|\b(?:given|where|reads?)\b").search(
            clause, ends
        )
        given.append(clause[:ends] + (clause[resumes.start() :] if resumes else ""))
        ranges = [*_in_words(given[-1])]
        if joined := _joined(ranges):
            bands.append(joined)
        else:
            bounds += ranges
        for chain in _CHAIN.findall(clause):
            _add_chain(chain, bounds, orders)
        spans = re.findall(r"\b(?:between|from) ([A-Za-z]) (?:and|to) ([A-Za-z])\b", sentence)
        orders += [(lesser, greater, False) for lesser, greater in spans]
    highs = {each.of: each.high for each in bounds if each.high < math.inf}
    bounds += [Bound(a, high=highs[b]) for a, b, _ in orders if b in highs and a not in highs]
    # Bands may leave out the lowest and the highest, so they yield to a range that holds them.
    bounds += [b for b in bands if not any(e.low <= b.low and b.high <= e.high for e in bounds)]
    bounds += [Bound(name, 0, 9) for name in re.findall(r"\bdigit ([b-z])\b", " ".join(given))]
    if signed := re.search(
        r"(?i)\b(?:(positive|natural)|non-?negative)\b(?! (?:or|and) negative)", text
    ):
        bounds.append(Bound("some", 1 if signed[1] else 0))
    return Limits(text, "\n".join(given), tuple(bounds), tuple(orders))


def _without_harmless_assurance(said: re.Match[str]) -> str:
    """What is assured counts as a further rule, unless it is only bounds."""
    words = re.findall(r"\w+", _CHAIN.sub("", _RANGE.sub("", said[1])))
    return said[1] if all(re.fullmatch(_PLAIN_WORDS, word) for word in words) else said[0]


def _limits_in_a_fence(block: re.Match[str]) -> str:
    """Code and samples are left out."""
    lines = filter(str.strip, block[1].split("\n"))
    are_limits = all(re.search(r"\d ?[<≤≦]", e) and not re.search("[;{]", e) for e in lines)
    return block[1] if are_limits else ""


def _in_digits(text: str) -> str:
    def power(found: re.Match[str]) -> str:
        factor = round(float(found[1] or 1) * 1000)
        return str(factor * int(found[2]) ** int(found[3]) // 1000 - int(found[4] or 0))

    text = re.sub(r"(?s)```\w*(.*?)```", _limits_in_a_fence, text)
    text = re.sub(rf"(?i)\b({'|'.join(_SMALL)})\b", lambda n: str(_SMALL.index(n[0].lower())), text)
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    text = _POWER.sub(power, text.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")))
    for word, zeros in _SCALES.items():
        text = re.sub(rf"(?<![.\d])(\d+) {word}\b", rf"\g<1>{'0' * zeros}", text)
    for name, value in re.findall(r"\b([A-Z_]{3,}) ?= ?(\d{1,20})\b", text)[:20]:
        text = re.sub(rf"\b{name}\b(?: ?= ?{value})?", value, text)
    return text


def value_of(text: str) -> float:
    return float(text) if "." in text else int(text)


def _in_words(clause: str) -> Iterator[Bound]:
    start, subjects = 0, ["some"]
    for found in _RANGE.finditer(clause):
        before, after, start = clause[start : found.start()], clause[found.end() :], found.end()
        low = found["low"] or found["least"] or found["exact"]
        high = found["high"] or found["most"] or found["exact"]
        is_open = bool(found["below"] or found["above"] or re.match(r"\W+exclusive", after))
        span = (
            value_of(low) + is_open if low else -math.inf,
            value_of(high) - is_open if high else math.inf,
        )
        if high and not low and re.search("absolute|magnitude", before + after[:25]):
            span = -span[1], span[1]
        units = [
            of for of, unit in _UNITS if re.match(rf"(?: [A-Za-z-]+){{0,3}}? (?:{unit})\b", after)
        ]
        if subjects == ["length"] and _SAME_UNIT.search(before) and not re.match(r" \w", after):
            units = subjects
        unbounded = _CHAIN.split(before)[-1]
        nearest = _COUNTED.split(unbounded)[-1]
        nearest = re.split(rf"\b{THINGS}\b", nearest)[-1]
        names = re.findall(r"(?<![\w'-])(?:[B-HJ-Zb-hj-z]|[aA](?=,| and ))(?![\w'-])", nearest)
        if units or re.search(r"\blength\b", before):
            subjects = [units[0] if units else "length"]
        elif names and not re.search(r"\beach\b|_\w.*\b(?:both|all)\b", before):
            subjects = names
        elif re.search(r"(?i)\b(?:the numbers? of|how many|size|dimensions)\b", unbounded):
            subjects = ["count"]
        elif before.strip(" ,") not in ("", "and", "but"):
            is_general = re.search(rf"(?i)\b(?:each|both|all|every|neither|{THINGS})\b", before)
            subjects = ["each" if is_general else "some"]
        yield from (Bound(subject, *span) for subject in subjects)


def _joined(bounds: list[Bound]) -> Bound | None:
    """Ranges that follow each other with no gap, as grades do, are parts of one."""
    bands = sorted(bounds, key=lambda each: each.low)
    if len(bands) > 2 and all(a.high + 1 == b.low for a, b in pairwise(bands)):
        return Bound("some", bands[0].low, bands[-1].high)
    return None


def _add_chain(chain: str, bounds: list[Bound], orders: list[tuple[str, str, bool]]) -> None:
    """In `1 <= k < n <= 9`, each number bounds every name on its side."""
    parts = re.split(r" ?([<>]=?) ?", chain)[:: -1 if ">" in chain else 1]
    terms, is_strict = parts[::2], ["=" not in sign for sign in parts[1::2]]
    numbers = {at: value_of(term) for at, term in enumerate(terms) if re.fullmatch(_NUMBER, term)}
    low = numbers[0] + is_strict[0] if 0 in numbers else -math.inf
    high = numbers[len(terms) - 1] - is_strict[-1] if len(terms) - 1 in numbers else math.inf
    names = [[] if at in numbers else re.split(", ?", term) for at, term in enumerate(terms)]
    for name in (name for term in names for name in term):
        if name.startswith("|"):
            bounds += [Bound("length", low, high)] * ("_" not in name)
            bounds.append(Bound(name.strip("|"), -high, high))
        else:
            bounds.append(Bound(name, low, high))
    for lesser, greater, strictly in zip(names, names[1:], is_strict, strict=False):
        orders += [(a, b, strictly) for a in lesser for b in greater]
