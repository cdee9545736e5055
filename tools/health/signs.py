"""What a signal is given: a message, set against what came before. And what it gives back."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage

from ..findings import Kind
from ..replies import split_thinking
from ..results import CheckResult
from ..text import clip
from .fingerprints import digest, pack, pack_vector, short_hash
from .inputs import ending_of, has_media
from .memory import MAX_STEPS, Best, Memory, Said
from .source import separate
from .steps import Exchange, command_in, is_result, record_calls
from .tuning import Tuning
from .wording import Wording

FULL_SCORE = 6  # The default of `stop_points`, so the score of a sign that has reached its limit.
_QUOTE_LENGTH = 100
ROLES = ("designer", "programmer")
# Embedding models read only the start of a text, and some servers refuse a long one.
_EMBEDDED_CHARACTERS = 2000
# More new words than a remark on a failed step has.
_WRITING_TERMS = 8
# Any rewording brings in a word or two, so these are news only if they are much of the message.
_FEW_WORDS, _SHORT_SHARE = 3, 0.4


class Weight(IntEnum):
    """The points that a sign adds towards a stop."""

    DOUBT = -2  # No finding, but worth a judge's opinion.
    NOTE = -1  # A finding, but advice would not help.
    ADVICE = 0  # Worth a re-prompt, never a stop.
    WEAK = 1
    FIRM = 2  # Counts even against a message that brings new work.


class Sign(NamedTuple):
    kind: Kind
    evidence: str
    weight: Weight
    shared: bool = False  # All speakers extend one episode.
    anew: bool = False  # It opens an episode even if one of its kind is open.
    score: float = 0  # The points that it amounts to alone, if it keeps its own count.


def quote(text: str) -> str:
    start = " ".join(text[: 4 * _QUOTE_LENGTH].split())
    return '"' + clip("".join(filter(str.isprintable, start)), _QUOTE_LENGTH) + '"'


class Scene(NamedTuple):
    """What stays the same throughout a conversation."""

    task: str
    task_vector: str
    roles: Mapping[str, str]
    limits: Tuning
    embeddings: Embeddings | None


class Reading:
    """What a signal is given. Making one notes the message's calls, code and tests in `memory`."""

    def __init__(
        self, message: BaseMessage, result: CheckResult | None, scene: Scene, memory: Memory
    ) -> None:
        self.scene, self.limits, self.at = scene, scene.limits, memory.latest.at
        # For a tool's result, this becomes the agent that called the tool.
        self.speaker: str = message.name or getattr(message, "role", message.type)
        own_role = self.speaker.lower() if self.speaker.lower() in ROLES else ""
        self.role = scene.roles.get(self.speaker) or own_role  # Empty if unknown.
        self.step: Exchange | None = None
        if message.type == "tool" or (not self.role and is_result(message, self.speaker, memory)):
            self.step = Exchange(message, memory)
            self.speaker, self.role = self.step.caller, scene.roles.get(self.step.caller, "")
        text = "" if self.step else message.text
        self.text, thinking = split_thinking(text)
        self.prose, self.source = separate(text, search_thinking=self.role != "designer")
        arguments = (call["args"].values() for call in getattr(message, "tool_calls", ()))
        self.size = len(message.text) + sum(len(str(each)) for made in arguments for each in made)
        self.ended = ending_of(message)
        self.is_fresh = message.response_metadata.get("goal") in ("draft", "rewrite")
        self._read_calls(message, memory)
        self._read_code(result, memory)
        self.wording = Wording(self.prose, memory.recent)
        self.vector = embed(self.prose, scene.embeddings)
        # Thinking is compared only where it is all that there is.
        said = self.prose if self.prose or self.source.size else thinking.strip()
        self.same_prose = memory.recall(digest(f" {said}"), self.speaker) if said else None

    def _read_calls(self, message: BaseMessage, memory: Memory) -> None:
        # A C program is handed in, not run: what follows it is a person's or a partner's word.
        command = "" if self.role or "C" in self.source.languages else command_in(self.text)
        calls = any(getattr(message, key, ()) for key in ("tool_calls", "invalid_tool_calls"))
        self.uses_tools = bool(self.step or calls or (command and memory.runs_commands))
        self.has_attachment = self.uses_tools or has_media(message)
        unanswered = "" if self.step else record_calls(memory, message, self.speaker, command)
        self.repeated_call = unanswered if self.uses_tools else ""
        if not self.step and self.speaker not in memory.speakers:
            memory.speakers = [*memory.speakers, self.speaker][:3]

    def _read_code(self, result: CheckResult | None, memory: Memory) -> None:
        key, role = digest(self.source.text), self.role
        self.same_code = same = memory.digests.get(key)
        # Quoting a program does not make it one's own, but the Programmer stands by what it sends.
        if self.source.size and (role == "programmer" or not same or same[2] == self.speaker):
            memory.recall(key, self.speaker)
        # An attempt was tested, even if it held no program. Only one that did has a `result`.
        self.is_attempt = result is not None and role != "designer"
        self.result = result if result and self.is_attempt and result.status != "no_code" else None
        self.gain = self.result is not None and record_attempt(memory, self.result, self.at)
        self.is_new_work = bool(self.step and self.step.is_new)
        if self.source.size and role != "designer" and not self.uses_tools:
            # While a test fails, only the tests can tell a new program from a better one.
            self.is_new_work = not same and (self.result is None or self.result.trusted)
            memory.has_code = True
            memory.has_program |= role == "programmer"

    @property
    def says_something_new(self) -> bool:
        """Whether the prose has a new figure or name, edits in a word, or has enough new words."""
        wording = self.wording
        if self.same_prose or not wording.new:
            return not self.same_prose and wording.sampled and wording.edited
        share = len(wording.new) / len(wording.fresh)
        least = self.limits.new_word_share if len(wording.new) >= _FEW_WORDS else _SHORT_SHARE
        return wording.new_figure or wording.edited or share >= least

    def remember(self, memory: Memory) -> None:
        """Join the recent messages, once the signals have seen this one."""
        if self.step:
            memory.steps = [*memory.steps, self.step.key][-MAX_STEPS:]
        if self.says_something_new:
            memory.news = memory.count
            if len(self.wording.new) >= _WRITING_TERMS and not self.uses_tools:
                memory.wrote = memory.count
        sets = self.wording.packed()
        said = Said(
            count=memory.count, at=self.at, speaker=self.speaker, vector=self.vector, **sets
        )
        memory.recent = [*memory.recent, said][-self.limits.window :]


def embed(text: str, embeddings: Embeddings | None) -> str:
    if embeddings is None or not text:
        return ""
    return pack_vector(embeddings.embed_query(text[:_EMBEDDED_CHARACTERS]))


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
