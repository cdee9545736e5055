"""The Python players of the built-in tasks."""
