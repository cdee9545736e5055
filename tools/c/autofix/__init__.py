"""Fixes that need no model."""
