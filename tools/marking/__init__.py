"""Marks a class: reads what was handed in, finds each student's program, and tests it."""
