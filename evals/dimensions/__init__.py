"""The study's three dimensions, scored from a transcript without a model, and a ranking."""

from .ranking import Standing, rank
from .row import Row, score

__all__ = ["Row", "Standing", "rank", "score"]
