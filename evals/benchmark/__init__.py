"""Measures the default workflow against what a user would try instead, and its own overhead."""
