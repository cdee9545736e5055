"""Runs one test of any kind against a compiled program."""

from os.path import commonprefix

from ...errors import InputError, PairwatchError
from ...results import Evidence, TestResult
from ...tasks.program import Failure, Program
from ...tasks.task import Case, Dialogue, Player, Test
from ...text import quote
from .compare import closeness, found, lines, output_matches

_SHOWN_WHOLE, _LEAD_IN, _FILES_SHOWN = 200, 20, 3


def run_test(test: Test, program: Program) -> TestResult:
    verdict, near = "wrong_output", 0.0
    try:
        score, validator = None, program.task.validator
        if isinstance(test, Case) and validator and test.validator_args is not None:
            from .validators import validate  # Few tasks need it, and its lock is slow to load.

            score = validate(test, program, validator)
        elif isinstance(test, Case):
            _run_case(test, program)
        elif isinstance(test, Dialogue):
            _run_dialogue(test, program)
        else:
            _run_player(test, program)
        return TestResult(name=test.name, hidden=test.hidden, verdict="passed", score=score)
    except Failure as failure:
        verdict, evidence, near = failure.verdict, failure.evidence, failure.closeness
    except AssertionError as wrong:
        evidence = Evidence(message=str(wrong) or "The player rejected the program.")
    if isinstance(test, Case):
        evidence = evidence.model_copy(update={"given": _given(test)})
    about = {"name": test.name, "hidden": test.hidden}
    return TestResult(**about, verdict=verdict, evidence=evidence, closeness=near)


def _given(case: Case) -> tuple[tuple[str, str], ...]:
    told = [("Arguments", ", ".join(map(quote, case.args)))] if case.args else []
    told += [(f"File {name}", quote(text)) for name, text in case.files.items()][:_FILES_SHOWN]
    return (*told, ("Input", quote(case.input))) if case.input or not told else (*told,)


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
    if len(wanted) > _SHOWN_WHOLE:
        # A quote is clipped, so start it where the two differ.
        due, got = (t.split("\n") if case.match == "strict" else lines(t) for t in (wanted, given))
        pairs = enumerate(zip(due, got, strict=False))
        differ = (index for index, (a, b) in pairs if not output_matches(case, b, a))
        first = next(differ, min(len(due), len(got)) - (case.match == "strict"))
        wanted, given = "\n".join(due[first:]), "\n".join(got[first:])
        place += f" from line {first + 1}"
        if (same := len(commonprefix([wanted, given]))) > _SHOWN_WHOLE:  # noqa: RUF071
            wanted, given = wanted[same - _LEAD_IN :], given[same - _LEAD_IN :]
            place += f", column {same - _LEAD_IN + 1}"
    evidence = Evidence(subject=place, expected=quote(wanted), got=quote(given))
    raise Failure("wrong_output", evidence, near)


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
