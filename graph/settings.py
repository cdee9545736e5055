"""The settings of one run. They are data, so that a served graph can take them from anyone."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import pydantic
from langchain_core.runnables import Runnable
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, WithJsonSchema

from ..prompts.templates import default_prompt, prompt_names, validate_prompt
from ..tools.errors import suggestion
from ..tools.health import Thresholds
from ..tools.models.names import name_of


def _name_or_object(model: Any) -> str | Runnable | None:
    if isinstance(model, str):
        return model.strip() or None
    if model is None or isinstance(model, Runnable):
        return model
    raise ValueError("a model is a name, or a LangChain chat model or other runnable")


ModelChoice = Annotated[
    str | Runnable | None,
    PlainValidator(_name_or_object),
    PlainSerializer(lambda model: model and name_of(model)),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "null"}]}),
]
_Temperature = Annotated[float | None, Field(ge=0, le=2)]
_Count = Annotated[int, Field(ge=0)]
_Tokens = Annotated[int | None, Field(ge=1)]
_ContextSize = Annotated[int, Field(ge=256, le=2**20)]
_USUAL_STEPS = 4


if TYPE_CHECKING:
    _EditFormat = str
else:  # Each prompt `format_NAME` asks for one.
    _EditFormat = Literal[tuple(n[7:] for n in prompt_names() if n.startswith("format_"))]


def _without_blanks(settings: dict[str, Any]) -> dict[str, Any]:
    """A form sends null or "" for a field that was left alone or emptied. Both mean unset."""
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value is not None and not (isinstance(value, str) and not value.strip())
    }


def _on(nodes: str, description: str, default: Any = None, **extra: str) -> Any:
    """A setting that Studio shows on these nodes."""
    shown: dict[str, Any] = {"langgraph_nodes": nodes.split(), **extra}
    return Field(default=default, description=description, json_schema_extra=shown)


def _prompt(name: str, nodes: str, description: str) -> Any:
    return _on(nodes, description, default_prompt(name), langgraph_type="prompt")


class Settings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """All that a strategy may read. `Context` adds the choice of strategy."""

    model: ModelChoice = _on("designer programmer judge", "The model of every role without one.")
    designer: ModelChoice = _on("designer", "The Designer's model.")
    programmer: ModelChoice = _on("programmer", "The Programmer's model.")
    judge: ModelChoice = _on("judge", "The judge's model.")
    escalate_to: ModelChoice = _on("intervene", "The model that takes over when restarts fail.")

    seed: int | None = Field(default=None, description="Drawn at random and recorded, if unset.")
    max_rounds: int = Field(default=20, ge=0, description="Attempts by the Programmer.")
    max_tokens: int | None = Field(default=None, ge=0, description="Generated, by all roles.")
    max_seconds: float | None = Field(default=None, ge=0, description="Downloads not counted.")
    parallel: Annotated[int, Field(ge=1, le=64)] = _on(
        "programmer", "Requests open at once. Above 1, the next drafts are asked for early.", 1
    )

    plan_first: bool = _on("designer", "Ask for a plan before the first draft.", False)
    designer_words: _Count = _on(
        "designer", "Its advice is cut at the first sentence to end past this many. 0: none.", 40
    )
    fixes: bool | None = _on("fix", "Make mechanical fixes. By default, only in guided.")
    search_seconds: Annotated[float, Field(ge=0)] = _on(
        "fix", "The longest search for a small edit that makes the tests pass.", 120.0
    )
    cross_check: Literal["auto", "always", "off"] = _on(
        "designer compare", "Stress tests. Auto: the Designer helps if tests are few.", "auto"
    )
    judge_when: Literal["unsure", "always", "off"] = _on("judge", "When to ask it.", "unsure")
    repair: Literal["auto", "whole", "part", "translation"] = _on(
        "programmer", "What follows a draft that fails. Auto: by the model's size.", "auto"
    )
    edit_format: _EditFormat = _on(
        "programmer", "The form in which an edit is asked for. Any is taken.", "lines"
    )
    max_steps: Annotated[int | None, Field(ge=0, le=100)] = _on(
        "tools", "Tool calls in one turn, in a project. By default 4, and none under 3B."
    )
    repairs: Annotated[int, Field(ge=1)] = _on(
        "programmer", "Repairs without a gain before a fresh draft.", 1
    )
    reprompts: _Count = _on(
        "intervene", "Re-prompts of each agent between one gain and the next.", 1
    )
    restarts: _Count = _on("intervene", "Restarts between one gain and the next.", 2)
    ask: bool = _on("human", "Ask a person before stopping. Needs a checkpointer.", False)
    thresholds: Thresholds = _on("monitor", "Tunes the signals.", Thresholds())

    designer_temperature: _Temperature = _on("designer", "By default, the protocol's.")
    designer_context_size: _ContextSize = _on("designer", "In tokens.", 8192)
    designer_reply_tokens: _Tokens = _on("designer", "The longest reply.")
    designer_thinking: bool | None = _on("designer", "By default, only in free.")
    programmer_temperature: _Temperature = _on("programmer", "By default, the protocol's.")
    programmer_context_size: _ContextSize = _on("programmer", "In tokens.", 8192)
    programmer_reply_tokens: _Tokens = _on("programmer", "The longest reply.")
    programmer_thinking: bool | None = _on("programmer", "By default, only in free.")
    judge_temperature: _Temperature = _on("judge", "0 gives the same verdict each time.", 0.0)
    judge_context_size: _ContextSize = _on("judge", "In tokens.", 8192)
    judge_reply_tokens: _Tokens = _on("judge", "The longest reply.")
    judge_thinking: bool | None = _on("judge", "Off by default.", False)

    system_prompt: str = _prompt("system", "designer programmer", "Opens every guided prompt.")
    plan_prompt: str = _prompt("plan", "designer", "Asks for a plan.")
    diagnose_prompt: str = _prompt("diagnose", "designer", "Asks what is wrong with a program.")
    hint_prompt: str = _prompt("hint", "designer", "Asks how to get a failed test right.")
    draft_prompt: str = _prompt("draft", "programmer", "Asks for a new program.")
    repair_prompt: str = _prompt("repair", "programmer", "Asks for a corrected program.")
    rewrite_prompt: str = _prompt("rewrite", "programmer", "Asks for one part again.")
    judge_prompt: str = _prompt("judge", "judge", "Asks for a verdict.")
    prompts: dict[str, str] = Field(default={}, description="Any template's text, by its name.")

    @pydantic.model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        for key in settings:
            if key not in cls.model_fields:
                raise ValueError(f"{key}: unknown key.{suggestion(str(key), cls.model_fields)}")
        given, prompts = _without_blanks(settings), settings.get("prompts")
        if isinstance(prompts, dict):
            # A part of a prompt may be emptied on purpose, to leave it out.
            parts = {n: text for n, text in prompts.items() if n not in _PROMPT_FIELDS}
            given["prompts"] |= {n: text for n, text in parts.items() if text is not None}
        return given

    @pydantic.model_validator(mode="after")
    def _prompts_are_plain(self) -> Self:
        for name, text in self._chosen_prompts().items():
            validate_prompt(name, text)
        return self

    @property
    def step_limit(self) -> int:
        return _USUAL_STEPS if self.max_steps is None else self.max_steps

    @property
    def templates(self) -> dict[str, str]:
        """The prompts of this run, by name, as `render` takes them."""
        return self._chosen_prompts()

    def _chosen_prompts(self) -> dict[str, str]:
        return {name: getattr(self, f"{name}_prompt") for name in _PROMPT_FIELDS} | self.prompts

    def choice(self, role: str) -> str | Runnable | None:
        """The model asked for in a role. With no `model`, one named role lends its own."""
        if role == "escalate_to":
            return self.escalate_to
        return getattr(self, role) or self.model or self.designer or self.programmer


_PROMPT_FIELDS = [k.removesuffix("_prompt") for k in Settings.model_fields if k.endswith("_prompt")]
