"""Requests that are sent before their turn. A reply is used only if the turn asks just the same."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from .call import Call
from .model import Completion
from .quirks import OBEYS
from .replies import Recording, record, request_hash
from .stream import ask, learn_from


@dataclass
class _Request:
    task: asyncio.Task[Completion]
    recording: Recording
    limit: int


class Ahead:
    """One run's early requests."""

    def __init__(self) -> None:
        self._requests: dict[str, _Request] = {}
        self._unused = 0

    def send(self, calls: Iterable[Call], but: Call, slots: int) -> None:
        """As many as fill the slots take the place of any others, but the call whose turn it is."""
        wanted = dict[str, Call]()
        for call in calls:
            known = self._requests.get(key := _key(call))
            slots -= not (known and known.task.done())
            if slots < 0:
                break
            wanted[key] = call
        for key in self._requests.keys() - wanted.keys() - {_key(but)}:
            self._drop(self._requests.pop(key))
        for key, call in wanted.items():
            if key not in self._requests:
                # What it learns of the model must not reach a call that comes before it.
                model, recording = replace(call.model, quirks={*call.model.quirks}), Recording()
                early = replace(call, model=model, tags=[*call.tags, "nostream"])
                task = asyncio.create_task(record(early, ask, recording))
                task.add_done_callback(lambda done: done.cancelled() or done.exception())
                self._requests[key] = _Request(task, recording, _limit(call))

    async def complete(self, call: Call) -> Completion:
        """An early request that has failed is sent again, so that its failure comes in turn."""
        started, reply = time.monotonic(), await self._take(call)
        left = call.seconds and max(call.seconds - (time.monotonic() - started), 0.001)
        return learn_from(call, reply or await ask(replace(call, seconds=left)))

    async def _take(self, call: Call) -> Completion | None:
        if not (self._requests and (request := self._requests.get(key := _key(call)))):
            return None
        if request.task.get_loop() is asyncio.get_running_loop():
            await asyncio.wait([request.task])
        del self._requests[key]
        if request.task.done() and not (request.task.cancelled() or request.task.exception()):
            # A budget shrinks the limit with each reply, which matters only to one that reaches it.
            limit, recording = _limit(call), request.recording
            is_same = limit == request.limit or recording.usage.output_tokens < limit
            if is_same and (reply := recording.replay(limit, call.watch)):
                return reply
        self._drop(request)
        return None

    def cancel(self) -> int:
        """Returns the tokens that were written for replies that nobody used."""
        while self._requests:
            self._drop(self._requests.popitem()[1])
        return self._unused

    def _drop(self, request: _Request) -> None:
        self._unused += request.recording.usage.output_tokens or len(request.recording.pieces)
        with suppress(RuntimeError):  # Its loop has ended, and the request with it.
            request.task.get_loop().call_soon_threadsafe(request.task.cancel)


def _limit(call: Call) -> int:
    return call.fitted().sampling.reply_tokens


def _key(call: Call) -> str:
    """Whether a model obeys decides only where its reply is cut, which a replay does again."""
    return f"{request_hash(call)} {call.model.name} {sorted(call.model.quirks - {OBEYS})}"
