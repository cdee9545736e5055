"""Compiles llama-cpp-python, once, into an environment of its own."""

import hashlib
import logging
import os
import platform
import re
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

from rich.console import Console
from rich.progress import Progress

from ..errors import SetupError
from ..home import cache_folder, taking_turns
from ..workers import cores

log = logging.getLogger("pairwatch")

_PACKAGE = "llama-cpp-python==0.3.38"  # Exactly, since its inner classes and layouts are used.
_HOOK = Path(__file__).with_name("quick_build.cmake")
_KERNELS = Path(__file__).with_name("kernels.cpp")
_MOST_JOBS = 8  # A compiler may take half a gigabyte.


def installed() -> Path | None:
    """The environment's Python."""
    return _prefix() / "bin/python" if (_prefix() / ".complete").exists() else None


def install() -> Path:
    prefix = _prefix()
    with taking_turns(prefix.with_suffix(".lock")):
        if not installed():
            log.warning("Compiling llama.cpp for this CPU, once, which takes a few minutes.")
            shutil.rmtree(prefix, ignore_errors=True)
            (prefix / "tmp").mkdir(parents=True)
            _run([sys.executable, "-m", "venv", prefix], prefix)
            # With pip's cache, a build for another CPU could be taken.
            pip = [prefix / "bin/python", "-I", "-m", "pip", "install", "-v", "--no-cache-dir"]
            _run([*pip, "--retries=1", "--no-binary=llama-cpp-python", _PACKAGE], prefix)
            if platform.machine() == "x86_64":
                _run([*kernels_command("native"), "-o", prefix / "kernels.so"], prefix)
            shutil.rmtree(prefix / "tmp")
            (prefix / ".complete").touch()
    return prefix / "bin/python"


def kernels_command(cpu: str) -> list[str | Path]:
    return ["c++", "-std=c++17", "-O3", f"-march={cpu}", "-shared", "-fPIC", _KERNELS]


def _prefix() -> Path:
    """Machines with different CPUs may share a home folder."""
    features = re.findall(r"(?m)^(?:flags|Features)\b.*", Path("/proc/cpuinfo").read_text())
    build = ascii([_PACKAGE, _KERNELS.read_text(), sys.base_prefix, sys.version, features[:1]])
    return cache_folder("engine") / hashlib.sha256(build.encode()).hexdigest()[:12]


def _run(command: list[str | Path], prefix: Path) -> None:
    """Shows the build's own count of its steps as a bar."""
    environment = os.environ | {
        "TMPDIR": str(prefix / "tmp"),
        "CMAKE_ARGS": "-DLLAVA_BUILD=OFF",
        "SKBUILD_CMAKE_DEFINE": f"CMAKE_PROJECT_llama.cpp_INCLUDE={_HOOK}",
        "CMAKE_BUILD_PARALLEL_LEVEL": str(min(cores(), _MOST_JOBS)),
    }
    kept, console = prefix / "build.log", Console(stderr=True)
    with (
        kept.open("ab") as said,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
        Popen(command, env=environment, cwd=prefix, stdout=PIPE, stderr=STDOUT) as process,
    ):
        bar = progress.add_task("Compiling", total=None)
        for line in process.stdout or ():
            said.write(line)
            if step := re.match(rb"\s*\[(\d+)/(\d+)\]", line):
                progress.update(bar, completed=int(step[1]), total=int(step[2]))
    if process.returncode:
        raise SetupError(f"llama.cpp could not be compiled: see {kept}.")
