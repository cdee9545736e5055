"""Small, stable stand-ins for text, so that the monitor's state holds no conversation."""

import math
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from operator import add, mul
from zlib import crc32

# A longer message is represented by the same sample of its hashes: the smallest.
MAX_HASHES = 96
_MAX_PAIRS = 24
_HASH_BYTES = 3
_SPARE_BITS = 32 - 8 * _HASH_BYTES
_VECTOR_SIZE = 384


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def short_hash(text: str) -> int:
    """Unlike `hash`, the same in every process."""
    return crc32(text.encode(errors="replace")) >> _SPARE_BITS


def sample(hashes: Iterable[int]) -> frozenset[int]:
    return frozenset(sorted(set(hashes))[:MAX_HASHES])


def word_pairs(words: Sequence[str]) -> frozenset[int]:
    """A sample of the pairs of neighbouring words, which stands for their order."""
    encoded = " ".join(words).encode().split()
    smallest = sorted(set(map(crc32, map(add, encoded, encoded[1:]))))[:_MAX_PAIRS]
    return frozenset([each >> _SPARE_BITS for each in smallest])


def pack(hashes: Iterable[int]) -> str:
    data = b"".join([each.to_bytes(_HASH_BYTES, "little") for each in sorted(hashes)])
    return b64encode(data).decode()


@lru_cache(maxsize=512)
def unpack(packed: str) -> frozenset[int]:
    data = b64decode(packed)
    starts = range(0, len(data), _HASH_BYTES)
    return frozenset([int.from_bytes(data[at : at + _HASH_BYTES], "little") for at in starts])


def overlap(first: frozenset[int], second: frozenset[int]) -> float:
    return len(first & second) / math.sqrt(len(first) * len(second) or 1)


def pack_vector(vector: Sequence[float]) -> str:
    """An embedding at a byte a dimension. A long one is folded, which roughly keeps angles."""
    folded = [sum(vector[start::_VECTOR_SIZE]) for start in range(min(len(vector), _VECTOR_SIZE))]
    scale = 127 / (max(map(abs, folded), default=0) or 1)
    return b64encode(array("b", [round(value * scale) for value in folded])).decode()


def cosine(first: str, second: str) -> float:
    """The similarity of two packed vectors, or 0 if either is missing."""
    one, other = array("b", b64decode(first)), array("b", b64decode(second))
    lengths = math.hypot(*one) * math.hypot(*other)
    return sum(map(mul, one, other)) / lengths if lengths else 0.0
