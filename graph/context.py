"""A run's settings together with its strategy, which fills in their defaults."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ..prompts import default_prompt
from ..tools.errors import InputError, validating
from ..tools.health import Thresholds
from ..tools.models.model import THINKING_TOKENS, Sampling
from .run import Run
from .settings import Settings
from .strategies import STRATEGIES, Strategy, load_stored, protocol_name

Role = Literal["designer", "programmer", "judge"]

PARTS = ("designer", "programmer", "judge", "escalate_to")

_REPLY_TOKENS, _JUDGE_TOKENS = 2048, 200


class Context(Settings, frozen=True):
    """A model is an Ollama tag, `hf:ORG/REPO`, `PROVIDER:NAME` or, from Python, a chat model."""

    protocol: Annotated[str, BeforeValidator(protocol_name)] = Field(
        default="guided", json_schema_extra={"enum": [*STRATEGIES]}
    )

    @property
    def rules(self) -> type[Strategy]:
        """The strategy that `protocol` names, for its class attributes."""
        return STRATEGIES[self.protocol]

    @property
    def templates(self) -> dict[str, str]:
        """A strategy's own stand in for the built-in ones, and the user's for both."""
        own, usual = self.rules.prompts, super().templates.items()
        chosen = {n: text for n, text in usual if n not in own or text != default_prompt(n)}
        return {**own, **chosen}

    def whole(self) -> "Context":
        """With every setting counted as chosen, so that it keeps none of a resumed run's."""
        return self.model_copy(update=dict(self))

    def strategy(self, run: Run) -> Strategy:
        return self.rules(run, self)

    @property
    def parts(self) -> list[str]:
        """The keys of the models that a run with these settings may call."""
        may_judge = self.judge_when == "always" or self.rules.intervenes
        needed = {
            "designer": self.rules.has_designer,
            "programmer": True,
            "judge": may_judge and self.judge_when != "off",
            "escalate_to": self.rules.intervenes and self.escalate_to is not None,
        }
        return [part for part in PARTS if needed[part]]

    def sampling(self, role: Role, seed: int) -> Sampling:
        """The role's settings, with the protocol's defaults filled in."""
        temperature, thinking = (getattr(self, f"{role}_{k}") for k in ("temperature", "thinking"))
        thinking = self.rules.thinking if thinking is None else thinking
        usual = (_JUDGE_TOKENS if role == "judge" else _REPLY_TOKENS) + THINKING_TOKENS * thinking
        chosen = getattr(self, f"{role}_reply_tokens")
        return Sampling(
            reply_tokens=chosen or usual,
            is_fixed=chosen is not None,
            context_size=getattr(self, f"{role}_context_size"),
            temperature=self.rules.temperature if temperature is None else temperature,
            # Ollama's default penalty punishes a program for using a name twice.
            repeat_penalty=1.0 if self.rules.cuts_replies else None,
            seed=seed,
            thinking=thinking,
        )


def own_context(given: object) -> Context | None:
    """What a call was given. Under a parent graph that may be about something else."""
    if isinstance(given, Mapping):
        known = {key: value for key, value in given.items() if key in Context.model_fields}
        return parse_context(known) if known else None
    return given if isinstance(given, Context) else None


def chosen_in(context: Context | None) -> set[str]:
    return context.model_fields_set if context else set()


def stored_context(stored: Mapping[str, Any]) -> Context:
    """The one with which a run was started, or last resumed."""
    try:
        load_stored(str(stored.get("protocol", "")))
    except ValueError as error:
        raise InputError(f"The run cannot go on: {error}") from error
    return parse_context({k: v for k, v in stored.items() if k in Context.model_fields})


def parse_context(settings: Mapping[str, Any]) -> Context:
    """A Context, or an InputError that names the key at fault."""
    with validating(known_keys=Thresholds.model_fields):
        return Context.model_validate(settings)
