"""Chooses where programs are built and run."""

import logging
import os
import shutil
from functools import cache

from ..errors import InputError, SetupError
from .native import chosen_sandbox, find_toolchain
from .runner import Runner
from .wasm.runner import WasmRunner
from .wasm.zig import Zig

_log = logging.getLogger(__name__)
_INSTALL = "install pairwatch with its extra `wasm`, which brings a compiler and a sandbox"


def find_runner(sandbox: str | None = None, compiler: str | None = None) -> Runner:
    """The native runner. `auto` falls back on WebAssembly, unless a compiler was named."""
    choice = chosen_sandbox(sandbox)
    if choice == "wasm":
        if compiler:
            raise InputError(
                "The sandbox wasm has a compiler of its own. Leave out --compiler, or the setting."
            )
        if not (zig := Zig.find()):
            raise SetupError(f"For the sandbox wasm, {_INSTALL}.")
        return _ready(zig)
    try:
        return find_toolchain(choice, compiler)
    except SetupError as error:
        is_misnamed = (named := os.environ.get("CC")) and not shutil.which(named)
        if choice != "auto" or compiler or is_misnamed:
            raise
        if not (zig := Zig.find()):
            raise SetupError(f"{error} Or {_INSTALL}.") from error
        _tell_once(f"Programs run as WebAssembly, since the native way fails: {error}")
        return _ready(zig)


def _ready(zig: Zig) -> WasmRunner:
    zig.library()  # Now, so that the slow first build does not count against a run's time.
    return WasmRunner(zig)


@cache
def _tell_once(notice: str) -> None:
    _log.info("%s", notice)
