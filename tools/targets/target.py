"""What every target is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.tools import BaseTool

from ..errors import InputError
from ..projects.statements import Statement
from ..results import CheckResult, Place
from ..runners.runner import Runner
from ..tasks.task import Task
from ..transcripts.events import Attempt, Dispute, Message, Reproduction, RunStatus
from ..workspace.workspace import Changes


@dataclass(frozen=True)
class Need:
    """What a prompt is to show: `base`, or with None the blank page, within `room` characters."""

    prompt: str
    base: Attempt | None
    room: int
    note: str = ""  # The Designer's, which may say where to look.
    tries: int = 0  # Repairs that have gained nothing, after which other places deserve a look.
    has_numbers: bool = False  # An edit is to be asked for by the numbers of lines.
    asks_for_edit: bool = False  # The prompt itself does, whatever the target would choose.


@dataclass(frozen=True)
class View:
    """The template that serves the need, and its values. They outrank the strategy's own."""

    prompt: str
    values: dict[str, str]


@dataclass(frozen=True)
class Export:
    """A result as it is handed over: the graph's `output`, and `files` for the run's folder."""

    output: dict[str, Any]
    files: Mapping[str, str | bytes] = field(default_factory=dict)


@dataclass
class Target(ABC):
    """`given` is what the user brought, and `change` what is asked of it even if it passes."""

    task: Task
    given: Changes | None
    change: str
    find_runner: Callable[[], Runner]

    has_tools = False

    @cached_property
    def runner(self) -> Runner:
        """The compiler, in a sandbox that has passed its self-test."""
        return self.find_runner()

    @property
    @abstractmethod
    def may_draft(self) -> bool:
        """Whether a model may begin again on a blank page."""

    @property
    @abstractmethod
    def verifies(self) -> bool:
        """Whether passing the tests shows that the request has been carried out."""

    @property
    def needs_tests(self) -> bool:
        """Whether it has none, so that the Designer should propose some."""
        return False

    @property
    def needs_reproduction(self) -> bool:
        """Whether its tests pass although something is said to be wrong."""
        return False

    @property
    def is_settled(self) -> bool:
        """Whether it is known at the start that no model will be needed."""
        return False

    def tools(self, files: Changes | None) -> list[BaseTool]:
        """What an agent may call to look around."""
        return []

    def to_proofread(self, base: Attempt, turn: int) -> list[Statement]:
        """The most suspect statements that earlier turns have not had."""
        return []

    def best_change(
        self, base: Attempt, proofreading: Message, due: int | None, seconds: float
    ) -> Attempt:
        """The base with one of the first `due` guesses, if one makes it pass, or else as it is."""
        raise NotImplementedError

    def may_fix(self, attempt: Attempt, dispute: Dispute | None) -> bool:
        """Whether `fix` has anything to try."""
        return False

    def fix(
        self, attempt: Attempt, dispute: Dispute | None, task: Task, seconds: float
    ) -> Attempt | None:
        """A better attempt, if one can be found with no model."""
        raise NotImplementedError

    def files_of(self, program: str) -> Changes:
        """The attempt that one program's text stands for."""
        raise InputError("A project has its own files, so it takes no `program`.")

    def reproduce(self, at: int, reply: str) -> Reproduction:
        """Runs the test in a Designer's reply on what was given."""
        raise NotImplementedError

    def test_further(self, attempt: Attempt, reproduction: Reproduction) -> CheckResult:
        """The attempt's result, with that of the Designer's test."""
        raise NotImplementedError

    @abstractmethod
    def start(self, summaries: list[str]) -> dict[str, Any]:
        """Gets ready, and returns any news to store. A chat goes on from its `summaries`."""

    @abstractmethod
    def edited(self, base: Changes | None, reply: str, cut_off: bool) -> Changes | None:
        """The files after the reply, or None if it has no code. Raises `EditRejected`."""

    @abstractmethod
    def test(self, at: int, files: Changes, task: Task) -> Attempt:
        """`task` is its own, with any tests that have been proposed since."""

    @abstractmethod
    def suspects(self, files: Changes, result: CheckResult, task: Task) -> list[Place]:
        """The lines that the failure points at."""

    @abstractmethod
    def show(self, need: Need) -> View: ...

    @abstractmethod
    def export(self, files: Changes | None) -> Export: ...

    @abstractmethod
    def summary(self, files: Changes | None) -> str:
        """The work as a fenced block, for a chat."""

    def reason(self, status: RunStatus, best: Attempt) -> str:
        """Why a run succeeded, if the usual words would not fit."""
        return ""

    def close(self) -> None:  # noqa: B027
        """Removes whatever has been built."""
