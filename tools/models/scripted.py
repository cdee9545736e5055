"""A chat model that says what it is told to, for tests and examples."""

import re
from collections.abc import Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from pydantic import Field


class ScriptedModel(BaseChatModel):
    """Streams its `replies` in turn, then repeats the last. An exception among them is raised.

    `prompts` collects the text of each prompt that it was sent.
    """

    replies: list[str | Exception] = Field(min_length=1)
    prompts: list[str] = Field(default_factory=list)

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _stream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append("\n\n".join(message.text for message in messages))
        if isinstance(reply, Exception):
            raise reply
        for piece in re.findall(r".*\n|.+", reply) or [""]:
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return generate_from_stream(self._stream(messages))
