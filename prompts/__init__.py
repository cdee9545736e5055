"""Every sentence sent to a model, as template files that a run can override."""

from .templates import default_prompt, prompt_names

__all__ = ["default_prompt", "prompt_names"]
