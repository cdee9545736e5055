"""Writes the open replies together, a token each at a step. A lone one is sped up by guesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, NoReturn

from .guessing import Q4_0_COSTS, USUAL_COSTS, Guesser
from .memory import BATCH, SLOTS, Memory
from .model import Model

_PRIMER = Path(__file__).with_name("primer.txt")


class Piece(NamedTuple):
    text: bytes
    choices: list[tuple[bytes, float]]


@dataclass
class Reply:
    """`tokens` start as the prompt, and grow to `limit` at most. None follows the last piece."""

    tokens: list[int]
    limit: int
    sampler: Any
    choices: int  # How many of the likeliest tokens to give with each piece.
    is_wanted: Callable[[], bool]
    expected: list[int]  # What is left of the tokens that are to be taken, instead of sampled.
    pieces: SimpleQueue[Piece | None] = field(default_factory=SimpleQueue)
    recalled: int = 0  # The tokens of the prompt that did not have to be read.
    is_whole: bool = False


class Decoder:
    def __init__(self, model: Model, threads: int) -> None:
        self.waiting, self._open = SimpleQueue[Reply](), dict[int, Reply]()
        self._model, self._memory = model, Memory(model.loaded, threads)
        self._guesser = Guesser(Q4_0_COSTS if model.is_q4_0 else USUAL_COSTS)
        self._guesser.learn(model.tokens(_PRIMER.read_text("utf-8")))

    def run(self) -> NoReturn:
        """A prompt is read before the next is taken in, which may then share it."""
        while True:
            for slot, reply in [*self._open.items()]:
                if reply.is_whole or not reply.is_wanted():
                    self._open.pop(slot).pieces.put(None)
            if slots := [slot for slot in self._open if self._unread(slot)]:
                self._memory.read({slots[0]: self._unread(slots[0])[:BATCH]}, predicts=False)
            elif not self._open or (len(self._open) < SLOTS and not self.waiting.empty()):
                self._take_in(self.waiting.get())
            else:
                self._step()

    def _unread(self, slot: int) -> list[int]:
        """The last token is left for the step that predicts from it."""
        return self._open[slot].tokens[len(self._memory.slots[slot]) : -1]

    def _take_in(self, reply: Reply) -> None:
        slot = min(set(range(SLOTS)) - self._open.keys())
        self._memory.recall(slot, reply.tokens)
        self._open[slot], reply.recalled = reply, len(self._memory.slots[slot])
        self._guesser.learn(reply.tokens, max(reply.recalled, 1))

    def _step(self) -> None:
        more = {slot: reply.tokens[-1:] for slot, reply in sorted(self._open.items())}
        if len(more) == 1:
            [(slot, reply)] = self._open.items()
            guesses = reply.expected[: BATCH - 1] or self._guesser.guess(reply.tokens)
            more[slot] += guesses[: reply.limit - len(reply.tokens) - 1]
        self._memory.read(more, predicts=True)
        for row, (slot, tokens) in enumerate(more.items()):
            self._write(reply := self._open[slot], row, tokens[1:])
            self._memory.forget_from(slot, len(reply.tokens) - 1)

    def _write(self, reply: Reply, first_row: int, guesses: Sequence[int]) -> None:
        """The next token, and one more for each guess that proves right."""
        model, context = self._model, self._memory.context
        for row, guess in enumerate([*guesses, None], first_row):
            token = reply.expected.pop(0) if reply.expected else reply.sampler.sample(context, row)
            reply.tokens.append(token)
            reply.is_whole = model.is_end(token) or len(reply.tokens) >= reply.limit
            if not model.is_end(token):
                self._guesser.learn(reply.tokens, len(reply.tokens) - 1)
                choices = model.choices(context, row, reply.choices) if reply.choices else []
                reply.pieces.put(Piece(model.text(token), choices))
            if reply.is_whole or token != guess:
                return
