"""Keeps a process of the engine for each model in use. None can outlive this one."""

import logging
import os
import shutil
import sys
import threading
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

from ..errors import InputError, SetupError
from ..home import cache_folder, taking_turns
from ..workers import cores
from .installing import install, installed

log = logging.getLogger("pairwatch")


class Weights(NamedTuple):
    file: Path
    splitter: str = ""  # llama.cpp's name for a way to split text, if the file's own is wrong.
    may_be_rounded: bool = False  # To four bits, in a copy that the engine keeps.


_ENGINES = ("auto", "ollama")
_ROOM = 3  # In sizes of the file: it is read, laid out anew for the CPU, and given a context.
# By default a thread spins for milliseconds while it waits for another, which may need that core.
_BRIEF_SPIN = {"GOMP_SPINCOUNT": "1000"}
_running: dict[Weights, tuple[Popen[bytes], str]] = {}  # The one last used comes last.
_refused: set[Weights] = set()
_lock = threading.Lock()


def is_wanted() -> bool:
    """Whether it is to be used on a machine with no GPU."""
    if (choice := os.environ.get("PAIRWATCH_ENGINE") or "auto") not in _ENGINES:
        raise InputError(f"PAIRWATCH_ENGINE is '{choice}'. Use {' or '.join(_ENGINES)}.")
    is_possible = sys.platform == "linux" and bool(shutil.which("c++") or installed())
    return choice == "auto" and is_possible


@cache
def prepared() -> Path | None:
    """Its Python, or None if it cannot be had."""
    try:
        return install()
    except SetupError as error:
        log.warning("%s Using Ollama, which is slower; PAIRWATCH_ENGINE=ollama skips this.", error)
        return None


def url_for(weights: Weights) -> str | None:
    """Loads the model if need be. None if the engine cannot run it."""
    with _lock:
        if weights in _refused or not (python := prepared()):
            return None
        known = _running.pop(weights, None)
        if known and known[0].poll() is not None:
            _stop(known[0])
            known = None
        if found := known or _start(python, weights):
            _running[weights] = found
        return found and found[1]


def _start(python: Path, weights: Weights) -> tuple[Popen[bytes], str] | None:
    import psutil  # Commands that call no model need not load it.

    for other, (process, _) in [*_running.items()]:
        is_tight = psutil.virtual_memory().available < _ROOM * weights.file.stat().st_size
        if is_tight and not _is_replying(process):
            _stop(_running.pop(other)[0])
    log.info("Loading the model.")
    threads = _threads(psutil.cpu_count(logical=False))
    folder, here = cache_folder("engine"), Path(__file__).parent
    rounded = folder / f"{weights.file.name}.q4_0" if weights.may_be_rounded else ""
    arguments = [weights.file, str(threads), weights.splitter, rounded]
    command = [python, "-E", "-s", "-B", "-m", "program", *arguments]
    # Runs share the cache, and only one of them may write the rounded copy.
    with taking_turns(folder / "start.lock"), (kept := folder / "engine.log").open("wb") as said:
        process = Popen(
            command,
            cwd=here,
            env=_BRIEF_SPIN | os.environ,
            stdin=PIPE,
            stdout=PIPE,
            stderr=said,
            process_group=0,
        )
        if port := process.stdout and process.stdout.readline().strip():
            return process, f"http://127.0.0.1:{int(port)}"
    _stop(process)
    _refused.add(weights)
    log.warning("llama.cpp does not run this model (see %s), so Ollama will.", kept)
    return None


def _is_replying(process: Popen[bytes]) -> bool:
    import psutil

    sockets = psutil.Process(process.pid).net_connections() if process.poll() is None else []
    return any(each.status == psutil.CONN_ESTABLISHED for each in sockets)


def _stop(process: Popen[bytes]) -> None:
    process.communicate(b"\n")  # A fork of this process may be holding the pipe open.


def _threads(real_cores: int | None) -> int:
    """One for each real core that may be used. More would wait on each other."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(chosen):
        return int(chosen)
    usable = min(cores(), real_cores or cores())
    with suppress(OSError, ValueError):  # A container's share, unless that is "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        usable = min(usable, ceil(quota / period))
    return usable
