"""How a model is asked for a reference or its translation, in a run and by `propose`."""

from collections.abc import Mapping

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ...prompts.templates import render

# For each prompt, the templates of a request and of its reply.
_EXAMPLES = {
    "reference": ("reference_example", "reference_example_reply"),
    "reference_again": ("reference_example", "reference_example_reply"),
    "reference_explained": ("reference_example", "reference_explained_reply"),
    "translate": ("translate_example", "translate_example_reply"),
}


def reference_prompt(asked: int) -> str:
    """Asked in the same words again, a model often writes the same code, which counts only once."""
    return "reference_again" if asked % 2 else "reference"


def worked_example(prompt: str, templates: Mapping[str, str] | None = None) -> list[BaseMessage]:
    """Goes before the request: a small model follows it better than any rule."""
    texts = [render(name, templates) for name in _EXAMPLES.get(prompt, ())]
    return [HumanMessage(texts[0]), AIMessage(texts[1])] if texts and all(texts) else []
