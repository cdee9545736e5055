"""How one reply is generated, and how long it may be."""

from dataclasses import dataclass, replace
from typing import Any, Self

CONTEXT_SIZE, THINKING_TOKENS = 8192, 2048


@dataclass(frozen=True)
class Sampling:
    """`schema` asks for JSON of that shape.

    `top_logprobs` asks how likely that many choices for the reply's first token were.
    """

    reply_tokens: int
    context_size: int = CONTEXT_SIZE
    temperature: float | None = None
    repeat_penalty: float | None = None
    seed: int | None = None
    thinking: bool = False
    schema: dict[str, Any] | None = None
    top_logprobs: int | None = None
    is_fixed: bool = False  # The user chose `reply_tokens`, so it never grows.
    budget: int | None = None  # The tokens that the run has left.

    def within(self, budget: int | None) -> Self:
        """With no more than `budget` tokens to spend."""
        if budget is None:
            return self
        return replace(self, budget=budget, reply_tokens=min(self.reply_tokens, budget))

    def grown(self, tokens: int) -> Self:
        """With room for `tokens`, as far as the user, the context and the budget allow."""
        tokens = min(tokens, self.context_size)
        if self.is_fixed or tokens <= self.reply_tokens:
            return self
        return replace(self, reply_tokens=tokens).within(self.budget)
