"""Pairs, tasks, seeds and variants as independent, resumable runs in one folder."""

from .results import StudyRow, score_study
from .running import Update, run_study
from .study import Study, load_study

__all__ = ["Study", "StudyRow", "Update", "load_study", "run_study", "score_study"]
