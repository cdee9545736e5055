"""How a model is asked for a reference or its translation, in a run and by `propose`."""

from collections.abc import Mapping

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ...prompts.templates import prompt_names, render


def reference_prompt(asked: int) -> str:
    """Asked in the same words again, a model often writes the same code, which counts only once."""
    return "reference_again" if asked % 2 else "reference"


def worked_example(*names: str, templates: Mapping[str, str] | None = None) -> list[BaseMessage]:
    """That of the first name that has one. A small model follows it better than any rule."""
    for name in (f"{each}_example" for each in names):
        if f"{name}_reply" in prompt_names():
            asked, reply = render(name, templates), render(f"{name}_reply", templates)
            return [HumanMessage(asked), AIMessage(reply)] if asked and reply else []
    return []
