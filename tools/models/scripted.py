"""A chat model that says what it is told to, for tests and examples."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from pydantic import Field, InstanceOf

from .tool_calls import pieces_of


class ScriptedModel(BaseChatModel):
    """Streams its `replies` in turn, then repeats the last. An exception among them is raised.

    `prompts` collects the text of each prompt that it was sent. It can call tools if a reply is an
    AIMessage with tool calls.
    """

    replies: list[str | InstanceOf[AIMessage] | Exception] = Field(min_length=1)
    prompts: list[str] = Field(default_factory=list)

    @property
    def _llm_type(self) -> str:
        return "scripted"

    @cached_property
    def _calls_tools(self) -> bool:
        return any(pieces_of(each) for each in self.replies if isinstance(each, AIMessage))

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Self:
        if not self._calls_tools:
            raise NotImplementedError("None of its replies calls a tool.")
        return self

    def _stream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append("\n\n".join(message.text for message in messages))
        if isinstance(reply, Exception):
            raise reply
        message = AIMessage(reply) if isinstance(reply, str) else reply
        for piece in re.findall(r".*\n|.+", message.text) or [""]:
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
        if calls := pieces_of(message):
            yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=calls))

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return generate_from_stream(self._stream(messages))
