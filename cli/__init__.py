"""The `pairwatch` command. All terminal output lives here."""

from .app import main

__all__ = ["main"]
