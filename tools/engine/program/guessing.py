"""Speculative decoding's guesses: what followed the latest tokens when they were last seen."""

from collections import deque
from collections.abc import Iterable, Sequence

# By the number of tokens that match: the weight of the chance that something new follows.
_DOUBTS = {12: 0.15, 6: 0.5, 4: 0.8, 3: 1.2, 2: 2.0, 1: 4.0}
# The time of a step, by the number of guesses that it checks. A longer step saves no more.
# Four tokens go through the CPU's kernels as one block, which for `q4_0` is quicker than three.
USUAL_COSTS, Q4_0_COSTS = (1.0, 1.55, 2.1, 2.3), (1.0, 1.45, 1.7, 1.4, 1.9, 2.2, 2.5, 2.15)
_FADING = 0.7  # What followed most lately is the likeliest to follow again.
_MOST_CONTEXTS = 200_000


class Guesser:
    def __init__(self, costs: Sequence[float] = USUAL_COSTS) -> None:
        self._costs = costs
        self._followers: dict[tuple[int, ...], dict[int, float]] = {}

    def learn(self, tokens: Sequence[int], start: int = 1) -> None:
        """Takes note of each token from `start` on."""
        if len(self._followers) > _MOST_CONTEXTS:
            self._followers.clear()
        for at in range(start, len(tokens)):
            for size in (size for size in _DOUBTS if size <= at):
                seen = self._followers.setdefault(tuple(tokens[at - size : at]), {})
                for token in seen:
                    seen[token] *= _FADING
                seen[tokens[at]] = seen.get(tokens[at], 0) + 1

    def guess(self, tokens: Sequence[int]) -> list[int]:
        """As many next tokens as are expected to give the most for their cost, often none."""
        latest = deque(tokens[-max(_DOUBTS) :], max(_DOUBTS))
        guesses, chance, expected, rates = list[int](), 1.0, 1.0, [1 / self._costs[0]]
        for cost in self._costs[1:]:
            if not (found := self._likeliest(latest)):
                break
            guesses.append(found[0])
            latest.append(found[0])
            chance *= found[1]
            expected += chance
            rates.append(expected / cost)
        return guesses[: rates.index(max(rates))]

    def _likeliest(self, latest: Iterable[int]) -> tuple[int, float] | None:
        """The next token and its chance, by the longest match."""
        context = tuple(latest)
        for size, doubt in _DOUBTS.items():
            if size <= len(context) and (seen := self._followers.get(context[-size:])):
                token = max(seen, key=seen.__getitem__)
                return token, seen[token] / (sum(seen.values()) + doubt)
        return None
