"""Reaches the chat models inside LangChain's `bind`, `with_config`, `with_retry` and the like."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

from .background import run_blocking

Chat = Runnable[Any, Any]
_ANY_TOOL = {"name": "look", "description": "Look.", "parameters": {"type": "object"}}


def with_inner(chat: Chat, change: Callable[[Chat], Chat]) -> Chat:
    """The same wrappers, around what `change` makes of each model inside them."""
    if isinstance(chat, RunnableBindingBase):
        return chat.model_copy(update={"bound": with_inner(chat.bound, change)})
    if isinstance(chat, RunnableWithFallbacks):
        first, *others = (with_inner(each, change) for each in chat.runnables)
        return chat.model_copy(update={"runnable": first, "fallbacks": others})
    return change(chat)


def inner_models(chat: Chat) -> list[Chat]:
    found: list[Chat] = []
    with_inner(chat, lambda each: found.append(each) or each)
    return found


def label_of(chat: Chat) -> str:
    label = (
        getattr(chat, "model", None)
        or getattr(chat, "model_name", None)
        or getattr(chat, "name", None)
    )
    return label if isinstance(label, str) else ""


def with_tools(chat: Any, tools: Any) -> Chat:
    """`bind_tools` is no method of every runnable, but those that have it agree on it."""
    return chat.bind_tools(tools) if tools else chat


def binds_tools(chat: Chat) -> bool:
    try:
        with_inner(chat, lambda m: with_tools(m, [{"type": "function", "function": _ANY_TOOL}]))
    except Exception:  # Most raise NotImplementedError, but a package may have its own way.
        return False
    return True


class StandIn(Runnable[Any, AIMessage]):
    """Takes a model's place. Unlike a RunnableLambda, it adds no step to a trace."""

    def __init__(self, answer: Callable[..., Awaitable[AIMessage]]) -> None:
        self._answer = answer

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> AIMessage:
        return run_blocking(self.ainvoke(input, config, **kwargs))

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> AIMessage:
        return await self._answer(config, **kwargs)
