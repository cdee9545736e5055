"""Installs Ollama if there is none, and runs a server that cannot outlive this process."""

import asyncio
import atexit
import contextlib
import logging
import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from ..errors import SetupError
from ..home import cache_folder

log = logging.getLogger("pairwatch")

_PACKAGE = "ollama * cpu*"
_START_SECONDS = 60
# The shell reads a pipe that only we hold. However we end, the pipe closes, and the shell kills
# its process group: the server and the server's model runners.
_KEEPER = '("$0" serve; kill -KILL 0) & read _; kill -KILL 0'
_keepers: dict[str, subprocess.Popen[bytes]] = {}


def store_lock() -> FileLock:
    """Held while a model is being imported, since other runs share the cache."""
    return FileLock(cache_folder("downloads") / "import.lock")


def drop_half_made_files() -> None:
    """What a killed download or import left, which may be gigabytes. Hold `store_lock` for this."""
    for folder in cache_folder("models").glob("ollama-*"):
        shutil.rmtree(folder, ignore_errors=True)
    for file in cache_folder("downloads").glob("models--*/blobs/*.incomplete"):
        file.unlink(missing_ok=True)


def answers(url: str) -> bool:
    """Whether an Ollama server is up at `url`."""
    try:
        return httpx.get(f"{url}/api/version", timeout=2, trust_env=False, verify=False).is_success
    except httpx.HTTPError:
        return False


def is_ours(url: str) -> bool:
    """Whether `start` gave this address, which means nothing to another process."""
    return url in _keepers


def is_running(url: str) -> bool:
    """Whether the server that `start` gave this address is still alive."""
    return _keepers[url].poll() is None


def installed() -> Path | None:
    """The user's `ollama`, or else the one that pairwatch has set up."""
    ours = cache_folder("ollama") / "install"
    path = shutil.which("ollama") or ((ours / ".complete").exists() and ours / "bin" / "ollama")
    return Path(path) if path else None


def start() -> str:
    """Start a server on a free loopback port, and return its URL."""
    if os.name != "posix":
        raise SetupError("No Ollama server is running. Start Ollama, or run pairwatch inside WSL2.")
    home = cache_folder("ollama")
    binary = installed() or _install(home / "install")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    environment = {**os.environ, "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with contextlib.ExitStack() as stack:
        # A starting server deletes the files that no model uses yet, such as another run's import.
        environment["OLLAMA_NOPRUNE"] = "1"
        if binary.is_relative_to(home):
            environment |= {"HOME": str(home), "OLLAMA_MODELS": str(cache_folder("models"))}
            with contextlib.suppress(Timeout):
                stack.enter_context(store_lock().acquire(blocking=False))
                del environment["OLLAMA_NOPRUNE"]
        return _serve(binary, f"http://{address}", environment, home / "server.log")


def _serve(binary: Path, url: str, environment: dict[str, str], log_file: Path) -> str:
    with log_file.open("wb") as output:
        keeper = _keepers[url] = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, binary],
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
    assert keeper.stdin
    keeper.stdin.close()
    keeper.wait()


def _install(prefix: Path) -> Path:
    from rattler import Gateway, VirtualPackage, install, solve

    async def fetch() -> None:
        packages = cache_folder("downloads") / "conda"
        records = await solve(
            ["conda-forge"],
            [_PACKAGE],
            gateway=Gateway(cache_dir=packages / "index"),
            virtual_packages=VirtualPackage.detect(),
        )
        size = sum(record.size or 0 for record in records) / 1e6
        log.warning("Downloading Ollama from conda-forge (%.0f MB) to %s.", size, prefix)
        await install(records, prefix, cache_dir=packages, show_progress=os.isatty(2))

    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / ".complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                with ThreadPoolExecutor(1) as thread:  # The caller may have a loop running.
                    thread.submit(asyncio.run, fetch()).result()
            except Exception as error:
                raise SetupError(
                    f"Ollama could not be installed from conda-forge: {error!s:.300}. "
                    "Install Ollama yourself, or set OLLAMA_HOST to a running server."
                ) from error
            (prefix / ".complete").touch()
    return prefix / "bin" / "ollama"
