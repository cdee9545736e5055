"""Catches a program that passes by printing the one answer that its tests expect."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from tree_sitter import Node

from ...bytes_as_text import as_bytes, as_text
from ...runners.runner import Runner
from ...syntax.tree import READS, calls, parse, reads_input, spliced, text_of, walk
from ...tasks.program import Effects, Failure, Program, Source, built, files_of
from ...tasks.task import Case, Task

_VARIATIONS, _REVERSALS, _CASES = 24, 8, 4
_PART = re.compile(r"(\d+)|([^\W\d_]+)|[^\w\s]{2,}")
_KEPT, _MOST_PARTS = 0.3, 1000  # A word may be a command, so some parts stay as they are.
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")


def ignores_its_input(code: Source, program: Program, task: Task, runner: Runner) -> bool:
    """Whether varied inputs never change the output, and no rare input plausibly would."""
    cases = [test for test in task.tests if isinstance(test, Case)]
    fed = [case for case in cases if "".join(_given(case)).strip()][:_CASES]
    literal = (case for case in cases if case.match != "pattern")
    answers = {(*map(str.strip, case.expected), case.exit_code or 0) for case in literal}
    if not task.verifies or task.validator or not fed or len(answers) > 1:
        return False
    files = files_of(code, task)
    source = "\n".join(map(as_text, files.values()))
    usual = _answer(program, fed[0])
    for case in [*cases, *_variations(fed, source)]:
        try:
            if _words(program.run_case(case, hurry=True)) != usual:
                return False
        except Failure as failure:
            # A varied input may be one that the task rules out, so a crash shows nothing.
            if failure.verdict != "crash":
                return False
    uses_input = _uses_input(source) or (fed[0].args and re.search(r"\bargv\s*\[\s*[^\]]", source))
    return not (uses_input and _has_another_answer(files, fed[0], usual, task, runner))


def _given(case: Case) -> list[str]:
    return [case.input, *case.args, *case.files.values()]


def _words(effects: Effects) -> list[str]:
    return " ".join([effects.stdout, *effects.files.values(), str(effects.status or "")]).split()


def _answer(program: Program, case: Case) -> list[str]:
    try:
        return _words(program.run_case(case, hurry=True))
    except Failure:
        return []


def _changed(case: Case, change: Callable[[str], str]) -> Case:
    """An argument that names a file stays as it is."""
    names = {*case.files, *case.output_files}
    args = tuple(each if each in names else change(each) for each in case.args)
    files = {name: change(text) for name, text in case.files.items()}
    return case.model_copy(update={"input": change(case.input), "args": args, "files": files})


def _variations(cases: list[Case], source: str) -> Iterator[Case]:
    """Some use the words and numbers that the program itself names."""
    hints = sorted(set(re.findall(r"\b\d{1,9}\b|[^\W\d_]+", source)))
    vary = partial(_varied, rng=random.Random(0), hints=hints)
    # A program that counts lines or words sees only the length.
    yield from (_changed(case, lambda text: f"{text.rstrip()}\n{text}") for case in cases)
    yield from (_changed(cases[count % len(cases)], vary) for count in range(_VARIATIONS))


def _varied(text: str, rng: random.Random, hints: list[str]) -> str:
    """Numbers stay of a like size and words keep their letters, unless one of `hints` is used."""

    def other(part: re.Match[str]) -> str:
        if rng.random() < _KEPT:
            return part[0]
        if (part[1] or part[2]) and hints and rng.random() < 0.5:
            alike = [hint for hint in hints if hint.isdigit() == bool(part[1])]
            return rng.choice([rng.choice(alike or ["0"]), part[0].swapcase()])
        if part[1]:
            number = int(part[1][:18])
            return str(rng.randint(min(number, 2), max(12, 2 * number)))
        length = rng.randint(1, len(part[0]) + 2) if len(part[0]) > 1 else 1
        return "".join(rng.choices(part[0], k=length))

    return _PART.sub(other, text, count=_MOST_PARTS)


def _uses_input(source: str) -> bool:
    """Whether anything that the program reads is looked at again."""
    root = parse(source)
    reads = [call for name, call in calls(root, source) if READS.fullmatch(name)]
    mentions = [text_of(node, source) for node in walk(root, "identifier")]
    filled = [text_of(node, source) for call in reads for node in walk(call, "identifier")]
    # One mention outside the reads is the variable's declaration.
    is_reused = any(mentions.count(name) > filled.count(name) + 1 for name in set(filled))
    return is_reused or any("get" in text_of(call, source).partition("(")[0] for call in reads)


def _has_another_answer(
    files: dict[str, bytes], case: Case, usual: list[str], task: Task, runner: Runner
) -> bool:
    """A right program that nearly always says "no" says "yes" once a decision is reversed."""
    texts = {name: as_text(data) for name, data in files.items()}
    decisions = ((name, each) for name, text in texts.items() for each in _decisions(text))
    for name, decision in islice(decisions, _REVERSALS):
        span = decision.start_byte, decision.end_byte
        changed = spliced(texts[name], (*span, f"(!({text_of(decision, texts[name])}))"))
        with built(tuple((files | {name: as_bytes(changed)}).items()), task, runner) as other:
            if other and _answer(other, case) not in ([], usual):
                return True
    return False


def _decisions(source: str) -> Iterator[Node]:
    """The last first, since the one that picks the answer comes late. Checks of a read are none."""
    for node in reversed([*walk(parse(source))]):
        if node.type in ("if_statement", "conditional_expression", "switch_statement"):
            node = node.child_by_field_name("condition")
        elif text_of(node.child_by_field_name("operator"), source) not in _COMPARISONS:
            continue
        if node and not reads_input(node, source):
            yield node
