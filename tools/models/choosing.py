"""Chooses among the models that an Ollama server has."""

import re
import subprocess
from contextlib import suppress
from functools import cache
from typing import Any

import psutil

from . import hub
from .address import is_loopback
from .server import OllamaServer, billions

DEFAULT_MODELS = (
    "hf:Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
    "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct",
)
# In billions of parameters: smaller models do not write C, and larger ones are slow if they fit.
_SMALLEST, _LARGEST_PREFERRED = 1, 35
# Beside its weights, a model needs its context and the runner's buffers.
_OVERHEAD, _OVERHEAD_BYTES = 1.1, 2**30
_USABLE_RAM = 0.85  # The system and the user's programs need the rest.
# What a model counts for at writing C, beside a general one of its size.
_CODE_WORTH, _PICTURE_WORTH = 3, 0.25
# Ollama reports `completion` for all of these, so only their tags tell.
_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|guard|shield|ocr|sqlcoder|[-:](?:base|text|code|python)(?:-(?:q|fp)\w+)?$"
    r"|[-:]base\b|starcoder|stable-code|codegemma:2b"
)
_FOR_PICTURES = re.compile(r"llava|moondream|vision|minicpm-v|vl\b")


def suitable_model(server: OllamaServer, smaller_than: str = "") -> str | None:
    """The best instruction model that fits in memory; failing that, the smallest."""
    listed = server.models()
    memory = _memory() if is_loopback(server.url) else None
    ceiling = _bytes(listed[smaller_than]) if smaller_than in listed else None
    ranked: list[tuple[bool, float, str]] = []
    for tag, listing in listed.items():
        size = billions(listing) or _SMALLEST
        is_other = _NOT_FOR_CHAT.search(tag) and not re.search(r"instruct|chat", tag)
        if round(size, 1) < _SMALLEST or listing.get("remote_host") or is_other:
            continue
        if ceiling and _bytes(listing) >= ceiling:
            continue
        needed = (listing.get("size") or 0) * _OVERHEAD + _OVERHEAD_BYTES
        fits = size <= _LARGEST_PREFERRED and (memory is None or needed <= memory)
        worth = _PICTURE_WORTH if _FOR_PICTURES.search(tag) else 1
        worth *= _CODE_WORTH if re.search(r"code|devstral", tag) else 1
        ranked.append((fits, size * worth if fits else -size, tag))
    defaults = {hub.tag_for(name.removeprefix("hf:")): name for name in DEFAULT_MODELS}
    for *_, tag in sorted(ranked, reverse=True):
        # A bare template marks a base model, unless Ollama lays out the chat in code of its own.
        abilities = set(server.capabilities(tag))
        is_bare = (server.details(tag).get("template") or "").strip() == "{{ .Prompt }}"
        if "completion" in abilities and (not is_bare or abilities & {"tools", "thinking"}):
            return defaults.get(tag, tag)
    return None


def _bytes(listing: dict[str, Any]) -> float:
    """Of the weights. At the usual quantisation, a parameter takes 0.6."""
    return listing.get("size") or (billions(listing) or _SMALLEST) * 0.6e9


@cache
def _memory() -> float:
    """The bytes that a model may fill, in RAM and on NVIDIA cards."""
    query, said = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"], ""
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run(query, capture_output=True, text=True, timeout=10).stdout
    on_cards = sum(int(word) for word in said.split() if word.isdecimal()) * 2**20
    return psutil.virtual_memory().total * _USABLE_RAM + on_cards
