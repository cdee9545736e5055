"""A model's opinion on what signals cannot see: drift, and finished work that goes on."""

from .deciding import SAMPLING as SAMPLING
from .deciding import ask_judge as ask_judge
from .deciding import is_due as is_due
