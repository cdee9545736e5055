"""A cache of replies, by model, prompt, options and seed. A stored reply keeps its cost."""

import asyncio
import hashlib
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, replace

from langchain_core.messages import ToolCall
from pydantic import BaseModel, ValidationError

from ..text import write_atomically
from ..transcripts.events import Ending, Usage
from .call import Call
from .model import Completion, Token, Watch

Ask = Callable[[Call], Awaitable[Completion]]


class Recording(BaseModel):
    """Each token with the second at which it came, so that a smaller budget can cut it short."""

    pieces: list[tuple[str, float]] = []
    ended: Ending = "done"
    usage: Usage = Usage()
    logprobs: dict[str, float] = {}
    tokens: list[Token] = []
    tool_calls: list[ToolCall] = []

    def replay(self, limit: int, watch: Watch) -> Completion | None:
        """The reply that a live call would give, or None if that would run past the recording."""
        if self.tool_calls and self.usage.output_tokens > limit:
            return None  # The tokens of a call are not among the pieces.
        usage = self.usage.model_copy()
        reply = Completion("", self.ended, usage, None, self.logprobs, self.tokens, self.tool_calls)
        for count, (piece, second) in enumerate(self.pieces, 1):
            reply.text += piece
            cut = watch(reply.text, piece)
            if cut or limit <= min(count, usage.output_tokens):
                if (cut, count) != (self.ended, len(self.pieces)) or usage.output_tokens > limit:
                    usage.output_tokens, usage.estimated, reply.tool_calls = count, True, []
                    usage.thinking_tokens = min(usage.thinking_tokens, count)
                reply.ended, usage.seconds = cut or "length", second
                return reply
        at_limit = self.ended == "length" and usage.output_tokens >= limit
        return reply if self.ended == "done" or at_limit else None


async def record(call: Call, ask: Ask, recording: Recording) -> Completion:
    """Fills `recording` as the reply comes."""
    started = time.monotonic()

    def watch(text: str, piece: str) -> Ending | None:
        if text == piece:
            recording.pieces.clear()  # The call is being tried again.
        recording.pieces.append((piece, round(time.monotonic() - started, 3)))
        return call.watch(text, piece)

    reply = await ask(replace(call, watch=watch))
    recording.ended, recording.usage, recording.tokens = reply.ended, reply.usage, reply.tokens
    recording.logprobs, recording.tool_calls = reply.logprobs, reply.tool_calls
    return reply


async def cached(call: Call, ask: Ask) -> Completion:
    """The stored reply, or else that of `ask`, which is stored. Only a digest pins a model down."""
    if not call.model.replies or not call.model.digest or call.sampling.seed is None:
        return await ask(call)
    file = call.model.replies / f"{request_hash(call)}.json"
    with suppress(FileNotFoundError, ValidationError):  # A damaged file is a miss.
        stored = Recording.model_validate_json(await asyncio.to_thread(file.read_bytes))
        if reply := stored.replay(call.fitted().sampling.reply_tokens, call.watch):
            reply.usage.cached = True
            return reply
    reply = await record(call, ask, recording := Recording())
    await asyncio.to_thread(file.parent.mkdir, parents=True, exist_ok=True)
    await asyncio.to_thread(write_atomically, {file: recording.model_dump_json()})
    return reply


def request_hash(call: Call) -> str:
    options = asdict(call.sampling) | {"reply_tokens": None}
    del options["is_fixed"], options["budget"]  # Like the limit, they only say where to cut.
    for newer in ("top_logprobs", "expected"):  # Replies stored before these keep their keys.
        if not options[newer]:
            del options[newer]
    asked = [call.model.digest, [(each.type, each.text) for each in call.prompt], options]
    # A call's id is drawn at random, so it is left out.
    calls = [
        (c["name"], c["args"]) for each in call.prompt for c in getattr(each, "tool_calls", ())
    ]
    asked += [call.tools, calls] if call.tools or calls else []
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()
