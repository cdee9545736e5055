"""Opens a new run or a stored one, and checks the compiler and the models."""

import logging
import random
import secrets
import shutil
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.runtime import Runtime

from ...tools.errors import InputError, SetupError
from ...tools.models.address import without_password
from ...tools.models.embedded import is_ours
from ...tools.models.names import default_model
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Intervention
from ...tools.transcripts.run_folder import RunFolder
from ...tools.transcripts.upgrade import setup_in
from ..context import Context, chosen_in, own_context
from ..host import Host
from ..policy import GOOD_ENDS, Decision, after_a_reply, decide, fail
from ..request import Earlier, NoTaskYet, latest_request, read_request, with_change
from ..run import Run
from ..state import State
from ..visit import delivery_mark, own_bookmark, thread_id

log = logging.getLogger("pairwatch")


def prepare(state: State, runtime: Runtime[Context], host: Host) -> dict[str, Any]:
    """Bad input raises. A fault of the environment ends the run with the status `error`."""
    update, answers = dict[str, Any](), list[str]()
    change = str(state.get("change") or "").strip()
    if host.resume:
        folder = RunFolder(host.resume)
        context = host.context(runtime.context, folder)
        if change:
            run = _sequel(host.open(folder, context), change, context, host)
        else:
            update["messages"] = [m.as_langchain() for m in read_transcript(folder.path).messages]
            folder.drop_unfinished_line()
            run = host.open(folder, context)
        _go_on(run, latest_request(state))
        run.stored |= _settings(context, host)
    else:
        context = host.context(runtime.context)
        earlier = partial(_earlier, state, context, host)
        try:
            request, answers = read_request(state, context, host.project, earlier)
        except NoTaskYet as error:
            return _declined(str(error))
        # A parent's state hands this node's last program back with the next task.
        mark = delivery_mark(host, state.get("program") or "")
        is_echo = mark and mark.exists() and mark.read_text() != request["task"]["statement"]
        if is_echo and state.get("task") and not state.get("change"):
            (state := state.copy())["program"] = None
            request = read_request(state, context, host.project, lambda: None)[0]
        stored = _settings(context, host) | request
        stored["defaults"] = sorted(chosen_in(host.defaults))
        stored["own"] = sorted(chosen_in(own_context(runtime.context)))
        run = host.open(RunFolder.create(host.runs_folder, stored, setup_in(stored)), context)
    key = secrets.token_hex(16)
    run.folder.admit(thread_id(), key)
    runtime.stream_writer({"type": "started", "run_dir": str(run.folder.path)})
    try:
        decision = _start(run, context, host, answers)
    except (SetupError, OSError) as error:
        decision = fail(run, context, error, str(error))
    except InputError:
        host.release(run)
        if change or not host.resume:
            shutil.rmtree(run.folder.path)
        raise
    bookmark = run.bookmark(key, run.progress.seconds + run.stopwatch.spent.get("testing", 0))
    update["run_dir"] = str(run.folder.path)  # Or a pause would show the thread's last run's.
    return update | {"run": bookmark, "decision": decision.model_dump(mode="json")}


def _settings(context: Context, host: Host) -> dict[str, Any]:
    servers = {role: without_password(u) for role, u in host.servers.items() if not is_ours(u)}
    seed = random.randrange(2**31) if context.seed is None else context.seed
    found = {"seed": seed, "pairwatch": version("pairwatch"), "servers": servers}
    project = {"project": host.project.model_dump(mode="json")} if host.project else {}
    return context.model_dump(mode="json") | found | project


def _sequel(earlier: Run, change: str, context: Context, host: Host) -> Run:
    """A run beside the earlier one, which starts from its best work and the same copy."""
    target, best = earlier.target, earlier.progress.best
    try:
        target.start([])  # A project's copy may have been left behind.
    finally:
        host.release(earlier)
    task = with_change(target.task, change, context).model_dump(mode="json")
    request = {"task": task, "change": change, "given": best.files if best else target.given}
    may_be_luck = bool((best and best.may_be_luck) or earlier.stored.get("given_by_luck"))
    stored = _settings(context, host) | request | {"given_by_luck": may_be_luck}
    if host.project and target.given:
        stored["earlier"] = [*earlier.stored.get("earlier", []), target.given]
    folder = RunFolder.create(earlier.folder.path.parent, stored, setup_in(stored), earlier.folder)
    return host.open(folder, context)


def _earlier(state: State, context: Context, host: Host) -> Earlier | None:
    with suppress(InputError):  # Its folder is gone, or is another thread's.
        if "run" in state:
            host.release(run := host.open(RunFolder(own_bookmark(state).folder), context))
            target, best = run.target, run.progress.best
            return Earlier(target.task, target.summary(best.files if best else target.given))
    return None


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


def _go_on(run: Run, advice: str) -> None:
    """To resume a stopped run is a person's answer, whether or not they were asked."""
    ending, best = run.progress.ending, run.progress.best
    if ending == "unverified" and best and best.result.doubt:
        ending = "stopped"
    if advice and ending in GOOD_ENDS:
        raise InputError(
            f"{run.folder.path}: the run is {ending} already. To ask for more, use --change."
        )
    if advice or ending == "stopped":
        at = run.progress.messages
        answer = Intervention(at=at, action="ask", role="programmer", cause="resume", advice=advice)
        run.record(answer)


def _start(run: Run, context: Context, host: Host, answers: list[str]) -> Decision:
    """Settings are stored only once they have proved usable, so a failed resume keeps the old."""
    progress = run.progress
    with run.stopwatch.timing("testing"):
        news = run.target.start(answers)
    if news:
        run.folder.write_settings(run.folder.read_settings() | news)
        run.stored |= news
    if (setup := run.setup(context)) != progress.setup.model_copy(update={"elapsed": 0}):
        run.record(setup)
    # A run that is done needs no model, and keeps the record of those that it had.
    if not (run.target.is_settled or (progress.best and decide(run, context).status in GOOD_ENDS)):
        with run.stopwatch.timing("loading"):
            _find_tools(run, context, host)
        run.folder.write_settings(run.stored)
    if run.target.given is not None and not progress.latest:
        return Decision(action="check")
    return after_a_reply(progress) if progress.latest or progress.last else decide(run, context)


def _find_tools(run: Run, context: Context, host: Host) -> None:
    """Notes what a study needs to know of the compiler and the models."""
    runner = run.target.runner
    if (before := run.stored.get("compiler", runner.version)) != runner.version:
        log.warning("The run goes on with %s, in place of %s.", runner.version, before)
    run.stored |= {"compiler": runner.version, "sandbox": runner.sandbox_name, "models": {}}
    default = None if context.choice("programmer") else default_model(host.server("programmer"))
    for part in context.parts:
        name = context.choice(part) or default or ""
        run.note_model(part, host.find_model(host.seat(part, context), name))
