"""Has a model read suspect statements, and weighs each small change by what it expected there.

A small model that is shown a wrong line copies it. Shown only what comes before, it often expects
the right one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..bytes_as_text import spelt_out
from ..results import Place
from ..syntax.lexer import comments, scan, tokens
from ..syntax.tree import Span
from ..transcripts.events import Guess
from .doubts import TOKEN, GoOn, bare, chance_of, read_along, shared, surest
from .slips import wrong_names, wrong_signs, wrong_values
from .statements import Statement

# The shares of the kinds, like the powers in a change's weight, were fitted to planted faults.
_SLIPS, _WRITTEN = {wrong_signs: 1.0, wrong_values: 3.0, wrong_names: 0.5}, 0.5
_LEAST_CHANCE, _MOST_GUESSES = 0.0003, 250


async def proofread(statement: Statement, go_on: GoOn) -> dict[Guess, float]:
    """The changes that may be meant, each with its weight."""
    file, source, start, end, before, rank = statement
    ends = [each.end() for each in scan(source[:end], start)]
    code = source[start : max(ends, default=0)]
    opening, layout = f"```c\n{spelt_out(before.rstrip())}", before[len(before.rstrip()) :]
    real, offsets = bare(code), [each.end() for each in re.finditer(r"\S", code)]
    doubts = await read_along(opening, layout + code, go_on)
    spans, written = [*_slips(statement)], list[list[str]]()
    for place in surest(doubts, code):
        typed = code[: offsets[place - 1]]
        if said := await go_on(opening + layout + typed, "", lambda text: "\n" in text.lstrip()):
            line = re.split(r"(?<=\S)\s*\n", said.text)[0]
            written.append(tokens(typed + line))
            spans += (
                (each, _WRITTEN) for each in _rewrites(source, start + len(typed), ends, line)
            )
    weights = dict[Guess, float]()
    for (first, last, new), share in spans:
        meant = code[: first - start] + new + code[last - start :]
        if (bare_meant := bare(meant)) != real:
            same = shared(code, meant)
            kept = shared(code[same:][::-1], meant[same:][::-1])
            old, new = code[same : len(code) - kept], meant[same : len(meant) - kept]
            # The model must have gone on past the change, or it may have meant a longer one.
            proof = tokens(meant)[: len(tokens(code[:same] + new)) + 1]
            is_written = any(each[: len(proof)] == proof for each in written)
            guess = Guess(file=file, start=start + same, old=old, new=new, is_written=is_written)
            chance = max(chance_of(real, bare_meant, doubts), _LEAST_CHANCE)
            weights[guess] = max(share * chance**0.8 / (rank + 3) ** 1.5, weights.get(guess, 0))
    return weights


def likeliest(weights: Mapping[Guess, float]) -> list[Guess]:
    """Those that are worth a try, in order."""
    return sorted(weights, key=lambda each: -weights[each])[:_MOST_GUESSES]


def changed_line(guess: Guess, source: str) -> Place:
    """The first, as it would read."""
    *above, head = source[: guess.start].split("\n")
    rest = (guess.new + source[guess.start + len(guess.old) :]).partition("\n")[0]
    return Place(file=guess.file, line=len(above) + 1, code=(head + rest).strip())


def _rewrites(source: str, at: int, ends: Sequence[int], said: str) -> Iterator[Span]:
    """The model's next token for the real one, and the rest of its line for the real rest."""
    if re.match(r"\w", said) and (word := re.compile(r"\w+$").search(source, at - 40, at)):
        at, said = word.start(), word[0] + said  # The model goes on with the last word.
    elif (space := re.compile(r"\s*").match(source, at)) and "\n" in space[0] + said:
        at, said = space.end(), said.lstrip()
    said = said[: max((each.end() for each in scan(said)), default=0)]
    old, new = TOKEN.match(source, at), TOKEN.match(said)
    line_end = max((end for end in ends if at < end and "\n" not in source[at:end]), default=0)
    spans = [(at, old.end(), new[0]), (at, line_end, said)] if old and new and line_end else []
    for span in spans:
        # A name that the file does not have is only the model's guess at how things are called.
        is_known = all(name in source for name in re.findall(r"\b[^\W\d]\w*", span[2]))
        replaced = source[at : span[1]]
        if is_known and _shape(span[2]) == _shape(replaced) and not any(comments(replaced)):
            yield span


def _slips(statement: Statement) -> Iterator[tuple[Span, float]]:
    _, source, start, end, *_ = statement
    for kind, share in _SLIPS.items():
        for ways in kind(source, start, end):
            inside = (each for each in ways if start <= each[0] <= each[1] < end)
            yield from ((span, share / nth**0.25) for nth, span in enumerate(inside, 1))


def _shape(code: str) -> list[int]:
    """The brackets that it leaves open, and whether it ends a statement."""
    found = tokens(code)
    return [*(found.count(a) - found.count(b) for a, b in ("()", "[]", "{}")), found[-1:] == [";"]]
