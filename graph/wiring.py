"""The graph. Every decision is an edge, and the policy takes each of them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.embeddings import Embeddings
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from ..tools.errors import InputError
from ..tools.projects.project import open_project, stored_project
from ..tools.transcripts.transcript import read_settings
from .context import Context, parse_context
from .host import Host
from .nodes.agents import speak
from .nodes.finish import finish
from .nodes.intervene import human, intervene
from .nodes.judge import judge
from .nodes.monitor import monitor
from .nodes.prepare import prepare
from .nodes.testing import check, compare, fix
from .nodes.tools import tools
from .state import Input, Output, State
from .visit import Node

NO_RECURSION_LIMIT = 2**31  # For a caller whose runs are bound by their budgets alone.
_REMEDIES = dict.fromkeys(("reprompt", "restart", "escalate"), "intervene")


def _action(state: State) -> str:
    return state["decision"]["action"]


def build_graph(
    checkpointer: Checkpointer = None,
    *,
    out: str | Path | None = None,
    sandbox: str | None = None,
    compiler: str | None = None,
    servers: Mapping[str, str] | None = None,
    allow_downloads: bool | None = None,
    allow_api: bool | None = None,
    embeddings: Embeddings | None = None,
    resume: str | Path | None = None,
    replies: str | Path | None = None,
    project: str | Path | None = None,
    test: str | None = None,
    edit: Sequence[str] = (),
    test_seconds: float | None = None,
    allow: Sequence[str | Path] = (),
    read: Sequence[str | Path] = (),
    if_failing: bool = False,
    context: Context | Mapping[str, Any] | None = None,
) -> CompiledStateGraph[State, Context, Input, Output]:
    """The workflow, with the settings that a run's caller is not trusted with.

    `out` holds the run folders. `servers` gives a role its own server's address. With `resume`,
    a run folder, the graph goes on with that run instead of starting one. `replies` is a folder
    in which model replies are cached. With a `project` folder, each task is a request to change
    the files that `edit` matches, in a copy of it, which the shell command `test` tests. That
    command may also read the folders in `allow`. The files in `read` are always shown, and with
    `if_failing` tests that pass end the run at once. `context` holds defaults for a run's own.
    """
    how = test, edit, test_seconds, allow, read, if_failing
    if project is None and any(how):
        raise InputError("A test command and files to edit need a project: give --project DIR.")
    opened = None if project is None else open_project(project, *how)
    host = Host(
        out=out,
        sandbox=sandbox,
        compiler=compiler,
        servers=dict(servers or {}),
        allow_downloads=allow_downloads,
        allow_api=allow_api,
        embeddings=embeddings,
        resume=resume,
        replies=replies,
        project=stored_project(read_settings(Path(resume))) if resume else opened,
        defaults=parse_context(context) if isinstance(context, Mapping) else context,
    )
    builder = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    builder.add_node("prepare", partial(prepare, host=host), input_schema=State)
    works = (tools, check, fix, compare, monitor, judge, intervene, human, finish)
    nodes = {"designer": speak, "programmer": speak} | {work.__name__: work for work in works}
    for name, work in nodes.items():
        builder.add_node(name, Node(name, work, host))

    def branch(source: str, *same_name: str, **targets: str) -> None:
        builder.add_conditional_edges(source, _action, {**{n: n for n in same_name}, **targets})

    builder.add_edge(START, "prepare")
    branch("prepare", "designer", "programmer", "tools", "check", "monitor", "finish", decline=END)
    branch("designer", "tools", "check", "monitor", "finish")
    branch("programmer", "tools", "check", "monitor", "finish")
    for source in ("tools", "check", "fix", "compare", "judge"):
        builder.add_edge(source, "monitor")
    others = ("fix", "compare", "judge")
    branch("monitor", "designer", "programmer", *others, "finish", ask="human", **_REMEDIES)
    branch("human", "finish", ask="intervene")
    branch("intervene", "designer", "programmer", "monitor", "finish")
    builder.add_edge("finish", END)
    return builder.compile(checkpointer, name="pairwatch")
