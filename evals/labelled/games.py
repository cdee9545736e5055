"""Measures the player of `fibonacci-open` against the rows that are labelled as holding a game."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache

from ...tools.c.checking.checker import check_program
from ...tools.results import CheckResult
from ...tools.runners.choosing import find_runner
from ...tools.tasks import load_task
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt
from ...tools.workspace.find import find_program


@dataclass(frozen=True)
class GameLine:
    """Counts of one log's distinct programs that compile. `unwinnable` are among `recognised`."""

    source: str
    in_game_rows: int
    recognised: int
    unwinnable: int
    others: int
    false_games: int


@dataclass(frozen=True)
class Disagreement:
    """A program that the label and the player see differently, at the first row that counts."""

    source: str
    row: int
    labelled_game: bool
    reason: str


@dataclass(frozen=True)
class GameTable:
    """A line for each log, and every disagreement."""

    lines: list[GameLine]
    disagreements: list[Disagreement]


def measure_games(logs: Iterable[tuple[Transcript, Container[int]]]) -> GameTable:
    """Each log comes with its game rows. Any attempts in it must be for `fibonacci-open`."""
    table = GameTable([], [])
    for transcript, game_rows in logs:
        games: list[frozenset[str]] = []
        others: list[frozenset[str]] = []
        for row, result in _compiled(transcript, game_rows):
            labelled = row in game_rows
            (games if labelled else others).append(result.passed_names)
            if labelled != ("judges" in result.passed_names):
                reason = result.feedback if labelled else "It is a Fibonacci game."
                table.disagreements.append(Disagreement(transcript.source, row, labelled, reason))
        table.lines.append(
            GameLine(
                source=transcript.source,
                in_game_rows=len(games),
                recognised=sum("judges" in passed for passed in games),
                unwinnable=sum("judges" in passed and "winnable" not in passed for passed in games),
                others=len(others),
                false_games=sum("judges" in passed for passed in others),
            )
        )
    return table


def _compiled(transcript: Transcript, game_rows: Container[int]) -> list[tuple[int, CheckResult]]:
    """Either agent's programs. One that is ever in a game row counts there, and only there."""
    find = cache(find_program)
    rows: dict[str, int] = {}
    for message in sorted(transcript.messages, key=lambda each: each.number not in game_rows):
        if program := find(message.content):
            rows.setdefault(program, message.number)
    task, toolchain = load_task("fibonacci-open"), find_runner()
    tested = {attempt.program: attempt.result for attempt in transcript.of(Attempt)}
    results = [
        (row, tested.get(program) or check_program(program, task, toolchain))
        for program, row in rows.items()
    ]
    return [(row, result) for row, result in results if result.status != "compile_error"]
