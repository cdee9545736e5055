"""Measures the monitor on labelled logs: `python -m pairwatch.evals.labelled FOLDER`."""
