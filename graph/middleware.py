"""The monitor as middleware for LangChain's `create_agent`."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, NotRequired

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.runtime import Runtime

from ..prompts.templates import render
from ..tools.health import Thresholds, Verdict
from ..tools.health.judge import SAMPLING, ask_judge, is_due
from ..tools.health.monitor import OUR_NAME
from ..tools.health.node import Watch, Watcher
from ..tools.models.background import run_blocking
from ..tools.models.names import resolve

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
    from langchain.agents.middleware.types import ModelRequest, PrivateStateAttr
except ImportError as error:
    raise ImportError("HealthMiddleware needs langchain: pip install langchain") from error

log = logging.getLogger("pairwatch")


class HealthState(AgentState[Any]):
    """`health` is private, or a subagent's would be written over its parent's."""

    health: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]


class HealthMiddleware(AgentMiddleware[HealthState, Any, Any]):
    """Advises the model on `reprompt`, and ends the run on `stop` with the reason.

    It acts only before a model call, when every tool call has had its answer. `judge` is a chat
    model or a model's name. The other settings are those of `Monitor`.
    """

    state_schema = HealthState

    def __init__(
        self,
        task: str = "",
        *,
        thresholds: Thresholds | None = None,
        embeddings: Embeddings | None = None,
        prompts: Mapping[str, str] | None = None,
        judge: str | BaseChatModel | None = None,
    ) -> None:
        super().__init__()
        settings = {"thresholds": thresholds, "embeddings": embeddings, "prompts": prompts}
        self._watcher, self._prompts = Watcher(task, settings, is_one_agent=True), prompts
        self._judge = resolve(judge, allow_downloads=True, allow_api=True) if judge else None

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: HealthState, runtime: Runtime[Any]) -> dict[str, Any]:
        watch = self._watcher.read(state["messages"], state.get("health"))
        if self._wants_opinion(watch):
            run_blocking(self._add_opinion(watch, state))
        return self._update(watch, state)

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: HealthState, runtime: Runtime[Any]) -> dict[str, Any]:
        # Embeddings may block.
        watch = await asyncio.to_thread(self._watcher.read, state["messages"], state.get("health"))
        if self._wants_opinion(watch):
            await self._add_opinion(watch, state)
        return self._update(watch, state)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> Any:
        return handler(_without_our_name(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[..., Awaitable[Any]]
    ) -> Any:
        return await handler(_without_our_name(request))

    def _wants_opinion(self, watch: Watch) -> bool:
        return self._judge is not None and is_due(watch.verdict, watch.unjudged)

    async def _add_opinion(self, watch: Watch, state: HealthState) -> None:
        assert self._judge
        task, messages, watch.unjudged = watch.task, state["messages"], 0
        # The work is compared with its own start, so it begins at the request for it.
        start = max((n for n, each in enumerate(messages) if each.text == task), default=0)
        work = [each for each in messages[start:] if each.name != OUR_NAME]
        judgement = await ask_judge(self._judge, SAMPLING, task, work, at=0, prompts=self._prompts)
        if judgement.verdict is None:
            log.warning("%s", judgement.reason)
        else:
            watch.verdict = watch.monitor.weigh(judgement.verdict, judgement.reason)

    def _update(self, watch: Watch, state: HealthState) -> dict[str, Any]:
        update = {"health": watch.as_data(), "messages": self._said(watch.verdict, state)}
        return update | {"jump_to": "end"} if watch.verdict.action == "stop" else update

    def _said(self, verdict: Verdict, state: HealthState) -> list[BaseMessage]:
        if verdict.action == "stop":
            return [AIMessage(f"Stopped by pairwatch. {verdict.reason}", name=OUR_NAME)]
        if verdict.action == "continue":
            return []
        advice = HumanMessage(verdict.advice, name=OUR_NAME)
        if state["messages"][-1].type == "ai":
            return [advice]
        # Mistral refuses a user's turn straight after a tool's, and its templates two in a row.
        return [AIMessage(render("pause", self._prompts), name=OUR_NAME), advice]


def _without_our_name(request: ModelRequest[Any]) -> ModelRequest[Any]:
    """Mistral's servers refuse a `name` on any message but a tool's."""
    plain = {"name": None}
    messages = [e.model_copy(update=plain) if e.name == OUR_NAME else e for e in request.messages]
    return request.override(messages=messages)
