"""Reads the input, checks the compiler and the models, and opens the run folder."""

import random
import shutil
from importlib.metadata import version
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.runtime import Runtime

from ...tools.errors import InputError, SetupError
from ...tools.models.address import without_password
from ...tools.models.embedded import is_ours
from ...tools.models.names import default_model
from ...tools.progress import Progress
from ...tools.transcripts.run_folder import RunFolder
from ..context import Context
from ..host import Host
from ..policy import GOOD_ENDS, Decision, decide
from ..projects import open_copy
from ..request import NoTaskYet, latest_request, requested_run
from ..resuming import restore
from ..run import SMALL_BELOW, Run
from ..state import State
from ..strategies import project_strategy


def prepare(state: State, runtime: Runtime[Context], host: Host) -> dict[str, Any]:
    """Bad input raises. A fault of the environment ends the run with the status `error`."""
    context, update = runtime.context or Context(), dict[str, Any]()
    if host.resume:
        restored = restore(host, runtime.context, advice=latest_request(state))
        run, context, progress, update["messages"] = restored
    else:
        try:
            run = requested_run(state, context, host.project)
        except NoTaskYet as error:
            return _declined(str(error))
        progress = Progress(setup=run.setup(context))
    run.settings = context.model_dump(mode="json")
    if context.seed is None:
        run.settings["seed"] = random.randrange(2**31)
    environment: dict[str, Any] = {"pairwatch": version("pairwatch")}
    environment["servers"] = {
        role: without_password(url) for role, url in host.servers.items() if not is_ours(url)
    }
    is_new, is_done = not run.folder, False
    if host.project:
        project_strategy(context.protocol)
        environment["project"] = host.project.model_dump(mode="json")
        _folder(run, progress, context, host)  # Its copy is kept there.
    try:
        if host.project:
            _open_project(run, progress, context, host, environment)
        # A run that is done needs no model, and keeps the record of those that it had.
        is_done = not is_new and decide(run, progress, context).status in GOOD_ENDS
        if not is_done:
            _check_environment(run, context, host, environment)
        decision = _first_action(run, progress, context)
    except (SetupError, OSError) as error:
        decision = Decision(status="error", reason=str(error))
    except InputError:
        host.release(run.folder)
        if is_new and run.folder:
            shutil.rmtree(run.folder)
        raise
    folder = _folder(run, progress, context, host)
    if is_new or not (is_done or decision.status == "error"):
        folder.write_settings(run.settings | run.request() | environment)
    run.size = folder.size
    runtime.stream_writer({"type": "started", "run_dir": run.folder})
    return update | {
        "request": run.stored_once(),
        "run": run.stored_each_step(),
        "progress": progress.as_data(),
        "decision": decision.model_dump(mode="json"),
    }


def _folder(run: Run, progress: Progress, context: Context, host: Host) -> RunFolder:
    if not run.folder:
        made = RunFolder.create(host.runs_folder, run.task, context.protocol, progress.setup)
        run.folder = str(made.path)
    return RunFolder(run.folder)


def _declined(reason: str) -> dict[str, Any]:
    """A chat is answered, where an exception would leave it without a reply. No run starts."""
    return {
        "status": "error",
        "reason": reason,
        "program": None,
        "rounds": 0,
        "tokens": {"input": 0, "output": 0},
        "seconds": 0.0,
        "findings": [],
        "run_dir": "",
        "messages": [AIMessage(reason, name="pairwatch")],
        "decision": Decision(action="decline").model_dump(mode="json"),
    }


def _open_project(
    run: Run, progress: Progress, context: Context, host: Host, found: dict[str, Any]
) -> None:
    """Only once its tests have run is it known whether they can verify a change."""
    folder, is_tested = RunFolder(run.folder), run.baseline is not None
    open_copy(run, host)
    if not is_tested:
        folder.write_settings(run.settings | run.request() | found)
    if (setup := run.setup(context)) != progress.setup.model_copy(update={"elapsed": 0}):
        folder.append(setup)
        progress.apply(setup)


def _check_environment(run: Run, context: Context, host: Host, found: dict[str, Any]) -> None:
    """Fills `found` with what a study needs to know of the tools and the models."""
    toolchain = host.toolchain()
    found |= {"compiler": toolchain.version, "sandbox": toolchain.sandbox_name, "models": {}}
    default = None if context.choice("programmer") else default_model(host.server("programmer"))
    for part in context.parts:
        model = host.find_model(part, context.choice(part) or default or "")
        run.settings[part] = model.name
        if model.billions and model.billions < SMALL_BELOW:
            run.small.append(part)
        found["models"][part] = {"name": model.name, "digest": model.digest}
        if model.server:
            server = {"server": model.server.address, "server_version": model.server.version()}
            found["models"][part] |= server
        elif model.address:
            found["models"][part]["server"] = model.address


def _first_action(run: Run, progress: Progress, context: Context) -> Decision:
    if progress.untested or (run.given is not None and not progress.latest):
        return Decision(action="check")
    has_begun = progress.latest or progress.last
    return Decision(action="monitor") if has_begun else decide(run, progress, context)
