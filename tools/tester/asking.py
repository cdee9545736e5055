"""How a model is asked for a reference, in a run and by `propose`."""

from collections.abc import Mapping

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ...prompts.templates import render


def reference_prompt(asked: int) -> str:
    """Asked in the same words again, a model often writes the same code, which counts only once."""
    return "reference_again" if asked % 2 else "reference"


def worked_example(templates: Mapping[str, str] | None = None) -> list[BaseMessage]:
    """Goes before the request: a small model follows it better than any rule."""
    asked, reply = (render(f"reference_{part}", templates) for part in ("example", "example_reply"))
    return [HumanMessage(asked), AIMessage(reply)] if asked and reply else []
