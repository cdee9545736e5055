"""Runs untrusted commands under limits, confined by Landlock and seccomp."""
