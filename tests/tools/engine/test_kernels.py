"""The engine's own multiplication, against plain arithmetic on llama.cpp's layouts."""

import ctypes
import struct
import subprocess
from pathlib import Path
from random import Random

import pytest

from pairwatch.tools.engine.installing import kernels_command

CPU = Path("/proc/cpuinfo")
pytestmark = pytest.mark.skipif(
    not (CPU.exists() and "avx2" in CPU.read_text()), reason="The kernels are for x86."
)
BLOCKS, COLUMNS, STRIDE = 3, 16, 20


@pytest.fixture(scope="module", params=["native", "haswell"])
def kernels(request, tmp_path_factory):
    library = tmp_path_factory.mktemp("kernels") / "kernels.so"
    subprocess.run([*kernels_command(request.param), "-o", library], check=True)
    return ctypes.CDLL(str(library))


def vectors(count, values, rng):
    """Each is some blocks of a scale and 32 values. The scales keep every sum exact."""
    return [
        [(rng.choice([0.25, 0.5, -1]), rng.choices(values, k=32)) for _ in range(BLOCKS)]
        for _ in range(count)
    ]


def packed(all_vectors, together, as_bytes):
    data = b""
    for start in range(0, len(all_vectors), together):
        for blocks in zip(*all_vectors[start : start + together], strict=True):
            data += struct.pack(f"{together}e", *(scale for scale, _ in blocks))
            own = [as_bytes(values) for _, values in blocks]
            data += b"".join(each[at : at + 8] for at in range(0, len(own[0]), 8) for each in own)
    return data


def nibbles(values):
    return bytes(values[at] & 15 | (values[at + 16] & 15) << 4 for at in range(16))


def product(left, right):
    blocks = zip(left, right, strict=True)
    return sum(s * t * sum(map(int.__mul__, a, b)) for (s, a), (t, b) in blocks)


@pytest.mark.parametrize(("name", "rows", "together"), [("gemv", 1, 1), ("gemm", 8, 4)])
@pytest.mark.parametrize(
    ("weight_values", "input_values"),
    [(range(-8, 8), range(-127, 128)), ([7], [127]), ([7], [-128]), ([-8], [-127])],
)
def test_every_product_is_exact_and_nothing_else_is_written(
    kernels, name, rows, together, weight_values, input_values
):
    rng = Random(1)
    weights, inputs = vectors(COLUMNS, weight_values, rng), vectors(rows, input_values, rng)
    out = (ctypes.c_float * (rows * STRIDE))()
    data = packed(weights, 8, nibbles), packed(inputs, together, lambda v: struct.pack("32b", *v))
    multiply = getattr(kernels, f"ggml_{name}_q4_0_8x8_q8_0")
    multiply(BLOCKS * 32, out, ctypes.c_size_t(STRIDE), *data, rows, COLUMNS)
    wanted = [[product(row, column) for column in weights] + [0] * 4 for row in inputs]
    assert [*out] == [value for row in wanted for value in row]
