"""Measures the monitor on recorded runs of other agents, whose outcomes are known."""
