"""Runs the graph for `run` and `resume`: shows it, relays its questions, prints its result."""

import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import typer
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from ..graph import build_graph
from ..graph.context import parse_context
from ..graph.wiring import NO_RECURSION_LIMIT
from ..tools.transcripts.run_folder import RunFolder
from .live import ConversationView
from .outcome import deliver
from .settings import FOR_A_PROJECT, pairs
from .terminal import is_interactive, print_json, show_notices, tell


def drive(request: Any, settings: dict[str, Any], flags: dict[str, Any]) -> None:
    """Ends by raising the exit code."""
    context, resumed = parse_context(settings).whole(), flags.get("run_dir")
    graph = build_graph(
        InMemorySaver() if context.ask else None,  # Only a question pauses the graph.
        out=flags.get("out"),
        resume=resumed,
        sandbox=flags["sandbox"],
        compiler=flags["compiler"],
        servers=pairs(flags["servers"], "--server", "ROLE=URL"),
        **{key: flags[key] for key in ("project", *FOR_A_PROJECT) if flags.get(key)},
        # Naming a model on the command line is permission to use it.
        allow_downloads=True,
        allow_api=True,
    )
    config: Any = {"configurable": {"thread_id": "run"}, "recursion_limit": NO_RECURSION_LIMIT}
    result: dict[str, Any] = {}
    view = ConversationView(flags["quiet"])
    with _ending_on_a_signal(view, flags["as_json"]), ExitStack() as held, ExitStack() as showing:
        showing.enter_context(nullcontext() if flags["quiet"] else show_notices())
        showing.enter_context(view)
        if resumed:
            held.enter_context(RunFolder(resumed).locked())
        while not result:
            modes: Any = ["custom", "updates"]
            stream: Any = graph.stream(request, config, context=context, stream_mode=modes)
            for mode, update in stream:
                if mode == "custom":
                    view.show(update)
                    if update["type"] == "started" and (not resumed or request.get("change")):
                        held.enter_context((folder := RunFolder(view.run_dir)).locked())
                        if not resumed:
                            folder.note_sources(flags["sources"])
                elif "finish" in update:
                    result = update["finish"]
                elif "__interrupt__" in update:
                    view.close()
                    request = Command(resume=_answer(update["__interrupt__"][0].value))
        showing.close()
        raise typer.Exit(deliver(result, flags))


@contextmanager
def _ending_on_a_signal(view: ConversationView, as_json: bool) -> Iterator[None]:
    """Exit at once, where LangGraph would wait for the reply or the download in flight.

    That is safe: a run is built to survive a kill, and its server and programs end with it.
    """

    def on_interrupt(number: int, _: object) -> None:
        try:
            view.close()
            if as_json:
                reason = signal.Signals(number).name
                print_json({"status": "interrupted", "reason": reason, "run_dir": view.run_dir})
                sys.stdout.flush()
            if view.run_dir:
                tell(f"Interrupted. Go on with: pairwatch resume {shlex.quote(view.run_dir)}")
            for name in ("program.c", "changes.diff"):
                if view.run_dir and (best := Path(view.run_dir, name)).exists():
                    tell(f"The best program so far is {best}")
        finally:
            os._exit(128 + number)

    usual = {each: signal.signal(each, on_interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)


def _answer(question: dict[str, str]) -> str:
    if not is_interactive():
        return "stop"  # A script is never asked.
    tell(f"{question['finding']}\n{question['feedback']}", "yellow")
    tell(question["question"], "bold")
    return sys.stdin.readline().strip() or "stop"
