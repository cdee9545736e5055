"""Asks the same thing again until a program passes."""

from ...tools.progress import Progress
from ..turn import Turn
from .strategy import Strategy


class Resample(Strategy):
    """What a user would do without pairwatch."""

    has_designer = False
    intervenes = False
    fixes = False

    def next(self, progress: Progress) -> Turn:
        goal = "draft" if self.run.target.may_draft else "repair"
        return self.turn(progress, goal, goal)

    def again(self, progress: Progress, turn: Turn) -> Turn:
        return turn
