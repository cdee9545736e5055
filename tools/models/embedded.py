"""Installs Ollama if there is none, and runs a server that cannot outlive this process."""

import atexit
import contextlib
import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import httpx
from filelock import FileLock, Timeout

from ..engine import starting
from ..errors import SetupError
from ..home import cache_folder, taking_turns
from .background import run_blocking

log = logging.getLogger("pairwatch")

# By the folder that each is installed in. An older CUDA build silently truncates long prompts.
_PACKAGES = {"install": "ollama * cpu*", "install-cuda": "ollama >=0.12.6 cuda*"}
_BINARIES = ("bin/ollama", "bin/ollama.exe", "Library/bin/ollama.exe")
_START_SECONDS, _DISCOVERY_SECONDS = 60, 5
_LARGEST_OTHER_FILE = 2**25
_KEEPER = Path(__file__).with_name("keeper.py")
_keepers: dict[str, subprocess.Popen[bytes]] = {}
_on_the_cpu: set[str] = set()  # The addresses at which our own CPU build runs.


def store_lock() -> Path:
    """Held while a model is being imported or pulled."""
    return cache_folder("downloads") / "import.lock"


def drop_half_made_files() -> None:
    """What a killed download or import left, which may be gigabytes. Hold `store_lock` for this."""
    for folder in cache_folder("models").glob("ollama-*"):
        shutil.rmtree(folder, ignore_errors=True)
    for file in cache_folder("downloads").glob("models--*/blobs/*.incomplete"):
        file.unlink(missing_ok=True)


def stored_weights() -> set[Path]:
    """The files in our own server's store that are too large to be anything else."""
    blobs = cache_folder("models").glob(f"blobs/sha256-{'?' * 64}")
    return {each for each in blobs if each.stat().st_size > _LARGEST_OTHER_FILE}


def answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/api/version", timeout=2, trust_env=False, verify=False).is_success
    except httpx.HTTPError:
        return False


def is_ours(url: str) -> bool:
    """Whether `start` gave this address, which means nothing to another process."""
    return url in _keepers


def has_engine(url: str) -> bool:
    """Whether pairwatch's own engine may run this server's models in its place."""
    return url in _on_the_cpu and starting.is_wanted()


def is_running(url: str) -> bool:
    return _keepers[url].poll() is None


def installed() -> Path | None:
    if theirs := shutil.which("ollama"):
        return Path(theirs)
    return next(filter(None, map(_binary, _prefixes())), None)


def device() -> str:
    home, binary = cache_folder("ollama"), installed()
    if binary and binary.is_relative_to(home / "install") and has_cuda():
        return "the CPU, although there is an NVIDIA driver: the CUDA build did not install"
    deadline = time.monotonic() + _DISCOVERY_SECONDS
    while time.monotonic() < deadline:
        said = (home / "server.log").read_text(errors="replace")
        if found := re.findall(r'msg="inference compute".* library=(\S+)', said):
            return "the CPU" if found == ["cpu"] else f"the GPU ({', '.join(found)})"
        time.sleep(0.1)
    return "unknown, since the server's log names none"


def start() -> str:
    home = cache_folder("ollama")
    binary = Path(shutil.which("ollama") or _best_build())
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    if binary.is_relative_to(home / "install"):
        _on_the_cpu.add(f"http://{address}")
    environment = {**os.environ, "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with contextlib.ExitStack() as stack:
        # A starting server deletes the files that no model uses yet, such as another run's import.
        environment["OLLAMA_NOPRUNE"] = "1"
        if binary.is_relative_to(home):
            environment |= dict.fromkeys(("HOME", "USERPROFILE"), str(home))
            environment["OLLAMA_MODELS"] = str(cache_folder("models"))
            with contextlib.suppress(Timeout):
                stack.enter_context(FileLock(store_lock()).acquire(blocking=False))
                del environment["OLLAMA_NOPRUNE"]
        return _serve(binary, f"http://{address}", environment, home / "server.log")


def _serve(binary: Path, url: str, environment: dict[str, str], log_file: Path) -> str:
    with log_file.open("wb") as output:
        keeper = _keepers[url] = subprocess.Popen(
            [sys.executable, "-I", "-S", _KEEPER, binary],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=environment,
            process_group=0,
        )
    atexit.register(_stop, keeper)
    deadline = time.monotonic() + _START_SECONDS
    while not answers(url):
        if keeper.poll() is not None or time.monotonic() > deadline:
            _stop(keeper)
            last_words = log_file.read_text(errors="replace").strip().rpartition("\n")[2]
            raise SetupError(f"{binary} did not start: {last_words:.300} (see {log_file})")
        time.sleep(0.05)
    log.info("Started %s at %s.", binary, url)
    return url


def _stop(keeper: subprocess.Popen[bytes]) -> None:
    if keeper.poll() is None:
        keeper.communicate(b"\n")  # A fork of this process may be holding the pipe open.


def has_cuda() -> bool:
    return any(each.into_generic().name.normalized == "__cuda" for each in _virtual_packages())


def _virtual_packages() -> list[Any]:
    """The system, as conda's solver takes it. CONDA_OVERRIDE_CUDA="" hides an NVIDIA driver."""
    from rattler import VirtualPackage, VirtualPackageOverrides

    return VirtualPackage.detect(VirtualPackageOverrides.from_env())


def _prefixes() -> list[Path]:
    """Of the builds that suit this machine, the best first."""
    names = ["install-cuda", "install"] if has_cuda() else ["install"]
    return [cache_folder("ollama") / name for name in names]


def _binary(prefix: Path) -> Path | None:
    found = (prefix / name for name in _BINARIES if (prefix / name).exists())
    return next(found, None) if (prefix / ".complete").exists() else None


def _best_build() -> Path:
    *better, plain = _prefixes()
    for prefix in better:
        try:
            return _binary(prefix) or _install(prefix)
        except SetupError as error:
            log.warning("The CUDA build could not be installed; using the CPU build. %s", error)
    return _binary(plain) or _install(plain)


def _install(prefix: Path) -> Path:
    from rattler import Gateway, install, solve

    async def fetch() -> None:
        packages = cache_folder("downloads") / "conda"
        records = await solve(
            ["conda-forge"],
            [_PACKAGES[prefix.name]],
            gateway=Gateway(cache_dir=packages / "index"),
            virtual_packages=_virtual_packages(),
        )
        size = sum(record.size or 0 for record in records) / 1e6
        log.warning("Downloading Ollama from conda-forge (%.0f MB) to %s.", size, prefix)
        await install(records, prefix, cache_dir=packages, show_progress=os.isatty(2))

    with taking_turns(prefix.with_suffix(".lock")):
        if not (prefix / ".complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                run_blocking(fetch())
            except Exception as error:
                raise SetupError(
                    f"Ollama could not be installed from conda-forge: {error!s:.300}. "
                    "Install Ollama yourself, or set OLLAMA_HOST to a running server."
                ) from error
            (prefix / ".complete").touch()
    return _binary(prefix) or prefix / _BINARIES[0]
