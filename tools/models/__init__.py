"""Model names, guarded streaming, and the embedded Ollama."""

from .scripted import ScriptedModel

__all__ = ["ScriptedModel"]
