"""`pairwatch doctor`: check the compiler, the sandbox, the server and the models."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from ..tools.errors import SetupError
from ..tools.home import cache_folder, taking_turns
from . import options
from .exits import Exit
from .options import option
from .settings import ROLES, pairs
from .terminal import err, print_json, say, show_notices, tell


def doctor(
    fetch: Annotated[
        list[str] | None, option("MODEL", "First fetch an Ollama tag, hf:ORG/REPO or FILE.gguf.")
    ] = None,
    as_json: options.Json = False,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
    servers: options.Servers = None,
    config: options.Config = None,
    trust: options.Trust = False,
) -> None:
    """Check the compiler, the sandbox, the server and the models. Downloads only with --fetch."""
    flags = dict(locals())
    from .settings_file import read_settings_files

    stated = read_settings_files(flags, None)
    sandbox, compiler = flags["sandbox"], flags["compiler"]
    names_models = flags["servers"] or stated.keys() & {"model", "escalate_to", *ROLES}
    checks: dict[str, Callable[[], str]] = {
        "compiler": lambda: _compiler(sandbox, compiler),
        "sandbox": lambda: _sandbox(sandbox, compiler),
        "server": _server,
        "models": _models,
        "device": _device,
        **({"openai": _endpoint} if os.environ.get("OPENAI_BASE_URL") else {}),
        **({"roles": lambda: _roles(stated, flags["servers"])} if names_models else {}),
        "cache": lambda: str(cache_folder("")),
    }
    report: dict[str, dict[str, object]] = {}
    with show_notices():
        for model in fetch or []:
            _fetch(model)
        for name, examine in checks.items():
            try:
                if examine in (_models, _device) and not report["server"]["ok"]:
                    raise SetupError("unknown, since the server does not answer")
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


def _compiler(sandbox: str | None, compiler: str | None) -> str:
    from ..tools.runners.choosing import find_runner
    from ..tools.runners.native import find_toolchain

    with suppress(SetupError):  # The sandbox's line gives the cause.
        if (runner := find_runner(sandbox, compiler)).sandbox_name == "wasm":
            return f"{runner.version}, no address sanitizer"
    toolchain = find_toolchain("none", compiler)  # This builds and runs only an empty program.
    return f"{toolchain.version}, {'with' if toolchain.sanitizer_flags else 'no'} sanitizers"


def _sandbox(sandbox: str | None, compiler: str | None) -> str:
    from ..tools.runners.choosing import find_runner

    if (name := find_runner(sandbox, compiler).sandbox_name) == "wasm":
        return "wasm: for single programs, not for projects"
    return "none: programs run with your rights" if name == "none" else f"{name}: self-test passed"


def _server() -> str:
    from ..tools.models import embedded, server

    if not server.is_available():
        return "none yet: the first run downloads Ollama from conda-forge"
    found = server.find_server()
    found.models()
    found.warn_if_old()
    place = f"started for each run from {embedded.installed()}" if found.started else found.address
    return f"Ollama {found.version()}, {place}"


def _models() -> str:
    from ..tools.models import choosing, server

    download = f"a run that names none downloads {choosing.DEFAULT_MODELS[0]}"
    if not server.is_available():
        return f"none yet: {download}"
    found = server.find_server()
    names, default = ", ".join(sorted(found.models())), choosing.suitable_model(found)
    return f"{names or 'none'}; " + (f"the default is {default}" if default else download)


def _roles(stated: dict[str, Any], servers: list[str]) -> str:
    """Looks for each model that the settings name, where a run would. It fetches none."""
    from ..graph.context import parse_context
    from ..graph.host import Host
    from ..tools.models import server
    from ..tools.models.chat import provider_of

    context, found = parse_context(stated), list[str]()
    host = Host(servers=pairs(servers, "--server", "ROLE=URL"), allow_api=True)
    for part in context.parts:
        name, seat = str(context.choice(part) or ""), host.seat(part, context)
        if _is_file(name) and not Path(name).expanduser().is_file():
            raise SetupError(f"{name}: there is no such file.")
        if provider_of(name):
            host.find_model(seat, name)
        elif server.is_available(host.server(seat)):
            own, tag = server.find_server(host.server(seat)), name.removeprefix("ollama:")
            is_tag = name and not (name.startswith("hf:") or _is_file(name))
            if server.listed_as(tag) not in own.models() and is_tag:
                raise SetupError(server.missing_model(tag, own))
        found.append(f"{part}: {name or 'the default'}")
    return ", ".join(found)


def _device() -> str:
    from ..tools.models import embedded, server

    if not server.is_available():
        if embedded.has_cuda():
            return "the GPU: the first run installs Ollama's CUDA build"
        return "the CPU: there is no NVIDIA driver. For another GPU, install Ollama yourself"
    if (found := server.find_server()).started:
        engine = "; llama.cpp runs the models that pairwatch imports"
        return embedded.device() + (engine if embedded.has_engine(found.url) else "")
    places = {0.0: "on the CPU", 1.0: "on the GPU"}
    shares = (f"{m} {places.get(s, f'{s:.0%} on the GPU')}" for m, s in found.gpu_shares().items())
    return ", ".join(shares) or "unknown until the server has loaded a model"


def _endpoint() -> str:
    from ..tools.models.endpoint import find_endpoint

    found = find_endpoint(os.environ["OPENAI_BASE_URL"], "")
    if not found.models:
        return f"{found.address} answers, but lists no model: it may be loading, or want a key"
    names = ", ".join(f"openai:{name}" for name in found.models[:10])
    context = f", with a context of {found.context} tokens" if found.context else ""
    return f"{found.address} has {names}{context}"


def _is_file(model: str) -> bool:
    return model.lower().endswith(".gguf") and not model.startswith("hf.co/")


def _fetch(model: str) -> None:
    from rich.progress import DownloadColumn, Progress

    from ..tools.models.embedded import store_lock
    from ..tools.models.names import resolve
    from ..tools.models.server import find_server

    if not (model.startswith("hf:") or _is_file(model)):
        server = find_server()
        tell(f"Downloading {model} to the server at {server.address}.")
        columns = (*Progress.get_default_columns(), DownloadColumn())
        progress = Progress(*columns, console=err)
        with taking_turns(store_lock()), server.client(timeout=None) as client, progress:
            bar = progress.add_task("", total=None)
            for part in client.pull(model, stream=True):
                progress.update(bar, total=part.total, completed=part.completed)
    tag = resolve(model, allow_downloads=True, allow_api=True).tag
    if _is_file(model):
        tell(f"Its tag is {tag}.")
