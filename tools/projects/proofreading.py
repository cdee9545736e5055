"""Has a model read suspect statements, and weighs each small change by what it expected there.

A small model that is shown a wrong line copies it. Shown only what comes before, it often expects
the right one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..bytes_as_text import spelt_out
from ..results import Place
from ..syntax.lexer import comments, scan, tokens
from ..syntax.tree import Span
from ..transcripts.events import Guess
from .doubts import TOKEN, Doubts, GoOn, bare, forks, odds_of, read_along, shared
from .rewrites import insertions, rewrites, twins
from .slips import (
    missing_terms,
    starts_in_a_block,
    wrong_groups,
    wrong_names,
    wrong_signs,
    wrong_values,
)
from .statements import Statement

# The shares of the kinds, like the power in a change's weight, were fitted to planted faults.
_SLIPS = {wrong_signs: 2.5, wrong_values: 4, wrong_names: 1.4, wrong_groups: 1.5, missing_terms: 1}
_REWRITTEN, _INSERTED, _POWER = 0.6, 0.2, 0.4
_MOST_GUESSES = 500
_SURE, _MOST_FORKS, _TOKENS_FOR_A_FORK = 0.5, 3, 12


async def proofread(statement: Statement, go_on: GoOn) -> list[Guess]:
    """The changes that may be meant. One that several kinds suggest has all their shares."""
    file, source, start, end, before, rank = statement
    code = source[start : max((each.end() for each in scan(source[:end], start)), default=0)]
    opening, layout = f"```c\n{spelt_out(before.rstrip())}", before[len(before.rstrip()) :]
    doubts = await read_along(opening, layout + code, go_on)
    lines = await _written(opening, layout + code, statement, doubts, go_on)
    written = [tokens(line) for line, is_own in lines.items() if is_own]
    weights, texts, real = defaultdict[str, float](float), dict[str, str](), bare(code)
    for ways, share in _changes(statement, code, lines):
        meant = {bare(text): text for span in ways if (text := _changed(code, span))}
        odds = {each: odds_of(real, each, doubts) for each in meant if each != real}
        for nth, each in enumerate(sorted(odds, key=lambda each: -odds[each]), 1):
            weights[each] += share / nth * odds[each] ** _POWER / (rank + 3)
        texts = meant | texts

    def guess(meant: str, weight: float) -> Guess:
        same = shared(code, meant)
        kept = shared(code[same:][::-1], meant[same:][::-1])
        old, new = code[same : len(code) - kept], meant[same : len(meant) - kept]
        # The model must have finished the expression, or it may have meant a longer change.
        proof = _to_the_end_of_an_expression(tokens(meant), len(tokens(code[:same] + new)))
        is_written = any(each[: len(proof)] == proof for each in written)
        at, weight = start + same, round(weight, 6)
        return Guess(file=file, start=at, old=old, new=new, is_written=is_written, weight=weight)

    return [guess(texts[each], weight) for each, weight in weights.items()]


def likeliest(guesses: Iterable[Guess]) -> list[Guess]:
    """Those that are worth a try, in order."""
    return sorted(guesses, key=lambda each: -each.weight)[:_MOST_GUESSES]


def changed_line(guess: Guess, source: str) -> Place:
    """The first, as it would read."""
    *above, head = source[: guess.start].split("\n")
    rest = (guess.new + source[guess.start + len(guess.old) :]).partition("\n")[0]
    return Place(file=guess.file, line=len(above) + 1, code=(head + rest).strip())


def _to_the_end_of_an_expression(words: list[str], inside: int) -> list[str]:
    depth = 0
    for at, word in enumerate(words[inside:], inside):
        if depth == 0 and word in (")", "]", ",", ";"):
            return words[: at + 1]
        depth += (word in ("(", "[")) - (word in (")", "]"))
    return words


def _changed(code: str, span: Span) -> str | None:
    """Tokens that come to touch stay apart. None if a comment would change."""
    first, last, new = span
    text = code[:first]
    for part in filter(None, (new, code[last:])):
        pair = text[-1:].strip() + part[0].strip()
        would_join = pair in ("/*", "//") or (len(pair) == 2 and TOKEN.fullmatch(pair))
        text += f" {part}" if would_join else part
    return text if [e[0] for e in comments(text)] == [e[0] for e in comments(code)] else None


async def _written(
    opening: str, code: str, statement: Statement, doubts: Doubts, go_on: GoOn
) -> dict[str, bool]:
    """How the model ends the line from each fork, and whether it took that fork by itself."""
    # Writing is slow, so the less suspect a statement is, the surer the model has to be.
    least, lines = min((statement.rank + 5) / 65, 0.95), dict[str, bool]()
    most = _MOST_FORKS + len(tokens(code)) // _TOKENS_FOR_A_FORK
    likely = forks(doubts, code, statement.source, least)[:most]
    for chance, typed, piece in sorted(likely, key=lambda each: len(each[1])):  # For the cache.
        given = "" if chance > _SURE else piece
        start = opening + typed + given
        if said := await go_on(start, "", lambda text, g=given: "\n" in (g + text).lstrip()):
            line = typed + re.split(r"(?<=\S)\s*\n", given + said.text)[0]
            lines[line] = lines.get(line) or not given
    return lines


def _changes(
    statement: Statement, code: str, lines: Iterable[str]
) -> Iterator[tuple[list[Span], float]]:
    """Ways to mend one thing each, at offsets of the `code`, with the share of their kind."""
    _, source, start, *_ = statement
    for line in (*lines, *twins(code, source)):
        yield from (([span], _REWRITTEN) for span in rewrites(code, line, source))
    for line in lines if starts_in_a_block(source, start, statement.end) else ():
        yield [*insertions(code, line, source)], _INSERTED
    for kind, share in _SLIPS.items():
        for ways in kind(source, start, statement.end):
            spans = ((first - start, last - start, new) for first, last, new in ways)
            yield [each for each in spans if 0 <= each[0] <= each[1] <= len(code)], share
