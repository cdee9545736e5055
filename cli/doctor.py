"""`pairwatch doctor`: check the compiler, the sandbox, the server and the models."""

import os
from collections.abc import Callable
from typing import Annotated

import typer

from ..tools.errors import SetupError
from .exits import Exit
from .options import CompilerOption, JsonOption, SandboxOption
from .terminal import print_json, say, show_notices, tell


def doctor(
    fetch: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="First download an Ollama tag or hf:ORG/REPO."),
    ] = None,
    as_json: JsonOption = False,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
) -> None:
    """Check the compiler, the sandbox, the server and the models. Downloads only with --fetch."""
    checks: dict[str, Callable[[], str]] = {
        "compiler": lambda: _compiler(compiler),
        "sandbox": lambda: _sandbox(sandbox, compiler),
        "server": _server,
        "models": _models,
        "cache": _cache,
    }
    report: dict[str, dict[str, object]] = {}
    with show_notices():
        for model in fetch or []:
            _fetch(model)
        for name, examine in checks.items():
            try:
                ok, detail = True, examine()
            except SetupError as error:
                ok, detail = False, str(error)
            report[name] = {"ok": ok, "detail": detail}
            if not as_json:
                say(f"{'ok' if ok else 'FAIL':<5}{name:<10}{detail}", "" if ok else "red")
    if as_json:
        print_json(report)
    if not all(each["ok"] for each in report.values()):
        raise typer.Exit(Exit.ENVIRONMENT)


def _compiler(compiler: str | None) -> str:
    from ..tools.c.toolchain import find_toolchain

    toolchain = find_toolchain("none", compiler)  # This builds and runs only an empty program.
    return f"{toolchain.version}, {'with' if toolchain.sanitizer_flags else 'no'} sanitizers"


def _sandbox(sandbox: str | None, compiler: str | None) -> str:
    from ..tools.c.toolchain import find_toolchain

    name = find_toolchain(sandbox, compiler).sandbox.name
    return "none: programs run with your rights" if name == "none" else f"{name}: self-test passed"


def _nothing_to_ask() -> bool:
    from ..tools.models import embedded
    from ..tools.models.address import DEFAULT_URL

    return not (
        os.environ.get("OLLAMA_HOST") or embedded.installed() or embedded.answers(DEFAULT_URL)
    )


def _server() -> str:
    from ..tools.models import embedded
    from ..tools.models.server import find_server

    if _nothing_to_ask():
        return "none yet: the first run downloads Ollama from conda-forge"
    server = find_server()
    server.models()
    place = (
        f"started for each run from {embedded.installed()}" if server.started else server.address
    )
    return f"Ollama {server.version()}, {place}"


def _models() -> str:
    from ..tools.models.names import DEFAULT_MODELS, suitable_model
    from ..tools.models.server import find_server

    download = f"a run that names none downloads {DEFAULT_MODELS[0]}"
    if _nothing_to_ask():
        return f"none yet: {download}"
    server = find_server()
    try:
        names, default = ", ".join(sorted(server.models())), suitable_model(server)
    except SetupError:
        raise SetupError("unknown, since the server does not answer") from None
    return f"{names or 'none'}; " + (f"the default is {default}" if default else download)


def _cache() -> str:
    from ..tools.home import cache_folder

    return str(cache_folder(""))


def _fetch(model: str) -> None:
    from rich.progress import DownloadColumn, Progress

    from ..tools.models.names import resolve
    from ..tools.models.server import find_server
    from .terminal import err

    if not model.startswith("hf:"):
        server = find_server()
        tell(f"Downloading {model} to the server at {server.address}.")
        columns = (*Progress.get_default_columns(), DownloadColumn())
        with server.client(timeout=None) as client, Progress(*columns, console=err) as progress:
            bar = progress.add_task("", total=None)
            for part in client.pull(model, stream=True):
                progress.update(bar, total=part.total, completed=part.completed)
    resolve(model, allow_downloads=True, allow_api=True)
