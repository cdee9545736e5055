"""Runs one test of any kind against a compiled program."""

from ..errors import InputError, PairwatchError
from ..tasks.task import Case, Dialogue, Player, Test
from .compare import found, lines, output_matches
from .diagnostics import quote
from .program import Failure, Program
from .results import TestResult

_SHOWN_WHOLE = 200


def run_test(test: Test, program: Program) -> TestResult:
    """The test's verdict, with a detail that says exactly what went wrong."""
    given = f"Input: {quote(test.input)}\n" if isinstance(test, Case) else ""
    line = ""
    try:
        if isinstance(test, Case):
            _run_case(test, program)
        elif isinstance(test, Dialogue):
            _run_dialogue(test, program)
        else:
            _run_player(test, program)
    except Failure as failure:
        verdict, detail, line = failure.verdict, f"{given}{failure}", failure.source_line
    except AssertionError as wrong:
        verdict, detail = "wrong_output", f"{given}{wrong}" or "The player rejected the program."
    else:
        verdict, detail = "passed", ""
    return TestResult(
        name=test.name, hidden=test.hidden, verdict=verdict, detail=detail, source_line=line
    )


def _run_case(case: Case, program: Program) -> None:
    output = program.run(case.input)
    if output_matches(case, output):
        return
    if case.match == "pattern":
        raise AssertionError(f"Expected output matching: {case.output}\nActual: {quote(output)}")
    wanted, given, place = case.output, output, "output"
    if case.match == "exact" and len(wanted) > _SHOWN_WHOLE:
        # A quote is clipped, so start it where the two part.
        pairs = enumerate(zip([*lines(wanted), None], [*lines(given), ""], strict=False))
        first = next((index for index, (a, b) in pairs if a != b), 0)
        wanted, given = ("\n".join(lines(text)[first:]) for text in (wanted, given))
        place = f"output from line {first + 1}"
    raise AssertionError(f"Expected {place}: {quote(wanted)}\nActual {place}: {quote(given)}")


def _run_dialogue(dialogue: Dialogue, program: Program) -> None:
    with program.start() as session:
        output, typed = session.opening, []
        for step in dialogue.steps:
            if step.send is not None:
                output = session.send(step.send)
                typed.append(quote(step.send))
            when = f"After the input {', '.join(typed[-8:])}" if typed else "At the start"
            printed = f"{when}, the program printed {quote(output)}"
            if not found(step.expect, output):
                raise AssertionError(f"{printed}\nExpected output matching: {step.expect}")
            if step.reject and found(step.reject, output):
                raise AssertionError(f"{printed}\nThe output must not match: {step.reject}")
        if dialogue.ends and session.waiting:
            raise AssertionError(
                f"After the input {', '.join(typed[-8:])}, the program should have ended, "
                "but it waits for more input."
            )


def _run_player(player: Player, program: Program) -> None:
    try:
        player.play(program)
    except (AssertionError, Failure, PairwatchError, OSError):
        raise
    except Exception as error:
        raise InputError(f"The player of the test '{player.name}' failed: {error!r}") from error
