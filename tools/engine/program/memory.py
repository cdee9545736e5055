"""What the model has read: the sequence in its context, and earlier ones to go back to."""

import ctypes
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import llama_cpp  # pyright: ignore[reportMissingImports]
from llama_cpp import _internals  # pyright: ignore[reportMissingImports]

BATCH = 64  # Small enough that a call which is given up ends soon.
_FIRST_SIZE = 1024
_WORTH_KEEPING, _MOST_KEPT, _MOST_KEPT_BYTES = 32, 8, 2**30


class _Kept(NamedTuple):
    tokens: list[int]
    state: ctypes.Array[ctypes.c_uint8]


class Memory:
    """The context grows with need, since one of full size takes gigabytes and a second to clear."""

    def __init__(self, model: Any, threads: int) -> None:
        self.tokens: list[int] = []
        self._model, self._threads, self._kept = model, threads, list[_Kept]()
        self._batch = _internals.LlamaBatch(n_tokens=BATCH, embd=0, n_seq_max=1)
        self.context = self._new_context(_FIRST_SIZE)

    def recall(self, prompt: Sequence[int]) -> None:
        """Holds as much of the prompt's start as has been read before, but for its last token."""

        def shared(tokens: list[int]) -> int:
            pairs = zip(tokens, prompt[:-1], strict=False)
            return sum(takewhile(bool, (ours == theirs for ours, theirs in pairs)))

        best = max(self._kept, key=lambda each: shared(each.tokens), default=None)
        if len(self.tokens) - shared(self.tokens) >= _WORTH_KEEPING:
            self._kept = [*self._kept[1 - _MOST_KEPT :], self._saved()]
            while sum(len(each.state) for each in self._kept) > _MOST_KEPT_BYTES:
                del self._kept[0]
        if best and shared(best.tokens) > shared(self.tokens):
            self._restore(best)
        self.forget_from(shared(self.tokens))

    def forget_from(self, place: int) -> None:
        self.context.kv_cache_seq_rm(0, place, -1)
        del self.tokens[place:]

    def read(self, tokens: Sequence[int], each_predicts: bool) -> None:
        """At most a `BATCH`. The last of them always predicts the next."""
        if len(self.tokens) + len(tokens) > (size := self.context.n_ctx()):
            saved = self._saved()
            self.context.close()
            self.context = self._new_context(2 * size)
            self._restore(saved)
        self._batch.set_batch(tokens, len(self.tokens), each_predicts)
        self.context.decode(self._batch)
        self.tokens += tokens

    def _saved(self) -> _Kept:
        state = (ctypes.c_uint8 * llama_cpp.llama_state_seq_get_size(self.context.ctx, 0))()
        llama_cpp.llama_state_seq_get_data(self.context.ctx, state, len(state), 0)
        return _Kept([*self.tokens], state)

    def _restore(self, kept: _Kept) -> None:
        self.forget_from(0)
        if not llama_cpp.llama_state_seq_set_data(self.context.ctx, kept.state, len(kept.state), 0):
            raise RuntimeError("A saved context could not be restored.")
        self.tokens += kept.tokens

    def _new_context(self, size: int) -> Any:
        wanted = llama_cpp.llama_context_default_params()
        wanted.n_ctx, wanted.n_batch, wanted.n_ubatch = size, BATCH, BATCH
        wanted.n_threads = wanted.n_threads_batch = self._threads
        # Flash attention reads a little faster on a CPU, but writes a fifth slower.
        wanted.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        wanted.swa_full = True  # A sliding window could otherwise not be taken back.
        return _internals.LlamaContext(model=self._model, params=wanted)
