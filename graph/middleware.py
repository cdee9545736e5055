"""The monitor as middleware for LangChain's `create_agent`."""

import asyncio
import logging
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, NotRequired

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.runtime import Runtime

from ..tools.health import Monitor, Thresholds, Verdict, monitor_node
from ..tools.health.judge import SAMPLING, ask_judge, is_due
from ..tools.health.monitor import OUR_NAME
from ..tools.models.background import run_blocking
from ..tools.models.names import resolve

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
    from langchain.agents.middleware.types import OmitFromInput
except ImportError as error:
    raise ImportError(
        "HealthMiddleware needs the langchain package: pip install langchain"
    ) from error

log = logging.getLogger("pairwatch")


class HealthState(AgentState[Any]):
    """`health` is the last verdict and the monitor's memory, as `monitor_node` writes them."""

    health: NotRequired[Annotated[dict[str, Any], OmitFromInput]]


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
        self._read = monitor_node(
            task, thresholds=thresholds, embeddings=embeddings, prompts=prompts
        )
        self._monitor = partial(Monitor, thresholds=thresholds, prompts=prompts)
        self._task, self._prompts = task, prompts
        self._judge = resolve(judge, allow_downloads=True, allow_api=True) if judge else None

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: HealthState, runtime: Runtime[Any]) -> dict[str, Any]:
        health = self._read(state)["health"]
        if self._wants_opinion(health):
            health = run_blocking(self._with_opinion(health, state))
        return _acted_on(health)

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: HealthState, runtime: Runtime[Any]) -> dict[str, Any]:
        health = (await asyncio.to_thread(self._read, state))["health"]  # Embeddings may block.
        if self._wants_opinion(health):
            health = await self._with_opinion(health, state)
        return _acted_on(health)

    def _wants_opinion(self, health: dict[str, Any]) -> bool:
        unjudged = health["memory"]["monitor"]["count"] - health["memory"].get("judged", 0)
        return self._judge is not None and is_due(Verdict.model_validate(health), unjudged)

    async def _with_opinion(self, health: dict[str, Any], state: HealthState) -> dict[str, Any]:
        assert self._judge
        memory, messages = health["memory"], state["messages"]
        task, memory["judged"] = self._task or memory["task"], memory["monitor"]["count"]
        # The work is compared with its own start, so it begins at the request for it.
        start = max((n for n, each in enumerate(messages) if each.text == task), default=0)
        work = [each for each in messages[start:] if each.name != OUR_NAME]
        judgement = await ask_judge(self._judge, SAMPLING, task, work, at=0, prompts=self._prompts)
        if judgement.verdict is None:
            log.warning("%s", judgement.reason)
            return health
        monitor = self._monitor(task, state=memory["monitor"])
        verdict = monitor.weigh(judgement.verdict, judgement.reason)
        return verdict.model_dump() | {"memory": memory | {"monitor": monitor.state}}


def _acted_on(health: dict[str, Any]) -> dict[str, Any]:
    said: list[BaseMessage] = []
    if health["action"] == "stop":
        said.append(AIMessage(f"Stopped by pairwatch. {health['reason']}", name=OUR_NAME))
        return {"health": health, "messages": said, "jump_to": "end"}
    if health["action"] == "reprompt":
        said.append(HumanMessage(health["advice"], name=OUR_NAME))
    return {"health": health, "messages": said}
