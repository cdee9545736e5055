"""One agent's turn, as a strategy works it out: the prompt, when to cut, and what the reply is."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel

from ..prompts.templates import render
from ..tools.c.find import may_quote, program_is_complete
from ..tools.c.gap import Gap
from ..tools.health.loops import find_loop
from ..tools.replies import counted_part, split_thinking
from ..tools.tasks.proposals import PROPOSAL_SCHEMA
from ..tools.tester.asking import worked_example
from ..tools.tester.solutions import has_whole_code
from ..tools.transcripts.events import Ending, Goal

Speaker = Literal["designer", "programmer"]

_LOOP_CHECK_EVERY = 100
_LOOP_CHECK_TAIL = 12_000
_PROGRAM_START = re.compile(r"^[ \t]*(?:#include\s*[<\"]|(?:int|void)\s+main\s*\()", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<!\d)[.!?]\s*\Z")
_INTENT = re.compile(r"\b(?:I will|I'll|I need to|[Ll]et me|[Ll]et's)\b[^\n]{0,200}\s*\Z")


class Turn(BaseModel):
    """`prompt` names a template, so that one edited in Studio counts when a node is run again."""

    goal: Goal  # Decides who speaks, and what is made of the reply.
    prompt: str
    values: dict[str, str]  # For the template's placeholders.
    chat: bool = False  # The template is the system message, and the conversation follows it.
    gap: Gap | None = None  # The reply is started for the model, up to this part.
    is_blank: bool = False  # There is no code to edit, so a whole program ends the reply.
    is_retyped: bool = False  # So does one here, unless it may quote the program that is shown.
    has_tools: bool = False
    words: int = 0  # A note is cut at the first sentence to end past this many.
    temperature: float | None = None  # Unless the user has set the role's.

    @property
    def speaker(self) -> Speaker:
        is_designers = self.goal in ("note", "tests", "reproduce", "reference", "inputs")
        return "designer" if is_designers else "programmer"

    @property
    def reply_schema(self) -> dict[str, Any] | None:
        """For a reply in JSON."""
        return PROPOSAL_SCHEMA if self.goal == "tests" else None

    def messages(
        self,
        templates: Mapping[str, str],
        history: Sequence[BaseMessage] = (),
        more: Sequence[str] = (),
    ) -> list[BaseMessage]:
        """What the model is sent. `more` names templates that the system message goes on with."""
        text = render(self.prompt, templates, **self.values)
        if not self.chat:
            started = [AIMessage(self.gap.opening)] if self.gap else history
            system = SystemMessage("\n".join(render(name, templates) for name in ("system", *more)))
            example = worked_example(self.prompt, self.goal, templates=templates)
            return [system, *example, HumanMessage(text), *started]
        system = SystemMessage(f"{text}\n\n{self.values['advice']}".strip())
        task = [HumanMessage(self.values["task"])] if self.values["task"] else []
        heard = [_as_heard(each.text, each.name == self.speaker, _ended(each)) for each in history]
        if task and heard and heard[0].type == "human":  # Some templates want strict turns.
            task = [HumanMessage(f"{task[0].text}\n\n{heard.pop(0).text}")]
        if reprompt := self.values.get("reprompt"):
            heard.append(HumanMessage(reprompt))
        return [system, *task, *heard]

    def cut(self, text: str, piece: str, thinking: bool) -> Ending | None:
        """Why the rest of a reply is not worth waiting for. It may still be `thinking`."""
        is_due = len(text) // _LOOP_CHECK_EVERY > (len(text) - len(piece)) // _LOOP_CHECK_EVERY
        if is_due and find_loop(text[-_LOOP_CHECK_TAIL:]):
            return "loop"
        if self.reply_schema or thinking:
            return None
        if self.goal in ("reference", "inputs"):
            return "program_complete" if "`" in piece and has_whole_code(text) else None
        if self.goal == "note":
            return self._cut_note(split_thinking(text)[0])
        if self.gap:
            may_close = "}" in piece or "`" in piece
            is_whole = may_close and self.gap.is_filled(split_thinking(text)[0])
        else:  # After an edit, another may always follow.
            may_end = "`" in piece and (
                self.is_blank or (self.is_retyped and not may_quote(text, self.values["program"]))
            )
            is_whole = may_end and program_is_complete(text)
        return "program_complete" if is_whole else None

    def content(self, written: str) -> tuple[str, tuple[int, int] | None]:
        """The message that a reply makes, and where the model's part is, if it wrote only part."""
        answer, thinking = split_thinking(written)
        if not self.gap or not answer.strip():
            return written, None
        thought = f"<think>{thinking}\n</think>\n" if thinking.strip() else ""
        whole, own = self.gap.reply(answer)
        return thought + whole, own and (own[0] + len(thought), own[1] + len(thought))

    def _cut_note(self, note: str) -> Ending | None:
        if _PROGRAM_START.search(note):
            return "designer_code"
        ends_a_sentence = _SENTENCE_END.search(note[-8:]) and not note.count("```") % 2
        is_enough = ends_a_sentence and len(note.split()) >= self.words
        return "enough" if is_enough and not (self.has_tools and _INTENT.search(note)) else None


def _ended(message: BaseMessage) -> Ending:
    return message.response_metadata.get("ended", "done")


@lru_cache(maxsize=1024)  # Each turn shows the whole window again.
def _as_heard(text: str, is_own: bool, ended: Ending) -> BaseMessage:
    # Servers refuse an empty message, and leaving it out would break the order of turns.
    said = split_thinking(counted_part(text, ended == "done"))[0].strip() or "..."
    return AIMessage(said) if is_own else HumanMessage(said)
