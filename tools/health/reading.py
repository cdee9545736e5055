"""Turns a message into a `Reading`, and afterwards into a memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..replies import split_thinking
from ..results import CheckResult
from .fingerprints import digest, pack, pack_vector, short_hash
from .inputs import ending_of, has_media
from .memory import MAX_STEPS, Best, Memory, Said
from .signs import Reading
from .source import separate
from .steps import command_in, is_result, record_calls, record_result
from .thresholds import Thresholds
from .wording import measure_wording

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.messages import BaseMessage

ROLES = ("designer", "programmer")
_CALL_FIELDS = ("tool_calls", "invalid_tool_calls")
# Embedding models read only the start of a text, and some servers refuse a long one.
_EMBEDDED_CHARACTERS = 2000
# More new words than a remark on a failed step has.
_WRITING_TERMS = 8


@dataclass(frozen=True)
class MessageReader:
    """Holds what stays the same throughout a conversation."""

    task: str
    roles: Mapping[str, str]
    limits: Thresholds
    embeddings: "Embeddings | None"

    def read(
        self, message: "BaseMessage", result: CheckResult | None, at: int, memory: Memory
    ) -> tuple[Reading, bool]:
        """The turn, and whether it moves the work on."""
        speaker = message.name or getattr(message, "role", message.type)
        role = self.roles.get(speaker) or (speaker.lower() if speaker.lower() in ROLES else "")
        step, command, repeated_call = None, "", ""
        if message.type == "tool" or (not role and is_result(message, speaker, memory)):
            step = record_result(memory, message, at)
            speaker = step.caller
            role = self.roles.get(speaker, "")
        text = "" if step else message.text
        answer, thinking = split_thinking(text)
        prose, source = separate(text, search_thinking=role != "designer")
        if not step:
            # A C program is handed in, not run: what follows it is a person's or a partner's word.
            command = "" if role or "C" in source.languages else command_in(answer)
            repeated_call = record_calls(memory, message, speaker, command)
            if speaker not in memory.speakers:
                memory.speakers = [*memory.speakers, speaker][:3]
        calls = any(getattr(message, key, ()) for key in _CALL_FIELDS)
        uses_tools = bool(step or calls or (command and memory.runs_commands))
        new_work = bool(step and step.is_new)

        same_code = memory.digests.get(digest(source.text))
        # Quoting a program does not make it one's own, but the Programmer stands by what it sends.
        if source.size and (role == "programmer" or not same_code or same_code[2] == speaker):
            memory.recall(digest(source.text), at, speaker)
        is_attempt = result is not None and role != "designer"
        if role == "designer" or (result and result.status == "no_code"):
            result = None
        gain = result is not None and record_attempt(memory, result, at)
        if source.size and role != "designer" and not uses_tools:
            # While a test fails, only the tests can tell a new program from a better one.
            new_work = not same_code and (result is None or result.trusted)
            memory.has_code = True
            memory.has_program |= role == "programmer"
        # Thinking is compared only where it is all that there is.
        said = prose if prose or source.size else thinking.strip()
        turn = Reading(
            at=at,
            speaker=speaker,
            role=role,
            task=self.task,
            limits=self.limits,
            text=answer,
            prose=prose,
            source=source,
            wording=measure_wording(prose, memory.recent),
            ended=ending_of(message),
            uses_tools=uses_tools,
            has_attachment=uses_tools or has_media(message),
            result=result,
            is_attempt=is_attempt,
            is_fresh=message.response_metadata.get("goal") in ("draft", "rewrite"),
            gain=gain,
            same_code=same_code,
            same_prose=memory.recall(digest(f" {said}"), at, speaker) if said else None,
            repeated_call=repeated_call if uses_tools else "",
            step=step,
            vector=self._embed(prose),
            task_vector=self._task_vector,
        )
        return turn, gain or new_work

    @cached_property
    def _task_vector(self) -> str:
        return self._embed(self.task)

    def _embed(self, text: str) -> str:
        if self.embeddings is None or not text:
            return ""
        return pack_vector(self.embeddings.embed_query(text[:_EMBEDDED_CHARACTERS]))


def remember(turn: Reading, memory: Memory) -> None:
    """Add the turn to the recent messages, once the signals have seen it."""
    if turn.step:
        memory.steps = [*memory.steps, turn.step.key][-MAX_STEPS:]
    if turn.says_something_new:
        memory.news = memory.count
        if len(turn.wording.new) >= _WRITING_TERMS and not turn.uses_tools:
            memory.wrote = memory.count
    said = Said(
        count=memory.count,
        at=turn.at,
        speaker=turn.speaker,
        sentences=pack(turn.wording.sentences),
        terms=pack(turn.wording.terms),
        fresh=pack(turn.wording.fresh),
        pairs=pack(turn.wording.pairs),
        vector=turn.vector,
    )
    memory.recent = [*memory.recent, said][-turn.limits.window :]


def record_attempt(memory: Memory, result: CheckResult, at: int) -> bool:
    """Keep the best attempt, and return whether this one is a gain."""
    if memory.best and result.fine_rank <= (*memory.best.rank, memory.best.closeness):
        return False
    # A pass that is in doubt is nothing to go back to.
    passed = pack(map(short_hash, () if result.doubt else result.passed_names))
    memory.best = Best(
        at=at,
        rank=result.rank,
        closeness=result.fine_rank[-1],
        passed=passed,
        summary=result.summary,
        complete=result.trusted,
    )
    return True
