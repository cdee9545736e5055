"""Asks a judge about a recorded conversation, as the middleware would have."""

from langchain_core.messages import BaseMessage

from ..tools.health.judge import SAMPLING, ask_judge, is_due
from ..tools.models.background import run_blocking
from ..tools.models.names import Model
from ..tools.progress import Progress
from ..tools.transcripts.events import Judgement


class SecondOpinion:
    """For one conversation. A judge is slow, so it is not asked after the stop."""

    def __init__(self, model: Model) -> None:
        self._model, self._said = model, list[BaseMessage]()
        self._heard = self._judged = 0
        self._has_stopped = False

    def __call__(self, progress: Progress) -> Judgement | None:
        """The judge's opinion of the last message, if one is due."""
        last, said = progress.last, self._said
        self._has_stopped |= progress.verdict.action == "stop"
        if not last or last.number == self._heard or self._has_stopped:
            return None
        self._heard = last.number
        said.append(last.as_langchain())
        if not is_due(progress.verdict, len(said) - self._judged):
            return None
        self._judged = len(said)
        return run_blocking(ask_judge(self._model, SAMPLING, progress.task, said, at=last.number))
