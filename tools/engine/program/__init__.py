"""Serves one GGUF file by Ollama's protocol. It runs in an environment without pairwatch."""

import ctypes
import sys
from pathlib import Path

# Loaded before llama.cpp, these functions take the place of its own.
if (_kernels := Path(sys.prefix, "kernels.so")).exists():
    ctypes.CDLL(str(_kernels), ctypes.RTLD_GLOBAL)
