"""Tasks: their type, loading them, and the built-in ones."""

from .loading import builtin_tasks, load_task
from .task import Case, Dialogue, Player, Step, Task

__all__ = ["Case", "Dialogue", "Player", "Step", "Task", "builtin_tasks", "load_task"]
