"""Measures the player of `fibonacci-open` against the rows that are labelled as holding a game."""

from collections.abc import Container
from functools import cache
from typing import Any

from ...tools.c.checking.checker import check_program
from ...tools.c.find import find_program
from ...tools.runners.choosing import find_runner
from ...tools.tasks import load_task
from ...tools.transcripts import Transcript


def play(log: Transcript, game_rows: Container[int]) -> tuple[dict[str, int], list[dict[str, Any]]]:
    """Counts of the distinct programs that compile, and those on which label and player differ."""
    find, rows = cache(find_program), dict[str, int]()
    # A program that is ever in a game row counts there, and only there.
    for message in sorted(log.messages, key=lambda each: each.number not in game_rows):
        if program := find(message.content):
            rows.setdefault(program, message.number)
    task, runner = load_task("fibonacci-open"), find_runner()
    checked = {row: check_program(program, task, runner) for program, row in rows.items()}
    results = {row: each for row, each in checked.items() if each.status != "compile_error"}
    labelled = {row for row in results if row in game_rows}
    games = {row for row, result in results.items() if "judges" in result.passed_names}
    counts = {
        "In game rows": len(labelled),
        "Recognised": len(labelled & games),
        "Unwinnable": sum("winnable" not in results[row].passed_names for row in labelled & games),
        "Others": len(results) - len(labelled),
        "Taken for games": len(games - labelled),
    }
    return counts, [
        {"Row": row, "The player": "It is a game." if row in games else results[row].feedback}
        for row in sorted(labelled ^ games)
    ]
