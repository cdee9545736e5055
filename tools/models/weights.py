"""A model's files: which of a repository's to download, and what a GGUF's header says."""

import logging
import mmap
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, SetupError

log = logging.getLogger("pairwatch")

_PREFERRED = ("q4_k_m", "q8_0")
_FEWEST_BITS = 4  # Below this, a model's code gets much worse.
_QUANTISATION = re.compile(r"(?<![a-z0-9])(?:[it]?q|b?fp?|mxfp)(\d+)(?:_[a-z0-9]+)*(?![a-z0-9])")
_PART = re.compile(r"-\d+(?=-of-\d+\.gguf$)")
_NOT_A_MODEL = re.compile(r"mmproj|imatrix")
_SAFETENSORS = re.compile(r"model[\w-]*\.safetensors|[\w.]+\.json|tokenizer\.model|\w+\.jinja")

# What Ollama's converter takes, as of 0.32.
_IMPORTABLE = re.compile(
    r"(?:Llama|Ministral3|Mixtral|Gemma[234]?|Phi3|Qwen2|Qwen3Next|Olmo3|Cohere|GptOss|DeepseekV3"
    r"|Glm4MoeLite|Laguna|Lfm2(?:Moe)?|NemotronH)ForCausalLM|NemotronH_Nano_\w+"
    r"|(?:Mllama|Llama4|Mistral3|Gemma(?:3n?|4)|Qwen2_5_VL|Qwen3(?:VL|_5)(?:Moe)?|Lfm2Vl)"
    r"ForConditionalGeneration"
)
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?"}
_NUMBERS |= {10: "Q", 11: "q", 12: "d"}
_MOST_BYTES = 2**26  # The largest vocabularies take a quarter of this.


def choose_files(
    repository: str, names: Sequence[str], wanted: str, takes_parts: bool
) -> list[str]:
    """A GGUF model's file or parts, else the safetensors. `wanted` is a quantisation, or empty."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and not _NOT_A_MODEL.search(name):
            models.setdefault(_PART.sub("", name).lower(), []).append(name)
    # A model may be there both whole and in parts.
    models = dict(sorted(models.items(), key=lambda each: len(each[1])))
    usable = [name for name, parts in models.items() if takes_parts or len(parts) == 1]
    offer = ", ".join(sorted({_quantisation(name)[0] for name in usable} - {""}))
    cure = f"Name one of these, as hf:{repository}:QUANT: {offer}." if offer else ""
    if len(usable) < len(models):
        cure += " Ollama 0.30 and later also import a file that is split into parts."
    if wanted:
        if named := [name for name in usable if _quantisation(name)[0] == wanted.lower()]:
            return models[named[0]]
        raise InputError(f"{repository} has no {wanted} GGUF that can be used. {cure}".strip())
    if sound := [name for name in usable if _quantisation(name)[1] >= _FEWEST_BITS]:
        best = min(sound, key=_rank)
        if best != min(models, key=_rank):
            log.warning("The usual choice is split into parts; using %s.", models[best][0])
        return models[best]
    weights = [name for name in names if _SAFETENSORS.fullmatch(name)]
    if any(name.endswith(".safetensors") for name in weights):
        return weights
    if models:
        raise SetupError(f"{repository} has no whole GGUF of {_FEWEST_BITS} bits or more. {cure}")
    raise SetupError(f"{repository} holds neither a GGUF file nor safetensors weights.")


def check_architecture(repository: str, architectures: Sequence[str]) -> None:
    """Raises if Ollama would refuse these safetensors, which it says only once it has them all."""
    if architectures and not _IMPORTABLE.fullmatch(architectures[0]):
        raise SetupError(
            f"Ollama cannot import the safetensors of {repository} ({architectures[0]:.60}). "
            f"Name a GGUF of it, which is often at hf:{repository}-GGUF, or its Ollama tag."
        )


def _quantisation(name: str) -> tuple[str, int]:
    """Its label, and the bits to a weight. A file that gives none is taken to be unquantised."""
    found = [*_QUANTISATION.finditer(name)]
    return (found[-1][0], int(found[-1][1])) if found else ("", 32)


def _rank(name: str) -> tuple[bool, int, int]:
    label, bits = _quantisation(name)
    place = _PREFERRED.index(label) if label in _PREFERRED else len(_PREFERRED)
    return bits < _FEWEST_BITS, place, bits


def read_metadata(file: Path) -> dict[str, Any]:
    """Raises ValueError if the file is not GGUF, or is damaged."""
    with file.open("rb") as opened:
        if opened.read(4) != b"GGUF":
            raise ValueError("it is not a GGUF file")
        length = min(file.stat().st_size, _MOST_BYTES)
        with mmap.mmap(opened.fileno(), length, access=mmap.ACCESS_READ) as data:
            try:
                data.seek(16)  # Past the version and the count of tensors.
                count = _number(data, "Q")
                return {_text(data): _value(data, _number(data, "I")) for _ in range(count)}
            except (struct.error, KeyError, ValueError, RecursionError) as error:
                raise ValueError("its header is damaged or cut short") from error


def _number(data: mmap.mmap, code: str) -> Any:
    return struct.unpack(f"<{code}", data.read(struct.calcsize(f"<{code}")))[0]


def _text(data: mmap.mmap) -> str:
    length = _number(data, "Q")
    if length > len(data) - data.tell():
        raise ValueError("a string runs past the end")
    return data.read(length).decode(errors="replace")


def _value(data: mmap.mmap, kind: int) -> Any:
    if kind == _ARRAY:
        inner, count = _number(data, "I"), _number(data, "Q")
        return [_value(data, inner) for _ in range(count)]
    return _text(data) if kind == _STRING else _number(data, _NUMBERS[kind])
