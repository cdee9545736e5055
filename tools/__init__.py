"""What the graph's nodes call. Nothing here imports LangGraph."""

from .errors import InputError, PairwatchError, SetupError

__all__ = ["InputError", "PairwatchError", "SetupError"]
