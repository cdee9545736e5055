"""A model's opinion on what signals cannot see: drift, and finished work that goes on."""

from .deciding import SAMPLING, ask_judge, is_due

__all__ = ["SAMPLING", "ask_judge", "is_due"]
