"""What the model has read: a sequence in each slot, and earlier ones to go back to."""

import ctypes
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import llama_cpp  # pyright: ignore[reportMissingImports]
from llama_cpp import _internals  # pyright: ignore[reportMissingImports]

SLOTS = 4  # The CPU's kernels take four tokens at a time. More replies at once gain little.
BATCH = 64  # Small enough that a call which is given up ends soon.
_FIRST_SIZE = 1024
_WORTH_KEEPING, _MOST_KEPT, _MOST_KEPT_BYTES = 32, 8, 2**30


class _Kept(NamedTuple):
    tokens: list[int]
    state: ctypes.Array[ctypes.c_uint8]


class Memory:
    """The context grows with need, since one of full size takes gigabytes and a second to clear."""

    def __init__(self, model: Any, threads: int) -> None:
        self.slots: list[list[int]] = [[]]
        self._model, self._threads, self._kept = model, threads, list[_Kept]()
        self._batch, self._size = llama_cpp.llama_batch_init(BATCH, 0, 1), _FIRST_SIZE
        self.context = self._new_context()

    def recall(self, slot: int, prompt: Sequence[int]) -> None:
        """Holds as much of the prompt's start as has been read before, but for its last token."""

        def shared(tokens: list[int]) -> int:
            pairs = zip(tokens, prompt[:-1], strict=False)
            return sum(takewhile(bool, (ours == theirs for ours, theirs in pairs)))

        if slot >= len(self.slots):  # What was saved fits only a context with as many slots.
            self._kept.clear()
            self._renew(SLOTS)
        own, nearest = self.slots[slot], max(self.slots, key=shared)
        beside = [self._saved(self.slots.index(nearest))] if shared(nearest) > shared(own) else []
        best = max([*self._kept, *beside], key=lambda each: shared(each.tokens), default=None)
        if len(own) - shared(own) >= _WORTH_KEEPING:
            self._kept = [*self._kept[1 - _MOST_KEPT :], self._saved(slot)]
            while sum(len(each.state) for each in self._kept) > _MOST_KEPT_BYTES:
                del self._kept[0]
        if best and shared(best.tokens) > shared(own):
            self._restore(slot, best)
        self.forget_from(slot, shared(own))

    def forget_from(self, slot: int, place: int) -> None:
        self.context.kv_cache_seq_rm(slot, place, -1)
        del self.slots[slot][place:]

    def read(self, more: Mapping[int, Sequence[int]], predicts: bool) -> None:
        """Tokens by slot, at most a `BATCH` in all. If they predict, each has a row, in order."""
        if any(len(self.slots[slot]) + len(tokens) > self._size for slot, tokens in more.items()):
            saved = {slot: self._saved(slot) for slot, held in enumerate(self.slots) if held}
            self._size *= 2
            self._renew(len(self.slots))
            for slot, kept in saved.items():
                self._restore(slot, kept)
        batch, rows = self._batch, [(slot, token) for slot in more for token in more[slot]]
        batch.n_tokens = len(rows)
        for row, (slot, token) in enumerate(rows):
            batch.token[row], batch.pos[row] = token, len(self.slots[slot])
            batch.n_seq_id[row], batch.seq_id[row][0], batch.logits[row] = 1, slot, predicts
            self.slots[slot].append(token)
        if code := llama_cpp.llama_decode(self.context.ctx, batch):
            raise RuntimeError(f"llama_decode returned {code}.")

    def _saved(self, slot: int) -> _Kept:
        state = (ctypes.c_uint8 * llama_cpp.llama_state_seq_get_size(self.context.ctx, slot))()
        llama_cpp.llama_state_seq_get_data(self.context.ctx, state, len(state), slot)
        return _Kept([*self.slots[slot]], state)

    def _restore(self, slot: int, kept: _Kept) -> None:
        self.forget_from(slot, 0)
        context = self.context.ctx
        if not llama_cpp.llama_state_seq_set_data(context, kept.state, len(kept.state), slot):
            raise RuntimeError("A saved context could not be restored.")
        self.slots[slot] += kept.tokens

    def _renew(self, slots: int) -> None:
        self.context.close()
        self.slots = [[] for _ in range(slots)]
        self.context = self._new_context()

    def _new_context(self) -> Any:
        wanted = llama_cpp.llama_context_default_params()
        wanted.n_seq_max, wanted.n_ctx = len(self.slots), len(self.slots) * self._size
        wanted.n_batch = wanted.n_ubatch = BATCH
        wanted.n_threads = wanted.n_threads_batch = self._threads
        # Flash attention reads a little faster on a CPU, but writes a fifth slower.
        wanted.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        wanted.swa_full = True  # A sliding window could otherwise not be taken back.
        return _internals.LlamaContext(model=self._model, params=wanted)
