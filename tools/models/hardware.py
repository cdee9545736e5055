"""What this machine offers a model."""

import os
import platform
import subprocess
from functools import cache
from typing import Any

_SPARE = 0.85  # The system and the user's programs need the rest.
WSL_ADVICE = (
    " Under WSL2, an Ollama that runs on Windows is at 127.0.0.1 only with "
    "networkingMode=mirrored in .wslconfig. Otherwise, start it with OLLAMA_HOST=0.0.0.0, and set "
    "OLLAMA_HOST here to the address that `ip route show default` gives."
)


def is_wsl() -> bool:
    """Whether this is Linux inside Windows."""
    return "microsoft" in platform.release().lower()


def has_cuda() -> bool:
    """Whether there is an NVIDIA driver, as conda's packages ask."""
    return any(each.into_generic().name.normalized == "__cuda" for each in virtual_packages())


def virtual_packages() -> list[Any]:
    """The system, as conda's solver takes it. CONDA_OVERRIDE_CUDA="" hides the driver."""
    from rattler import VirtualPackage, VirtualPackageOverrides

    return VirtualPackage.detect(VirtualPackageOverrides.from_env())


@cache
def memory() -> float | None:
    """The bytes that a model may fill, in RAM and on NVIDIA cards. None if that is not known."""
    if not hasattr(os, "sysconf"):
        return None
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * _SPARE + _on_cards()


def _on_cards() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    try:
        said = subprocess.run(query, capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return sum(int(word) for word in said.split() if word.isdecimal()) * 2**20
