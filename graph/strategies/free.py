"""The script of the study by Basu et al.: the two agents talk, and see no test results."""

from ...tools.progress import Progress
from ...tools.targets.target import Need
from ..turn import Turn
from .strategy import Strategy


class Free(Strategy):
    """Nothing is cut, and a pass does not end it."""

    intervenes = False
    fixes = False
    cuts_replies = False
    ends_on_a_pass = False
    temperature = None
    thinking = True

    def next(self, progress: Progress) -> Turn:
        """They take turns, and the Designer never sees the task."""
        made = progress.intervention
        values = {"task": "", "advice": self.guidance(progress)}
        has_spoken = progress.restarted_at < progress.messages
        is_designers = has_spoken and progress.speaker == "programmer"
        if made and made.action == "reprompt":
            values["reprompt"], is_designers = made.advice, made.role == "designer"
        if is_designers:
            return Turn(goal="note", prompt="free_designer", values=values, chat=True)
        given = self._given(progress)
        values["task"] = "\n\n".join(filter(None, [self.run.task.statement, given]))
        return Turn(goal="chat", prompt="free_programmer", values=values, chat=True)

    def _given(self, progress: Progress) -> str:
        """The same in every round, so that the server can reuse what it has read."""
        if not progress.first:
            return ""
        need = Need("chat", progress.first, self.room("programmer") // 2)
        return self.run.target.show(need).values["program"]
