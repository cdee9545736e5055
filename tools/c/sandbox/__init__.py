"""Runs untrusted commands, confined and under limits."""
