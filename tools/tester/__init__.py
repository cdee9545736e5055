"""Stress tests: further inputs for a task, and independent solutions to compare a program with."""
