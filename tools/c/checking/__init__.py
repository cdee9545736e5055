"""Builds a program and runs a task's tests on it."""
