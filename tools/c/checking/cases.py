"""Runs one test of any kind against a compiled program."""

from ...errors import InputError, PairwatchError
from ...results import TestResult
from ...tasks.program import Failure, Program
from ...tasks.task import Case, Dialogue, Player, Test
from ...text import quote
from .closeness import closeness
from .compare import found, lines, output_matches

_SHOWN_WHOLE, _FILES_SHOWN = 200, 3


class _Mismatch(AssertionError):
    def __init__(self, detail: str, closeness: float) -> None:
        super().__init__(detail)
        self.closeness = closeness


def run_test(test: Test, program: Program) -> TestResult:
    """The test's verdict, with a detail that says exactly what went wrong."""
    given = _given(test) if isinstance(test, Case) else ""
    line, near = "", 0.0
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
        near = wrong.closeness if isinstance(wrong, _Mismatch) else 0.0
    else:
        verdict, detail = "passed", ""
    return TestResult(
        name=test.name,
        hidden=test.hidden,
        verdict=verdict,
        detail=detail,
        source_line=line,
        closeness=near,
    )


def _given(case: Case) -> str:
    told = [f"Arguments: {', '.join(map(quote, case.args))}"] if case.args else []
    told += [f"File {name}: {quote(text)}" for name, text in case.files.items()][:_FILES_SHOWN]
    told += [f"Input: {quote(case.input)}"] if case.input or not told else []
    return "".join(f"{line}\n" for line in told)


def _run_case(case: Case, program: Program) -> None:
    effects = program.run_case(case)
    if not case.any_output:
        _compare(case, "output", case.output, effects.stdout)
    if case.stderr is not None:
        _compare(case, "error output", case.stderr, effects.stderr)
    for name, wanted in case.output_files.items():
        if name not in effects.files:
            raise AssertionError(f"The program did not write the file {name}.")
        _compare(case, f"content of {name}", wanted, effects.files[name])
    if case.exit_code not in (None, effects.status):
        raise AssertionError(
            f"The program exited with status {effects.status} instead of {case.exit_code}."
        )


def _compare(case: Case, place: str, wanted: str, given: str) -> None:
    if output_matches(case, given, wanted):
        return
    if case.match == "pattern":
        raise AssertionError(f"Expected {place} matching: {wanted}\nActual: {quote(given)}")
    near = closeness(wanted, given)
    if case.match != "tokens" and len(wanted) > _SHOWN_WHOLE:
        # A quote is clipped, so start it where the two differ.
        due, got = (t.split("\n") if case.match == "strict" else lines(t) for t in (wanted, given))
        pairs = enumerate(zip(due, got, strict=False))
        differ = (index for index, (a, b) in pairs if not output_matches(case, b, a))
        first = next(differ, min(len(due), len(got)) - (case.match == "strict"))
        wanted, given = "\n".join(due[first:]), "\n".join(got[first:])
        place += f" from line {first + 1}"
    raise _Mismatch(f"Expected {place}: {quote(wanted)}\nActual {place}: {quote(given)}", near)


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
