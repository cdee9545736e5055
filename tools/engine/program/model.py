"""A GGUF model: its conversation as tokens, its tokens as text, and how one is sampled."""

import ctypes
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import llama_cpp  # pyright: ignore[reportMissingImports]
import numpy
from llama_cpp import _internals, llama_chat_format  # pyright: ignore[reportMissingImports]

# Ollama's, so that a setting means the same on both engines.
_USUAL = {"temperature": 0.8, "top_k": 40, "top_p": 0.9, "repeat_penalty": 1.1, "seed": -1}
_PENALISED_TOKENS, _LONGEST_TOKEN = 64, 1024
_SPLITTER = b"tokenizer.ggml.pre"
_Q4_0 = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0


class Model:
    """Raises ValueError for a model that it cannot run."""

    def __init__(self, file: str, splitter: str) -> None:
        model = self.loaded = _load(file, splitter)
        is_recurrent = (llama_cpp.llama_model_is_recurrent, llama_cpp.llama_model_is_hybrid)
        if any(test(model.model) for test in is_recurrent):
            raise ValueError("A recurrent model cannot take back a wrong guess.")
        if not (template := model.metadata().get("tokenizer.chat_template")):
            raise ValueError("The file has no chat template.")
        end = model.token_get_text(model.token_eos())
        self._lay_out = llama_chat_format.Jinja2ChatFormatter(template, end, bos_token="")
        self.longest_context: int = model.n_ctx_train()
        self.is_q4_0 = model.metadata().get("general.file_type") == str(_Q4_0)

    def prompt(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        """A last message from the assistant is left open, for the model to continue."""
        said = [{"role": each["role"], "content": each.get("content", "")} for each in messages]
        start = said.pop()["content"] if said[-1]["role"] == "assistant" else ""
        text = self._lay_out(messages=said, enable_thinking=False, thinking=False).prompt + start
        return self.loaded.tokenize(text.encode(errors="replace"), True, True)

    def tokens(self, text: str) -> list[int]:
        """Of text that goes on from other text. SentencePiece would put a space before it."""
        lead = "\n" * (self.loaded.vocab_type() == llama_cpp.LLAMA_VOCAB_TYPE_SPM)
        return self._split(lead + text)[len(self._split(lead)) :]

    def _split(self, text: str) -> list[int]:
        return self.loaded.tokenize(text.encode(errors="replace"), False, False) if text else []

    def is_end(self, token: int) -> bool:
        return llama_cpp.llama_vocab_is_eog(self.loaded.vocab, token)

    def text(self, token: int) -> bytes:
        """A special token is spelt out, since it may be a `<think>`."""
        piece, vocabulary = ctypes.create_string_buffer(_LONGEST_TOKEN), self.loaded.vocab
        size = llama_cpp.llama_token_to_piece(vocabulary, token, piece, len(piece), 0, True)
        return piece.raw[: max(size, 0)]

    def choices(self, context: Any, row: int, number: int) -> list[tuple[bytes, float]]:
        """The likeliest tokens of a row, each with the logarithm of its chance."""
        found = context.get_logits_ith(row)
        logits = numpy.ctypeslib.as_array(found, (self.loaded.n_vocab(),)).astype(float)
        logits -= logits.max()
        logits -= numpy.log(numpy.exp(logits).sum())
        likeliest = sorted(numpy.argpartition(-logits, number)[:number], key=lambda e: -logits[e])
        return [(self.text(int(each)), float(logits[each])) for each in likeliest]

    def sampler(self, prompt: list[int], options: Mapping[str, Any], schema: Any) -> Any:
        sampler, size = _internals.LlamaSampler(), self.loaded.n_vocab()
        options = {**_USUAL, **options}
        sampler.add_penalties(size, _PENALISED_TOKENS, options["repeat_penalty"], 0, 0)
        for token in prompt[-_PENALISED_TOKENS:]:
            sampler.accept(token)
        if schema:
            grammar = llama_cpp.LlamaGrammar.from_json_schema(json.dumps(schema))
            sampler.add_grammar(self.loaded, grammar)
        sampler.add_top_k(options["top_k"])
        sampler.add_top_p(options["top_p"])
        sampler.add_temp(options["temperature"])
        sampler.add_dist(options["seed"] % 2**32)  # The largest stands for a random one.
        return sampler


def round_once(file: str, rounded: str, threads: int) -> str:
    """The file to load. A CPU is fastest with `q4_0`, which Ollama cannot make."""
    if Path(rounded).exists():
        return rounded
    wanted, partial = llama_cpp.llama_model_quantize_default_params(), f"{rounded}.partial"
    wanted.ftype, wanted.allow_requantize, wanted.nthread = _Q4_0, True, threads
    if llama_cpp.llama_model_quantize(os.fsencode(file), os.fsencode(partial), wanted):
        Path(partial).unlink(missing_ok=True)  # The disk may be full.
        return file
    return str(Path(partial).replace(rounded))


def _load(file: str, splitter: str) -> Any:
    wanted = llama_cpp.llama_model_default_params()
    overrides = (llama_cpp.llama_model_kv_override * 2)()  # An empty one ends the list.
    if splitter:
        overrides[0].key, overrides[0].tag = _SPLITTER, llama_cpp.LLAMA_KV_OVERRIDE_TYPE_STR
        overrides[0].value.val_str = splitter.encode()
        wanted.kv_overrides = overrides
    return _internals.LlamaModel(path_model=file, params=wanted)
